//! Emits the error function and its complement, which Vulkan lacks.
//!
//! The approximation is piecewise. Near zero, erf x is a near-minimax polynomial. Further out, erfc
//! x is e^(-x²) / (1 + 2x) times a polynomial in (x - 3) / (x + 3), with x² computed in double-word
//! arithmetic. Each function is 1 minus the other where that cancels little.
//!
//! `erf` is within 3 ulp and `erfc` within 7, in both f32 and f64.

use khronos::GlslStd450Op::Exp;

use super::coefficients::{ERF, ERFC, LOG_ERFC};
use super::exponential::exp_of_pair;
use super::formula::Value;
use super::pair::Pair;

/// Returns erf x, for |x| ≤ 1.
fn near_zero(x: Value) -> Value {
    x.mul_add((x * x).polynomial(&ERF), x)
}

/// Returns erfc a, for a ≥ 0.5. The argument is clamped to where the result has underflowed.
fn tail(a: Value) -> Value {
    let a = a.min(a.by_width(10.5, 27.5));
    let excess = ((a - 3.0) / (a + 3.0)).polynomial(&ERFC);
    let bell = exp_of_pair(Pair::product(-a, a));
    bell.mul_add(excess, bell) / a.mul_add(2.0, 1.0)
}

pub fn erf(x: Value) -> Value {
    let a = x.abs();
    let tail = match x.width() {
        64 => tail(a),
        // The tail is subtracted from 1, so only its first digits matter, and a cheaper form is
        // enough.
        _ => (a.min(4.0) - 1.0).horner(LOG_ERFC).glsl(Exp, &[]),
    };
    a.lt(1.0).select(near_zero(a), 1.0 - tail).with_sign_of(x).unless(x.is_nan(), x)
}

pub fn erfc(x: Value) -> Value {
    let tail = tail(x.abs());
    let far = tail.unless(x.has_sign(), 2.0 - tail);
    far.unless(x.abs().lt(0.5), 1.0 - near_zero(x)).unless(x.is_nan(), x)
}
