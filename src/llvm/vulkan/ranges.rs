//! Finds the range of an index from the instructions that compute it.
//!
//! LLVM lets an index leave its array and reach the rest of the object, and SPIR-V does not. An
//! index that is known to stay inside needs no division or branch to find what it selects:
//!
//! ```text
//! and i32 %x, 7                                             ->    0 to 7
//! llvm.spv.thread.id.in.group(0), with numthreads 64,1,1    ->    0 to 63
//! ```

use crate::llvm::ir::{Block, Instruction, IntPredicate, Operation, TypeKind, Value};
use crate::spirv::facts::{self, Fact};

/// How many instructions deep the definition of an index is read.
const MAX_LOOK_BACK: u32 = 6;

/// What the ranges of a module's integers depend on, besides their definitions.
#[derive(Clone, Copy)]
pub struct Ranges {
    /// The workgroup size of all the compute shaders, if they have the same.
    pub workgroup_size: Option<[u32; 3]>,
}

impl Ranges {
    /// Returns a lower and an upper bound on the signed value of an integer, which are those of its
    /// type if no more is known. Returns None unless it is a scalar integer of at most 64 bits.
    pub fn of(self, value: Value) -> Option<[i64; 2]> {
        self.fact(value, 0).map(|it| [it.least as i64, it.most as i64])
    }

    fn fact(self, value: Value, depth: u32) -> Option<Fact> {
        let TypeKind::Int(width @ ..=64) = value.ty().kind() else { return None };
        if let Some(number) = value.signed() {
            return Some(Fact::exactly(width, number.into()));
        }
        let definition = value.as_instruction().filter(|_| depth < MAX_LOOK_BACK);
        let found = definition.and_then(|it| self.result(it, width, depth + 1));
        Some(found.unwrap_or(Fact::any(width)))
    }

    /// Returns what is known of an instruction's result, which has `width` bits.
    fn result(self, definition: Instruction, width: u32, depth: u32) -> Option<Fact> {
        use Operation::*;
        use facts::Operation::*;
        let operand = |number| self.fact(definition.operand(number), depth);
        let below = |end: u32| Some(Fact::between(width, 0, i128::from(end) - 1));
        let operation = match definition.operation() {
            kind @ (LLVMZExt | LLVMSExt | LLVMTrunc) => {
                return Some(operand(0)?.resize(width, kind == LLVMSExt));
            }
            LLVMSelect => return Some(operand(1)?.join(operand(2)?)),
            LLVMPHI => return self.loop_counter(definition, depth),
            LLVMAdd => Add,
            LLVMSub => Sub,
            LLVMMul => Mul,
            LLVMAnd => And,
            LLVMOr => Or,
            LLVMXor => Xor,
            LLVMShl => ShiftLeft,
            kind @ (LLVMLShr | LLVMAShr) => ShiftRight { is_signed: kind == LLVMAShr },
            kind @ (LLVMUDiv | LLVMSDiv) => Div { is_signed: kind == LLVMSDiv },
            kind @ (LLVMURem | LLVMSRem) => Rem { is_signed: kind == LLVMSRem },
            LLVMCall => {
                let name = definition.callee()?.name().strip_prefix("llvm.")?;
                match name.strip_suffix(&format!(".i{width}")).unwrap_or(name) {
                    name @ ("umin" | "smin") => Min { is_signed: name == "smin" },
                    name @ ("umax" | "smax") => Max { is_signed: name == "smax" },
                    "spv.thread.id.in.group" => {
                        let axis = definition.operand(0).word()? as usize;
                        return below(*self.workgroup_size?.get(axis)?);
                    }
                    "spv.flattened.thread.id.in.group" => {
                        return below(
                            self.workgroup_size?.into_iter().try_fold(1, u32::checked_mul)?,
                        );
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(operand(0)?.apply(operation, operand(1)?))
    }

    /// Returns the range of a phi that counts upwards, in a loop whose latch tests the next count.
    /// That is the form in which LLVM's optimiser leaves a `for` loop.
    fn loop_counter(self, phi: Instruction, depth: u32) -> Option<Fact> {
        use IntPredicate::*;
        if phi.operands().len() != 2 {
            return None;
        }
        let (at, step, (next, latch)) = (phi.incoming().enumerate())
            .find_map(|(at, edge)| Some((at, increment(edge.0, phi.value())?, edge)))?;
        let (test, repeats_if) = back_edge_test(latch, phi)?;
        let start = self.fact(phi.operand(1 - at), depth)?;
        let end = self.fact(test.operand(1), depth)?;
        let stays_below_end = match (test.int_predicate(), repeats_if) {
            (LLVMIntULT | LLVMIntSLT, true) => true,
            // A test for equality bounds the counter only if the counter cannot skip the end.
            (LLVMIntNE, true) | (LLVMIntEQ, false) => {
                step == 1 && end.known().is_some() && start.most < end.least
            }
            _ => false,
        };
        let most = start.most.max(end.most - 1);
        let cannot_wrap = most + i128::from(step) <= Fact::any(start.width()).most;
        let is_natural = start.is_non_negative() && end.is_non_negative();
        (test.operand(0) == next && stays_below_end && cannot_wrap && is_natural)
            .then(|| Fact::between(start.width(), start.least, most))
    }
}

/// Returns the positive constant that `next` adds to `counter`, if it is such a sum.
fn increment<'m>(next: Value<'m>, counter: Value<'m>) -> Option<i64> {
    let sum = next.as_instruction().filter(|it| it.operation() == Operation::LLVMAdd)?;
    sum.operand(1).signed().filter(|&step| step > 0 && sum.operand(0) == counter)
}

/// Returns the `icmp` that a latch branches on, and the outcome that leads back to `phi`.
fn back_edge_test<'m>(latch: Block<'m>, phi: Instruction<'m>) -> Option<(Instruction<'m>, bool)> {
    let branch = Some(latch.terminator()).filter(|it| it.operation() == Operation::LLVMBr)?;
    let [then, otherwise] = Vec::from_iter(latch.successors())[..] else { return None };
    let test = branch.operand(0).as_instruction()?;
    let mut phis = then.instructions().take_while(|it| it.operation() == Operation::LLVMPHI);
    (test.operation() == Operation::LLVMICmp && then != otherwise)
        .then(|| (test, phis.any(|it| it == phi)))
}
