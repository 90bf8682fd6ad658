//! The formulas of the complex functions, in terms of real ones.
//!
//! The textbook formulas overflow long before their results do, and lose every digit near zero.
//! These avoid both, keep the sign of a zero on a branch cut, and give the infinities of C's Annex
//! G. For example:
//!
//! ```text
//! |x + iy| = sqrt(x² + y²)    =>    larger * sqrt(1 + (smaller / larger)²)
//! ```
//!
//! Nothing is computed here: each operation on a [`Real`] emits an op. So a special case is a
//! selection instead of a branch, and is written with [`Complex::or_where`].

use super::real::{Condition, Real};

/// A complex number whose parts are values in the IR.
#[derive(Clone, Copy)]
pub struct Complex<'f, 'c> {
    pub re: Real<'f, 'c>,
    pub im: Real<'f, 'c>,
}

fn complex<'f, 'c>(re: Real<'f, 'c>, im: Real<'f, 'c>) -> Complex<'f, 'c> {
    Complex { re, im }
}

impl<'f, 'c> Complex<'f, 'c> {
    /// Selects `other` where `condition` holds, and otherwise `self`.
    pub fn or_where(self, condition: Condition<'f, 'c>, other: Self) -> Self {
        complex(condition.choose(other.re, self.re), condition.choose(other.im, self.im))
    }

    /// Emits a constant in the same formula as `self`.
    pub fn like(self, re: f64, im: f64) -> Self {
        complex(self.re.like(re), self.re.like(im))
    }

    fn is_zero(self) -> Condition<'f, 'c> {
        self.re.is(0.0) & self.im.is(0.0)
    }

    fn is_infinite(self) -> Condition<'f, 'c> {
        self.re.is_infinite() | self.im.is_infinite()
    }

    fn is_finite(self) -> Condition<'f, 'c> {
        self.re.is_finite() & self.im.is_finite()
    }

    fn map(self, function: impl Fn(Real<'f, 'c>) -> Real<'f, 'c>) -> Self {
        complex(function(self.re), function(self.im))
    }

    pub fn plus(self, other: Self) -> Self {
        complex(self.re + other.re, self.im + other.im)
    }

    pub fn minus(self, other: Self) -> Self {
        complex(self.re - other.re, self.im - other.im)
    }

    pub fn negated(self) -> Self {
        self.map(|part| -part)
    }

    pub fn conj(self) -> Self {
        complex(self.re, -self.im)
    }

    fn times_i(self) -> Self {
        complex(-self.im, self.re)
    }

    fn over_i(self) -> Self {
        complex(self.im, -self.re)
    }

    pub fn times(self, other: Self) -> Self {
        complex(self.re * other.re - self.im * other.im, self.im * other.re + self.re * other.im)
    }

    /// Divides by Smith's method, which scales by the divisor's larger part and so squares nothing.
    pub fn over(self, divisor: Self) -> Self {
        let is_steep = divisor.re.abs().is_below(divisor.im.abs());
        let top = self.or_where(is_steep, self.over_i());
        let bottom = divisor.or_where(is_steep, divisor.over_i());
        let slope = bottom.im / bottom.re;
        let scale = bottom.re + bottom.im * slope;
        let quotient =
            complex((top.re + top.im * slope) / scale, (top.im - top.re * slope) / scale);

        // If both parts of that are NaN, the right result may still be an infinity or a zero.
        let direction = |z: Self| z.map(|part| part.is_infinite().choose(1.0, 0.0).copysign(part));
        let by_zero = self.map(|part| part.like(f64::INFINITY).copysign(divisor.re) * part);
        let infinite = direction(self).times(divisor.conj()).map(|part| part * f64::INFINITY);
        let zero = self.times(direction(divisor).conj()).map(|part| part.like(0.0).copysign(part));
        let recovered = quotient
            .or_where(self.is_finite() & divisor.is_infinite(), zero)
            .or_where(self.is_infinite() & divisor.is_finite(), infinite)
            .or_where(divisor.is_zero(), by_zero);
        quotient.or_where(quotient.re.is_nan() & quotient.im.is_nan(), recovered)
    }

    /// Returns `larger` and `(smaller / larger)²`, where those are the magnitudes of the two parts.
    fn polar_terms(self) -> (Real<'f, 'c>, Real<'f, 'c>) {
        let Self { re, im } = self.map(Real::abs);
        let larger = self.is_infinite().choose(f64::INFINITY, re.maximum(im));
        let ratio =
            (larger.is(0.0) | larger.is(f64::INFINITY)).choose(0.0, re.minimum(im) / larger);
        (larger, ratio * ratio)
    }

    pub fn abs(self) -> Real<'f, 'c> {
        let (larger, square) = self.polar_terms();
        larger * (square + 1.0).sqrt()
    }

    pub fn angle(self) -> Real<'f, 'c> {
        self.im.atan2(self.re)
    }

    pub fn sign(self) -> Self {
        // The magnitude itself may overflow.
        let (larger, square) = self.polar_terms();
        let stretch = (square + 1.0).sqrt();
        self.map(|part| part / larger / stretch).or_where(self.is_zero(), self)
    }

    pub fn exp(self) -> Self {
        let Self { re: x, im: y } = self;
        let (whole, root, turn) = (x.exp(), (x * 0.5).exp(), complex(y.cos(), y.sin()));
        // A small sine or cosine can bring an exponential that overflows back into range.
        let overflows = whole.is(f64::INFINITY);
        let scaled = turn.map(|part| overflows.choose(root * part * root, whole * part));
        let has_no_angle = y.is_infinite() | y.is_nan();
        scaled
            .or_where(has_no_angle & x.is(f64::NEG_INFINITY), self.like(0.0, 0.0))
            .or_where(has_no_angle & x.is(f64::INFINITY), self.like(f64::INFINITY, f64::NAN))
            .or_where(y.is(0.0), complex(whole, y))
    }

    /// Emits `exp z - 1`. Near zero it uses `cos y - 1 = -2 sin²(y / 2)`, which does not cancel.
    pub fn exp_m1(self) -> Self {
        let Self { re: x, im: y } = self;
        let (plain, half_sine) = (self.exp(), (y * 0.5).sin());
        let near_zero = x.exp_m1() * y.cos() - half_sine * half_sine * 2.0;
        complex(x.abs().is_below(1.0).choose(near_zero, plain.re - 1.0), plain.im)
    }

    pub fn ln(self) -> Self {
        let (larger, square) = self.polar_terms();
        complex(larger.ln() + square.ln_1p() * 0.5, self.angle())
    }

    /// Emits `ln(1 + z)`. Near zero it uses `|1 + z|² = 1 + x (2 + x) + y²`.
    pub fn ln_1p(self) -> Self {
        let Self { re: x, im: y } = self;
        let plain = complex(x + 1.0, y).ln();
        let near_zero = (x * (x + 2.0) + y * y).ln_1p() * 0.5;
        let is_small = x.abs().is_below(0.5) & y.abs().is_below(0.5);
        complex(is_small.choose(near_zero, plain.re), plain.im)
    }

    /// Emits the square root. Its larger part comes from a sum, and the smaller from the larger, so
    /// neither cancels.
    pub fn sqrt(self) -> Self {
        let Self { re: x, im: y } = self;
        let (magnitude, square) = self.polar_terms();
        let share =
            (magnitude.is(0.0) | magnitude.is(f64::INFINITY)).choose(1.0, x.abs() / magnitude);
        let larger = magnitude.sqrt() * ((share + (square + 1.0).sqrt()) * 0.5).sqrt();
        let smaller = larger.is(0.0).choose(0.0, y.abs() / (larger * 2.0));
        complex(larger, smaller.copysign(y))
            .or_where(x.is_below(0.0), complex(smaller, larger.copysign(y)))
            .or_where(y.is_infinite(), complex(y.abs(), y))
    }

    pub fn rsqrt(self) -> Self {
        let root = self.sqrt();
        let length = root.abs();
        (root.conj().map(|part| part / length / length))
            .or_where(self.is_infinite(), root.conj().map(|part| part.like(0.0).copysign(part)))
            .or_where(self.is_zero(), self.like(f64::INFINITY, f64::NAN))
    }

    pub fn pow(self, exponent: Self) -> Self {
        let (Self { re: c, im: d }, log) = (exponent, self.ln());
        let is_real = d.is(0.0);
        // `exp(c * ln |z|)` magnifies the logarithm's rounding error, so a real power uses `powf`.
        let magnitude = is_real.choose(self.abs().powf(c), (c * log.re - d * log.im).exp());
        let angle = c * log.im + is_real.choose(0.0, d * log.re);
        complex(magnitude * angle.cos(), angle.is(0.0).choose(angle, magnitude * angle.sin()))
            .or_where(self.is_zero() & c.like(0.0).is_below(c), self.like(0.0, 0.0))
            .or_where(exponent.is_zero() | (self.re.is(1.0) & self.im.is(0.0)), self.like(1.0, 0.0))
    }

    /// Multiplies `factor` by the value of a hyperbolic function. If the factor is zero the result
    /// is a zero, and not NaN, even where that value has overflowed to infinity.
    fn scaled(factor: Real<'f, 'c>, hyperbolic: Real<'f, 'c>) -> Real<'f, 'c> {
        factor * factor.is(0.0).choose(factor.like(1.0).copysign(hyperbolic), hyperbolic)
    }

    pub fn sin(self) -> Self {
        let Self { re: x, im: y } = self;
        complex(Self::scaled(x.sin(), y.cosh()), x.cos() * y.sinh())
    }

    pub fn cos(self) -> Self {
        let Self { re: x, im: y } = self;
        complex(x.cos() * y.cosh(), -Self::scaled(x.sin(), y.sinh()))
    }

    /// Uses Kahan's formula, from "Branch Cuts for Complex Elementary Functions".
    pub fn tanh(self) -> Self {
        /// From here on `tanh x` is 1 in every float type.
        const SATURATED: f64 = 20.0;
        let Self { re: x, im: y } = self;
        let (tangent, sine) = (y.tan(), x.sinh());
        let secant_squared = tangent * tangent + 1.0;
        let divisor = secant_squared * sine * sine + 1.0;
        let near = complex(secant_squared * x.cosh() * sine / divisor, tangent / divisor);
        let fading = tangent / secant_squared * 4.0 * (x.abs() * -2.0).exp();
        let far = complex(
            x.like(1.0).copysign(x),
            (x.is_infinite() & fading.is_nan()).choose(0.0, fading),
        );
        let result = near.or_where(x.like(SATURATED).is_below(x.abs()), far);
        complex(result.re, y.is(0.0).choose(y, result.im))
    }

    pub fn tan(self) -> Self {
        self.times_i().tanh().over_i()
    }

    /// Uses MLIR's definition, `-i log((x + i y) / sqrt(x² + y²))`, where `self` is `y`.
    pub fn atan2(self, x: Self) -> Self {
        let length = x.times(x).plus(self.times(self)).sqrt();
        x.plus(self.times_i()).over(length).ln().over_i()
    }
}
