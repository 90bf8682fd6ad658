//! The deserializer.
//!
//! A first pass makes an [`index`] of the binary: where each id is defined, and what is said of
//! it. The second builds the symbols in order, and reads a type or constant only when it is used.

mod blocks;
mod calls;
mod constants;
mod decorations;
mod entry_points;
mod function;
mod graph;
mod index;
mod instructions;
mod names;
mod recompute;
mod regions;
mod result_variables;
mod sizes;
mod symbols;
mod types;
mod verify;

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use self::function::Cursor;
use self::index::Index;
use self::names::Names;
use self::sizes::Sizes;
use self::types::Types;
use crate::mlir::{
    Attribute, Block, Caught, Context, Failure, Location, NewOp, Op, OwnedOp, Place, Type, ops,
};
use crate::spirv::grammar::{self, Enum};
use crate::spirv::words::{Binary, Id, Instruction, ReadError};

#[derive(Clone, Copy)]
pub struct ReadOptions<'a> {
    /// The input's name, for errors.
    pub name: &'a str,
    /// Whether merge instructions become `spirv.mlir.selection` and `spirv.mlir.loop`.
    pub structurize: bool,
}

impl ReadOptions<'_> {
    fn fail(&self, context: &Context, cause: String) -> Failure {
        context.fail(context.file_location(self.name, 0, 0), cause)
    }
}

/// How a second reading differs from the first, which failed.
#[derive(Clone, Copy, Default)]
struct Attempt {
    struct_suffix: Option<u32>,
    locates_instructions: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Anywhere,
    /// Its symbols need no checking against each other, so it is verified in linear time. Its IR
    /// may be for any serializer, so an instruction that the dialect lacks is an error.
    Compiler,
}

type Read<T = ()> = Result<T, ReadError>;

/// Gives a `spirv.module` that has been verified.
pub fn deserialize<'c>(
    context: &Context<'c>,
    bytes: &[u8],
    options: ReadOptions,
) -> Result<OwnedOp<'c>, Failure> {
    read_verified(context, bytes, options, Origin::Anywhere)
        .map_err(|cause| options.fail(context, cause))
}

/// As [`deserialize_into`], for a binary that the kernel compiler has made.
pub fn read_back<'c>(context: &Context<'c>, root: Op<'c>, bytes: &[u8]) -> Result<(), Failure> {
    let options = ReadOptions { name: "<the compiled kernels>", structurize: true };
    let remedy = "compile to a binary, which does not go through the dialect";
    read_verified(context, bytes, options, Origin::Compiler)
        .map(|module| append(module, root))
        .map_err(|cause| options.fail(context, format!("{cause}; {remedy}")))
}

fn append<'c>(module: OwnedOp<'c>, root: Op<'c>) {
    module.insert(Place::EndOf(root.blocks().next().expect("a module has a block")));
}

fn read_verified<'c>(
    context: &Context<'c>,
    bytes: &[u8],
    options: ReadOptions,
    origin: Origin,
) -> Result<OwnedOp<'c>, String> {
    let verify: fn(Op<'c>) -> _ =
        if origin == Origin::Compiler { verify::each_symbol } else { Op::verify };
    let binary = Binary::new(bytes).map_err(|error| error.to_string())?;
    let index = Index::of(&binary, origin).map_err(|error| error.to_string())?;
    // What MLIR says of a type or attribute that it refuses has no place in the binary.
    let read = |attempt| context.quietly(|| Reader::read(context, &index, options, attempt)).0;
    let mut attempt = Attempt::default();
    let module = read(attempt).or_else(|error| {
        // The context may already have another struct under one of the binary's names.
        attempt.struct_suffix = Some(FxBuildHasher.hash_one(bytes) as u32);
        read(attempt).map_err(|_| error.to_string())
    })?;
    if context.quietly(|| verify(*module)).0.is_ok() {
        return Ok(module);
    }
    // Read it again, with each op's instruction as its location, to say which is refused.
    drop(module);
    let module = read(Attempt { locates_instructions: true, ..attempt })
        .map_err(|error| error.to_string())?;
    let Caught { location, message } =
        context.quietly(|| verify(*module)).1.into_iter().next().unwrap_or_default();
    let instruction = location.split('"').nth(1).unwrap_or("the module");
    Err(format!("{instruction}: MLIR's spirv dialect does not allow it: {message}"))
}

/// Adds it to the end of the builtin module `root`.
pub fn deserialize_into<'c>(
    context: &Context<'c>,
    root: Op<'c>,
    bytes: &[u8],
    options: ReadOptions,
) -> Result<(), Failure> {
    deserialize(context, bytes, options).map(|module| append(module, root))
}

struct Reader<'r, 'c> {
    context: &'r Context<'c>,
    index: &'r Index<'r>,
    /// The module's block.
    top: Block<'c>,
    structurize: bool,
    has_construct_results: bool,
    attempt: Attempt,
    unknown: Location<'c>,
    names: Names<'c>,
    types: Types<'c>,
    sizes: Sizes,
    /// The function for each instruction that is a call, by its name and its signature.
    imported_instructions: FxHashMap<(String, Type<'c>), Attribute<'c>>,
    /// Each constant's value, or None if it must be put together by ops.
    constants: FxHashMap<Id, Option<constants::Constant<'c>>>,
    /// The specialization constants that have symbols.
    spec_constants: FxHashMap<Id, Attribute<'c>>,
    /// The variables that entry points must initialize, with their values.
    late_initializers: Vec<(Id, Id)>,
    enum_cases: FxHashMap<(*const Enum, u32), Attribute<'c>>,
    cursor: Cursor<'c>,
}

impl<'r, 'c> Reader<'r, 'c> {
    fn read(
        context: &'r Context<'c>,
        index: &'r Index<'r>,
        options: ReadOptions,
        attempt: Attempt,
    ) -> Read<OwnedOp<'c>> {
        let unknown = context.unknown_location();
        let top = context.builder.block(&[], unknown);
        let module =
            context.builder.detached(NewOp::new(ops::spirv::MODULE, &[]).regions(&[top]), unknown);
        let mut reader = Self {
            context,
            index,
            top,
            structurize: options.structurize,
            has_construct_results: context.has_construct_results(),
            attempt,
            unknown,
            names: Names::new(index)?,
            types: Types::default(),
            sizes: Sizes::default(),
            imported_instructions: FxHashMap::default(),
            constants: FxHashMap::default(),
            spec_constants: FxHashMap::default(),
            late_initializers: Vec::new(),
            enum_cases: FxHashMap::default(),
            cursor: Cursor::new(index, top, unknown),
        };
        reader.preamble(*module)?;
        reader.globals()?;
        reader.specialized_workgroup_size()?;
        for function in &index.functions {
            reader.function(function.clone())?;
        }
        reader.graphs()?;
        reader.entry_points()?;
        Ok(module)
    }

    fn preamble(&mut self, module: Op<'c>) -> Read {
        let model = self.index.memory_model;
        let [addressing, memory] = model.exactly()?;
        module.set_attribute(
            "addressing_model",
            self.enum_case(&grammar::ADDRESSING_MODEL, addressing, model)?,
        );
        module
            .set_attribute("memory_model", self.enum_case(&grammar::MEMORY_MODEL, memory, model)?);
        let Index { capabilities, extensions, binary, .. } = self.index;
        let triple = format!(
            "#spirv.vce<v1.{}, [{}], [{}]>",
            binary.version.0,
            capabilities.join(", "),
            extensions.join(", ")
        );
        module.set_attribute("vce_triple", self.parse_attribute(&triple, model)?);
        Ok(())
    }

    fn parse_attribute(&self, text: &str, source: Instruction) -> Read<Attribute<'c>> {
        self.context
            .parse_attribute(text)
            .ok_or_else(|| source.fail(format_args!("MLIR refuses {text}")))
    }

    fn enum_case(
        &mut self,
        family: &'static Enum,
        number: u32,
        source: Instruction,
    ) -> Read<Attribute<'c>> {
        if let Some(&known) = self.enum_cases.get(&(family, number)) {
            return Ok(known);
        }
        let text = format!("#spirv.{}<{}>", family.mnemonic, spelling(family, number, source)?);
        let case = self.parse_attribute(&text, source)?;
        self.enum_cases.insert((family, number), case);
        Ok(case)
    }

    /// Of the op for `source`, given the location that lines have set.
    fn locate(&self, source: Instruction, line: Location<'c>) -> Location<'c> {
        if self.attempt.locates_instructions {
            self.context.named_location(&source.to_string())
        } else {
            line
        }
    }

    fn declare(&self, op: NewOp<'_, 'c>, source: Instruction, line: Location<'c>) -> Op<'c> {
        self.context.builder.insert(op, self.locate(source, line), Place::EndOf(self.top))
    }
}

fn spelling(family: &Enum, number: u32, source: Instruction) -> Read<String> {
    let missing = || {
        source.fail(format_args!(
            "MLIR's spirv dialect has no {} with the number {number}",
            family.mnemonic
        ))
    };
    family.spelling(number).ok_or_else(missing)
}
