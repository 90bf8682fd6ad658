//! Writes the first sections of a module: its capabilities, extensions and memory model.
//!
//! They are copied from the attributes of the `spirv.module`, in the order that it has them.
//! Nothing is deduced from the ops, because a serializer must write the module as it is given.

use super::attributes::EnumNumbers;
use super::error::WriteResult;
use crate::binary::attribute_text;
use crate::mlir::{Context, Op, TARGET};
use crate::spirv::module::TypedBuilder;
use crate::spirv::words::{Opcode, string_words};
use crate::spirv::{Extension, Requirement, Version, grammar};

/// The extension that upstream requires for debug lines. `OpLine` itself needs none, but upstream's
/// tests check for it.
const LINES_EXTENSION: Extension = Extension::SPV_KHR_non_semantic_info;

/// What the rest of the writer needs to know of a module's header.
pub struct Header {
    pub version: Version,
    /// Whether the memory model is any but OpenCL's.
    pub is_shader: bool,
}

/// Writes the header of `module`, with the extension for debug lines if it `has_lines`.
pub fn write<'c>(
    context: &Context<'c>,
    out: &mut TypedBuilder,
    module: Op<'c>,
    has_lines: bool,
) -> WriteResult<Header> {
    // The message starts with upstream's, misspelling and all, as users' tests may match it.
    let missing = || {
        invalid!(
            "module must have 'vce_triple' attribute to be serializeable, as in `requires #spirv.vce<v1.0, [Shader], []>`"
        )
    };
    let triple =
        module.attribute("vce_triple").and_then(|triple| attribute_text::parts(triple, "vce"));
    let triple = triple.ok_or_else(missing)?;
    let [version, capabilities, extensions] = &triple.items[..] else {
        return Err(missing());
    };
    let minor = version.head.strip_prefix("v1.").ok_or_else(missing)?;
    for name in capabilities.words() {
        let number = grammar::CAPABILITY.number(name).ok_or_else(missing)?;
        out.module.capabilities.push(Opcode::Capability, &[number])?;
    }
    let mut extensions = Vec::from_iter(extensions.words());
    let for_lines = LINES_EXTENSION.to_string();
    if has_lines && !extensions.contains(&&*for_lines) {
        check_lines_extension(context, module)?;
        extensions.push(&for_lines);
    }
    for name in extensions {
        out.module.extensions.push(Opcode::Extension, &string_words(name.as_bytes())?)?;
    }
    let mut enums = EnumNumbers::default();
    let addressing = enums.of(module, "addressing_model", &grammar::ADDRESSING_MODEL)?;
    let memory = enums.of(module, "memory_model", &grammar::MEMORY_MODEL)?;
    out.module.memory_model.push(Opcode::MemoryModel, &[addressing, memory])?;
    let version =
        Version(minor.parse().map_err(|_| invalid!("1.{minor} is no version of SPIR-V"))?);
    Ok(Header { version, is_shader: memory != khronos::MemoryModel::OpenCL as u32 })
}

/// Succeeds if a target at or around `module` has the extension for debug lines.
fn check_lines_extension<'c>(context: &Context<'c>, module: Op<'c>) -> WriteResult {
    let target = module.ancestors().find_map(|op| context.target(op.attribute(TARGET)?));
    let needs = [Requirement::AnyExtension(&[LINES_EXTENSION])];
    match target.is_some_and(|target| target.lacks(&needs).is_none()) {
        true => Ok(()),
        false => Err(unsupported!(
            "{LINES_EXTENSION} extension not available; add it to the module or its spirv.target_env"
        )),
    }
}
