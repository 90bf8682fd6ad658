//! The graphs of `SPV_ARM_graph`.

use super::{Blame, OnlySpirv, Writer, Written, required};
use crate::mlir::{Block, Failure, Op, ops};
use crate::spirv::words::Opcode;

impl<'c> Writer<'_, 'c> {
    pub(super) fn graph(&mut self, op: Op<'c>) -> Result<(), Failure> {
        self.body.clear();
        self.graph_inputs(op).at(op)?;
        for inner in op.children() {
            match inner.name() {
                ops::spirv::ARM_GRAPH_OUTPUTS => self.graph_outputs(inner).at(inner)?,
                _ => self.op(inner, &mut OnlySpirv)?,
            }
        }
        self.out.code.push(Opcode::GraphEndARM, &[]).at(op)?;
        self.out.module.graphs.0.append(&mut self.out.code.0);
        Ok(())
    }

    fn graph_inputs(&mut self, op: Op<'c>) -> Written {
        let id = self.symbol_id(required(op, "sym_name")?)?;
        // A graph's type has no C API, but its body shows the same.
        let outputs = op.children().last().ok_or_else(|| untyped!("it has no body"))?;
        let inputs = Vec::from_iter(op.blocks().flat_map(Block::arguments));
        let mut types = vec![inputs.len() as u32];
        for value in inputs.iter().copied().chain(outputs.operands()) {
            types.push(self.type_id(value.ty())?);
        }
        let ty = self.out.module.declare_type(Opcode::TypeGraphARM, &types)?;
        self.out.code.push(Opcode::GraphARM, &[ty, id])?;
        for ((number, input), &ty) in (0..).zip(inputs).zip(&types[1..]) {
            let operands = [ty, self.new_value(input), self.out.module.word_constant(number)?];
            self.out.code.push(Opcode::GraphInputARM, &operands)?;
        }
        Ok(())
    }

    fn graph_outputs(&mut self, op: Op<'c>) -> Written {
        for (number, output) in (0..).zip(op.operands()) {
            let operands = [self.value_id(output)?, self.out.module.word_constant(number)?];
            self.out.code.push(Opcode::GraphSetOutputARM, &operands)?;
        }
        Ok(())
    }
}
