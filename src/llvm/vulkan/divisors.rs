//! Finds numbers that a byte offset is known to be a multiple of.
//!
//! An offset that is not constant can become an array index only if it is known to be a multiple
//! of the array's stride. The more that is known, the fewer pieces an access is split into.

use crate::llvm::ir::{Operation, Value};
use crate::spirv::facts::{self, Fact};

/// How many instructions deep the definition of an integer is read.
const MAX_LOOK_BACK: u32 = 3;

/// Returns the greatest common divisor. Every number divides zero, so `gcd(0, n)` is `n`.
pub fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// Returns how many of an integer's low bits are known to be zero, up to 4.
pub fn low_zeros(value: Value) -> u32 {
    known_bits(value, 0).low_zeros().min(4)
}

/// Returns what is known of an integer. Low bits do not depend on the width, so every integer is
/// taken to have 32 bits.
fn known_bits(value: Value, depth: u32) -> Fact {
    use Operation::*;
    let Some(definition) = value.as_instruction().filter(|_| depth < MAX_LOOK_BACK) else {
        return value.bits().map_or(Fact::any(32), |bits| Fact::exactly(32, bits.into()));
    };
    let operand = |number| known_bits(definition.operand(number), depth + 1);
    let operation = match definition.operation() {
        LLVMZExt | LLVMSExt => return operand(0),
        LLVMSelect => return operand(1).join(operand(2)),
        // Only a small phi is followed, because the work multiplies at each level.
        LLVMPHI if (1..5).contains(&definition.operands().len()) => {
            return (1..definition.operands().len()).map(operand).fold(operand(0), Fact::join);
        }
        LLVMShl => facts::Operation::ShiftLeft,
        LLVMMul => facts::Operation::Mul,
        LLVMAnd => facts::Operation::And,
        LLVMAdd => facts::Operation::Add,
        LLVMSub => facts::Operation::Sub,
        LLVMOr => facts::Operation::Or,
        _ => return Fact::any(32),
    };
    operand(0).apply(operation, operand(1))
}
