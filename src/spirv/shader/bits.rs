//! The methods of [`Value`] that classify floats and take them apart, by integer operations on
//! their bits.
//!
//! A driver may assume that no float is NaN, infinite or -0, and may flush subnormals ("Precision
//! and Operation of SPIR-V Instructions"), but it cannot do so to integers. Only 32-bit integers
//! are used, so that no capability is needed. Nearly all that matters is in the *top word*, which
//! has the sign, the exponent and the start of the fraction:
//!
//! ```text
//! f16  s eeeee ffffffffff 0000000000000000
//! f32  s eeeeeeee fffffffffffffffffffffff
//! f64  s eeeeeeeeeee ffffffffffffffffffff    and 32 more in the low word
//! ```

use super::coefficients::Polynomial;
use super::control::each_lane;
use super::format::{Format, SIGN};
use super::formula::Value;
use crate::spirv::module::Kind;
use crate::spirv::words::Opcode;

impl<'f> Value<'f> {
    pub fn format(self) -> Format {
        Format::of(self.width())
    }

    /// Returns `double` if this is an f64, and otherwise `single`.
    pub fn by_width<T>(self, single: T, double: T) -> T {
        if self.width() == 64 { double } else { single }
    }

    /// Evaluates the polynomial for this float's width at this value.
    pub fn polynomial(self, polynomial: &Polynomial) -> Self {
        self.horner(self.by_width(polynomial.single, polynomial.double))
    }

    /// Returns `x + x³ P(x²)`, the form of an odd function whose slope at zero is 1.
    pub fn odd_series(self, polynomial: &Polynomial) -> Self {
        let square = self * self;
        self.mul_add(square * square.polynomial(polynomial), self)
    }

    fn bitcast(self, lane: Kind, lanes: u32) -> Self {
        self.emit(|out| {
            let lane = out.ty(lane)?;
            let ty = if lanes == 1 { lane } else { out.ty(Kind::Vector(lane, lanes))? };
            out.op(Opcode::Bitcast, ty, &[self.typed.id])
        })
    }

    /// Returns the highest 32 bits of each lane. An f16 is padded with zeros.
    pub fn top_word(self) -> Self {
        match self.width() {
            16 => each_lane([self], |[x]| {
                Self::vector(&[x.constant(0.0), x]).bitcast(Kind::Int(32), 1)
            }),
            64 => each_lane([self], |[x]| x.bitcast(Kind::Int(32), 2).part(1)),
            _ => self.bitcast(Kind::Int(32), self.lanes()),
        }
    }

    /// Returns the lowest 32 bits of each lane of an f64.
    pub fn low_word(self) -> Self {
        each_lane([self], |[x]| x.bitcast(Kind::Int(32), 2).part(0))
    }

    /// Returns the f64 whose top word is this integer, and whose low word is `low`.
    pub fn join(self, low: Self) -> Self {
        each_lane([low, self], |words| Self::vector(&words).bitcast(Kind::Float(64), 1))
    }

    /// Returns the float whose top word is this integer, and whose other bits are zero.
    pub fn float_from_top(self, width: u32) -> Self {
        match width {
            16 => each_lane([self], |[top]| top.bitcast(Kind::Float(16), 2).part(1)),
            64 => self.join(self.constant(0)),
            _ => self.bitcast(Kind::Float(32), self.lanes()),
        }
    }

    /// Returns this float with its top word replaced.
    pub fn with_top_word(self, top: Self) -> Self {
        match self.width() {
            64 => top.join(self.low_word()),
            width => top.float_from_top(width),
        }
    }

    /// Returns a word that is zero only for ±0, and that compares with the top word of a power of
    /// two, or of infinity, as |x| does.
    fn magnitude(self) -> Self {
        let top = self.top_word() & !SIGN;
        if self.width() == 64 { top | self.low_word().differs(0).one_if_true() } else { top }
    }

    pub fn is_nan(self) -> Self {
        self.magnitude().gt(self.format().infinity())
    }

    pub fn is_infinite(self) -> Self {
        self.magnitude().equals(self.format().infinity())
    }

    pub fn is_finite(self) -> Self {
        (self.top_word() & !SIGN).lt(self.format().infinity())
    }

    pub fn is_zero(self) -> Self {
        self.magnitude().equals(0)
    }

    /// Tests for a normal or subnormal number.
    pub fn is_finite_nonzero(self) -> Self {
        // Zero wraps around, so one unsigned comparison tests both ends of the range.
        (self.magnitude() - 1).is_below(self.format().infinity() - 1)
    }

    pub fn is_normal(self) -> Self {
        let (least, infinity) = (self.format().least_normal(), self.format().infinity());
        ((self.top_word() & !SIGN) - least).is_below(infinity - least)
    }

    /// Tests the sign bit, which is also set in -0.
    pub fn has_sign(self) -> Self {
        self.top_word().lt(0)
    }

    /// Returns this magnitude with the sign of `other`, as C's `copysign` does.
    pub fn with_sign_of(self, other: Self) -> Self {
        self.with_top_word((self.top_word() & !SIGN) | (other.top_word() & SIGN))
    }

    /// Negates this float where the highest bit of `word` is set.
    pub fn negate_by(self, word: Self) -> Self {
        self.with_top_word(self.top_word() ^ (word & SIGN))
    }

    /// Returns the biased exponent.
    pub fn exponent_field(self) -> Self {
        (self.top_word() & !SIGN) >> self.format().exponent_shift()
    }

    /// Returns the number in [1, 2) that has this one's fraction bits.
    fn significand(self) -> Self {
        let format = self.format();
        let one = format.bias() << format.exponent_shift();
        self.with_top_word((self.top_word() & (format.least_normal() - 1)) | one)
    }

    /// Returns m and e such that |x| = m 2ᵉ and 1 ≤ m < 2. x must be finite and not zero.
    pub fn split(self) -> (Self, Self) {
        let bias = self.format().bias();
        let is_subnormal = self.exponent_field().equals(0);
        // Multiplying a subnormal might flush it to zero. Its fraction bits f are used instead:
        // 1.f - 1 is a normal number, and is |x| times 2 to the power `bias - 1`.
        let normal = self.unless(is_subnormal, self.significand() - 1.0);
        let offset = self.word(bias).unless(is_subnormal, 2 * bias - 1);
        (normal.significand(), normal.exponent_field() - offset)
    }

    /// Returns 2ⁿ in this float's type. n is a 32-bit integer for which 2ⁿ is a normal number.
    pub fn power_of_two(self, n: Self) -> Self {
        let format = self.format();
        ((n + format.bias()) << format.exponent_shift()).float_from_top(self.width())
    }

    /// Returns x 2ⁿ for any 32-bit integer n. x must be far from overflow and underflow, because n
    /// is clamped. GLSL's `Ldexp` is undefined on overflow, so this multiplies instead, and does so
    /// in two steps, because 2ⁿ itself may be out of range.
    pub fn scale(self, n: Self) -> Self {
        let limit = 2 * (self.format().bias() - 1);
        let n = n.clamp(-limit, limit);
        let half = n.shift_signed(1);
        self * self.power_of_two(half) * self.power_of_two(n - half)
    }
}
