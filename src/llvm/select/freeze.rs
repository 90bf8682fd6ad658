//! `freeze`, which SPIR-V lacks.
//!
//! Every use of a frozen value must see the same bits, but each use of an `OpUndef` may see others, and
//! a broken promise such as `NoSignedWrap` is poison again to a driver that is built on LLVM. So the
//! instructions that a `freeze` depends on take zero for `undef` and `poison`, make no promises,
//! and have a result for any count of a shift and any float that they convert.

use rustc_hash::FxHashSet;

use super::Selector;
use crate::llvm::Result;
use crate::llvm::ir::{Function, Instruction, Module, Operation, Value};
use crate::spirv::module::{Dialect, Typed};
use crate::spirv::words::Opcode::{self, *};

/// Each `freeze`, and all that it is computed from within its function.
pub fn frozen_instructions(module: &Module) -> FxHashSet<Instruction<'_>> {
    let all = module.functions().flat_map(Function::instructions);
    let mut pending = Vec::from_iter(all.filter(|it| it.operation() == Operation::LLVMFreeze));
    let mut frozen = FxHashSet::default();
    while let Some(instruction) = pending.pop() {
        if instruction.operation() != Operation::LLVMLoad && frozen.insert(instruction) {
            pending.extend(instruction.operands().filter_map(Value::as_instruction));
        }
    }
    frozen
}

impl Selector<'_, '_> {
    /// The second operand of an op on numbers, kept in range if it is a frozen shift's count.
    pub(super) fn bounded_count(&mut self, opcode: Opcode, count: Typed) -> Result<Typed> {
        let bits = u64::from(self.out.bits(count.ty));
        let is_shift =
            matches!(opcode, ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic);
        match self.is_frozen && is_shift && self.out.known(count).is_none_or(|it| it >= bits) {
            true => self.out.with_number(BitwiseAnd, count, bits - 1),
            false => Ok(count),
        }
    }

    /// Has a frozen conversion of a float saturate. A shader's cannot.
    pub(super) fn bound_conversion(&mut self, opcode: Opcode, made: Typed) -> Result {
        match self.is_frozen
            && matches!(opcode, ConvertFToS | ConvertFToU)
            && self.out.dialect != Dialect::Shader
        {
            true => self.out.decorate(made.id, khronos::Decoration::SaturatedConversion, &[]),
            false => Ok(()),
        }
    }
}
