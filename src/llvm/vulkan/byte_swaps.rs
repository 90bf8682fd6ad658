//! Works around a bug in NVIDIA's Vulkan driver 580. It computes a wrong value when the two bytes
//! of a 16-bit integer are swapped with shifts and a bitwise or. It computes the right value when
//! the shifted bytes are added instead. See "Drivers" in `docs/shaders.md`.
//!
//! A source can write the swap with shifts, products or quotients, and can compute it in 32-bit
//! integers. So this file matches only the usual last step: an `or` or an `xor` of one operand that
//! fits in the low byte and another whose low byte is zero. No bit is set in both, so their sum is
//! the same value, whether or not the code is a swap:
//!
//! ```text
//! or (shl i16 %x, 8), (lshr i16 %x, 8)   ->   OpIAdd (%x << 8) (%x >> 8)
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

/// Returns a mask of the bits that may be set in any lane of an integer. Any other value, or an
/// integer of more than 64 bits, gets `u64::MAX`, which rules no bit out.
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
        // An arithmetic shift brings in zeros only if the sign bit is known to be clear.
        LLVMAShr => {
            count().zip(Some(first()).filter(|&it| it <= all >> 1)).map(|(count, it)| it >> count)
        }
        LLVMMul => factor().map(|factor| first().wrapping_mul(factor)),
        LLVMUDiv => factor().map(|factor| first() / factor),
        _ => None,
    };
    bits.unwrap_or(u64::MAX) & all
}

/// Translates `bitwise` to an `OpIAdd` if it may be the last step of a byte swap. Otherwise it
/// emits nothing and returns None. The caller must have checked that it is an `or` or an `xor`.
pub fn translate_as_sum<'m>(
    builder: &mut Builder<'_, 'm>,
    bitwise: Instruction<'m>,
) -> Result<Option<Typed>> {
    // Both bytes of a swap have been moved by an instruction. So an operand that is a constant or a
    // parameter rules a swap out, and code such as `(x << 8) | 1` keeps its `or`.
    if !matches!(bitwise.value().ty().lane().kind(), TypeKind::Int(16 | 32))
        || bitwise.operands().any(|it| it.as_instruction().is_none())
    {
        return Ok(None);
    }
    let [a, b] = [0, 1].map(|at| possible_bits(bitwise.operand(at), 0));
    // The operands may come in either order. The smaller mask must fit in the low byte, and the
    // larger must have no bit there.
    if a.min(b) > LOW_BYTE || a.max(b) & LOW_BYTE != 0 {
        return Ok(None);
    }
    let (a, b) = (builder.operand(bitwise.operand(0))?, builder.operand(bitwise.operand(1))?);
    builder.out().binary(Opcode::IAdd, a, b).map(Some)
}
