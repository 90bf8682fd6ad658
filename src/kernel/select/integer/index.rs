//! Guards against the cases where a 32-bit `index` would differ from the 64-bit one that the source
//! may have been written for.
//!
//! Ops on constants are worked out exactly, so that a result which would wrap is refused. A right
//! shift by 32 or more, which SPIR-V leaves undefined, gives what it would on 64 bits.
//!
//! ```text
//! arith.muli %c65536, %c65536 : index    =>    error: 4294967296 does not fit in a 32-bit index
//! arith.shrsi %i, %c40 : index           =>    (%i >> 31) >> 8
//! ```

use khronos::GlslStd450Op::{SMax, SMin, UMax, UMin};

use super::kind::Kind;
use crate::kernel::select::instruction::known;
use crate::spirv::module::{Result, Typed, TypedBuilder};
use crate::spirv::words::Opcode::*;

/// Returns `number` as an index constant, or refuses it if it does not fit.
pub fn constant(out: &mut TypedBuilder, number: i128) -> Result<Typed> {
    let fitted = i32::try_from(number)
        .map_err(|_| over_limit!("{number} does not fit in a 32-bit index; compute it in i64"))?;
    out.word(fitted as u32)
}

/// Writes an op whose result is an index, if it needs special care. Returns None if it is the same
/// as on any other integer.
pub fn select(out: &mut TypedBuilder, kind: Kind, operands: &[Typed]) -> Result<Option<Typed>> {
    let &[value, right] = operands else { return Ok(None) };
    let Some(right) = known(out, right, true) else { return Ok(None) };
    if let Some(number) = known(out, value, true).and_then(|left| fold(kind, left, right)) {
        return constant(out, number).map(Some);
    }
    match (kind, right) {
        (Kind::Binary(ShiftLeftLogical), 32..64) => {
            Err(over_limit!("a shift by {right} does not fit in a 32-bit index; compute it in i64"))
        }
        (Kind::Binary(opcode @ (ShiftRightArithmetic | ShiftRightLogical)), 32..64) => {
            // On 64 bits, the index's high word would be copies of its sign bit.
            let high_word = out.with_number(ShiftRightArithmetic, value, 31)?;
            out.with_number(opcode, high_word, right as u64 - 32).map(Some)
        }
        _ => Ok(None),
    }
}

/// Returns the exact result of an op on two constants. Returns None if that is undefined, if an
/// unsigned op has a negative operand, or if the op is not one of those that are folded.
fn fold(kind: Kind, left: i128, right: i128) -> Option<i128> {
    let is_non_negative = left >= 0 && right >= 0;
    let is_shift = (0..64).contains(&right);
    match kind {
        Kind::Binary(IAdd) => Some(left + right),
        Kind::Binary(ISub) => Some(left - right),
        Kind::Binary(IMul) => Some(left * right),
        Kind::Binary(SDiv) => left.checked_div(right),
        Kind::SignedRemainder => left.checked_rem(right),
        Kind::Binary(UDiv) if is_non_negative => left.checked_div(right),
        Kind::Binary(UMod) if is_non_negative => left.checked_rem(right),
        Kind::Binary(ShiftLeftLogical) if is_shift => Some(left << right),
        Kind::Binary(ShiftRightArithmetic) if is_shift => Some(left >> right),
        Kind::Binary(ShiftRightLogical) if is_shift && is_non_negative => Some(left >> right),
        Kind::Bitwise(BitwiseAnd, _) => Some(left & right),
        Kind::Bitwise(BitwiseOr, _) => Some(left | right),
        Kind::Bitwise(BitwiseXor, _) => Some(left ^ right),
        Kind::Extremum(SMax) => Some(left.max(right)),
        Kind::Extremum(SMin) => Some(left.min(right)),
        Kind::Extremum(UMax) if is_non_negative => Some(left.max(right)),
        Kind::Extremum(UMin) if is_non_negative => Some(left.min(right)),
        _ => None,
    }
}
