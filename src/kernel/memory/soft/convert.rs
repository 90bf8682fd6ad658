//! Converts floats to other formats, and to and from integers, in integer arithmetic. Each
//! conversion rounds once and keeps subnormals, whatever the device does with its own floats.
//!
//! Without its sign, an encoding grows with the number, and a carry out of the fraction increments
//! the exponent. So rounding is an addition and a shift. From f32 to bf16, to nearest:
//!
//! ```text
//! 0x3f7f_c000 + 0x8000 = 0x3f80_4000, and 0x3f80 is 1.0
//! ```

use super::format::{Format, Specials};
use super::wide::Wide;
use super::word::{Bit, Word};

/// A rounding mode. The first five have the numbers of `arith`'s rounding modes.
#[derive(Clone, Copy, PartialEq, strum::FromRepr)]
#[repr(i64)]
pub enum Rounding {
    NearestEven,
    Downward,
    Upward,
    TowardZero,
    NearestAway,
    /// An inexact result is made odd. Rounding that again, to at least two bits fewer, has the
    /// result that one rounding would have.
    Odd = -1,
}

impl Rounding {
    /// Returns `magnitude >> dropped`, rounded. `dropped` is at least 1, and `magnitude` must have
    /// room for a carry.
    fn shift<'a>(self, magnitude: Wide<'a>, dropped: Word<'a>, is_negative: Bit<'a>) -> Wide<'a> {
        let (zero, one) = (magnitude.like(0), magnitude.like(1));
        let mask = (one << dropped) - one;
        // The increment carries into the kept bits exactly when the result must round up. For ties
        // to even it is just under half, plus the lowest kept bit. Rounding to odd instead sets the
        // lowest kept bit if any dropped bit is set.
        let increment = match self {
            Self::NearestEven => (mask >> 1) + ((magnitude >> dropped) & one),
            Self::NearestAway => (mask >> 1) + one,
            Self::Odd => return (magnitude | ((magnitude & mask) + mask)) >> dropped,
            _ => self.may_grow(is_negative).pick(mask, zero),
        };
        (magnitude + increment) >> dropped
    }

    /// Whether a number of this sign can be rounded away from zero, and so overflow.
    fn may_grow(self, is_negative: Bit) -> Bit {
        match self {
            Self::NearestEven | Self::NearestAway => Bit::Known(true),
            Self::Downward => is_negative,
            Self::Upward => !is_negative,
            Self::TowardZero | Self::Odd => Bit::Known(false),
        }
    }
}

/// Converts between any two formats. f32 holds every narrow format exactly, so a conversion from a
/// narrow one goes through f32 and still rounds only once.
pub fn convert(number: Wide, from: Format, to: Format, rounding: Rounding) -> Wide {
    const F32: Format = Format::F32;
    match (from, to) {
        _ if from == to => number,
        (Format::SCALE, F32) => from_scale(number),
        (F32, Format::SCALE) => to_scale(number, rounding),
        (Format::F64, Format::SCALE) => {
            to_scale(narrow(number, from, F32, Rounding::Odd), rounding)
        }
        (F32, Format::F64) => widen(number, from, to),
        (F32 | Format::F64, _) => narrow(number, from, to, rounding),
        (_, F32) => widen(number, from, to),
        _ => convert(convert(number, from, F32, rounding), F32, to, rounding),
    }
}

/// Converts exactly from a format of one word to f32 or f64.
fn widen(number: Wide, from: Format, to: Format) -> Wide {
    let added = to.fraction - from.fraction;
    if from.bias == to.bias {
        // The exponents are the same, as for bf16 and f32, so only the fraction grows.
        return number << added;
    }
    let magnitude = from.magnitude(number).resize(to.words());
    // Normalise a subnormal: shift its leading one up to the implicit bit, and lower the exponent
    // by as much. A normal number has a shift of zero.
    let normal_zeros = 31 - from.fraction;
    let shift = magnitude.low().leading_zeros().max(normal_zeros) - normal_zeros;
    let rebias = Wide::from(Word::Known(to.bias - from.bias) - shift).resize(to.words());
    let normal = Wide::from(magnitude.low() << shift).resize(to.words());
    let finite = (normal << added) + (rebias << to.fraction);
    let finite = magnitude.is_zero().pick(magnitude, finite);

    let special = match from.specials {
        Specials::Ieee => (magnitude << added) | magnitude.like(to.greatest()),
        _ => magnitude.like(to.nan().unwrap_or_default()),
    };
    with_sign(from.is_finite(number).pick(finite, special), from.is_negative(number), to)
}

/// Rounds an f32 or an f64 to a narrower format. A number that is too large becomes infinity, or
/// else NaN, or else the greatest number, according to what `to` has.
fn narrow(number: Wide, from: Format, to: Format, rounding: Rounding) -> Wide {
    let (magnitude, is_negative) = (from.magnitude(number), from.is_negative(number));
    if (from.bias, to.specials, rounding) == (to.bias, Specials::Ieee, Rounding::NearestEven) {
        // The greatest numbers round to infinity by themselves, and no carry reaches the sign.
        let dropped = from.fraction - to.fraction;
        let rounded = rounding.shift(number, dropped.into(), is_negative);
        return from.is_nan(number).pick(number.like(to.nan().unwrap_or_default()), rounded);
    }
    // `least_normal` is the exponent, in the bias of `from`, of the least normal number of `to`.
    // Each step below it makes the result subnormal by one more bit, which is dropped too.
    // Subtracting `rebias` changes the bias, and leaves such a number with an explicit leading one.
    let least_normal = from.bias + 1 - to.bias;
    let exponent = match least_normal {
        1 => Word::Known(1),
        _ => from.exponent_field(number).max(1).min(least_normal),
    };
    let rebias = Wide::from(exponent - 1).resize(from.words()) << from.fraction;
    let dropped = Word::Known(from.fraction - to.fraction + least_normal) - exponent;
    let rounded = rounding.shift(magnitude - rebias, dropped.min(from.fraction + 2), is_negative);

    // A mode that rounds toward zero stops at the greatest finite number, except for an infinity.
    let overflows = match rounding.may_grow(is_negative) {
        _ if to.specials == Specials::Finite => Bit::Known(false),
        Bit::Known(true) => Bit::Known(true),
        may_grow => may_grow | from.is_infinite(number),
    };
    let limit = overflows.pick(number.like(to.max_finite() + 1), number.like(to.max_finite()));
    let clamped = rounded.is_below(limit).pick(rounded, limit);
    let nan = number.like(to.nan().unwrap_or(to.max_finite()));
    with_sign(from.is_nan(number).pick(nan, clamped).resize(to.words()), is_negative, to)
}

/// Sets the sign of an encoding, except of a zero in a format that has no negative zero.
fn with_sign<'a>(magnitude: Wide<'a>, mut is_negative: Bit<'a>, format: Format) -> Wide<'a> {
    if format.specials == Specials::NanIsNegativeZero {
        is_negative = is_negative & !magnitude.is_zero();
    }
    magnitude | is_negative.pick(magnitude.like(format.sign()), magnitude.like(0))
}

/// The least scale, 2⁻¹²⁷, is this subnormal f32.
const LEAST_SCALE: u32 = 1 << 22;

/// Converts a scale, which is an f8E8M0FNU, to the f32 that has it as its exponent. The least scale
/// is subnormal there and the greatest is NaN, so both also need the top bit of the fraction.
fn from_scale(scale: Wide) -> Wide {
    let exponent = scale.low() & 0xff;
    let is_at_end = exponent.equals(0) | exponent.equals(0xff);
    ((exponent << 23) | is_at_end.choose(LEAST_SCALE, 0)).into()
}

/// Rounds an f32 to a scale. The sign is ignored, and what is too small becomes the least scale.
fn to_scale(number: Wide, rounding: Rounding) -> Wide {
    let magnitude = Format::F32.magnitude(number).low();
    // The least two scales are only 2²² apart as f32 encodings, and all others are 2²³ apart.
    // Stretch that first interval, so that one shift rounds them all.
    let stretched = (magnitude.max(LEAST_SCALE) - LEAST_SCALE) << 1;
    let magnitude = magnitude.is_below(2 * LEAST_SCALE).choose(stretched, magnitude);
    // The significand of a scale is 1, which is odd, so a tie always goes up.
    let rounding = if rounding == Rounding::NearestEven { Rounding::NearestAway } else { rounding };
    rounding.shift(magnitude.into(), 23.into(), Bit::Known(false)).low().min(0xff).into()
}

/// Converts an integer to the nearest float, with ties to even. `integer` must already be extended
/// to fill its words. For a narrow format it is first rounded to odd in f32, which avoids double
/// rounding.
pub fn from_integer(integer: Wide, is_signed: bool, to: Format) -> Wide {
    let (format, rounding) = match to {
        Format::F32 | Format::F64 => (to, Rounding::NearestEven),
        _ => (Format::F32, Rounding::Odd),
    };
    let is_negative = if is_signed { integer.is_negative() } else { Bit::Known(false) };
    let magnitude = integer.negate_if(is_negative).resize(integer.length().max(format.words()));
    let zeros = magnitude.leading_zeros();
    let normal = magnitude << zeros;

    // Keep the top words, less one bit to make room for a carry. The bits below them are ored into
    // the lowest kept bit, which is the sticky bit.
    let kept = 32 * format.words() as u32 - 1;
    let is_exact = (normal << kept).is_zero();
    let top = (normal >> (magnitude.width() - kept)).resize(format.words());
    let top = top | is_exact.choose(0, 1).into();
    let significand = rounding.shift(top, (kept - 1 - format.fraction).into(), is_negative);

    // The exponent is one too low here, because adding the significand's leading one increments it.
    let exponent = Word::Known(format.bias + magnitude.width() - 2) - zeros;
    let encoded = (Wide::from(exponent).resize(format.words()) << format.fraction) + significand;
    let encoded = magnitude.is_zero().pick(encoded.like(0), encoded);
    convert(with_sign(encoded, is_negative, format), format, to, Rounding::NearestEven)
}

/// Truncates a float to an integer of `length` words. If it does not fit, the result is poison in
/// MLIR, and unspecified here.
pub fn to_integer(number: Wide, from: Format, length: usize) -> Wide {
    let format = if from == Format::F64 { from } else { Format::F32 };
    let number = convert(number, from, format, Rounding::TowardZero);
    let exponent = format.exponent_field(number);
    let leading_one = 1 << format.fraction;
    let significand = (number & number.like(leading_one - 1)) | number.like(leading_one);

    // At this biased exponent, the significand is the integer with no shift.
    let whole = format.bias + format.fraction;
    let lowered = significand >> (Word::Known(whole) - exponent).min(format.fraction + 1);
    let raised = significand.resize(length) << (exponent - whole);
    let magnitude = exponent.is_below(whole).pick(lowered.resize(length), raised);
    magnitude.negate_if(format.is_negative(number))
}
