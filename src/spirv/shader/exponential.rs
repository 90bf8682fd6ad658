//! Emits the exponentials and the hyperbolic functions. Vulkan has none for f64 and no `expm1`, and
//! its `Sinh` and `Tanh` may lose every digit near zero.
//!
//! The method is Cody and Waite's range reduction. With n the integer nearest to x / log 2, and
//! r = x - n log 2, eˣ is 2ⁿ eʳ. A near-minimax polynomial gives eʳ - 1, as |r| < 0.35, and 2ⁿ only
//! changes an exponent. `sinh` and `tanh` have polynomials of their own near zero.
//!
//! ```text
//! reduce       10 = 14 log 2 + 0.29594
//! polynomial   e^0.29594 - 1 = 0.34439
//! scale        e¹⁰ = 1.34439 × 2¹⁴ = 22026.5
//! ```
//!
//! `exp` and `exp2` are within 2 ulp in f64, and are the device's in f32. `expm1`, `sinh` and
//! `cosh` are within 3 ulp, and `tanh` within 6 in f32 and 4 in f64.

use std::f64::consts::{LN_2, LOG2_E};

use khronos::GlslStd450Op::Exp;

use super::coefficients::{EXP, SINH, TANH};
use super::format::two_to;
use super::formula::Value;
use super::pair::Pair;

/// The first 15 bits of log 2. They are so few that their product with a float's exponent is exact.
pub const LN_2_HIGH: f64 = 22713.0 / 32768.0;
/// The rest of log 2.
pub const LN_2_LOW: f64 = 1.4286068203094173e-6;

/// Returns a magnitude beyond which eˣ is certainly zero or infinite.
fn limit(x: Value) -> f64 {
    x.by_width(110.0, 750.0)
}

/// Returns the integer n and the float r for which x = n log 2 + r.
fn reduce(x: Value) -> (Value, Value) {
    let n = (x * LOG2_E).round_even();
    (n.to_integer(), n.mul_add(-LN_2_LOW, n.mul_add(-LN_2_HIGH, x)))
}

/// Returns eʳ - 1, for a reduced argument.
fn series(r: Value) -> Value {
    (r * r).mul_add(r.polynomial(&EXP), r)
}

pub fn exp(x: Value) -> Value {
    let (n, r) = reduce(x.clamp(-limit(x), limit(x)));
    (1.0 + series(r)).scale(n).unless(x.is_nan(), x)
}

pub fn exp2(x: Value) -> Value {
    let limited = x.clamp(-2.0 * limit(x), 2.0 * limit(x));
    let n = limited.round_even();
    (1.0 + series((limited - n) * LN_2)).scale(n.to_integer()).unless(x.is_nan(), x)
}

/// Returns eˣ for a finite double-word x. The error is little more than half an ulp, so a result
/// that the type can hold is found exactly.
pub fn exp_of_pair(x: Pair) -> Value {
    let high = x.high.clamp(-limit(x.high), limit(x.high));
    let low = high.equals(x.high).select(x.low, 0.0);
    let n = (high * LOG2_E).round_even();
    let r = Pair::sum(n.mul_add(-LN_2_HIGH, high), n.mul_add(-LN_2_LOW, low));
    let first = Pair::fast_two_sum(high.constant(1.0), r.high);
    let rest =
        (r.high * r.high).mul_add(r.high.polynomial(&EXP), r.low.mul_add(first.high, first.low));
    (first.high + rest).scale(n.to_integer())
}

/// Returns eˣ for callers that do not need its last digits. It uses the device's instruction,
/// except in f64, which has none.
fn quick_exp(x: Value) -> Value {
    if x.width() == 64 { exp(x) } else { x.glsl(Exp, &[]) }
}

/// Tests whether x² is negligible beside x, so that a function with slope 1 at zero equals x.
pub fn is_tiny(x: Value) -> Value {
    x.abs().lt(two_to(-x.format().precision - 1))
}

pub fn expm1(x: Value) -> Value {
    // Below these bounds the result rounds to -1, and above them it overflows.
    let (n, r) = reduce(x.clamp(-40.0, x.by_width(89.0, 710.0)));
    // Half of the result is found first, as 2ⁿ overflows a little before the result does.
    let power = x.power_of_two(n - 1);
    (power.mul_add(series(r), power - 0.5) * 2.0).unless(is_tiny(x) | x.is_nan(), x)
}

/// Returns eᵃ / 2 and e⁻ᵃ / 2, for a ≥ 0.
fn half_exponentials(a: Value) -> (Value, Value) {
    let (n, r) = reduce(a.min(limit(a)));
    let rising = (1.0 + series(r)).scale(n - 1);
    // The cap keeps the divisor where Vulkan's division is accurate. Beyond it, the second result
    // is negligible beside the first.
    (rising, 0.25 / rising.min(two_to(64)))
}

pub fn sinh(x: Value) -> Value {
    let a = x.abs();
    let (rising, falling) = half_exponentials(a);
    (rising - falling).unless(a.lt(1.0), a.odd_series(&SINH)).with_sign_of(x).unless(x.is_nan(), x)
}

pub fn cosh(x: Value) -> Value {
    let (rising, falling) = half_exponentials(x.abs());
    (rising + falling).unless(x.is_nan(), x)
}

pub fn tanh(x: Value) -> Value {
    // From 20 on the result rounds to 1, and the cap keeps e²ᵃ finite.
    let a = x.abs().min(20.0);
    let far = 1.0 - 2.0 / (quick_exp(a + a) + 1.0);
    far.unless(a.lt(0.625), a.odd_series(&TANH)).with_sign_of(x).unless(x.is_nan(), x)
}
