//! Writes entry points and their execution modes.
//!
//! The dialect has no name for an entry point other than its function's, so that is the name in the
//! binary. An execution mode's operands are always numbers in the dialect. For a mode that takes
//! ids, such as `LocalSizeId`, each is turned into a constant.

use super::attributes::{literals, required};
use super::error::WriteResult;
use super::tables::Tables;
use crate::mlir::{AttributeExt, Op, ops};
use crate::spirv::grammar;
use crate::spirv::module::TypedBuilder;
use crate::spirv::words::{Id, Opcode, string_words};

/// Writes a `spirv.EntryPoint`, or a `spirv.ARM.GraphEntryPoint`, which has no execution model.
pub fn entry_point<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    op: Op<'c>,
) -> WriteResult {
    let mut operands = vec![function_id(out, tables, op)?];
    operands.extend(string_words(required(op, "fn")?.to_name().unwrap_or_default())?);
    for reference in required(op, "interface")?.elements() {
        match tables.symbol(out, reference)? {
            (id, symbol) if symbol.op.name() == ops::spirv::GLOBAL_VARIABLE => operands.push(id),
            _ => return Err(invalid!("{reference} is no global variable")),
        }
    }
    if op.attribute("execution_model").is_none() {
        return Ok(out.module.graph_entry_points.push(Opcode::GraphEntryPointARM, &operands)?);
    }
    operands.insert(0, tables.enums.of(op, "execution_model", &grammar::EXECUTION_MODEL)?);
    Ok(out.module.entry_points.push(Opcode::EntryPoint, &operands)?)
}

/// Writes a `spirv.ExecutionMode`.
pub fn execution_mode<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    op: Op<'c>,
) -> WriteResult {
    let head = [
        function_id(out, tables, op)?,
        tables.enums.of(op, "execution_mode", &grammar::EXECUTION_MODE)?,
    ];
    let mut values = literals(required(op, "values")?)?;
    let takes_ids = grammar::EXECUTION_MODE.case(head[1]).is_some_and(|mode| mode.ends_with("Id"));
    for value in values.iter_mut().filter(|_| takes_ids) {
        *value = tables.types.size_id(out, *value)?;
    }
    let opcode = if takes_ids { Opcode::ExecutionModeId } else { Opcode::ExecutionMode };
    Ok(out.module.execution_modes.push_parts(opcode as u16, &[&head, &values])?)
}

/// Returns the id of the function or graph that `op` is about.
fn function_id<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    op: Op<'c>,
) -> WriteResult<Id> {
    let reference = required(op, "fn")?;
    let (id, symbol) = tables.symbol(out, reference)?;
    symbol.op.is_function().then_some(id).ok_or_else(|| invalid!("{reference} is no function"))
}
