//! The deserializer, which reads a binary as a verified `spirv.module`.
//!
//! # The problem
//!
//! A binary can come from any compiler, and may be damaged. It refers to everything by id, often
//! before the definition, and SPIR-V allows much that the dialect does not. The reader must produce
//! IR that means the same, or an error that names the instruction at fault. It must never produce
//! IR that crashes MLIR.
//!
//! ```text
//! %int = OpTypeInt 32 0
//! %one = OpConstant %int 1              spirv.func @f(%x: i32) -> i32 "None" {
//! %f = OpFunction %int None %type         %one = spirv.Constant 1 : i32
//! %x = OpFunctionParameter %int    =>     %sum = spirv.IAdd %x, %one : i32
//! %sum = OpIAdd %int %x %one              spirv.ReturnValue %sum : i32
//! OpReturnValue %sum                    }
//! ```
//!
//! # The idea
//!
//! A first pass makes an [`index`] of the binary. The second builds the symbols in order, and reads
//! a type or a constant only when something uses it, so forward references need no fixing up.
//! MLIR's verifier has the last word.
//!
//! Each part uses only those above it in this list:
//!
//! - [`attributes`], [`names`], [`decorations`] and [`builder`] make the pieces of an op.
//! - [`types`], with [`sizes`], and [`constants`] read declarations. [`operands`] makes a regular
//!   op, and [`imports`] a call for an instruction that has no op.
//! - [`globals`] brings constants and variables to their uses. [`variables`] and [`entry_points`]
//!   declare symbols.
//! - [`instructions`] reads the inside of a block.
//! - [`function`] and [`graph`] read whole bodies, with [`blocks`] and [`regions`] for control
//!   flow.

mod arguments;
mod attributes;
mod blocks;
mod builder;
mod constants;
mod decorations;
mod entry_points;
mod error;
mod function;
mod globals;
mod graph;
mod imports;
mod index;
mod instructions;
mod names;
mod operands;
mod recompute;
mod regions;
mod result_variables;
mod sizes;
mod types;
mod variables;
mod verify;

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use self::builder::OpBuilder;
use self::error::ReadResult;
use self::function::FunctionReader;
use self::globals::Globals;
use self::index::{Index, Origin};
use self::instructions::InstructionReader;
use self::names::StructNames;
use self::types::Types;
use crate::Error;
use crate::mlir::{Caught, Context, Failure, NewOp, Op, OwnedOp, Place, ops};
use crate::spirv::grammar;
use crate::spirv::words::Binary;

/// The options of [`deserialize`].
#[derive(Clone, Copy)]
pub struct ReadOptions<'a> {
    /// The input's name, for errors.
    pub name: &'a str,
    /// Whether merge instructions become `spirv.mlir.selection` and `spirv.mlir.loop`.
    pub structurize: bool,
}

impl ReadOptions<'_> {
    /// Reports an error at the input as a whole, since a binary has no lines.
    fn fail(&self, context: &Context, cause: Error) -> Failure {
        context.fail(context.file_location(self.name, 0, 0), cause)
    }
}

/// Reads `bytes` as a verified `spirv.module`.
pub fn deserialize<'c>(
    context: &Context<'c>,
    bytes: &[u8],
    options: ReadOptions,
) -> Result<OwnedOp<'c>, Failure> {
    read_verified(context, bytes, options, Origin::Anywhere)
        .map_err(|cause| options.fail(context, cause))
}

/// Reads `bytes` as a verified `spirv.module`, and appends it to the builtin module `root`.
pub fn deserialize_into<'c>(
    context: &Context<'c>,
    root: Op<'c>,
    bytes: &[u8],
    options: ReadOptions,
) -> Result<(), Failure> {
    deserialize(context, bytes, options).map(|module| append(module, root))
}

/// Does what [`deserialize_into`] does, for a binary that the kernel compiler has made.
pub fn read_back<'c>(context: &Context<'c>, root: Op<'c>, bytes: &[u8]) -> Result<(), Failure> {
    let options = ReadOptions { name: "<the compiled kernels>", structurize: true };
    let remedy = "compile to a binary, which does not go through the dialect";
    read_verified(context, bytes, options, Origin::Compiler)
        .map(|module| append(module, root))
        .map_err(|cause| {
            options.fail(context, cause.map_message(|cause| format!("{cause}; {remedy}")))
        })
}

fn append<'c>(module: OwnedOp<'c>, root: Op<'c>) {
    module.insert(Place::EndOf(root.blocks().next().expect("a module has a block")));
}

/// The settings for one attempt to read a module. The first has the defaults, and the others follow
/// a failure.
#[derive(Clone, Copy, Default)]
struct Attempt {
    /// A number to append to the name of every struct.
    struct_suffix: Option<u32>,
    /// Whether each op's location is the text of its instruction.
    locates_instructions: bool,
}

/// Reads and verifies a module. The common case reads it once, and only a failure costs more.
fn read_verified<'c>(
    context: &Context<'c>,
    bytes: &[u8],
    options: ReadOptions,
    origin: Origin,
) -> Result<OwnedOp<'c>, Error> {
    let verify: fn(Op<'c>) -> _ =
        if origin == Origin::Compiler { verify::each_symbol } else { Op::verify };
    let binary = Binary::new(bytes)?;
    let index = Index::of(&binary, origin)?;
    // MLIR's own diagnostics on a type or attribute that it refuses are dropped, because they
    // cannot point into the binary.
    let read = |attempt| context.quietly(|| read_module(context, &index, options, attempt)).0;
    let mut attempt = Attempt::default();
    let module = read(attempt).or_else(|error| {
        // The context may already have another struct under one of the binary's names.
        attempt.struct_suffix = Some(FxBuildHasher.hash_one(bytes) as u32);
        read(attempt).map_err(|_| error)
    })?;
    if context.quietly(|| verify(*module)).0.is_ok() {
        return Ok(module);
    }
    // Read it again, with each op's instruction as its location, to say which is refused.
    drop(module);
    let module = read(Attempt { locates_instructions: true, ..attempt })?;
    let Caught { location, message } =
        context.quietly(|| verify(*module)).1.into_iter().next().unwrap_or_default();
    let instruction = location.split('"').nth(1).unwrap_or("the module");
    Err(unsupported!("{instruction}: MLIR's spirv dialect does not allow it: {message}"))
}

/// Builds the module, without verifying it.
fn read_module<'c>(
    context: &Context<'c>,
    index: &Index,
    options: ReadOptions,
    attempt: Attempt,
) -> ReadResult<OwnedOp<'c>> {
    let unknown = context.unknown_location();
    let top = context.builder.block(&[], unknown);
    let module =
        context.builder.detached(NewOp::new(ops::spirv::MODULE, &[]).regions(&[top]), unknown);
    let mut builder = OpBuilder::new(context, index, top, attempt.locates_instructions)?;
    read_header(&mut builder, *module)?;

    let types = Types::new(context, index, StructNames::new(attempt.struct_suffix));
    let mut globals = Globals::new(builder, types);
    let late = variables::declare_all(&mut globals)?;
    entry_points::specialized_workgroup_size(&mut globals)?;

    let mut reader = InstructionReader::new(globals);
    let mut functions = FunctionReader {
        structurize: options.structurize,
        has_construct_results: context.has_construct_results(),
        last_id: index.binary.bound,
    };
    for extent in &index.functions {
        functions.read(&mut reader, &late, extent.clone())?;
    }
    graph::read_all(&mut reader, &late)?;
    entry_points::declare_all(&mut reader.globals, &late)?;
    Ok(module)
}

/// Gives `module` the binary's memory model, version, capabilities and extensions.
fn read_header<'c>(builder: &mut OpBuilder<'_, 'c>, module: Op<'c>) -> ReadResult {
    let model = builder.index.memory_model;
    let [addressing, memory] = model.exactly()?;
    module.set_attribute(
        "addressing_model",
        builder.attributes.enum_case(&grammar::ADDRESSING_MODEL, addressing, model)?,
    );
    module.set_attribute(
        "memory_model",
        builder.attributes.enum_case(&grammar::MEMORY_MODEL, memory, model)?,
    );
    let Index { capabilities, extensions, binary, .. } = builder.index;
    let triple = format!(
        "#spirv.vce<v1.{}, [{}], [{}]>",
        binary.version.0,
        capabilities.join(", "),
        extensions.join(", ")
    );
    module.set_attribute("vce_triple", builder.attributes.parse(&triple, model)?);
    Ok(())
}
