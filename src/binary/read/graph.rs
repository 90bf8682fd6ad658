//! The graphs of `SPV_ARM_graph`.

use std::ops::Range;

use super::{Read, Reader};
use crate::mlir::{Attribute, AttributeExt, NewOp, ops};
use crate::spirv::Scalar;
use crate::spirv::words::Opcode;

impl Reader<'_, '_> {
    pub(super) fn graphs(&mut self) -> Read {
        for &source in
            self.index.entry_points.iter().filter(|it| it.opcode() == Opcode::GraphEntryPointARM)
        {
            let (_, attributes) = self.entry_point_attributes(source, Opcode::GraphARM)?;
            self.declare(
                NewOp::new(ops::spirv::ARM_GRAPH_ENTRY_POINT, &[]).attributes(&attributes),
                source,
                self.unknown,
            );
        }
        self.index.graphs.iter().try_for_each(|extent| self.graph(extent.clone()))
    }

    fn graph(&mut self, extent: Range<usize>) -> Read {
        let source = self.index.binary.at(extent.start);
        let [type_id, id] = source.exactly()?;
        let ([_, input_count], types) =
            self.index.expect(type_id, Opcode::TypeGraphARM, source)?.leading()?;
        let types: Vec<_> =
            types.rest.iter().map(|&ty| self.ty(ty, source)).collect::<Read<_>>()?;
        let (inputs, results) = types
            .split_at_checked(input_count as usize)
            .ok_or_else(|| source.fail("its type has too few inputs"))?;
        let ty = self
            .context
            .graph_type(inputs, results)
            .ok_or_else(|| source.fail("MLIR refuses its type"))?;
        let is_entry_point = self.names.entry_points.contains_key(&id);
        let attributes = [
            ("function_type", Attribute::of_type(ty)),
            ("sym_name", self.symbol(id, "graph").0),
            ("entry_point", self.number(Scalar::Bool, is_entry_point.into(), source)?),
        ];
        let op = self.declare(
            NewOp::new(ops::spirv::ARM_GRAPH, &[]).attributes(&attributes).empty_region(),
            source,
            self.unknown,
        );
        let arguments = Vec::from_iter(self.enter(op, inputs, extent.clone()).arguments());
        let mut outputs = vec![None; results.len()];
        for instruction in self.index.binary.instructions(source.end()..extent.end) {
            let out_of_range = || instruction.fail("its index is out of range");
            match instruction.opcode() {
                Opcode::GraphInputARM => {
                    let [_, id, number] = instruction.exactly()?;
                    let input = arguments.get(self.index.number(number, instruction)? as usize);
                    self.cursor.values.insert(id, *input.ok_or_else(out_of_range)?);
                }
                Opcode::GraphSetOutputARM => {
                    let [value, number] = instruction.exactly()?;
                    let output = outputs.get_mut(self.index.number(number, instruction)? as usize);
                    *output.ok_or_else(out_of_range)? = Some(self.value(value, instruction)?);
                }
                _ => self.instruction(instruction)?,
            }
        }
        let outputs: Vec<_> = outputs
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(|| source.fail("one of its outputs is never set"))?;
        self.insert(NewOp::new(ops::spirv::ARM_GRAPH_OUTPUTS, &outputs), source);
        Ok(())
    }
}
