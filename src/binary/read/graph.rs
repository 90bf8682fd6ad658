//! Reads the graphs of `SPV_ARM_graph`, and their entry points.
//!
//! In the binary, a graph fetches each input with an `OpGraphInputARM`, and sets each output with
//! an `OpGraphSetOutputARM`. In the dialect it looks like a function of one block: the inputs are
//! its arguments, and the outputs are the operands of its terminator.

use std::ops::Range;

use super::entry_points::entry_point_attributes;
use super::error::{ReadResult, not_in_dialect};
use super::instructions::InstructionReader;
use super::types::TypeReader;
use super::variables::LateInitializers;
use crate::mlir::{Attribute, AttributeExt, NewOp, SYMBOL_NAME, ops};
use crate::spirv::Scalar;
use crate::spirv::words::Opcode;

/// Declares the entry points of graphs, and then reads every graph.
pub fn read_all(reader: &mut InstructionReader, late: &LateInitializers) -> ReadResult {
    for &source in
        reader.index.entry_points.iter().filter(|it| it.opcode() == Opcode::GraphEntryPointARM)
    {
        let (_, attributes) =
            entry_point_attributes(&mut reader.globals, late, source, Opcode::GraphARM)?;
        reader.globals.builder.declare(
            NewOp::new(ops::spirv::ARM_GRAPH_ENTRY_POINT, &[]).attributes(&attributes),
            source,
            reader.globals.builder.unknown,
        );
    }
    reader.index.graphs.iter().try_for_each(|extent| graph(reader, extent.clone()))
}

/// Reads the graph whose words are `extent`.
fn graph(reader: &mut InstructionReader, extent: Range<usize>) -> ReadResult {
    let source = reader.index.binary.at(extent.start);
    let [type_id, id] = source.exactly()?;
    let ([_, input_count], types) =
        reader.index.expect(type_id, Opcode::TypeGraphARM, source)?.leading()?;
    let types: Vec<_> =
        types.rest.iter().map(|&ty| reader.ty(ty, source)).collect::<ReadResult<_>>()?;
    let (inputs, results) = types
        .split_at_checked(input_count as usize)
        .ok_or_else(|| source.fail("its type has too few inputs"))?;
    let ty = reader
        .globals
        .builder
        .context
        .graph_type(inputs, results)
        .ok_or_else(|| not_in_dialect(source, "MLIR refuses its type"))?;
    let is_entry_point = reader.globals.builder.names.is_entry_point(id);
    let attributes = [
        ("function_type", Attribute::of_type(ty)),
        (SYMBOL_NAME, reader.globals.builder.names.of(id, "graph").name),
        (
            "entry_point",
            reader.globals.builder.attributes.number(
                Scalar::Bool,
                is_entry_point.into(),
                source,
            )?,
        ),
    ];
    let op = reader.globals.builder.declare(
        NewOp::new(ops::spirv::ARM_GRAPH, &[]).attributes(&attributes).empty_region(),
        source,
        reader.globals.builder.unknown,
    );
    let arguments = Vec::from_iter(reader.enter(op, inputs, extent.clone()).arguments());
    let mut outputs = vec![None; results.len()];
    for instruction in reader.index.binary.instructions(source.end()..extent.end) {
        let out_of_range = || instruction.fail("its index is out of range");
        match instruction.opcode() {
            Opcode::GraphInputARM => {
                let [_, id, number] = instruction.exactly()?;
                let input = arguments.get(reader.index.number(number, instruction)? as usize);
                reader.values.insert(id, *input.ok_or_else(out_of_range)?);
            }
            Opcode::GraphSetOutputARM => {
                let [value, number] = instruction.exactly()?;
                let output = outputs.get_mut(reader.index.number(number, instruction)? as usize);
                *output.ok_or_else(out_of_range)? = Some(reader.value(value, instruction)?);
            }
            _ => reader.instruction(instruction)?,
        }
    }
    let outputs: Vec<_> = outputs
        .into_iter()
        .collect::<Option<_>>()
        .ok_or_else(|| source.fail("one of its outputs is never set"))?;
    reader.insert(NewOp::new(ops::spirv::ARM_GRAPH_OUTPUTS, &outputs), source);
    Ok(())
}
