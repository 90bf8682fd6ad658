//! Emits float comparisons, maxima and minima that are right for NaNs and signed zeros.
//!
//! GLSL.std.450's `FMax` may return either operand if one is NaN, or if they are 0 and -0. So
//! unless the fast-math flags rule those out, the result is selected by tests on the operands'
//! bits.

use khronos::GlslStd450Op::{FMax, FMin};

use super::flags::Flags;
use super::formula::{self, Value};
use crate::spirv::module::{Result, Typed, TypedBuilder};
use crate::spirv::words::Opcode;

/// Emits a comparison. `opcode` is one of SPIR-V's for floats, which may be `OpOrdered` or
/// `OpUnordered`.
pub fn compare(out: &mut TypedBuilder, opcode: Opcode, a: Typed, b: Typed) -> Result<Typed> {
    use Opcode::*;
    // Comparing a value with itself is a test for NaN, which a driver may fold away.
    let is_same = a == b;
    formula::write(out, [a, b], |[a, b]| match opcode {
        Unordered | FUnordNotEqual | FUnordLessThan | FUnordGreaterThan if is_same => a.is_nan(),
        Ordered | FOrdEqual | FOrdLessThanEqual | FOrdGreaterThanEqual if is_same => !a.is_nan(),
        Unordered => a.is_nan() | b.is_nan(),
        Ordered => !(a.is_nan() | b.is_nan()),
        _ => a.test(opcode, b),
    })
}

/// Whether a maximum or a minimum is wanted.
#[derive(Clone, Copy)]
pub enum Extreme {
    Greatest,
    Least,
}

impl Extreme {
    fn native<'f>(self, a: Value<'f>, b: Value<'f>) -> Value<'f> {
        a.glsl(if matches!(self, Self::Greatest) { FMax } else { FMin }, &[b])
    }

    /// Returns IEEE 754's `maximum` or `minimum`, which propagates NaN and orders -0 below 0.
    pub fn propagating_nan<'f>(self, a: Value<'f>, b: Value<'f>, flags: Flags) -> Value<'f> {
        let result = match self {
            _ if flags.ignores_sign_of_zero => self.native(a, b),
            Self::Greatest => precedes(a, b).select(b, a),
            Self::Least => precedes(a, b).select(a, b),
        };
        if flags.has_no_nans { result } else { result.unless(a.is_nan() | b.is_nan(), f64::NAN) }
    }

    /// Returns C's `fmax` or `fmin`, which ignores a NaN operand and may return either zero.
    pub fn ignoring_nan<'f>(self, a: Value<'f>, b: Value<'f>, flags: Flags) -> Value<'f> {
        let result = self.native(a, b);
        if flags.has_no_nans { result } else { result.unless(a.is_nan(), b).unless(b.is_nan(), a) }
    }
}

/// Tests whether a < b, with -0 below 0. The result is arbitrary if their bits are equal. Floats
/// are ordered as signed integers are, except that two negative ones are reversed.
fn precedes<'f>(a: Value<'f>, b: Value<'f>) -> Value<'f> {
    let (a_top, b_top) = (a.top_word(), b.top_word());
    let mut is_less = a_top.lt(b_top);
    if a.width() == 64 {
        is_less = is_less | (a_top.equals(b_top) & a.low_word().is_below(b.low_word()));
    }
    is_less ^ (a_top & b_top).lt(0)
}
