//! Works around a fault in NVIDIA's driver, which miscompiles an `or` that swaps the two bytes of
//! 16 bits, but not a sum that does.
//!
//! A source may spell that swap in many ways, and in 32 bits too. Each ends by joining a low byte to
//! a number whose low byte is zero. No bit is set in both, so every such join can be a sum:
//!
//! ```text
//! or (shl i16 %x, 8), (lshr i16 %x, 8)        OpIAdd (%x << 8) (%x >> 8)
//! ```

use super::builder::Builder;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, TypeKind, Value};
use crate::spirv::module::Typed;
use crate::spirv::words::Opcode;

/// How many instructions deep the definition of an operand is read.
const MAX_LOOK_BACK: u32 = 4;

const LOW_BYTE: u64 = 0xff;

/// Returns the number that a constant has in every lane, if they are all the same.
fn splat_value(value: Value) -> Option<u64> {
    let Some(lanes) = value.ty().lanes() else { return value.bits() };
    let first = value.element(0)?.bits()?;
    (1..lanes).all(|at| value.element(at).and_then(Value::bits) == Some(first)).then_some(first)
}

/// Returns the bits that may be set in any lane of an integer. If it is wider than 64 bits, all may.
fn possible_bits(value: Value, depth: u32) -> u64 {
    use Operation::*;
    let TypeKind::Int(width @ ..=64) = value.ty().lane().kind() else { return u64::MAX };
    let all = u64::MAX >> (64 - width);
    let Some(definition) = value.as_instruction().filter(|_| depth < MAX_LOOK_BACK) else {
        return splat_value(value).unwrap_or(u64::MAX) & all;
    };
    let first = || possible_bits(definition.operand(0), depth + 1);
    let count = || splat_value(definition.operand(1)).filter(|&it| it < 64);
    let factor = || splat_value(definition.operand(1)).filter(|it| it.is_power_of_two());
    let bits = match definition.operation() {
        LLVMZExt | LLVMTrunc => Some(first()),
        LLVMAnd => Some(first() & possible_bits(definition.operand(1), depth + 1)),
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

/// Translates an `or` or an `xor` that is such a join, or returns None for any other.
pub fn join_by_sum<'m>(
    builder: &mut Builder<'_, 'm>,
    join: Instruction<'m>,
) -> Result<Option<Typed>> {
    if !matches!(join.value().ty().lane().kind(), TypeKind::Int(16 | 32))
        || join.operands().any(|it| it.as_instruction().is_none())
    {
        return Ok(None);
    }
    let [a, b] = [0, 1].map(|at| possible_bits(join.operand(at), 0));
    if a.min(b) > LOW_BYTE || a.max(b) & LOW_BYTE != 0 {
        return Ok(None);
    }
    let (a, b) = (builder.operand(join.operand(0))?, builder.operand(join.operand(1))?);
    builder.out().binary(Opcode::IAdd, a, b).map(Some)
}
