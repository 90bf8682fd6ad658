//! Emits the inverse trigonometric functions. Vulkan allows its own an error of 4096 ulp
//! ("Precision and Operation of SPIR-V Instructions").
//!
//! Each is the angle of a point: asin x is that of (√(1 - x²), x). The range reduction reflects the
//! point into the first octant, where its slope is from 0 to 1. A near-minimax polynomial in the
//! slope gives the angle, and the reflections are then undone:
//!
//! ```text
//! point    (-1, 2)   reflects to   (1, 2)          and then to   (2, 1), of slope 0.5
//! angle    π - 1.107     from      π/2 - 0.464        from       atan 0.5 = 0.464
//! ```
//!
//! `atan` and `atan2` are within 6 ulp in f32, and `asin` and `acos` within 16. All are within 5 in
//! f64.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use khronos::GlslStd450Op::Atan2;

use super::coefficients::ATAN;
use super::format::two_to;
use super::formula::Value;

/// Returns the angle of a point that has no negative coordinate, and is not the origin.
fn first_quadrant<'f>(y: Value<'f>, x: Value<'f>) -> Value<'f> {
    let is_steep = y.gt(x);
    let angle = (is_steep.select(x, y) / is_steep.select(y, x)).odd_series(&ATAN);
    angle.unless(is_steep, FRAC_PI_2 - angle)
}

/// Returns π - `angle` where x is negative, and `angle` elsewhere.
fn reflect_by_sign<'f>(x: Value<'f>, angle: Value<'f>) -> Value<'f> {
    angle.unless(x.has_sign(), PI - angle)
}

pub fn atan(x: Value) -> Value {
    // The cap keeps the divisor where Vulkan's division is accurate. The angle there rounds to π/2.
    let angle = first_quadrant(x.abs().min(two_to(64)), x.constant(1.0));
    angle.with_sign_of(x).unless(x.is_nan(), x)
}

/// Calls `angle` with |x| and √(1 - x²), the coordinates of a point on the unit circle. The result
/// is NaN where |x| > 1.
fn on_circle<'f>(x: Value<'f>, angle: impl FnOnce(Value<'f>, Value<'f>) -> Value<'f>) -> Value<'f> {
    let a = x.abs();
    angle(a, ((1.0 - a) * (1.0 + a)).sqrt()).unless(a.gt(1.0) | x.is_nan(), f64::NAN)
}

pub fn asin(x: Value) -> Value {
    on_circle(x, |own, other| first_quadrant(own, other).with_sign_of(x))
}

pub fn acos(x: Value) -> Value {
    on_circle(x, |own, other| reflect_by_sign(x, first_quadrant(other, own)))
}

pub fn atan2<'f>(y: Value<'f>, x: Value<'f>) -> Value<'f> {
    // Vulkan's division is exact enough only for a divisor up to 2¹²⁶.
    let factor = y.abs().max(x.abs()).gt(two_to(125)).select(x.constant(0.25), 1.0);
    let angle = first_quadrant(y.abs() * factor, x.abs() * factor);
    with_special_cases(y, x, reflect_by_sign(x, angle))
}

/// Returns the device's `Atan2`, with C's results on the axes and at infinity.
pub fn approximate_atan2<'f>(y: Value<'f>, x: Value<'f>) -> Value<'f> {
    with_special_cases(y, x, y.glsl(Atan2, &[x]))
}

/// Adds C's results for `atan2` on the axes, at infinity and for NaN. `angle` must be right
/// elsewhere, apart from its sign.
fn with_special_cases<'f>(y: Value<'f>, x: Value<'f>, angle: Value<'f>) -> Value<'f> {
    // These compare floats rather than bits, so that a subnormal counts as zero on a device that
    // would also flush it in the division.
    let is_horizontal = y.equals(0.0) | x.is_infinite();
    let is_vertical = x.equals(0.0) | y.is_infinite();
    let is_diagonal = x.is_infinite() & y.is_infinite();
    let corner = is_horizontal.select(x.constant(0.0), FRAC_PI_2).unless(is_diagonal, FRAC_PI_4);
    let angle = angle.unless(is_horizontal | is_vertical, reflect_by_sign(x, corner));
    angle.with_sign_of(y).unless(x.is_nan() | y.is_nan(), f64::NAN)
}
