//! Division and powers of wide integers.
//!
//! Unlike the other operations, these take a step for each bit of a quotient or an exponent. They
//! become loops on the device, because unrolling them for 64 or 128 bits would make too much code.
//!
//! Division shifts and subtracts. For 13 / 3, the divisor starts under the dividend's top bit:
//!
//! ```text
//! 13 - 12 = 1      quotient 1
//!  1 <  6          quotient 10
//!  1 <  3          quotient 100, remainder 1
//! ```

use super::wide::Wide;
use super::word::Word;

impl<'a> Wide<'a> {
    /// Returns the unsigned quotient and remainder. With a zero divisor they are unspecified, but
    /// the loop still ends.
    ///
    /// The divisor is first lined up under the dividend's top bit, so the loop runs once for each
    /// bit of the quotient. If both fit a word, the device divides and the loop does not run.
    pub fn divide(self, divisor: Self) -> [Self; 2] {
        if let Some(power) = divisor.known().filter(|number| number.is_power_of_two()) {
            return [self >> power.ilog2(), self & self.like(power - 1)];
        }
        let are_words = ((self | divisor) >> 32).is_zero();
        let short = are_words.choose(self.low() / divisor.low().max(1), 0);
        let quotient = Self::from(short).resize(self.length());
        let remainder = self - Self::from(short * divisor.low()).resize(self.length());

        let gap = divisor.leading_zeros() - self.leading_zeros();
        let steps = (are_words | self.is_below(divisor)).choose(0, gap + 1);
        let [quotient, remainder, _] =
            repeat(steps, [quotient, remainder, divisor << gap], |[quotient, remainder, part]| {
                let is_short = remainder.is_below(part);
                let quotient = (quotient << 1) | is_short.choose(0, 1).into();
                [quotient, is_short.pick(remainder, remainder - part), part >> 1]
            });
        [quotient, remainder]
    }

    /// Returns the signed quotient and remainder. The quotient is rounded toward zero, so the
    /// remainder has the dividend's sign.
    pub fn divide_signed(self, divisor: Self) -> [Self; 2] {
        let (is_negative, divisor_is_negative) = (self.is_negative(), divisor.is_negative());
        let [quotient, remainder] =
            self.negate_if(is_negative).divide(divisor.negate_if(divisor_is_negative));
        [quotient.negate_if(is_negative ^ divisor_is_negative), remainder.negate_if(is_negative)]
    }

    /// Computes `math.ipowi` by repeated squaring. A negative exponent gives zero, unless the base
    /// is 1 or -1, for which only the exponent's parity counts.
    pub fn power(self, exponent: Self) -> Self {
        let (is_inverse, one) = (exponent.is_negative(), self.like(1));
        let exponent = is_inverse.pick(exponent & one, exponent);
        let steps = Word::Known(self.width()) - exponent.leading_zeros();
        let [power, ..] = repeat(steps, [one, self, exponent], |[power, square, rest]| {
            [rest.bit(0).pick(power * square, power), square * square, rest >> 1]
        });
        // This holds for -1, 0 and 1. A negative power of 0 divides by zero, so any result will do.
        let is_unit = (self + one).is_below(self.like(3));
        (is_inverse & !is_unit).pick(self.like(0), power)
    }
}

/// Applies `step` `count` times to some wide integers, which must all have the same length.
fn repeat<'a, const N: usize>(
    count: Word<'a>,
    first: [Wide<'a>; N],
    step: impl Fn([Wide<'a>; N]) -> [Wide<'a>; N],
) -> [Wide<'a>; N] {
    let length = first[0].length();
    let flatten = |all: [Wide<'a>; N]| all.iter().flat_map(Wide::words).copied().collect();
    let gather = |words: &[Word<'a>]| {
        std::array::from_fn(|at| words[at * length..][..length].iter().copied().collect())
    };
    gather(&count.times(flatten(first), |words| flatten(step(gather(words)))))
}
