//! The inverse trigonometric functions, which Vulkan's may miss by 4096 ulp.
//!
//! All are the angle of a point: asin x is that of (√(1 - x²), x). Reflections bring the point below
//! the first diagonal, where a polynomial gives the angle from its slope.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use khronos::GlslStd450Op::Atan2;

use super::coefficients::ATAN;
use super::format::two_to;
use super::formula::Value;

/// The angle of a point that has no negative coordinate, and is not the origin.
fn first_quadrant<'f>(y: Value<'f>, x: Value<'f>) -> Value<'f> {
    let is_steep = y.gt(x);
    let angle = (is_steep.select(x, y) / is_steep.select(y, x)).odd_series(&ATAN);
    angle.unless(is_steep, FRAC_PI_2 - angle)
}

/// Reflects an angle of the first quadrant into the half-plane of x.
fn facing<'f>(x: Value<'f>, angle: Value<'f>) -> Value<'f> {
    angle.unless(x.has_sign(), PI - angle)
}

pub fn atan(x: Value) -> Value {
    let angle = first_quadrant(x.abs().min(two_to(64)), x.constant(1.0));
    angle.with_sign_of(x).unless(x.is_nan(), x)
}

/// The angle of the point of the unit circle that has x as one coordinate.
fn on_circle<'f>(x: Value<'f>, angle: impl FnOnce(Value<'f>, Value<'f>) -> Value<'f>) -> Value<'f> {
    let a = x.abs();
    angle(a, ((1.0 - a) * (1.0 + a)).sqrt()).unless(a.gt(1.0) | x.is_nan(), f64::NAN)
}

pub fn asin(x: Value) -> Value {
    on_circle(x, |own, other| first_quadrant(own, other).with_sign_of(x))
}

pub fn acos(x: Value) -> Value {
    on_circle(x, |own, other| facing(x, first_quadrant(other, own)))
}

pub fn atan2<'f>(y: Value<'f>, x: Value<'f>) -> Value<'f> {
    // Vulkan's division is exact enough only for a divisor up to 2¹²⁶.
    let factor = y.abs().max(x.abs()).gt(two_to(125)).select(x.constant(0.25), 1.0);
    let angle = first_quadrant(y.abs() * factor, x.abs() * factor);
    with_corners(y, x, facing(x, angle))
}

pub fn approximate_atan2<'f>(y: Value<'f>, x: Value<'f>) -> Value<'f> {
    with_corners(y, x, y.glsl(Atan2, &[x]))
}

/// C's results on the axes and at infinity. `angle` is right elsewhere, but for its sign.
fn with_corners<'f>(y: Value<'f>, x: Value<'f>, angle: Value<'f>) -> Value<'f> {
    // Compared as floats, subnormals are zero just where the division would flush them.
    let is_level = y.equals(0.0) | x.is_infinite();
    let is_upright = x.equals(0.0) | y.is_infinite();
    let is_diagonal = x.is_infinite() & y.is_infinite();
    let corner = is_level.select(x.constant(0.0), FRAC_PI_2).unless(is_diagonal, FRAC_PI_4);
    let angle = angle.unless(is_level | is_upright, facing(x, corner));
    angle.with_sign_of(y).unless(x.is_nan() | y.is_nan(), f64::NAN)
}
