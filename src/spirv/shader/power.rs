//! Powers and roots.
//!
//! xʸ is e^(y log x). An error of one ulp in that exponent is up to 88 ulp of an f32 result, so the
//! logarithm and the product are taken in [pairs](super::pair). Signs, zeros and infinities follow
//! C's rules, whether the magnitude is ours or the device's `Pow`.

use std::f64::consts::LN_10;

use khronos::GlslStd450Op::Pow;

use super::exponential::exp_of_pair;
use super::format::two_to;
use super::formula::Value;
use super::logarithm::log_as_pair;
use super::pair::Pair;
use crate::spirv::module::Kind;
use crate::spirv::words::Opcode;

/// What the nearest f64 lacks of log 10.
const LN_10_LOW: f64 = -2.1707562233822494e-16;

/// e^(y l), for a logarithm l of a float.
fn exp_of_product<'f>(y: Value<'f>, l: Pair<'f>) -> Value<'f> {
    // A larger y gives the same zero, one or infinity, but would overflow in the product.
    let limit = two_to(y.format().precision + 12);
    exp_of_pair(l * y.clamp(-limit, limit).into())
}

pub fn exp10(x: Value) -> Value {
    exp_of_product(x, Pair::constant(x, LN_10, LN_10_LOW)).unless(x.is_nan(), x)
}

pub fn pow<'f>(x: Value<'f>, y: Value<'f>) -> Value<'f> {
    with_corners(x, y, exp_of_product(y, log_as_pair(x)))
}

pub fn approximate_pow<'f>(x: Value<'f>, y: Value<'f>) -> Value<'f> {
    with_corners(x, y, x.abs().glsl(Pow, &[y]))
}

/// `magnitude` is |x|ʸ where x is ordinary and y is finite.
fn with_corners<'f>(x: Value<'f>, y: Value<'f>, magnitude: Value<'f>) -> Value<'f> {
    let a = x.abs();
    let extreme = (a.gt(1.0) ^ y.has_sign()).select(x.constant(f64::INFINITY), 0.0);
    let magnitude = (x.is_ordinary() & y.is_finite()).select(magnitude, extreme);
    let magnitude = magnitude.unless(a.equals(1.0), 1.0);

    let is_whole = y.floor().equals(y);
    let is_odd = is_whole & (y * 0.5).floor().differs(y * 0.5);
    let has_no_root = x.has_sign() & x.is_ordinary() & !is_whole;
    magnitude
        .unless(is_odd, magnitude.with_sign_of(x))
        .unless(has_no_root | x.is_nan() | y.is_nan(), f64::NAN)
        .unless(y.is_zero() | x.equals(1.0), 1.0)
}

/// xⁿ, from a function for float exponents. A large n is rounded to an even float, so it gives the sign itself.
pub fn powi<'f>(
    x: Value<'f>,
    n: Value<'f>,
    pow: impl FnOnce(Value<'f>, Value<'f>) -> Value<'f>,
) -> Value<'f> {
    let magnitude = pow(x.abs(), n.to_float(x));
    magnitude.unless((n & 1).differs(0), magnitude.with_sign_of(x))
}

pub fn small_power(x: Value, n: i64) -> Value {
    (0..n).map(|_| x).reduce(|product, x| product * x).unwrap_or_else(|| x.constant(1.0))
}

/// With |x| = v 2^(3q) and 1 ≤ v < 8, the root is ∛v 2^q. Newton's steps refine the device's ∛v.
pub fn cbrt(x: Value) -> Value {
    // A multiple of 3 that makes every exponent positive, so that the division rounds down.
    const OFFSET: i64 = 1200;
    let (m, e) = x.split();
    let q = (e + OFFSET) / 3 - OFFSET / 3;
    let v = m * x.power_of_two(e - q * 3);

    let mut root = match x.width() {
        64 => rough_cbrt(v.convert(Opcode::FConvert, v.type_with(Kind::Float(32))))
            .convert(Opcode::FConvert, v.typed.ty),
        _ => rough_cbrt(v),
    };
    for _ in 0..x.by_width(1, 2) {
        root = (v / (root * root) - root).mul_add(1.0 / 3.0, root);
    }
    x.is_ordinary().select((root * x.power_of_two(q)).with_sign_of(x), x)
}

fn rough_cbrt(v: Value) -> Value {
    v.glsl(Pow, &[v.constant(1.0 / 3.0)])
}
