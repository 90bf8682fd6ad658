//! Comparisons, maxima and minima.
//!
//! GLSL's `FMax` may give either operand if one is NaN, or if they are 0 and -0. So unless the flags
//! rule those out, the result is selected by tests on the operands' bits.

use khronos::GlslStd450Op::{FMax, FMin};

use super::Flags;
use super::formula::{self, Value};
use crate::spirv::module::{Result, Typed, TypedBuilder};
use crate::spirv::words::Opcode;

/// `opcode` is one of SPIR-V's float comparisons, which may be `OpOrdered` or `OpUnordered`.
pub fn compare(out: &mut TypedBuilder, opcode: Opcode, a: Typed, b: Typed) -> Result<Typed> {
    use Opcode::*;
    // A driver that assumes that there are no NaNs would fold these tests for one.
    let is_same = a == b;
    formula::write(out, [a, b], |[a, b]| match opcode {
        Unordered | FUnordNotEqual | FUnordLessThan | FUnordGreaterThan if is_same => a.is_nan(),
        Ordered | FOrdEqual | FOrdLessThanEqual | FOrdGreaterThanEqual if is_same => !a.is_nan(),
        Unordered => a.is_nan() | b.is_nan(),
        Ordered => !(a.is_nan() | b.is_nan()),
        _ => a.test(opcode, b),
    })
}

#[derive(Clone, Copy)]
pub enum Extreme {
    Greatest,
    Least,
}

impl Extreme {
    fn native<'f>(self, a: Value<'f>, b: Value<'f>) -> Value<'f> {
        a.glsl(if matches!(self, Self::Greatest) { FMax } else { FMin }, &[b])
    }

    /// IEEE 754's `maximum` and `minimum`: a NaN wins, and -0 is less than 0.
    pub fn of_all<'f>(self, a: Value<'f>, b: Value<'f>, flags: Flags) -> Value<'f> {
        let result = match self {
            _ if flags.ignores_sign_of_zero => self.native(a, b),
            Self::Greatest => precedes(a, b).select(b, a),
            Self::Least => precedes(a, b).select(a, b),
        };
        if flags.has_no_nans { result } else { result.unless(a.is_nan() | b.is_nan(), f64::NAN) }
    }

    /// C's `fmax` and `fmin`: a NaN loses, and either zero will do.
    pub fn of_numbers<'f>(self, a: Value<'f>, b: Value<'f>, flags: Flags) -> Value<'f> {
        let result = self.native(a, b);
        if flags.has_no_nans { result } else { result.unless(a.is_nan(), b).unless(b.is_nan(), a) }
    }
}

/// Whether a < b, unless they are the same. Floats are ordered as integers are, but negative ones in reverse.
fn precedes<'f>(a: Value<'f>, b: Value<'f>) -> Value<'f> {
    let (a_top, b_top) = (a.top_word(), b.top_word());
    let mut is_less = a_top.lt(b_top);
    if a.width() == 64 {
        is_less = is_less | (a_top.equals(b_top) & a.low_word().is_below(b.low_word()));
    }
    is_less ^ (a_top & b_top).lt(0)
}
