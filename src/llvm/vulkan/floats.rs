//! The instructions on floats that Vulkan defines more loosely than LLVM does.

use super::Shader;
use super::idioms::made_by;
use super::intrinsics::math::flags_of;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, RealPredicate, ValueKind};
use crate::spirv::module::Typed;
use crate::spirv::shader::convert::{
    Rounding, exact_float_to_integer, float_to_float, integer_to_float,
};
use crate::spirv::shader::{self, Function};
use crate::spirv::words::Opcode;

/// Whether it is a product that a sum takes, or that sum, and the other allows fusing.
fn is_fusible(instruction: Instruction) -> bool {
    use Operation::*;
    let may_fuse = |other| flags_of(other).may_fuse;
    let is_sum = |it: &Instruction| matches!(it.operation(), LLVMFAdd | LLVMFSub);
    if instruction.operation() == LLVMFMul {
        return instruction.value().users().filter(is_sum).any(may_fuse);
    }
    is_sum(&instruction)
        && instruction.operands().filter_map(|it| made_by(it, LLVMFMul)).any(may_fuse)
}

/// The opcode of a comparison that may be a test for NaN.
fn nan_test(comparison: Instruction) -> Option<Opcode> {
    match comparison.real_predicate() {
        RealPredicate::LLVMRealORD => Some(Opcode::Ordered),
        RealPredicate::LLVMRealUNO => Some(Opcode::Unordered),
        RealPredicate::LLVMRealOEQ => Some(Opcode::FOrdEqual),
        RealPredicate::LLVMRealUNE => Some(Opcode::FUnordNotEqual),
        _ => None,
    }
}

impl<'m> Shader<'_, 'm> {
    /// None if the selector's own instruction means the same.
    pub(super) fn exact_form(&mut self, instruction: Instruction<'m>) -> Result<Option<Typed>> {
        use Operation::*;
        let (operation, mut flags) = (instruction.operation(), flags_of(instruction));
        let is_loose = match operation {
            LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFPToSI | LLVMFPToUI => true,
            LLVMFRem | LLVMFPTrunc | LLVMSIToFP | LLVMUIToFP => !flags.may_approximate,
            LLVMFCmp => !flags.has_no_nans && nan_test(instruction).is_some(),
            _ => false,
        };
        // Vulkan has no arithmetic on a bfloat, so the selector widens those.
        let mut all = instruction.operands().chain([instruction.value()]);
        if !is_loose || all.any(|it| it.ty().lane().is_bfloat()) {
            return Ok(None);
        }
        let operands: Vec<_> =
            instruction.operands().map(|it| self.operand(it)).collect::<Result<_>>()?;
        let (first, ty) = (operands[0], self.select.type_of(instruction.value())?);
        let out = &mut *self.select.out;
        let opcode = match operation {
            LLVMFAdd => Opcode::FAdd,
            LLVMFSub => Opcode::FSub,
            LLVMFMul => Opcode::FMul,
            LLVMFDiv => Opcode::FDiv,
            LLVMFRem => return Function::RemF.apply(out, flags, &operands).map(Some),
            LLVMFPTrunc => return float_to_float(out, first, ty, Rounding::NearestEven).map(Some),
            LLVMSIToFP | LLVMUIToFP => {
                return integer_to_float(out, first, ty, operation == LLVMSIToFP).map(Some);
            }
            LLVMFPToSI | LLVMFPToUI => {
                return exact_float_to_integer(out, first, ty, operation == LLVMFPToSI, flags)
                    .map(Some);
            }
            _ => {
                let compare = |opcode| shader::compare(out, opcode, first, operands[1]);
                return nan_test(instruction).map(compare).transpose();
            }
        };
        let are_constant =
            [0, 1].map(|at| !matches!(instruction.operand(at).kind(), ValueKind::Local));
        // A reciprocal is what the device computes anyway.
        flags.may_use_reciprocal |=
            opcode == Opcode::FDiv && are_constant[0] && out.float(ty, 1.0)? == first;
        let is_fusible = || is_fusible(instruction);
        shader::arithmetic(out, opcode, flags, &operands, are_constant, is_fusible).map(Some)
    }
}
