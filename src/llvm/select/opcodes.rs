//! Maps LLVM's binary operators, comparison predicates and `atomicrmw` operations to SPIR-V's
//! opcodes. The selector and the Vulkan back end both read these tables.

use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{IntPredicate, Operation, Update};
use crate::spirv::words::Opcode;

/// Returns a binary operator's opcode for numbers, and its opcode for bools if it has one.
pub fn binary_opcodes(operation: Operation) -> Option<(Opcode, Option<Opcode>)> {
    use Opcode::*;
    use Operation::*;
    Some(match operation {
        LLVMAdd => (IAdd, Some(LogicalNotEqual)),
        LLVMSub => (ISub, Some(LogicalNotEqual)),
        LLVMMul => (IMul, Some(LogicalAnd)),
        LLVMAnd => (BitwiseAnd, Some(LogicalAnd)),
        LLVMOr => (BitwiseOr, Some(LogicalOr)),
        LLVMXor => (BitwiseXor, Some(LogicalNotEqual)),
        LLVMUDiv => (UDiv, None),
        LLVMSDiv => (SDiv, None),
        LLVMURem => (UMod, None),
        LLVMSRem => (SRem, None),
        LLVMShl => (ShiftLeftLogical, None),
        LLVMLShr => (ShiftRightLogical, None),
        LLVMAShr => (ShiftRightArithmetic, None),
        LLVMFAdd => (FAdd, None),
        LLVMFSub => (FSub, None),
        LLVMFMul => (FMul, None),
        LLVMFDiv => (FDiv, None),
        LLVMFRem => (FRem, None),
        _ => return None,
    })
}

/// Returns the opcode for an `icmp` predicate, and whether it takes its operands as signed.
pub fn integer_comparison(predicate: IntPredicate) -> (Opcode, bool) {
    use IntPredicate::*;
    use Opcode::*;
    match predicate {
        LLVMIntEQ => (IEqual, false),
        LLVMIntNE => (INotEqual, false),
        LLVMIntUGT => (UGreaterThan, false),
        LLVMIntUGE => (UGreaterThanEqual, false),
        LLVMIntULT => (ULessThan, false),
        LLVMIntULE => (ULessThanEqual, false),
        LLVMIntSGT => (SGreaterThan, true),
        LLVMIntSGE => (SGreaterThanEqual, true),
        LLVMIntSLT => (SLessThan, true),
        LLVMIntSLE => (SLessThanEqual, true),
    }
}

/// Returns the opcode for an `atomicrmw` operation. SPIR-V has no atomic `fsub`, so for that it
/// returns an addition, and the caller must negate the operand.
pub fn update_opcode(update: Update) -> Result<Opcode> {
    use Opcode::*;
    use Update::*;
    Ok(match update {
        LLVMAtomicRMWBinOpXchg => AtomicExchange,
        LLVMAtomicRMWBinOpAdd => AtomicIAdd,
        LLVMAtomicRMWBinOpSub => AtomicISub,
        LLVMAtomicRMWBinOpAnd => AtomicAnd,
        LLVMAtomicRMWBinOpOr => AtomicOr,
        LLVMAtomicRMWBinOpXor => AtomicXor,
        LLVMAtomicRMWBinOpMax => AtomicSMax,
        LLVMAtomicRMWBinOpMin => AtomicSMin,
        LLVMAtomicRMWBinOpUMax => AtomicUMax,
        LLVMAtomicRMWBinOpUMin => AtomicUMin,
        LLVMAtomicRMWBinOpFAdd | LLVMAtomicRMWBinOpFSub => AtomicFAddEXT,
        LLVMAtomicRMWBinOpFMin => AtomicFMinEXT,
        LLVMAtomicRMWBinOpFMax => AtomicFMaxEXT,
        _ => {
            let name = format!("{update:?}").split_off("LLVMAtomicRMWBinOp".len()).to_lowercase();
            let cause =
                format_args!("Atomic {name} is not supported in SPIR-V! Use a loop with cmpxchg");
            return Err(Error::of_instruction(cause));
        }
    })
}
