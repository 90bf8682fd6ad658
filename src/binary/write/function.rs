//! Writes the signature of a function: its `OpFunction`, its parameters, and their decorations.
//!
//! A function with no body is a declaration, and SPIR-V puts all of those in a section before the
//! definitions. The body of a definition is written by the [`Writer`](super::Writer).

use super::attributes::required;
use super::decorations::{decorate, decorate_parameter, is_decoration, linkage};
use super::error::WriteResult;
use super::tables::Tables;
use super::types::void_type;
use crate::binary::notation::PARAMETER_DECORATION;
use crate::mlir::{AttributeExt, Block, Op, SYMBOL_NAME};
use crate::spirv::grammar;
use crate::spirv::module::TypedBuilder;
use crate::spirv::words::{Opcode, Section};

/// Writes a function that has no body, which SPIR-V allows only if its `OpFunction` has a
/// `LinkageAttributes` decoration with the linkage type `Import`.
pub fn declaration<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    op: Op<'c>,
) -> WriteResult {
    let linked = op.attribute("linkage_attributes").and_then(|it| linkage(tables.context, it));
    if linked.is_none_or(|(_, kind)| kind != khronos::LinkageType::Import as u32) {
        return Err(invalid!("it has no body; give it one, or Import linkage"));
    }
    let mut words = signature(out, tables, op)?;
    words.push(Opcode::FunctionEnd, &[])?;
    out.module.declarations.0.append(&mut words.0);
    Ok(())
}

/// Returns the `OpFunction` and `OpFunctionParameter`s of `op`, and binds its arguments to their
/// ids.
pub fn signature<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    op: Op<'c>,
) -> WriteResult<Section> {
    let (inputs, results) = op.signature();
    let mut types = vec![match results.first() {
        Some(&result) => tables.types.id(out, result)?,
        None => void_type(out)?,
    }];
    for input in inputs {
        types.push(tables.types.id(out, input)?);
    }
    let ty = out.module.declare_type(Opcode::TypeFunction, &types)?;
    let id = tables.symbol_id(out, required(op, SYMBOL_NAME)?)?;
    let control = match op.attribute("function_control") {
        Some(control) => tables.enums.number(control, &grammar::FUNCTION_CONTROL)?,
        None => 0,
    };
    let mut section = Section::default();
    section.push(Opcode::Function, &[types[0], id, control, ty])?;
    // Other passes put attributes of their own on functions, so an unknown one is no error here. On
    // a function of another dialect, none is a decoration.
    let decorations = op.named_attributes(false);
    let decorations =
        decorations.filter(|(name, _)| op.dialect() == "spirv" && is_decoration(name));
    let linkage = op.attribute("linkage_attributes").map(|value| ("linkage_attributes", value));
    decorate(tables.context, &mut out.module, id, decorations.chain(linkage))?;

    let mut arguments = op.blocks().take(1).flat_map(Block::arguments);
    let mut attributes = op.attribute("arg_attrs").into_iter().flat_map(|all| all.elements());
    for &ty in &types[1..] {
        let id = out.module.new_id();
        section.push(Opcode::FunctionParameter, &[ty, id])?;
        if let Some(argument) = arguments.next() {
            tables.bind(argument, id);
        }
        if let Some(decoration) = attributes.next().and_then(|own| own.entry(PARAMETER_DECORATION))
        {
            decorate_parameter(tables.context, &mut out.module, id, decoration)?;
        }
    }
    Ok(section)
}
