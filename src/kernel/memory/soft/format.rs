//! The encodings of MLIR's float types, from f64 down to f4E2M1FN.
//!
//! They differ in the widths of the exponent and the fraction, in their bias, and in which
//! encodings are not numbers. A [`Format`] holds those four facts, so one routine serves every
//! type. The methods here only inspect an encoding or change its sign. They ignore any bits of
//! `number` that are above its encoding.

use super::wide::Wide;
use super::word::{Bit, Word};
use crate::predicate::FloatPredicate;

/// The encoding of a float type. From the top bit down it has a sign, a biased exponent and a
/// fraction.
#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    /// The widths in bits of the exponent and of the fraction.
    exponent: u32,
    pub(super) fraction: u32,
    pub(super) bias: u32,
    pub(super) specials: Specials,
}

/// How a format encodes infinities and NaNs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Specials {
    /// The top exponent is for infinities and NaNs.
    Ieee,
    /// All ones is NaN, and there is no infinity.
    NanIsAllOnes,
    /// Negative zero's encoding is NaN, and there is no infinity.
    NanIsNegativeZero,
    /// Every encoding is a number.
    Finite,
}

impl Format {
    pub const F32: Self = Self::new(8, 23, 127, Specials::Ieee);
    pub const F64: Self = Self::new(11, 52, 1023, Specials::Ieee);
    pub const F16: Self = Self::new(5, 10, 15, Specials::Ieee);
    /// f8E8M0FNU, the scale of a block of numbers. It is a power of two, with no sign and no zero.
    pub const SCALE: Self = Self::new(8, 0, 127, Specials::NanIsAllOnes);

    const fn new(exponent: u32, fraction: u32, bias: u32, specials: Specials) -> Self {
        Self { exponent, fraction, bias, specials }
    }

    /// Returns the format of the MLIR type that has this name.
    pub fn named(name: &str) -> Option<Self> {
        use Specials::*;
        Some(match name {
            "f64" => Self::F64,
            "f32" => Self::F32,
            "f16" => Self::F16,
            "tf32" => Self::new(8, 10, 127, Ieee),
            "bf16" => Self::new(8, 7, 127, Ieee),
            "f8E5M2" => Self::new(5, 2, 15, Ieee),
            "f8E4M3" => Self::new(4, 3, 7, Ieee),
            "f8E3M4" => Self::new(3, 4, 3, Ieee),
            "f8E4M3FN" => Self::new(4, 3, 7, NanIsAllOnes),
            "f8E5M2FNUZ" => Self::new(5, 2, 16, NanIsNegativeZero),
            "f8E4M3FNUZ" => Self::new(4, 3, 8, NanIsNegativeZero),
            "f8E4M3B11FNUZ" => Self::new(4, 3, 11, NanIsNegativeZero),
            "f8E8M0FNU" => Self::SCALE,
            "f6E2M3FN" => Self::new(2, 3, 1, Finite),
            "f6E3M2FN" => Self::new(3, 2, 3, Finite),
            "f4E2M1FN" => Self::new(2, 1, 1, Finite),
            _ => return None,
        })
    }

    pub fn bits(self) -> u32 {
        u32::from(self != Self::SCALE) + self.exponent + self.fraction
    }

    pub(super) fn words(self) -> usize {
        self.bits().div_ceil(32) as usize
    }

    /// Whether its exponents are those of f32, so that f32 has no room to spare for a product.
    pub fn has_range_of_f32(self) -> bool {
        self.bias == Self::F32.bias
    }

    /// Returns the mask of the sign bit.
    pub fn sign(self) -> u128 {
        1 << (self.exponent + self.fraction)
    }

    /// Returns the encoding of 1.0.
    pub fn one(self) -> u128 {
        u128::from(self.bias) << self.fraction
    }

    /// Returns the encoding of the greatest finite number. The next one up is infinity, or else
    /// NaN, if the format has either.
    pub(super) fn max_finite(self) -> u128 {
        match self.specials {
            Specials::Ieee => self.sign() - (1 << self.fraction) - 1,
            Specials::NanIsAllOnes => self.sign() - 2,
            Specials::NanIsNegativeZero | Specials::Finite => self.sign() - 1,
        }
    }

    /// Returns the encoding of infinity, or of the greatest number if there is none.
    pub fn greatest(self) -> u128 {
        self.max_finite() + u128::from(self.specials == Specials::Ieee)
    }

    /// Returns the encoding of minus infinity, or of the least number if there is none.
    pub fn least(self) -> u128 {
        if self == Self::SCALE { 0 } else { self.sign() | self.greatest() }
    }

    /// Returns the encoding of a quiet NaN, if the format has one.
    pub fn nan(self) -> Option<u128> {
        match self.specials {
            Specials::Ieee => Some(self.greatest() | 1 << (self.fraction - 1)),
            Specials::NanIsAllOnes | Specials::NanIsNegativeZero => Some(self.max_finite() + 1),
            Specials::Finite => None,
        }
    }

    /// Returns the bits of `number` that are below its sign.
    pub fn magnitude(self, number: Wide) -> Wide {
        number & number.like(self.sign() - 1)
    }

    /// Returns the biased exponent of an f32 or an f64. It masks the field itself instead of
    /// shifting [`Self::magnitude`], because lavapipe with LLVM 23 folds that shift to zero if it
    /// can prove that the number was negative.
    pub fn exponent_field(self, number: Wide) -> Word {
        ((number & number.like(self.sign() - (1 << self.fraction))) >> self.fraction).low()
    }

    pub fn is_negative(self, number: Wide) -> Bit {
        if self == Self::SCALE { Bit::Known(false) } else { number.bit(self.bits() - 1) }
    }

    pub fn is_nan(self, number: Wide) -> Bit {
        let magnitude = self.magnitude(number);
        match self.specials {
            Specials::Ieee | Specials::NanIsAllOnes => {
                number.like(self.greatest()).is_below(magnitude)
            }
            Specials::NanIsNegativeZero => magnitude.is_zero() & self.is_negative(number),
            Specials::Finite => Bit::Known(false),
        }
    }

    pub fn is_infinite(self, number: Wide) -> Bit {
        match self.specials {
            Specials::Ieee => self.magnitude(number).equals(number.like(self.greatest())),
            _ => Bit::Known(false),
        }
    }

    pub fn is_finite(self, number: Wide) -> Bit {
        match self.specials {
            Specials::Ieee => self.magnitude(number).is_below(number.like(self.greatest())),
            _ => !self.is_nan(number),
        }
    }

    pub fn is_normal(self, number: Wide) -> Bit {
        let least = if self == Self::SCALE { 0 } else { 1 << self.fraction };
        self.is_finite(number) & !self.magnitude(number).is_below(number.like(least))
    }

    /// Returns `number` with the sign of `source`. No other bit changes, even of a NaN.
    pub fn copy_sign<'a>(self, number: Wide<'a>, source: Wide<'a>) -> Wide<'a> {
        let magnitude = self.magnitude(number);
        let signed = magnitude | (source & number.like(self.sign()));
        match self.specials {
            // Zero and NaN differ only in the sign bit, so that bit must stay as it is.
            Specials::NanIsNegativeZero => magnitude.is_zero().pick(number, signed),
            _ => signed,
        }
    }

    /// Computes `arith.cmpf`.
    pub fn compare<'a>(
        self,
        predicate: FloatPredicate,
        left: Wide<'a>,
        right: Wide<'a>,
    ) -> Bit<'a> {
        // Convert from sign and magnitude to two's complement. Those integers are ordered as the
        // floats are, and the two zeros become equal.
        let [a, b] = [left, right].map(|x| self.magnitude(x).negate_if(self.is_negative(x)));
        let is_unordered = self.is_nan(left) | self.is_nan(right);
        let holds = predicate.relation().map_or_else(Bit::Known, |it| a.compare(it, b, true));
        if predicate.holds_for_nan() { holds | is_unordered } else { holds & !is_unordered }
    }
}
