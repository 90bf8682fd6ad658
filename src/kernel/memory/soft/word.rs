//! Words and bools that are either known at compile time or computed on the device.
//!
//! Every routine in this folder is built from these, so it is written once for both cases. Rust's
//! operators work on them. An operator folds known operands and trivial cases, and otherwise emits
//! an instruction into the [`Sink`] of a computed operand, which here is `x`:
//!
//! ```text
//! Known(6) * 7            Known(42), with no instruction
//! (x + 0) * 1             x, with no instruction
//! x >> (Known(1) + 3)     spirv.ShiftRightLogical %x, 4
//! ```

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Shl, Shr, Sub};

use crate::mlir::ops;

/// An operand of an instruction.
#[derive(Clone, Copy, PartialEq)]
pub enum Term {
    Word(u32),
    Bit(bool),
    /// The result of an earlier instruction, by the number that its sink assigned.
    Computed(usize),
}

/// Emits the instructions for what cannot be folded.
pub trait Sink {
    /// Emits the op of this name, whose result is a word.
    fn word(&self, name: &'static str, operands: &[Term]) -> Term;
    /// Emits the op of this name, whose result is a bool.
    fn bit(&self, name: &'static str, operands: &[Term]) -> Term;
    /// Counts the leading zeros of a word. Zero has 32.
    fn leading_zeros(&self, word: Term) -> Term;
    /// Emits an unsigned product, and returns its low word and its high word.
    fn full_product(&self, left: Term, right: Term) -> [Term; 2];
    /// Emits a loop that runs `count` times. `body` maps the carried words to the next ones.
    fn repeat(&self, count: Term, first: &[Term], body: &dyn Fn(&[Term]) -> Vec<Term>)
    -> Vec<Term>;
}

/// 32 bits, read as unsigned unless a method says otherwise. Arithmetic wraps.
#[derive(Clone, Copy)]
pub enum Word<'a> {
    Known(u32),
    Computed(&'a dyn Sink, Term),
}

/// A bool.
#[derive(Clone, Copy)]
pub enum Bit<'a> {
    Known(bool),
    Computed(&'a dyn Sink, Term),
}

impl From<u32> for Word<'_> {
    fn from(number: u32) -> Self {
        Self::Known(number)
    }
}

impl<'a> Word<'a> {
    pub fn known(self) -> Option<u32> {
        match self {
            Self::Known(number) => Some(number),
            Self::Computed(..) => None,
        }
    }

    pub fn term(self) -> Term {
        match self {
            Self::Known(number) => Term::Word(number),
            Self::Computed(_, term) => term,
        }
    }

    /// Applies `fold` if both words are known, and otherwise emits the op of this name.
    fn binary(self, name: &'static str, other: Self, fold: fn(u32, u32) -> u32) -> Self {
        match (self, other) {
            (Self::Known(left), Self::Known(right)) => Self::Known(fold(left, right)),
            (Self::Computed(sink, _), _) | (_, Self::Computed(sink, _)) => {
                Self::Computed(sink, sink.word(name, &[self.term(), other.term()]))
            }
        }
    }

    fn compare(self, name: &'static str, other: Self, fold: fn(u32, u32) -> bool) -> Bit<'a> {
        match (self, other) {
            (Self::Known(left), Self::Known(right)) => Bit::Known(fold(left, right)),
            (Self::Computed(sink, _), _) | (_, Self::Computed(sink, _)) => {
                Bit::Computed(sink, sink.bit(name, &[self.term(), other.term()]))
            }
        }
    }

    pub fn equals(self, other: impl Into<Self>) -> Bit<'a> {
        self.compare(ops::spirv::I_EQUAL, other.into(), |a, b| a == b)
    }

    pub fn differs(self, other: impl Into<Self>) -> Bit<'a> {
        self.compare(ops::spirv::I_NOT_EQUAL, other.into(), |a, b| a != b)
    }

    pub fn is_below(self, other: impl Into<Self>) -> Bit<'a> {
        match other.into() {
            Self::Known(0) => Bit::Known(false),
            other if other.term() == self.term() => Bit::Known(false),
            other => self.compare(ops::spirv::U_LESS_THAN, other, |a, b| a < b),
        }
    }

    pub fn is_below_signed(self, other: impl Into<Self>) -> Bit<'a> {
        self.compare(ops::spirv::S_LESS_THAN, other.into(), |a, b| (a as i32) < b as i32)
    }

    pub fn min(self, other: impl Into<Self> + Copy) -> Self {
        self.is_below(other).choose(self, other)
    }

    pub fn max(self, other: impl Into<Self> + Copy) -> Self {
        self.is_below(other).choose(other, self)
    }

    /// Shifts right, and fills with copies of the sign bit.
    pub fn shift_right_signed(self, amount: impl Into<Self>) -> Self {
        match amount.into() {
            Self::Known(0) => self,
            amount => self.binary(ops::spirv::SHIFT_RIGHT_ARITHMETIC, amount, |a, b| {
                (a as i32).wrapping_shr(b) as u32
            }),
        }
    }

    /// Returns its low `bits` bits, with zeros above. `bits` is from 1 to 32.
    pub fn low_bits(self, bits: u32) -> Self {
        self & (u32::MAX >> (32 - bits))
    }

    pub fn leading_zeros(self) -> Self {
        match self {
            Self::Known(number) => Self::Known(number.leading_zeros()),
            Self::Computed(sink, term) => Self::Computed(sink, sink.leading_zeros(term)),
        }
    }

    pub fn count_ones(self) -> Self {
        match self {
            Self::Known(number) => Self::Known(number.count_ones()),
            Self::Computed(sink, term) => {
                Self::Computed(sink, sink.word(ops::spirv::BIT_COUNT, &[term]))
            }
        }
    }

    /// Returns the low word and the high word of the 64-bit product.
    pub fn full_product(self, other: Self) -> [Self; 2] {
        match (self, other) {
            (Self::Known(left), Self::Known(right)) => {
                let product = u64::from(left) * u64::from(right);
                [product, product >> 32].map(|half| Self::Known(half as u32))
            }
            (Self::Known(0 | 1), _) | (_, Self::Known(0 | 1)) => [self * other, Self::Known(0)],
            (Self::Computed(sink, _), _) | (_, Self::Computed(sink, _)) => {
                sink.full_product(self.term(), other.term()).map(|half| Self::Computed(sink, half))
            }
        }
    }

    /// Applies `step` to `first` as many times as this word says. A known count is unrolled, and
    /// any other becomes a loop.
    pub fn times(self, first: Vec<Self>, step: impl Fn(&[Self]) -> Vec<Self>) -> Vec<Self> {
        let (sink, count) = match self {
            Self::Known(count) => return (0..count).fold(first, |words, _| step(&words)),
            Self::Computed(sink, count) => (sink, count),
        };
        let terms = |words: &[Self]| Vec::from_iter(words.iter().map(|word| word.term()));
        let words = |terms: &[Term]| Vec::from_iter(terms.iter().map(|&t| Self::Computed(sink, t)));
        words(&sink.repeat(count, &terms(&first), &|carried| terms(&step(&words(carried)))))
    }
}

/// Defines an operator on words by its instruction, its folding function, and the cases that need
/// no instruction.
macro_rules! operator {
    ($trait:ident, $method:ident, $name:expr, $fold:expr, $($case:pat => $answer:expr),*) => {
        impl<'a, Other: Into<Word<'a>>> $trait<Other> for Word<'a> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                use Word::Known;
                match (self, other.into()) {
                    $($case => $answer,)*
                    (left, right) => left.binary($name, right, $fold),
                }
            }
        }
    };
}

operator!(Add, add, ops::spirv::I_ADD, u32::wrapping_add, (x, Known(0)) | (Known(0), x) => x);
operator!(Sub, sub, ops::spirv::I_SUB, u32::wrapping_sub, (x, Known(0)) => x);
operator!(Mul, mul, ops::spirv::I_MUL, u32::wrapping_mul,
    (_, Known(0)) | (Known(0), _) => Known(0), (x, Known(1)) | (Known(1), x) => x);
operator!(Div, div, ops::spirv::U_DIV, |a, b| a.checked_div(b).unwrap_or(0), (x, Known(1)) => x);
operator!(BitAnd, bitand, ops::spirv::BITWISE_AND, |a, b| a & b,
    (_, Known(0)) | (Known(0), _) => Known(0), (x, Known(u32::MAX)) | (Known(u32::MAX), x) => x);
operator!(BitOr, bitor, ops::spirv::BITWISE_OR, |a, b| a | b, (x, Known(0)) | (Known(0), x) => x);
operator!(BitXor, bitxor, ops::spirv::BITWISE_XOR, |a, b| a ^ b,
    (x, Known(0)) | (Known(0), x) => x);
// SPIR-V leaves the result of a shift by 32 or more undefined, so no routine may rely on one.
operator!(Shl, shl, ops::spirv::SHIFT_LEFT_LOGICAL, u32::wrapping_shl,
    (x, Known(0)) | (x @ Known(0), _) => x);
operator!(Shr, shr, ops::spirv::SHIFT_RIGHT_LOGICAL, u32::wrapping_shr,
    (x, Known(0)) | (x @ Known(0), _) => x);

impl<'a> Bit<'a> {
    pub fn term(self) -> Term {
        match self {
            Self::Known(truth) => Term::Bit(truth),
            Self::Computed(_, term) => term,
        }
    }

    /// Selects between two words.
    pub fn choose(self, then: impl Into<Word<'a>>, otherwise: impl Into<Word<'a>>) -> Word<'a> {
        let (then, otherwise) = (then.into(), otherwise.into());
        match self {
            Self::Known(false) => otherwise,
            Self::Computed(sink, condition) if then.term() != otherwise.term() => {
                let operands = [condition, then.term(), otherwise.term()];
                Word::Computed(sink, sink.word(ops::spirv::SELECT, &operands))
            }
            _ => then,
        }
    }

    /// Returns 1 for true and 0 for false.
    pub fn to_word(self) -> Word<'a> {
        self.choose(1, 0)
    }
}

impl Not for Bit<'_> {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Known(truth) => Self::Known(!truth),
            Self::Computed(sink, term) => {
                Self::Computed(sink, sink.bit(ops::spirv::LOGICAL_NOT, &[term]))
            }
        }
    }
}

/// Defines an operator on bools by its instruction, and by its value when one side is known to be
/// true or false.
macro_rules! logic {
    ($trait:ident, $method:ident, $name:expr, |$x:ident| $if_true:expr, $if_false:expr) => {
        impl $trait for Bit<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                match (self, other) {
                    (Self::Known(truth), $x) | ($x, Self::Known(truth)) => {
                        if truth {
                            $if_true
                        } else {
                            $if_false
                        }
                    }
                    (Self::Computed(sink, left), Self::Computed(_, right)) => {
                        Self::Computed(sink, sink.bit($name, &[left, right]))
                    }
                }
            }
        }
    };
}

logic!(BitAnd, bitand, ops::spirv::LOGICAL_AND, |x| x, Bit::Known(false));
logic!(BitOr, bitor, ops::spirv::LOGICAL_OR, |x| Bit::Known(true), x);
logic!(BitXor, bitxor, ops::spirv::LOGICAL_NOT_EQUAL, |x| !x, x);
