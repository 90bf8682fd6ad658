//! Integers of several words, for targets that lack Int64 and for types such as i128.
//!
//! The methods are those of long arithmetic, in base 2³². A carry is found by comparison, because a
//! sum that has wrapped is less than its operands:
//!
//! ```text
//! [a0, a1] + [b0, b1]  =  [a0 + b0,  a1 + b1 + (a0 + b0 < b0)]
//! ```
//!
//! The float conversions also use these, to hold an encoding of any width.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Shl, Shr, Sub};

use super::word::{Bit, Word};
use crate::predicate::Relation;

/// The product of two i128s needs this many words.
const MAX_WORDS: usize = 8;

/// An integer of one or more words, the low one first. An operator's result has as many words as
/// its left operand, and wraps.
#[derive(Clone, Copy)]
pub struct Wide<'a> {
    /// The words past `length` are zero.
    words: [Word<'a>; MAX_WORDS],
    length: usize,
}

impl<'a> FromIterator<Word<'a>> for Wide<'a> {
    fn from_iter<Words: IntoIterator<Item = Word<'a>>>(words: Words) -> Self {
        let mut wide = Self { words: [Word::Known(0); MAX_WORDS], length: 0 };
        for word in words {
            wide.words[wide.length] = word;
            wide.length += 1;
        }
        wide
    }
}

impl<'a> From<Word<'a>> for Wide<'a> {
    fn from(word: Word<'a>) -> Self {
        Self::from_iter([word])
    }
}

impl<'a> Wide<'a> {
    pub fn constant(number: u128, length: usize) -> Self {
        (0..length as u32).map(|at| Word::Known(number.unbounded_shr(32 * at) as u32)).collect()
    }

    /// Returns a constant that has as many words as this integer.
    pub fn like(self, number: u128) -> Self {
        Self::constant(number, self.length)
    }

    /// Returns its low 128 bits, if all of its words are known.
    pub fn known(self) -> Option<u128> {
        let mut words = self.words().iter().rev();
        words.try_fold(0, |high: u128, word| Some(high << 32 | u128::from(word.known()?)))
    }

    pub fn words(&self) -> &[Word<'a>] {
        &self.words[..self.length]
    }

    /// Returns the number of words.
    pub fn length(self) -> usize {
        self.length
    }

    /// Returns the number of bits.
    pub fn width(self) -> u32 {
        32 * self.length as u32
    }

    pub fn low(self) -> Word<'a> {
        self.words[0]
    }

    fn high(self) -> Word<'a> {
        self.words[self.length - 1]
    }

    /// Builds an integer of the same length from a function of the word's index.
    fn each(self, word: impl FnMut(usize) -> Word<'a>) -> Self {
        (0..self.length).map(word).collect()
    }

    /// Drops high words, or adds zeros.
    pub fn resize(self, length: usize) -> Self {
        self.words[..length].iter().copied().collect()
    }

    /// Extends or truncates the number in its low `bits` bits to `length` words.
    pub fn extend(mut self, bits: u32, is_signed: bool, length: usize) -> Self {
        let (last, spare) = ((bits as usize - 1) / 32, bits.wrapping_neg() % 32);
        if last >= length {
            return self.resize(length);
        }
        let top = self.words[last];
        self.words[last] = if is_signed {
            (top << spare).shift_right_signed(spare)
        } else {
            top.low_bits(32 - spare)
        };
        let needs_signs = is_signed && last + 1 < length;
        let fill = if needs_signs { self.words[last].shift_right_signed(31) } else { 0.into() };
        (0..length).map(|at| if at <= last { self.words[at] } else { fill }).collect()
    }

    /// Tests the bit of this number.
    pub fn bit(self, number: u32) -> Bit<'a> {
        let word = self.words[number as usize / 32];
        match number % 32 {
            31 => word.is_below_signed(0),
            place => (word & (1 << place)).differs(0),
        }
    }

    pub fn is_negative(self) -> Bit<'a> {
        self.bit(self.width() - 1)
    }

    /// Returns the or of its words, which is zero only if they all are.
    fn any(self) -> Word<'a> {
        self.words().iter().fold(Word::Known(0), |any, &word| any | word)
    }

    pub fn is_zero(self) -> Bit<'a> {
        self.any().equals(0)
    }

    pub fn equals(self, other: Self) -> Bit<'a> {
        (0..self.length)
            .fold(Bit::Known(true), |all, at| all & self.words[at].equals(other.words[at]))
    }

    /// Compares as unsigned.
    pub fn is_below(self, other: Self) -> Bit<'a> {
        self.is_less(other, false)
    }

    pub fn is_less(self, other: Self, is_signed: bool) -> Bit<'a> {
        (0..self.length).fold(Bit::Known(false), |lower_is_less, at| {
            let (left, right) = (self.words[at], other.words[at]);
            let has_sign = is_signed && at + 1 == self.length;
            let is_less = if has_sign { left.is_below_signed(right) } else { left.is_below(right) };
            match lower_is_less {
                Bit::Known(false) => is_less,
                _ => is_less | (left.equals(right) & lower_is_less),
            }
        })
    }

    pub fn compare(self, relation: Relation, other: Self, is_signed: bool) -> Bit<'a> {
        match relation {
            Relation::Equal => self.equals(other),
            Relation::NotEqual => !self.equals(other),
            Relation::Less => self.is_less(other, is_signed),
            Relation::LessOrEqual => !other.is_less(self, is_signed),
            Relation::Greater => other.is_less(self, is_signed),
            Relation::GreaterOrEqual => !self.is_less(other, is_signed),
        }
    }

    pub fn negate_if(self, condition: Bit<'a>) -> Self {
        match condition {
            Bit::Known(false) => self,
            _ => condition.pick(self.like(0) - self, self),
        }
    }

    pub fn leading_zeros(self) -> Word<'a> {
        self.words()[1..].iter().fold(self.low().leading_zeros(), |below, &word| {
            word.equals(0).choose(below + 32, word.leading_zeros())
        })
    }

    pub fn count_ones(self) -> Word<'a> {
        self.words().iter().fold(Word::Known(0), |sum, word| sum + word.count_ones())
    }

    /// Returns ones in the places below its lowest set bit, and zeros elsewhere.
    pub fn trailing_mask(self) -> Self {
        (self - self.like(1)) & self.each(|at| self.words[at] ^ u32::MAX)
    }

    pub fn shift_right_signed(self, amount: Word<'a>) -> Self {
        match self.length {
            1 => self.low().shift_right_signed(amount).into(),
            _ => self.shift_right(amount, self.high().shift_right_signed(31)),
        }
    }

    /// Shifts whole words by the multiples of 32 in `amount`, and then bits by the rest. `fill` is
    /// the word that comes in from above.
    fn shift_right(mut self, amount: Word<'a>, fill: Word<'a>) -> Self {
        let word = |wide: Self, at| wide.words().get(at).copied().unwrap_or(fill);
        for (step, is_taken) in self.word_steps(amount) {
            self = is_taken.pick(self.each(|at| word(self, at + step)), self);
        }
        let bits = amount & 31;
        self.each(|at| (self.words[at] >> bits) | spill(word(self, at + 1), bits, Shl::shl))
    }

    fn shift_left(mut self, amount: Word<'a>) -> Self {
        let word = |wide: Self, at: Option<usize>| at.map_or(0.into(), |at| wide.words[at]);
        for (step, is_taken) in self.word_steps(amount) {
            self = is_taken.pick(self.each(|at| word(self, at.checked_sub(step))), self);
        }
        let bits = amount & 31;
        self.each(|at| {
            (self.words[at] << bits) | spill(word(self, at.checked_sub(1)), bits, Shr::shr)
        })
    }

    /// Returns the moves by 1, 2 and 4 words, each with whether a shift by `amount` includes it.
    fn word_steps(self, amount: Word<'a>) -> Vec<(usize, Bit<'a>)> {
        let steps = [1, 2, 4].into_iter().filter(|&step| step < self.length);
        steps.map(|step| (step, (amount & (32 * step as u32)).differs(0))).collect()
    }
}

/// Returns the bits that a shift by `bits` moves out of `word` into its neighbour. `shift` goes in
/// the opposite direction, by `32 - bits`. A shift by 32 is undefined, so for an unknown `bits` it
/// shifts by 1 and then by `31 - bits`, which is `bits ^ 31`.
fn spill<'a>(
    word: Word<'a>,
    bits: Word<'a>,
    shift: fn(Word<'a>, Word<'a>) -> Word<'a>,
) -> Word<'a> {
    match (word, bits) {
        (Word::Known(0), _) | (_, Word::Known(0)) => 0.into(),
        (_, Word::Known(bits)) => shift(word, (32 - bits).into()),
        _ => shift(shift(word, 1.into()), bits ^ 31),
    }
}

impl<'a> Bit<'a> {
    /// Selects between two wide integers.
    pub fn pick(self, then: Wide<'a>, otherwise: Wide<'a>) -> Wide<'a> {
        then.each(|at| self.choose(then.words[at], otherwise.words[at]))
    }
}

impl Add for Wide<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let mut carry = Word::Known(0);
        self.each(|at| {
            let partial = self.words[at] + other.words[at];
            let sum = partial + carry;
            if at + 1 < self.length {
                carry = (partial.is_below(other.words[at]) | sum.is_below(partial)).to_word();
            }
            sum
        })
    }
}

impl Sub for Wide<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let mut borrow = Word::Known(0);
        self.each(|at| {
            let partial = self.words[at] - other.words[at];
            let difference = partial - borrow;
            if at + 1 < self.length {
                let is_short = self.words[at].is_below(other.words[at]);
                borrow = (is_short | partial.is_below(borrow)).to_word();
            }
            difference
        })
    }
}

impl Mul for Wide<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let mut sum = self.like(0);
        for (row, &left) in self.words().iter().enumerate() {
            for (at, &right) in (row..self.length).zip(other.words()) {
                let mut term = self.like(0);
                if at + 1 == self.length {
                    term.words[at] = left * right;
                } else {
                    term.words[at..at + 2].copy_from_slice(&left.full_product(right));
                }
                sum = sum + term;
            }
        }
        sum
    }
}

/// The amount must be less than the width.
impl<'a, Amount: Into<Word<'a>>> Shl<Amount> for Wide<'a> {
    type Output = Self;

    fn shl(self, amount: Amount) -> Self {
        match self.length {
            1 => (self.low() << amount).into(),
            _ => self.shift_left(amount.into()),
        }
    }
}

/// The amount must be less than the width.
impl<'a, Amount: Into<Word<'a>>> Shr<Amount> for Wide<'a> {
    type Output = Self;

    fn shr(self, amount: Amount) -> Self {
        match self.length {
            1 => (self.low() >> amount).into(),
            _ => self.shift_right(amount.into(), 0.into()),
        }
    }
}

macro_rules! bitwise {
    ($($trait:ident, $method:ident);*) => {$(
        impl $trait for Wide<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.each(|at| self.words[at].$method(other.words[at]))
            }
        }
    )*};
}

bitwise!(BitAnd, bitand; BitOr, bitor; BitXor, bitxor);
