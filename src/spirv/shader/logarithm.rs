//! The logarithms, and the inverse hyperbolic functions.
//!
//! Near 1, Vulkan's `Log` may be off by 2⁻²¹, which can be every digit. Here x is m 2ᵉ with m
//! between √½ and √2, so log x = e log 2 + log m. With s = (m - 1) / (m + 1), log m is
//! 2 atanh s = 2s + 2s³/3 + …, which converges quickly, as |s| < 0.172.

use std::f64::consts::{LN_2, LOG2_E, LOG10_E, SQRT_2};

use super::coefficients::LOG;
use super::control::routine;
use super::exponential::{LN_2_HIGH, LN_2_LOW, is_tiny};
use super::format::two_to;
use super::formula::Value;
use super::pair::Pair;

/// What the nearest f64 lacks of 2/3, and of 1 / log 10.
const TWO_THIRDS_LOW: f64 = 3.700743415417188e-17;
const LOG10_E_LOW: f64 = 1.098319650216765e-17;

/// Gives m, and e as a float.
fn reduce(x: Value) -> (Value, Value) {
    let (m, e) = x.split();
    let is_high = m.gt(SQRT_2);
    (m.unless(is_high, m * 0.5), (e + is_high.count()).to_float(x))
}

/// log m. As 2s is f - sf, its leading term can be the exact f, and the error in s counts for little.
fn series(m: Value) -> Value {
    let f = m - 1.0;
    let s = f / (m + 1.0);
    let z = s * s;
    s.mul_add(z.mul_add(z.mul_add(z.polynomial(&LOG), 2.0 / 3.0), -f), f)
}

/// `result` is right only for a finite x above zero.
fn with_corners<'f>(x: Value<'f>, result: Value<'f>) -> Value<'f> {
    x.is_finite()
        .select(result, x)
        .unless(x.has_sign(), f64::NAN)
        .unless(x.is_zero(), -f64::INFINITY)
}

pub fn log(x: Value) -> Value {
    let (m, e) = reduce(x);
    with_corners(x, e.mul_add(LN_2_HIGH, e.mul_add(LN_2_LOW, series(m))))
}

pub fn log2(x: Value) -> Value {
    let (m, e) = reduce(x);
    with_corners(x, series(m).mul_add(LOG2_E, e))
}

/// In pairs, so that the logarithm of 1000 is 3.
pub fn log10(x: Value) -> Value {
    with_corners(x, (log_as_pair(x) * Pair::constant(x, LOG10_E, LOG10_E_LOW)).high)
}

/// log |x| for an ordinary x, with about ten more bits than x has.
pub fn log_as_pair(x: Value) -> Pair {
    let (m, e) = reduce(x);
    let s = Pair::quotient(m - 1.0, Pair::sum(m, m.constant(1.0)));
    let z = s * s;
    let tail =
        Pair::constant(x, 2.0 / 3.0, TWO_THIRDS_LOW) + (z.high * z.high.polynomial(&LOG)).into();
    let series = s * (z * tail + x.constant(2.0).into());
    Pair::ordered_sum(e * LN_2_HIGH, e * LN_2_LOW) + series
}

/// The sum u = 1 + x loses some d of x, and log(u + d) is nearly log u + d / u.
pub fn log1p(x: Value) -> Value {
    let u = 1.0 + x;
    let correction = u.is_ordinary().select((x - (u - 1.0)) / u.min(two_to(64)), 0.0);
    (log(u) + correction).unless(is_tiny(x), x)
}

fn call_log1p(x: Value) -> Value {
    routine("log1p", [x], |[x]| log1p(x))
}

/// log(1 + `excess`), where that sum is a + √(a² ± 1). For a large a it is 2a, which may overflow.
fn area<'f>(a: Value<'f>, excess: Value<'f>) -> Value<'f> {
    let is_large = a.gt(two_to(28));
    let result = call_log1p(excess.unless(is_large, a - 1.0));
    result.unless(is_large, result + LN_2)
}

pub fn asinh(x: Value) -> Value {
    let (a, square) = (x.abs(), x * x);
    area(a, a + square / (1.0 + (1.0 + square).sqrt())).with_sign_of(x)
}

pub fn acosh(x: Value) -> Value {
    let t = x - 1.0;
    area(x, t + (t * (x + 1.0)).sqrt()).unless(x.lt(1.0) | x.is_nan(), f64::NAN)
}

pub fn atanh(x: Value) -> Value {
    let a = x.abs();
    let result = 0.5 * call_log1p((a + a) / (1.0 - a));
    let result = result.unless(a.equals(1.0), f64::INFINITY).unless(a.gt(1.0), f64::NAN);
    result.with_sign_of(x).unless(is_tiny(x), x)
}
