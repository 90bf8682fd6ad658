//! Translates the variables that are declared outside functions.
//!
//! Most become LLVM's global variables. A built-in variable or a constant sampler does not: it is
//! only remembered, and each load from it becomes a call.

use std::fmt::Write;

use khronos::{BuiltIn, Decoration, LinkageType};

use super::annotations::annotate_symbol;
use super::auxiliary::Auxiliary;
use super::definitions::{Definitions, Input, VariableOperands};
use super::fault::{Result, unsupported_operands};
use super::options::{Environment, Options};
use super::output::Output;
use super::preamble::Preamble;
use super::types::Type;
use super::value::Value;
use crate::spirv::words::Instruction;

/// Translates one global variable.
pub fn define(
    source: Instruction,
    options: &Options,
    preamble: &Preamble,
    auxiliary: &Auxiliary,
    definitions: &mut Definitions,
    output: &mut Output,
) -> Result {
    let VariableOperands { ty, id, initializer } = definitions.variable_operands(source)?;
    let Type::Pointer(space, content) = &ty else { return Err(unsupported_operands()) };
    let keeps_built_ins =
        options.has_input_variables && options.environment == Environment::SpirvIr;
    let (mut linkage, mut is_constant) =
        (preamble.linkage(id)?, preamble.has_decoration(id, Decoration::Constant));
    if let Some(number) = preamble.decoration(id, Decoration::BuiltIn) {
        let name = BuiltIn::from_u32(number).ok_or_else(unsupported_operands)?;
        if !keeps_built_ins {
            definitions
                .inputs
                .insert(id, Input { name, content: Type::clone(content), lane: None });
            return Ok(());
        }
        (linkage, is_constant) =
            (Some((format!("__spirv_BuiltIn{name:?}"), LinkageType::Import)), true);
    }
    // LLVM has no constant samplers, so a load of this is the call that makes one.
    if let Some(sampler) = initializer.and_then(|it| definitions.samplers.get(&it)) {
        definitions.samplers.insert(id, sampler.clone());
        return Ok(());
    }
    let initializer = initializer.map(|it| definitions.value(it)).transpose()?.map(|it| it.text);
    let (kind, initializer) = match (&linkage, initializer) {
        (Some((_, LinkageType::Import)), _) => ("external", "".into()),
        // An exported variable in global memory with no initializer is C's tentative definition.
        (Some((_, LinkageType::Export)), None) if !is_constant && *space == 1 => {
            ("common", "zeroinitializer".into())
        }
        (_, initializer) => (preamble.linkage_keyword(id)?, initializer.unwrap_or("poison".into())),
    };
    let name = linkage.as_ref().map(|(name, _)| &**name).or(preamble.name(id));
    let symbol = output.symbol(name, source.offset);
    let keyword = if is_constant { "constant" } else { "global" };
    let alignment = preamble.alignment(id);
    let metadata = String::from_iter(
        auxiliary.metadata(definitions, output, id, "").iter().map(|it| format!(", {it}")),
    );
    let attributes = auxiliary.attributes(id).unwrap_or_default();
    _ = writeln!(
        output.globals,
        "{symbol} = {kind} addrspace({space}) {keyword} {content} {initializer}{alignment}{metadata} {attributes}"
    );
    let variable = Value::new(ty, symbol);
    annotate_symbol(preamble, output, id, &variable);
    definitions.values.insert(id, variable);
    Ok(())
}
