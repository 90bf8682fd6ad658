//! C's `ldexp`, `frexp` and `modf`. GLSL's are undefined on overflow, or for infinities and NaNs.

use super::convert::widen;
use super::formula::{self, Value};
use super::rounding::trunc;
use crate::spirv::module::{Result, Typed, TypedBuilder};
use crate::spirv::words::Opcode;

/// An exponent past this takes any float out of range, and a sum with it cannot wrap.
const FAR: i64 = 1 << 12;

/// For f32 and f64.
pub(super) fn ldexp<'f>(x: Value<'f>, n: Value<'f>) -> Value<'f> {
    let (significand, exponent) = x.split();
    let scaled = significand.scale(exponent + n.clamp(-FAR, FAR));
    x.is_ordinary().select(scaled.with_sign_of(x), x)
}

/// The fraction, from a half up to 1, and the exponent.
pub fn frexp(out: &mut TypedBuilder, x: Typed) -> Result<[Typed; 2]> {
    fn split(x: Value) -> (Value, Value) {
        if x.width() == 16 { widen(x).split() } else { x.split() }
    }
    let fraction = formula::write(out, [x], |[x]| {
        let wide = split(x).0 * 0.5;
        let own = if x.width() == 16 { wide.convert(Opcode::FConvert, x.typed.ty) } else { wide };
        x.is_ordinary().select(own.with_sign_of(x), x)
    })?;
    Ok([fraction, formula::write(out, [x], |[x]| x.is_ordinary().select(split(x).1 + 1, 0))?])
}

/// The fraction, and the whole part.
pub fn modf(out: &mut TypedBuilder, x: Typed) -> Result<[Typed; 2]> {
    let whole = formula::write(out, [x], |[x]| trunc(x))?;
    let fraction = formula::write(out, [x, whole], |[x, whole]| {
        (x - whole).unless(x.is_infinite(), 0.0).with_sign_of(x)
    })?;
    Ok([fraction, whole])
}
