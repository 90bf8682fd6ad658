//! Translates the instructions on floats that Vulkan defines more loosely than LLVM does.
//!
//! A Vulkan driver may fuse a product into a sum, divide approximately, choose how a conversion
//! rounds, and assume that there are no NaNs ("Precision and Operation of SPIR-V Instructions").
//! LLVM allows each of those only under a fast-math flag. Where the flag is missing, this file uses
//! the stricter forms of [`crate::spirv::shader`], which kernels share.

use super::builder::Builder;
use super::idioms::defined_by;
use super::math::flags_of;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, RealPredicate, ValueKind};
use crate::spirv::module::Typed;
use crate::spirv::shader::convert::{
    Rounding, exact_float_to_integer, float_to_float, integer_to_float,
};
use crate::spirv::shader::{self, Function};
use crate::spirv::words::Opcode;

/// Returns whether an instruction is one half of a multiply-add whose other half allows fusing.
fn is_fusible(instruction: Instruction) -> bool {
    use Operation::*;
    let may_fuse = |other| flags_of(other).may_fuse;
    let is_sum = |it: &Instruction| matches!(it.operation(), LLVMFAdd | LLVMFSub);
    if instruction.operation() == LLVMFMul {
        return instruction.value().users().filter(is_sum).any(may_fuse);
    }
    is_sum(&instruction)
        && instruction.operands().filter_map(|it| defined_by(it, LLVMFMul)).any(may_fuse)
}

/// Returns the opcode of a comparison, if it is one of those that can be a test for NaN.
fn nan_test(comparison: Instruction) -> Option<Opcode> {
    match comparison.real_predicate() {
        RealPredicate::LLVMRealORD => Some(Opcode::Ordered),
        RealPredicate::LLVMRealUNO => Some(Opcode::Unordered),
        RealPredicate::LLVMRealOEQ => Some(Opcode::FOrdEqual),
        RealPredicate::LLVMRealUNE => Some(Opcode::FUnordNotEqual),
        _ => None,
    }
}

/// Translates an instruction on floats, or returns None if the selector's own form means the same.
pub fn exact_form<'m>(
    builder: &mut Builder<'_, 'm>,
    instruction: Instruction<'m>,
) -> Result<Option<Typed>> {
    use Operation::*;
    let (operation, mut flags) = (instruction.operation(), flags_of(instruction));
    // This is whether the plain SPIR-V instruction may promise less than LLVM's does.
    let is_loose = match operation {
        LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFPToSI | LLVMFPToUI => true,
        LLVMFRem | LLVMFPTrunc | LLVMSIToFP | LLVMUIToFP => !flags.may_approximate,
        LLVMFCmp => !flags.has_no_nans && nan_test(instruction).is_some(),
        _ => false,
    };
    // The strict forms do not take a bfloat, so that is left to the selector.
    let mut all = instruction.operands().chain([instruction.value()]);
    if !is_loose || all.any(|it| it.ty().lane().is_bfloat()) {
        return Ok(None);
    }
    let operands = builder.operands(instruction.operands())?;
    let (first, ty) = (operands[0], builder.select.type_of(instruction.value())?);
    let out = builder.out();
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
    let are_constant = [0, 1].map(|at| !matches!(instruction.operand(at).kind(), ValueKind::Local));
    // `1.0 / x` needs no flag to become a reciprocal, because it is one.
    flags.may_use_reciprocal |=
        opcode == Opcode::FDiv && are_constant[0] && out.float(ty, 1.0)? == first;
    let is_fusible = || is_fusible(instruction);
    shader::arithmetic(out, opcode, flags, &operands, are_constant, is_fusible).map(Some)
}
