//! Double-word arithmetic, which doubles the precision by holding a number as the sum of two
//! floats. `pow`, `fma` and others use it for the steps where one rounding would be too many.
//!
//! The rounding error of a sum or a product is itself a float, and a few more operations find it
//! exactly (Knuth's two-sum, and Dekker's product). In three decimal digits, 1.23 × 4.56 is the
//! pair 5.61 - 0.0012. None of this needs a fused multiply-add, which Vulkan does not promise.

use std::ops::{Add, Mul};

use super::format::two_to;
use super::formula::Value;

/// The unevaluated sum `high + low`.
#[derive(Clone, Copy)]
pub struct Pair<'f> {
    /// The sum, rounded.
    pub high: Value<'f>,
    /// What that rounding lost.
    pub low: Value<'f>,
}

impl<'f> From<Value<'f>> for Pair<'f> {
    fn from(high: Value<'f>) -> Self {
        Self { high, low: high.constant(0.0) }
    }
}

impl<'f> Pair<'f> {
    /// Returns the constant `high + low`, in the type of `like`.
    pub fn constant(like: Value<'f>, high: f64, low: f64) -> Self {
        let rounded = like.by_width(f64::from(high as f32), high);
        Self { high: like.constant(rounded), low: like.constant(high - rounded + low) }
    }

    /// Returns `a + b` exactly, by Knuth's two-sum.
    pub fn sum(a: Value<'f>, b: Value<'f>) -> Self {
        let high = a + b;
        let from_b = high - a;
        Self { high, low: (a - (high - from_b)) + (b - from_b) }
    }

    /// Returns `large + small` exactly, by Dekker's shorter method. `large` must be zero, or have
    /// an exponent no smaller than that of `small`.
    pub fn fast_two_sum(large: Value<'f>, small: Value<'f>) -> Self {
        let high = large + small;
        Self { high, low: small - (high - large) }
    }

    /// Splits x into two parts that have half the bits each, by Veltkamp's method, so that a
    /// product of two such parts is exact.
    pub fn halves(x: Value<'f>) -> Self {
        let spread = x * (two_to((x.format().precision + 1) / 2) + 1.0);
        let high = spread - (spread - x);
        Self { high, low: x - high }
    }

    /// Returns `a × b` exactly, by Dekker's method, provided that nothing overflows or underflows.
    pub fn product(a: Value<'f>, b: Value<'f>) -> Self {
        let high = a * b;
        let (a, b) = (Self::halves(a), Self::halves(b));
        let parts = [(a.high, b.high), (a.high, b.low), (a.low, b.high), (a.low, b.low)];
        Self { high, low: parts.into_iter().fold(-high, |rest, (a, b)| a.mul_add(b, rest)) }
    }

    /// Divides by long division in two steps. The second corrects the first, so the device's
    /// division need not be exact.
    pub fn quotient(dividend: Value<'f>, divisor: Self) -> Self {
        let first = dividend / divisor.high;
        let back = Self::product(first, divisor.high);
        let rest = (dividend - back.high) - back.low - first * divisor.low;
        Self::fast_two_sum(first, rest / divisor.high)
    }
}

impl Add for Pair<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = Self::sum(self.high, other.high);
        Self::fast_two_sum(sum.high, sum.low + (self.low + other.low))
    }
}

impl Mul for Pair<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = Self::product(self.high, other.high);
        let low = self.high.mul_add(other.low, self.low.mul_add(other.high, product.low));
        Self::fast_two_sum(product.high, low)
    }
}
