//! NVIDIA's driver miscompiles an `or` that swaps the two bytes of 16 bits, but not a sum.
//!
//! A source may spell that swap in many ways, and in 32 bits. Each ends by joining a low byte to a
//! number that has none, so every such join is a sum.

use super::Shader;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, Shape, Value};
use crate::spirv::module::Typed;
use crate::spirv::words::Opcode;

/// How far back the definition of an operand is read.
const MAX_LOOK_BACK: u32 = 4;

const LOW_BYTE: u64 = 0xff;

/// The number that a constant has in every lane.
fn uniform(value: Value) -> Option<u64> {
    let Some(lanes) = value.ty().lanes() else { return value.bits() };
    let first = value.element(0)?.bits()?;
    (1..lanes).all(|at| value.element(at).and_then(Value::bits) == Some(first)).then_some(first)
}

/// The bits that may be set in any lane of an integer. One of more than 64 may have any.
fn possible_bits(value: Value, depth: u32) -> u64 {
    use Operation::*;
    let Shape::Int(width @ ..=64) = value.ty().lane().shape() else { return u64::MAX };
    let all = u64::MAX >> (64 - width);
    let Some(made) = value.as_instruction().filter(|_| depth < MAX_LOOK_BACK) else {
        return uniform(value).unwrap_or(u64::MAX) & all;
    };
    let first = || possible_bits(made.operand(0), depth + 1);
    let count = || uniform(made.operand(1)).filter(|&it| it < 64);
    let factor = || uniform(made.operand(1)).filter(|it| it.is_power_of_two());
    let bits = match made.operation() {
        LLVMZExt | LLVMTrunc => Some(first()),
        LLVMAnd => Some(first() & possible_bits(made.operand(1), depth + 1)),
        LLVMShl => count().map(|count| first() << count),
        LLVMLShr => count().map(|count| first() >> count),
        LLVMAShr => {
            count().zip(Some(first()).filter(|&it| it <= all >> 1)).map(|(count, it)| it >> count)
        }
        LLVMMul => factor().map(|factor| first().wrapping_mul(factor)),
        LLVMUDiv => factor().map(|factor| first() / factor),
        _ => None,
    };
    bits.unwrap_or(u64::MAX) & all
}

impl<'m> Shader<'_, 'm> {
    /// For an `or` or an `xor`. None unless it is such a join.
    pub(super) fn join_of_bytes(&mut self, join: Instruction<'m>) -> Result<Option<Typed>> {
        if !matches!(join.value().ty().lane().shape(), Shape::Int(16 | 32))
            || join.operands().any(|it| it.as_instruction().is_none())
        {
            return Ok(None);
        }
        let [a, b] = [0, 1].map(|at| possible_bits(join.operand(at), 0));
        if a.min(b) > LOW_BYTE || a.max(b) & LOW_BYTE != 0 {
            return Ok(None);
        }
        let (a, b) = (self.operand(join.operand(0))?, self.operand(join.operand(1))?);
        self.select.out.binary(Opcode::IAdd, a, b).map(Some)
    }
}
