//! Which instructions are pure, meaning that they only compute a value from their operands.
//!
//! Dead-code and common-subexpression elimination ask this by opcode. The answer is conservative:
//! anything that reads memory or depends on other invocations is impure, and so is any opcode not
//! listed.

use super::words::Opcode::{self, *};

/// The first and last opcode of each pure range: access chains, and then the composite, conversion,
/// arithmetic, relational and bit instructions.
const PURE: [[Opcode; 2]; 6] = [
    [AccessChain, PtrAccessChain],
    [VectorExtractDynamic, Transpose],
    [ConvertFToU, Bitcast],
    [SNegate, SMulExtended],
    [Any, FUnordGreaterThanEqual],
    [ShiftRightLogical, BitCount],
];

/// Returns whether an instruction with this opcode may be removed if it is unused, and may be
/// replaced by an identical earlier one.
pub fn is_pure(code: u16) -> bool {
    PURE.iter().any(|&[first, last]| (first as u16..=last as u16).contains(&code))
}

/// Returns whether an instruction is an atomic one, whose first operand is a pointer.
pub fn is_atomic(opcode: Opcode) -> bool {
    (AtomicLoad..=AtomicXor).contains(&opcode)
        || matches!(opcode, AtomicFlagTestAndSet | AtomicFlagClear)
        || matches!(opcode, AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_sees_memory_or_other_invocations_is_pure() {
        let impure = [Load, Store, AtomicIAdd, FunctionCall, DPdx, GroupNonUniformIAdd, ExtInst];
        assert!(!impure.into_iter().any(|opcode| is_pure(opcode as u16)));
        assert!([IAdd, Select, CompositeExtract].into_iter().all(|opcode| is_pure(opcode as u16)));
    }
}
