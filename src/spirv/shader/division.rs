//! Division of floats by any divisor.
//!
//! Vulkan bounds `OpFDiv` only where the divisor's reciprocal is a normal number ("Precision of
//! Individual Operations"), as devices multiply by that. On NVIDIA's, the greatest f32 over itself
//! is 0, and 0 over the least f16 is NaN.
//!
//! So an f16 is divided in f32, and both operands of an f32 division are scaled by a quarter if the
//! divisor is too large. The result is within 1 ulp in f16, and within Vulkan's usual 2.5 ulp in
//! f32.

use super::convert::{Rounding, narrow, widen};
use super::formula;
use crate::spirv::module::{Result, Typed, TypedBuilder};

/// The greatest f32 whose reciprocal is normal: 2¹²⁶.
const GREATEST_DIVISOR: f32 = 1.0 / f32::MIN_POSITIVE;

/// Emits `a / b`, or returns `None` if a plain `OpFDiv` is good enough.
pub fn divide(out: &mut TypedBuilder, a: Typed, b: Typed) -> Result<Option<Typed>> {
    let is_small = |bits| f32::from_bits(bits as u32).abs() <= GREATEST_DIVISOR;
    let quotient = match out.bits(a.ty) {
        16 => formula::write(out, [a, b], |[a, b]| {
            narrow(widen(a) / widen(b), 16, Rounding::NearestEven)
        }),
        32 if !out.known(b).is_some_and(is_small) => formula::write(out, [a, b], |[a, b]| {
            let scale = b.abs().gt(f64::from(GREATEST_DIVISOR)).select(b.constant(0.25), 1.0);
            (a * scale) / (b * scale)
        }),
        _ => return Ok(None),
    };
    quotient.map(Some)
}
