//! Look-ups in SPIR-V's grammar. They let the translation check any instruction, and turn it into
//! a call, without code for its opcode.

use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier};
use rustc_hash::FxHashMap;

use crate::spirv::words::Opcode;

/// Returns the operands that an instruction takes, including its result type and its result.
pub fn operands(opcode: Opcode) -> &'static [LogicalOperand] {
    // The table's own look-up is a linear search.
    static GRAMMAR: LazyLock<FxHashMap<Opcode, &[LogicalOperand]>> = LazyLock::new(|| {
        INSTRUCTION_TABLE.iter().map(|entry| (entry.opcode, entry.operands)).collect()
    });
    GRAMMAR[&opcode]
}

/// Returns whether an instruction starts with a result type and a result.
pub fn has_result(opcode: Opcode) -> bool {
    operands(opcode).first().is_some_and(|first| first.kind == OperandKind::IdResultType)
}

/// Returns how many of an instruction's [`operands`] are mandatory.
pub fn fewest_words(opcode: Opcode) -> usize {
    operands(opcode).iter().filter(|it| it.quantifier == OperandQuantifier::One).count()
}
