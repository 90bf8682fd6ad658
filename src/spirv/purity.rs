//! Which instructions only compute a value from their operands.

use super::words::Opcode::{self, *};

/// The runs of opcodes that the specification gives to each class of such instructions.
const PURE: [[Opcode; 2]; 6] = [
    [AccessChain, PtrAccessChain],
    [VectorExtractDynamic, Transpose],
    [ConvertFToU, Bitcast],
    [SNegate, SMulExtended],
    [Any, FUnordGreaterThanEqual],
    [ShiftRightLogical, BitCount],
];

/// Whether one that is unused may be removed, and one that repeats another may reuse its result.
pub fn is_pure(code: u16) -> bool {
    PURE.iter().any(|&[first, last]| (first as u16..=last as u16).contains(&code))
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
