//! Translates SPIR-V for OpenCL to LLVM IR, for `llvm-spirv -r`.
//!
//! Most instructions have a counterpart in LLVM. The others become calls to the built-in functions
//! that clang would have called, under their mangled names:
//!
//! ```text
//! %ids = OpLoad %v3ulong %GlobalInvocationId
//! %x   = OpCompositeExtract %ulong %ids 0       call spir_func i64 @_Z13get_global_idj(i32 0) ...
//! %y   = OpIAdd %ulong %x %n                    %y = add i64 %x, %n
//! %z   = OpExtInst %float %std sqrt %f          %z = call spir_func float @_Z4sqrtf(float %f)
//! ```
//!
//! The result is text, for LLVM to parse and verify. Text may name what comes later, so one pass
//! is enough. Text is also safer: a damaged binary ends in an error from LLVM's parser or verifier,
//! whereas LLVM's C API would build a broken module from it. So types are checked here only as far
//! as the translation itself depends on them.
//!
//! The state is in five parts, and each function takes those that it uses:
//!
//! | Part | Holds |
//! |---|---|
//! | [`Preamble`] | Names, decorations and entry points, which are only read |
//! | [`Definitions`] | The type, value or function that each id has become |
//! | [`Output`] | The text of the module, and its global names |
//! | [`body::Body`] | The text of one function, and its local names |
//! | [`control::ControlFlow`] | The blocks, edges and unfinished phis of that function |
//!
//! This file translates what comes before the functions. Then [`function`] hands each instruction
//! of a body to [`instructions`], which hands those that become calls to [`builtins`]. "Upstream"
//! is Khronos's SPIRV-LLVM-Translator, whose output this matches.

mod addresses;
mod annotations;
mod arithmetic;
mod auxiliary;
mod body;
mod builtins;
mod calls;
mod composites;
mod constants;
mod control;
mod definitions;
mod fault;
mod folding;
mod function;
mod globals;
mod grammar;
mod instructions;
mod mangler;
mod matrices;
mod memory;
mod metadata;
mod operations;
mod options;
mod output;
mod preamble;
pub mod specialization;
mod text;
mod type_declarations;
mod types;
mod value;

use khronos::AddressingModel;

use self::auxiliary::Auxiliary;
use self::constants::Constants;
use self::definitions::Definitions;
use self::function::FunctionWriter;
pub use self::options::{Environment, Options};
use self::output::Output;
use self::preamble::Preamble;
use self::specialization::Specialization;
use crate::Error;
use crate::spirv::words::{Binary, Opcode, ReadError};

/// Returns the text of the LLVM module for a binary.
pub fn translate(
    binary: &Binary,
    options: &Options,
    specialization: Specialization,
) -> Result<String, Error> {
    let extent = binary.extent();
    let first = |opcode| binary.instructions(binary.extent()).find(|it| it.opcode() == opcode);
    let model = first(Opcode::MemoryModel)
        .ok_or_else(|| ReadError::at(extent.end, "it has no OpMemoryModel"))?;
    let [addressing, memory] = model.exactly()?;
    let (pointer_bits, target) = target(addressing).map_err(|fault| fault.at(model))?;

    let mut preamble = Preamble::new(binary, pointer_bits);
    let auxiliary =
        if options.keeps_auxiliary_data { Auxiliary::read(binary)? } else { Auxiliary::default() };
    let mut constants = Constants::new(specialization);
    let (mut definitions, mut output) = (Definitions::default(), Output::new(extent.end));
    output.named_node("spirv.MemoryModel", &format!("i32 {addressing}, i32 {memory}"));

    let first_function = first(Opcode::Function).map_or(extent.end, |it| it.offset);
    for source in binary.instructions(extent.start..first_function) {
        if preamble.record(source, &options.extensions).map_err(|fault| fault.at(source))? {
            continue;
        }
        let (definitions, output) = (&mut definitions, &mut output);
        match source.opcode() {
            Opcode::Variable | Opcode::UntypedVariableKHR => {
                globals::define(source, options, &preamble, &auxiliary, definitions, output)
            }
            opcode if opcode.is_type() => {
                type_declarations::declare(source, options, &preamble, definitions, output)
            }
            _ => constants.define(source, &preamble, definitions, output),
        }
        .map_err(|fault| fault.at(source))?;
    }

    let mut functions = FunctionWriter {
        binary,
        options,
        preamble: &preamble,
        auxiliary: &auxiliary,
        definitions: &mut definitions,
        output: &mut output,
    };
    functions.write_all(first_function..extent.end)?;
    metadata::describe_module(&mut output, binary, first_function)?;
    Ok(output.finish(target))
}

/// Returns the width of a pointer in an addressing model, and the lines that name SPIR's data
/// layout and triple for it.
fn target(addressing: u32) -> fault::Result<(u32, String)> {
    let (pointer_bits, triple, pointers) = match AddressingModel::from_u32(addressing) {
        Some(AddressingModel::Physical32) => (32, "spir", "-p:32:32"),
        Some(AddressingModel::Physical64) => (64, "spir64", ""),
        _ => {
            return Err(fault::unsupported(
                "only OpenCL's physical addressing has a form in LLVM IR",
            ));
        }
    };
    let vectors = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";
    let lines = format!(
        "target datalayout = \"e{pointers}-i64:64-{vectors}-G1\"\n\
         target triple = \"{triple}-unknown-unknown\"\n"
    );
    Ok((pointer_bits, lines))
}
