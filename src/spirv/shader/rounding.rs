//! Emits rounding to whole numbers, and the float remainder. All results are exact.
//!
//! The device's instructions for these are loosely specified, missing from MLIR's dialect, or wrong
//! on some driver. Each rounding is therefore built from `Floor` of the magnitude, and the sign is
//! put back afterwards, which also keeps -0.

use super::control::repeat;
use super::formula::Value;
use super::pair::Pair;

/// Rounds toward zero. GLSL's `Trunc` is not used, because MLIR's `spirv` dialect lacks it.
pub fn trunc(x: Value) -> Value {
    x.abs().floor().with_sign_of(x)
}

/// Rounds to nearest, with ties away from zero. GLSL's `Round` may take ties either way.
pub fn round(x: Value) -> Value {
    let a = x.abs();
    let whole = a.floor();
    whole.unless((a - whole).ge(0.5), whole + 1.0).with_sign_of(x)
}

/// Rounds to nearest, with ties to even. It is used for f64, where lavapipe's `RoundEven` takes
/// ties toward zero on processors without AVX-512.
pub fn round_even(x: Value) -> Value {
    let a = x.abs();
    let whole = a.floor();
    let (rest, is_odd) = (a - whole, ((whole * 0.5).floor() * 2.0).lt(whole));
    whole.unless(rest.gt(0.5) | (rest.ge(0.5) & is_odd), whole + 1.0).with_sign_of(x)
}

/// Returns C's `fmod`. Vulkan's `OpFRem` is x - y trunc(x / y), which has no correct digit once the
/// quotient rounds.
///
/// This is long division on the significands. Each digit of the quotient has under half of a
/// float's bits, so its products with the two halves of the divisor are exact.
pub fn remainder<'f>(x: Value<'f>, y: Value<'f>) -> Value<'f> {
    let digit_bits = x.by_width(10, 20);
    let ((dividend, x_exponent), (divisor, y_exponent)) = (x.split(), y.split());
    let halves = Pair::halves(divisor);
    // This subtracts a whole multiple of the divisor. The device's division is inexact, so that may
    // be one away from the nearest multiple. What is left is still exact, but may be negative.
    let subtract = |rest: Value<'f>| {
        let digit = -(rest / divisor).round_even();
        digit.mul_add(halves.low, digit.mul_add(halves.high, rest))
    };

    let distance = x_exponent - y_exponent;
    let [rest, _] = repeat(
        [subtract(dividend), distance],
        |[_, distance]| distance.gt(0),
        |[rest, distance]| {
            let step = distance.min(digit_bits);
            [subtract(rest * x.power_of_two(step)), distance - step]
        },
    );
    let magnitude = rest.unless(rest.lt(0.0), rest + divisor).scale(y_exponent);
    magnitude
        .with_sign_of(x)
        .unless(distance.lt(0) | x.is_zero() | y.is_infinite(), x)
        .unless(!x.is_finite() | y.is_zero() | y.is_nan(), f64::NAN)
}
