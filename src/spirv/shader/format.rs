//! The fields of a float, as 32-bit words.
//!
//! A driver may assume that no float is NaN, infinite or -0, and may flush subnormals, but it cannot
//! do so to integers. So floats are classified by their bits. Nearly all that matters is in the
//! *top word*: the sign, the exponent and the start of the fraction.
//!
//! ```text
//! f16  s eeeee ffffffffff 0000000000000000
//! f32  s eeeeeeee fffffffffffffffffffffff
//! f64  s eeeeeeeeeee ffffffffffffffffffff    and 32 more in the low word
//! ```

use super::coefficients::Polynomial;
use super::control::each_lane;
use super::formula::Value;
use crate::spirv::module::Kind;
use crate::spirv::words::Opcode;

pub const SIGN: i64 = 1 << 31;

#[derive(Clone, Copy)]
pub struct Format {
    pub width: i64,
    /// The bits of the significand, with the implicit one.
    pub precision: i64,
}

impl Format {
    pub fn of(width: u32) -> Self {
        match width {
            16 => Self { width: 16, precision: 11 },
            64 => Self { width: 64, precision: 53 },
            _ => Self { width: 32, precision: 24 },
        }
    }

    pub fn bias(self) -> i64 {
        (1 << (self.width - self.precision - 1)) - 1
    }

    /// The exponent field of infinities and NaNs.
    pub fn last_exponent(self) -> i64 {
        2 * self.bias() + 1
    }

    /// Where the exponent starts in the top word.
    pub fn exponent_shift(self) -> i64 {
        31 - (self.width - self.precision)
    }

    /// The top word of the least normal number.
    fn least_normal(self) -> i64 {
        1 << self.exponent_shift()
    }

    /// The top word of infinity.
    fn infinity(self) -> i64 {
        self.last_exponent() << self.exponent_shift()
    }

    /// The bits of a small number that is not negative.
    pub fn whole_number(self, n: i64) -> u64 {
        let Some(exponent) = n.checked_ilog2().map(i64::from) else { return 0 };
        let fraction_bits = self.precision - 1;
        (((self.bias() + exponent - 1) << fraction_bits) + (n << (fraction_bits - exponent))) as u64
    }

    pub fn quiet_nan(self) -> u64 {
        (2 * self.last_exponent() as u64 + 1) << (self.precision - 2)
    }
}

/// 2 to this power.
pub fn two_to(exponent: i64) -> f64 {
    2_f64.powi(exponent as i32)
}

impl<'f> Value<'f> {
    pub fn format(self) -> Format {
        Format::of(self.width())
    }

    /// The first if this is an f32, and the second if it is an f64.
    pub fn by_width<T>(self, single: T, double: T) -> T {
        if self.width() == 64 { double } else { single }
    }

    pub fn polynomial(self, polynomial: &Polynomial) -> Self {
        self.horner(self.by_width(polynomial.single, polynomial.double))
    }

    /// `x + x³ P(x²)`, the form of an odd function whose slope at zero is 1.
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

    pub fn top_word(self) -> Self {
        match self.width() {
            16 => each_lane([self], |[x]| {
                Self::vector(&[x.constant(0.0), x]).bitcast(Kind::Int(32), 1)
            }),
            64 => each_lane([self], |[x]| x.bitcast(Kind::Int(32), 2).part(1)),
            _ => self.bitcast(Kind::Int(32), self.lanes()),
        }
    }

    /// Of an f64.
    pub fn low_word(self) -> Self {
        each_lane([self], |[x]| x.bitcast(Kind::Int(32), 2).part(0))
    }

    /// The f64 that has this top word.
    pub fn join(self, low: Self) -> Self {
        each_lane([low, self], |words| Self::vector(&words).bitcast(Kind::Float(64), 1))
    }

    /// The float that has this top word, and no other bits.
    pub fn float_from_top(self, width: u32) -> Self {
        match width {
            16 => each_lane([self], |[top]| top.bitcast(Kind::Float(16), 2).part(1)),
            64 => self.join(self.constant(0)),
            _ => self.bitcast(Kind::Float(32), self.lanes()),
        }
    }

    pub fn with_top_word(self, top: Self) -> Self {
        match self.width() {
            64 => top.join(self.low_word()),
            width => top.float_from_top(width),
        }
    }

    /// A word that is zero only for zero, and is ordered against powers of two as |x| is.
    fn magnitude(self) -> Self {
        let top = self.top_word() & !SIGN;
        if self.width() == 64 { top | self.low_word().differs(0).count() } else { top }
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

    /// Whether it is finite and not zero.
    pub fn is_ordinary(self) -> Self {
        (self.magnitude() - 1).is_below(self.format().infinity() - 1)
    }

    pub fn is_normal(self) -> Self {
        let (least, infinity) = (self.format().least_normal(), self.format().infinity());
        ((self.top_word() & !SIGN) - least).is_below(infinity - least)
    }

    /// Also true for -0.
    pub fn has_sign(self) -> Self {
        self.top_word().lt(0)
    }

    pub fn with_sign_of(self, other: Self) -> Self {
        self.with_top_word((self.top_word() & !SIGN) | (other.top_word() & SIGN))
    }

    /// Negates it where the highest bit of `word` is set.
    pub fn negate_by(self, word: Self) -> Self {
        self.with_top_word(self.top_word() ^ (word & SIGN))
    }

    /// The exponent field, with its bias.
    pub fn exponent_field(self) -> Self {
        (self.top_word() & !SIGN) >> self.format().exponent_shift()
    }

    /// The number from 1 to 2 that has this one's fraction.
    fn significand(self) -> Self {
        let format = self.format();
        let one = format.bias() << format.exponent_shift();
        self.with_top_word((self.top_word() & (format.least_normal() - 1)) | one)
    }

    /// For an ordinary x, gives m and e with |x| = m 2ᵉ and 1 ≤ m < 2.
    pub fn split(self) -> (Self, Self) {
        let bias = self.format().bias();
        let is_subnormal = self.exponent_field().equals(0);
        // This scales a subnormal up with no arithmetic on it, which might flush it.
        let normal = self.unless(is_subnormal, self.significand() - 1.0);
        let offset = self.word(bias).unless(is_subnormal, 2 * bias - 1);
        (normal.significand(), normal.exponent_field() - offset)
    }

    /// 2ⁿ in this float's type, where that is a normal number.
    pub fn power_of_two(self, n: Self) -> Self {
        let format = self.format();
        ((n + format.bias()) << format.exponent_shift()).float_from_top(self.width())
    }

    /// x 2ⁿ for any n, where x is far from both ends of the range. `Ldexp` need not overflow.
    pub fn scale(self, n: Self) -> Self {
        let limit = 2 * (self.format().bias() - 1);
        let n = n.clamp(-limit, limit);
        let half = n.shift_signed(1);
        self * self.power_of_two(half) * self.power_of_two(n - half)
    }
}
