//! Emits the logarithms and the inverse hyperbolic functions.
//!
//! Near 1, Vulkan's `Log` may have an absolute error of 2⁻²¹ ("Precision and Operation of SPIR-V
//! Instructions"), which can be every digit. Here the range reduction writes x as m 2ᵉ with m
//! between √½ and √2, so log x = e log 2 + log m. With s = (m - 1) / (m + 1), log m is 2 atanh s =
//! 2s + 2s³/3 + …, and a near-minimax polynomial gives the later terms, as |s| < 0.172.
//!
//! ```text
//! reduce    10 = 1.25 × 2³, and s = 0.25 / 2.25
//! series    log 1.25 = 0.22222 + 0.00091 + … = 0.22314
//! combine   log 10 = 3 log 2 + 0.22314 = 2.3026
//! ```
//!
//! `log`, `log2` and `log1p` are within 3 ulp, and `log10` within 2. The inverse hyperbolic
//! functions are built on `log1p`, and are within 16 ulp in f32 and 5 in f64.

use std::f64::consts::{LN_2, LOG2_E, LOG10_E, SQRT_2};

use super::coefficients::LOG;
use super::control::routine;
use super::exponential::{LN_2_HIGH, LN_2_LOW, is_tiny};
use super::format::two_to;
use super::formula::Value;
use super::pair::Pair;

/// The difference between 2/3 and the nearest f64.
const TWO_THIRDS_LOW: f64 = 3.700743415417188e-17;
/// The difference between 1 / log 10 and the nearest f64.
const LOG10_E_LOW: f64 = 1.098319650216765e-17;

/// Returns m and e, both as floats, such that |x| = m 2ᵉ and m is between √½ and √2.
fn reduce(x: Value) -> (Value, Value) {
    let (m, e) = x.split();
    let is_high = m.gt(SQRT_2);
    (m.unless(is_high, m * 0.5), (e + is_high.one_if_true()).to_float(x))
}

/// Returns log m. With f = m - 1, 2s is f - sf, so the leading term can be the exact f, and the
/// error in s counts for little.
fn series(m: Value) -> Value {
    let f = m - 1.0;
    let s = f / (m + 1.0);
    let z = s * s;
    s.mul_add(z.mul_add(z.mul_add(z.polynomial(&LOG), 2.0 / 3.0), -f), f)
}

/// Adds C's results for zero, negative numbers, infinity and NaN to `result`, which must be right
/// for every other x.
fn with_special_cases<'f>(x: Value<'f>, result: Value<'f>) -> Value<'f> {
    x.is_finite()
        .select(result, x)
        .unless(x.has_sign(), f64::NAN)
        .unless(x.is_zero(), -f64::INFINITY)
}

pub fn log(x: Value) -> Value {
    let (m, e) = reduce(x);
    with_special_cases(x, e.mul_add(LN_2_HIGH, e.mul_add(LN_2_LOW, series(m))))
}

pub fn log2(x: Value) -> Value {
    let (m, e) = reduce(x);
    with_special_cases(x, series(m).mul_add(LOG2_E, e))
}

/// Returns the decimal logarithm. It uses double-word arithmetic, so that the logarithm of 1000 is
/// exactly 3.
pub fn log10(x: Value) -> Value {
    with_special_cases(x, (log_as_pair(x) * Pair::constant(x, LOG10_E, LOG10_E_LOW)).high)
}

/// Returns log |x| with about ten more bits than x has. x must be finite and not zero.
pub fn log_as_pair(x: Value) -> Pair {
    let (m, e) = reduce(x);
    let s = Pair::quotient(m - 1.0, Pair::sum(m, m.constant(1.0)));
    let z = s * s;
    let tail =
        Pair::constant(x, 2.0 / 3.0, TWO_THIRDS_LOW) + (z.high * z.high.polynomial(&LOG)).into();
    let series = s * (z * tail + x.constant(2.0).into());
    Pair::fast_two_sum(e * LN_2_HIGH, e * LN_2_LOW) + series
}

/// Returns log(1 + x). The sum u = 1 + x loses some part d of x, and log(u + d) is nearly
/// log u + d / u.
pub fn log1p(x: Value) -> Value {
    let u = 1.0 + x;
    // The cap keeps the divisor where Vulkan's division is accurate. Beyond it, d is negligible.
    let correction = u.is_finite_nonzero().select((x - (u - 1.0)) / u.min(two_to(64)), 0.0);
    (log(u) + correction).unless(is_tiny(x), x)
}

fn call_log1p(x: Value) -> Value {
    routine("log1p", [x], |[x]| log1p(x))
}

/// Returns log(a + √(a² ± 1)), given that sum minus 1 as `excess`. For a large a the sum is 2a,
/// which may overflow, so the result is then log a + log 2.
fn log_of_root_sum<'f>(a: Value<'f>, excess: Value<'f>) -> Value<'f> {
    let is_large = a.gt(two_to(28));
    let result = call_log1p(excess.unless(is_large, a - 1.0));
    result.unless(is_large, result + LN_2)
}

pub fn asinh(x: Value) -> Value {
    let (a, square) = (x.abs(), x * x);
    log_of_root_sum(a, a + square / (1.0 + (1.0 + square).sqrt())).with_sign_of(x)
}

pub fn acosh(x: Value) -> Value {
    let t = x - 1.0;
    log_of_root_sum(x, t + (t * (x + 1.0)).sqrt()).unless(x.lt(1.0) | x.is_nan(), f64::NAN)
}

pub fn atanh(x: Value) -> Value {
    let a = x.abs();
    let result = 0.5 * call_log1p((a + a) / (1.0 - a));
    let result = result.unless(a.equals(1.0), f64::INFINITY).unless(a.gt(1.0), f64::NAN);
    result.with_sign_of(x).unless(is_tiny(x), x)
}
