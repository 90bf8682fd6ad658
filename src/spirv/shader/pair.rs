//! Numbers of twice the precision, each held as the sum of two floats.
//!
//! What rounding takes from a sum or a product is itself a float, and a few more operations find it
//! exactly (Knuth's two-sum, and Dekker's product). In three decimal digits, 1.23 × 4.56 is the
//! pair 5.61 - 0.0012. None of this needs a fused multiply-add, which Vulkan does not promise.

use std::ops::{Add, Mul};

use super::format::two_to;
use super::formula::Value;

#[derive(Clone, Copy)]
pub struct Pair<'f> {
    /// The sum, rounded.
    pub high: Value<'f>,
    pub low: Value<'f>,
}

impl<'f> From<Value<'f>> for Pair<'f> {
    fn from(high: Value<'f>) -> Self {
        Self { high, low: high.constant(0.0) }
    }
}

impl<'f> Pair<'f> {
    /// The number `high + low`, in the type of `like`.
    pub fn constant(like: Value<'f>, high: f64, low: f64) -> Self {
        let rounded = like.by_width(f64::from(high as f32), high);
        Self { high: like.constant(rounded), low: like.constant(high - rounded + low) }
    }

    /// Exactly `a + b`.
    pub fn sum(a: Value<'f>, b: Value<'f>) -> Self {
        let high = a + b;
        let from_b = high - a;
        Self { high, low: (a - (high - from_b)) + (b - from_b) }
    }

    /// The same, where `large` is zero or has no smaller an exponent.
    pub fn ordered_sum(large: Value<'f>, small: Value<'f>) -> Self {
        let high = large + small;
        Self { high, low: small - (high - large) }
    }

    /// Two parts that have half the bits each, so that a product of two such parts is exact.
    pub fn halves(x: Value<'f>) -> Self {
        let spread = x * (two_to((x.format().precision + 1) / 2) + 1.0);
        let high = spread - (spread - x);
        Self { high, low: x - high }
    }

    /// Exactly `a × b`, if all three are far from both ends of the range.
    pub fn product(a: Value<'f>, b: Value<'f>) -> Self {
        let high = a * b;
        let (a, b) = (Self::halves(a), Self::halves(b));
        let parts = [(a.high, b.high), (a.high, b.low), (a.low, b.high), (a.low, b.low)];
        Self { high, low: parts.into_iter().fold(-high, |rest, (a, b)| a.mul_add(b, rest)) }
    }

    /// The second step corrects the first, so the device's division need not be exact.
    pub fn quotient(dividend: Value<'f>, divisor: Self) -> Self {
        let first = dividend / divisor.high;
        let back = Self::product(first, divisor.high);
        let rest = (dividend - back.high) - back.low - first * divisor.low;
        Self::ordered_sum(first, rest / divisor.high)
    }
}

impl Add for Pair<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = Self::sum(self.high, other.high);
        Self::ordered_sum(sum.high, sum.low + (self.low + other.low))
    }
}

impl Mul for Pair<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = Self::product(self.high, other.high);
        let low = self.high.mul_add(other.low, self.low.mul_add(other.high, product.low));
        Self::ordered_sum(product.high, low)
    }
}
