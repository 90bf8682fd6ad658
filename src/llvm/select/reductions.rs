//! `llvm.vector.reduce.*`.

use khronos::Decoration;

use super::Selector;
use crate::llvm::Result;
use crate::spirv::module::{Dialect, Kind, Typed};
use crate::spirv::words::Opcode;

impl Selector<'_, '_> {
    pub(super) fn reduce(&mut self, name: &str, arguments: &[Typed]) -> Result<Typed> {
        use Opcode::*;
        let (vector, start) = (arguments[arguments.len() - 1], &arguments[..arguments.len() - 1]);
        let ((lane, lanes), mut terms) = (self.out.lanes(vector.ty), start.to_vec());
        for number in 0..lanes {
            let index = self.out.word(number)?;
            terms.push(self.out.op(VectorExtractDynamic, lane, &[vector.id, index.id])?);
        }
        self.reduce_terms(name, terms)
    }

    /// The start is the first of them, if there is one.
    pub(super) fn reduce_terms(&mut self, name: &str, mut terms: Vec<Typed>) -> Result<Typed> {
        use Opcode::*;
        let lane = terms[0].ty;
        let is_bool = self.out.kind(lane) == Kind::Bool;
        let combine = |this: &mut Self, a, b| match name {
            "and" | "mul" | "umin" | "smax" if is_bool => this.out.binary(LogicalAnd, a, b),
            "or" | "umax" | "smin" if is_bool => this.out.binary(LogicalOr, a, b),
            _ if is_bool => this.out.binary(LogicalNotEqual, a, b),
            "add" => this.out.binary(IAdd, a, b),
            "mul" => this.out.binary(IMul, a, b),
            "and" => this.out.binary(BitwiseAnd, a, b),
            "or" => this.out.binary(BitwiseOr, a, b),
            "xor" => this.out.binary(BitwiseXor, a, b),
            "fadd" | "fmul" => {
                let (a, b) = (this.promoted(a)?, this.promoted(b)?);
                let made = this.out.binary(if name == "fadd" { FAdd } else { FMul }, a, b)?;
                // A Vulkan device may regroup what is not so marked.
                if this.out.dialect == Dialect::Shader {
                    this.out.decorate(made.id, Decoration::NoContraction, &[])?;
                }
                this.demoted(made, lane)
            }
            "fmax" | "fmin" => this.math(name, &[a, b]),
            _ => this.computation(name.trim_start_matches('f'), lane, &[a, b]),
        };
        // Floats that have a start must be taken in order. The rest go in pairs.
        if matches!(name, "fadd" | "fmul") {
            return terms[1..].iter().try_fold(terms[0], |sum, &term| combine(self, sum, term));
        }
        while terms.len() > 1 {
            let pairs = terms.chunks(2).map(|pair| match *pair {
                [a, b] => combine(self, a, b),
                _ => Ok(pair[0]),
            });
            terms = pairs.collect::<Result<_>>()?;
        }
        Ok(terms[0])
    }
}
