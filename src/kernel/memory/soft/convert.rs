//! Converts floats to other formats, and to and from integers, in integer arithmetic. Each
//! conversion rounds once and keeps subnormals, whatever the device does with its own floats.
//!
//! Without its sign, an encoding grows with the number, and a carry out of the fraction is the
//! next exponent. So rounding is an addition and a shift. From f32 to bf16, to nearest:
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
        let rest = (one << dropped) - one;
        let nudge = match self {
            Self::NearestEven => (rest >> 1) + ((magnitude >> dropped) & one),
            Self::NearestAway => (rest >> 1) + one,
            Self::Odd => return (magnitude | ((magnitude & rest) + rest)) >> dropped,
            _ => self.may_grow(is_negative).pick(rest, zero),
        };
        (magnitude + nudge) >> dropped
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

/// Converts between any two formats. Every narrow one is exact in f32, so it goes by way of that.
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
        return number << added;
    }
    let magnitude = from.magnitude(number).resize(to.words());
    // A subnormal is shifted until it looks like the least normal, and its exponent makes up for
    // it.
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
    // Each step of the exponent below that of the least normal of `to` drops one more bit.
    let least_normal = from.bias + 1 - to.bias;
    let exponent = match least_normal {
        1 => Word::Known(1),
        _ => from.exponent_field(number).max(1).min(least_normal),
    };
    let rebias = Wide::from(exponent - 1).resize(from.words()) << from.fraction;
    let dropped = Word::Known(from.fraction - to.fraction + least_normal) - exponent;
    let rounded = rounding.shift(magnitude - rebias, dropped.min(from.fraction + 2), is_negative);

    let overflows = match rounding.may_grow(is_negative) {
        _ if to.specials == Specials::Finite => Bit::Known(false),
        Bit::Known(true) => Bit::Known(true),
        may_grow => may_grow | from.is_infinite(number),
    };
    let limit = overflows.pick(number.like(to.largest() + 1), number.like(to.largest()));
    let clamped = rounded.is_below(limit).pick(rounded, limit);
    let nan = number.like(to.nan().unwrap_or(to.largest()));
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

/// Converts a scale to the f32 that has it as its exponent. The least scale is subnormal there and
/// the greatest is NaN, so both also need the top bit of the fraction.
fn from_scale(scale: Wide) -> Wide {
    let exponent = scale.low() & 0xff;
    let is_at_end = exponent.equals(0) | exponent.equals(0xff);
    ((exponent << 23) | is_at_end.choose(LEAST_SCALE, 0)).into()
}

/// Rounds an f32 to a scale. The sign is ignored, and what is too small becomes the least scale.
fn to_scale(number: Wide, rounding: Rounding) -> Wide {
    let magnitude = Format::F32.magnitude(number).low();
    let stretched = (magnitude.max(LEAST_SCALE) - LEAST_SCALE) << 1;
    let magnitude = magnitude.is_below(2 * LEAST_SCALE).choose(stretched, magnitude);
    // The significand of a scale is 1, which is odd, so a tie always goes up.
    let rounding = if rounding == Rounding::NearestEven { Rounding::NearestAway } else { rounding };
    rounding.shift(magnitude.into(), 23.into(), Bit::Known(false)).low().min(0xff).into()
}

/// Converts an integer to the nearest float, with ties to even. `integer` must fill its words.
pub fn from_integer(integer: Wide, is_signed: bool, to: Format) -> Wide {
    let (format, rounding) = match to {
        Format::F32 | Format::F64 => (to, Rounding::NearestEven),
        _ => (Format::F32, Rounding::Odd),
    };
    let is_negative = if is_signed { integer.is_negative() } else { Bit::Known(false) };
    let magnitude = integer.negate_if(is_negative).resize(integer.length().max(format.words()));
    let zeros = magnitude.leading_zeros();
    let normal = magnitude << zeros;

    // The top words are kept, less one bit to make room for a carry. All the rest counts only as
    // being zero or not.
    let kept = 32 * format.words() as u32 - 1;
    let is_exact = (normal << kept).is_zero();
    let top = (normal >> (magnitude.width() - kept)).resize(format.words());
    let top = top | is_exact.choose(0, 1).into();
    let significand = rounding.shift(top, (kept - 1 - format.fraction).into(), is_negative);

    // The significand's leading one adds the last 1 to the exponent.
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

    // At this exponent the significand is the integer.
    let whole = format.bias + format.fraction;
    let lowered = significand >> (Word::Known(whole) - exponent).min(format.fraction + 1);
    let raised = significand.resize(length) << (exponent - whole);
    let magnitude = exponent.is_below(whole).pick(lowered.resize(length), raised);
    magnitude.negate_if(format.is_negative(number))
}
