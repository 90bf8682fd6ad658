//! Writes the inputs and outputs of the graphs of `SPV_ARM_graph`.
//!
//! In the dialect a graph looks like a function, with block arguments and a terminator. In the
//! binary each input is fetched by an `OpGraphInputARM`, and each output is set by an
//! `OpGraphSetOutputARM`. The ops in between are written like those of any function.

use super::attributes::required;
use super::error::WriteResult;
use super::tables::Tables;
use crate::mlir::{Block, Op, SYMBOL_NAME};
use crate::spirv::module::TypedBuilder;
use crate::spirv::words::Opcode;

/// Writes the `OpGraphARM` of the graph `op`, and an instruction for each input.
pub fn inputs<'c>(out: &mut TypedBuilder, tables: &mut Tables<'_, 'c>, op: Op<'c>) -> WriteResult {
    let id = tables.symbol_id(out, required(op, SYMBOL_NAME)?)?;
    // The C API cannot read a graph's type, but its arguments and its terminator have the same
    // types.
    let outputs = op.children().last().ok_or_else(|| invalid!("it has no body"))?;
    let inputs = Vec::from_iter(op.blocks().flat_map(Block::arguments));
    let mut types = vec![inputs.len() as u32];
    for value in inputs.iter().copied().chain(outputs.operands()) {
        types.push(tables.types.id(out, value.ty())?);
    }
    let ty = out.module.declare_type(Opcode::TypeGraphARM, &types)?;
    out.code.push(Opcode::GraphARM, &[ty, id])?;
    for ((number, input), &ty) in (0..).zip(inputs).zip(&types[1..]) {
        let operands = [ty, tables.new_value(out, input), out.module.word_constant(number)?];
        out.code.push(Opcode::GraphInputARM, &operands)?;
    }
    Ok(())
}

/// Writes an instruction for each operand of a `spirv.ARM.GraphOutputs`.
pub fn outputs<'c>(out: &mut TypedBuilder, tables: &mut Tables<'_, 'c>, op: Op<'c>) -> WriteResult {
    for (number, output) in (0..).zip(op.operands()) {
        let operands = [tables.value_id(out, output)?, out.module.word_constant(number)?];
        out.code.push(Opcode::GraphSetOutputARM, &operands)?;
    }
    Ok(())
}
