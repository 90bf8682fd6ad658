//! Converts between an emulated f16 and f32 with GLSL.std.450's packing instructions.
//!
//! Every target has them, and they take far fewer ops than a conversion in software. However,
//! `PackHalf2x16` may round either way, so an f32 is first rounded to a number that an f16 holds
//! exactly. It is scaled by a power of two so that the f16's unit in the last place becomes 1,
//! rounded with `RoundEven`, and scaled back. Both products are exact:
//!
//! ```text
//! 1.0007      times 2¹⁰ is 1024.7,   RoundEven is 1025,   times 2⁻¹⁰ is the f16 after 1.0
//! ```
//!
//! `spirv::shader::convert` rounds a native f16 in the same way, but it emits words and not ops.

use super::bits::{compute_lane, compute_lanes};
use super::lane_op::Operand;
use super::words::{lane_from_bits, native_bits};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::shape::{Lane, Repr};
use crate::kernel::memory::soft::{Format, Rounding, Wide, Word};
use crate::mlir::{Value, ops};
use crate::spirv::{Capability, Scalar};

const SINGLE: Repr = Repr::Native(Scalar::Float(32));
const HALF: Repr = Repr::Float(Format::F16);

// These four are the encodings of f32s.
const INFINITY: u32 = 0x7f80_0000;
const LEAST_NORMAL_HALF: u32 = (127 - 14) << 23;
const PAST_EVERY_HALF: u32 = (127 + 16) << 23;
const ONE: u32 = 127 << 23;

/// Subtracting this from an f32's encoding divides it by 2¹⁰. An f16's fraction has 10 bits.
const FRACTION: u32 = 10 << 23;

/// Emits the conversion, or returns None if the packing instructions cannot do it. It also returns
/// None at `-O0`, for a constant, which the software conversion folds, and on a target that
/// preserves subnormals, which these instructions may flush.
pub fn convert_half<'c>(
    cx: &mut Cursor<'_, 'c>,
    (value, from): Operand<'c>,
    to: Lane<'c>,
    rounding: Rounding,
) -> Result<Option<Value<'c>>> {
    // The `spirv` dialect has the packing ops from MLIR 21 on.
    if !cx.optimizes
        || cx.target.has(Capability::DenormPreserve)
        || native_bits(value).is_some()
        || !cx.context.has_op(ops::spirv::GL_PACK_HALF2X16)
    {
        return Ok(None);
    }
    let pair = cx.shapes.vector_type(Scalar::Float(32), 2);
    Ok(match (from.repr, to.repr, rounding) {
        (HALF, SINGLE, _) => {
            let both = cx.emit.op(ops::spirv::GL_UNPACK_HALF2X16, &[value], pair);
            Some(cx.emit.extract(cx.context, both, 0, to.holder))
        }
        (SINGLE, HALF, Rounding::NearestEven) => {
            let lanes = [round_to_half(cx, (value, from))?, lane_from_bits(cx, 0, from)];
            Some(cx.emit.op(ops::spirv::GL_PACK_HALF2X16, &[cx.emit.join(&lanes, pair)], to.holder))
        }
        _ => None,
    })
}

/// Rounds an f32 to the nearest value that an f16 holds, and returns that as an f32.
fn round_to_half<'c>(
    cx: &mut Cursor<'_, 'c>,
    number @ (value, single): Operand<'c>,
) -> Result<Value<'c>> {
    let scales = compute_lanes(cx, &[number], &[single; 2], |it| {
        // `INFINITY` is also the mask of the exponent. Subnormal f16s have the last place of the
        // least normal one. Subtracting a power of two's encoding from `2 * ONE` inverts it.
        let power = (it[0].low() & INFINITY).max(LEAST_NORMAL_HALF);
        let last_place = power - FRACTION;
        vec![Wide::from(Word::Known(2 * ONE) - last_place), last_place.into()]
    })?;
    let op = |name, operands: &[Value<'c>]| cx.emit.op(name, operands, single.holder);
    let places = op(ops::spirv::GL_ROUND_EVEN, &[op(ops::spirv::F_MUL, &[value, scales[0]])]);
    let rounded = op(ops::spirv::F_MUL, &[places, scales[1]]);
    // A result of 2¹⁶ or more becomes infinity, and a NaN stays one. The sign is copied from the
    // original number, so that a zero keeps it.
    compute_lane(cx, &[(rounded, single), number], single, |it| {
        let magnitude = Format::F32.magnitude(it[0]).low();
        let overflowed =
            magnitude.is_below(PAST_EVERY_HALF).choose(magnitude, magnitude.max(INFINITY));
        Format::F32.copy_sign(overflowed.into(), it[1])
    })
}
