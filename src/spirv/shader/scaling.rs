//! Emits C's `ldexp`, `frexp` and `modf`, for LLVM's intrinsics of those names.
//!
//! The versions in GLSL.std.450 are undefined on overflow, or for infinities and NaNs. These work
//! on the float's exponent field instead, and are exact unless the result is subnormal.

use super::convert::widen;
use super::formula::{self, Value};
use super::rounding::trunc;
use crate::spirv::module::{Result, Typed, TypedBuilder};
use crate::spirv::words::Opcode;

/// An exponent that takes any float out of range, yet is too small to make a sum wrap.
const FAR: i64 = 1 << 12;

/// Returns x 2ⁿ, for f32 and f64.
pub(super) fn ldexp<'f>(x: Value<'f>, n: Value<'f>) -> Value<'f> {
    let (significand, exponent) = x.split();
    let scaled = significand.scale(exponent + n.clamp(-FAR, FAR));
    x.is_finite_nonzero().select(scaled.with_sign_of(x), x)
}

/// Returns a fraction with a magnitude in [0.5, 1) and an exponent. Zero, infinity and NaN are
/// returned unchanged, with the exponent 0.
pub fn frexp(out: &mut TypedBuilder, x: Typed) -> Result<[Typed; 2]> {
    fn split(x: Value) -> (Value, Value) {
        if x.width() == 16 { widen(x).split() } else { x.split() }
    }
    let fraction = formula::write(out, [x], |[x]| {
        let wide = split(x).0 * 0.5;
        let own = if x.width() == 16 { wide.convert(Opcode::FConvert, x.typed.ty) } else { wide };
        x.is_finite_nonzero().select(own.with_sign_of(x), x)
    })?;
    Ok([fraction, formula::write(out, [x], |[x]| x.is_finite_nonzero().select(split(x).1 + 1, 0))?])
}

/// Returns the fractional part and the whole part, both with the sign of `x`.
pub fn modf(out: &mut TypedBuilder, x: Typed) -> Result<[Typed; 2]> {
    let whole = formula::write(out, [x], |[x]| trunc(x))?;
    let fraction = formula::write(out, [x, whole], |[x, whole]| {
        (x - whole).unless(x.is_infinite(), 0.0).with_sign_of(x)
    })?;
    Ok([fraction, whole])
}
