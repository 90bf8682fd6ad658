//! The error function and its complement.
//!
//! Near zero erf x is a polynomial. Further out erfc x is e^(-x²) times a function that falls as
//! 1/x does, and what is left of that is a polynomial in (x - 3) / (x + 3). Each is 1 less the other.

use khronos::GlslStd450Op::Exp;

use super::coefficients::{ERF, ERFC, LOG_ERFC};
use super::exponential::exp_of_pair;
use super::formula::Value;
use super::pair::Pair;

/// erf x, for |x| ≤ 1.
fn near_zero(x: Value) -> Value {
    x.mul_add((x * x).polynomial(&ERF), x)
}

/// erfc a, for a ≥ 0.5.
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
        // Only its first digits show beside 1, so this short form will do.
        _ => (a.min(4.0) - 1.0).horner(LOG_ERFC).glsl(Exp, &[]),
    };
    a.lt(1.0).select(near_zero(a), 1.0 - tail).with_sign_of(x).unless(x.is_nan(), x)
}

pub fn erfc(x: Value) -> Value {
    let tail = tail(x.abs());
    let far = tail.unless(x.has_sign(), 2.0 - tail);
    far.unless(x.abs().lt(0.5), 1.0 - near_zero(x)).unless(x.is_nan(), x)
}
