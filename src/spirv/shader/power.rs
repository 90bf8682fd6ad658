//! Emits powers and the cube root. Vulkan's `Pow` takes no negative base, and loses accuracy as its
//! result grows.
//!
//! xʸ is e^(y log x). An error of one ulp in that exponent is up to 88 ulp of an f32 result, so the
//! logarithm and the product are taken in [double-word arithmetic](super::pair). Signs, zeros and
//! infinities follow C's rules, whether the magnitude comes from here or from the device's `Pow`.
//!
//! ```text
//! pow(-2, 3)    the magnitude is e^(3 log 2) = 8, and 3 is odd, so the result is -8
//! ```
//!
//! `pow` is within 2 ulp. `cbrt` uses Newton's method, and is within 3 ulp in f32 and 2 in f64.

use std::f64::consts::LN_10;

use khronos::GlslStd450Op::Pow;

use super::exponential::exp_of_pair;
use super::format::two_to;
use super::formula::Value;
use super::logarithm::log_as_pair;
use super::pair::Pair;
use crate::spirv::module::Kind;
use crate::spirv::words::Opcode;

/// The difference between log 10 and the nearest f64.
const LN_10_LOW: f64 = -2.1707562233822494e-16;

/// Returns e^(y l), where l is the logarithm of a float.
fn exp_of_product<'f>(y: Value<'f>, l: Pair<'f>) -> Value<'f> {
    // A larger y gives the same zero, one or infinity, but would overflow in the product.
    let limit = two_to(y.format().precision + 12);
    exp_of_pair(l * y.clamp(-limit, limit).into())
}

pub fn exp10(x: Value) -> Value {
    exp_of_product(x, Pair::constant(x, LN_10, LN_10_LOW)).unless(x.is_nan(), x)
}

pub fn pow<'f>(x: Value<'f>, y: Value<'f>) -> Value<'f> {
    with_special_cases(x, y, exp_of_product(y, log_as_pair(x)))
}

/// Returns the device's `Pow`, with C's rules for signs, zeros and infinities.
pub fn approximate_pow<'f>(x: Value<'f>, y: Value<'f>) -> Value<'f> {
    with_special_cases(x, y, x.abs().glsl(Pow, &[y]))
}

/// Applies C's rules for `pow` to `magnitude`, which must be |x|ʸ wherever x and y are finite and x
/// is not zero.
fn with_special_cases<'f>(x: Value<'f>, y: Value<'f>, magnitude: Value<'f>) -> Value<'f> {
    let a = x.abs();
    // This is the magnitude where x is zero or either operand is infinite, unless |x| is 1.
    let extreme = (a.gt(1.0) ^ y.has_sign()).select(x.constant(f64::INFINITY), 0.0);
    let magnitude = (x.is_finite_nonzero() & y.is_finite()).select(magnitude, extreme);
    let magnitude = magnitude.unless(a.equals(1.0), 1.0);

    let is_whole = y.floor().equals(y);
    let is_odd = is_whole & (y * 0.5).floor().differs(y * 0.5);
    let has_no_root = x.has_sign() & x.is_finite_nonzero() & !is_whole;
    magnitude
        .unless(is_odd, magnitude.with_sign_of(x))
        .unless(has_no_root | x.is_nan() | y.is_nan(), f64::NAN)
        .unless(y.is_zero() | x.equals(1.0), 1.0)
}

/// Returns xⁿ for an integer n, by the function `pow` for float exponents. A large odd n rounds to
/// an even float, so the sign is taken from the integer.
pub fn powi<'f>(
    x: Value<'f>,
    n: Value<'f>,
    pow: impl FnOnce(Value<'f>, Value<'f>) -> Value<'f>,
) -> Value<'f> {
    let magnitude = pow(x.abs(), n.to_float(x));
    magnitude.unless((n & 1).differs(0), magnitude.with_sign_of(x))
}

/// Returns xⁿ for a small constant n, by repeated multiplication.
pub fn small_power(x: Value, n: i64) -> Value {
    (0..n).map(|_| x).reduce(|product, x| product * x).unwrap_or_else(|| x.constant(1.0))
}

/// Returns the cube root. With |x| = v 2^(3q) and 1 ≤ v < 8, it is ∛v 2^q, and Newton's method
/// refines the device's estimate of ∛v.
pub fn cbrt(x: Value) -> Value {
    // This multiple of 3 makes every exponent positive, so that the division rounds down.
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
    x.is_finite_nonzero().select((root * x.power_of_two(q)).with_sign_of(x), x)
}

fn rough_cbrt(v: Value) -> Value {
    v.glsl(Pow, &[v.constant(1.0 / 3.0)])
}
