//! An abstract domain for integers, which combines an interval with known low bits.
//!
//! The interval lets the optimiser fold comparisons and count a loop's trips, and the low bits
//! prove that an address is aligned. Each tightens the other:
//!
//! ```text
//! t                 from 0 to 255
//! t * 8 + 4         from 4 to 2044, and ends in 0b100
//! (t * 8 + 4) % 16  from 4 to 12, and ends in 0b100
//! ```
//!
//! Bounds are computed in `i128`, where they cannot overflow. If a result may wrap in its own
//! width, its interval is dropped and only its low bits are kept.

/// An operation on two integers of the same width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight { is_signed: bool },
    Div { is_signed: bool },
    Rem { is_signed: bool },
    Min { is_signed: bool },
    Max { is_signed: bool },
}

/// A comparison of two integers. The others are these with the operands swapped or the result
/// negated.
#[derive(Clone, Copy, Debug)]
pub enum Comparison {
    Equal,
    Less { is_signed: bool },
}

/// What is known about an integer of 1 to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fact {
    width: u32,
    /// The inclusive bounds of its value, read as signed.
    pub least: i128,
    pub most: i128,
    low: LowBits,
}

/// The lowest `count` bits of an integer, which are those of `bits`. The rest of `bits` is zero.
#[derive(Clone, Copy, Debug, PartialEq)]
struct LowBits {
    count: u32,
    bits: i128,
}

/// Returns a mask of the lowest `count` bits.
fn ones(count: u32) -> i128 {
    (1 << count) - 1
}

impl LowBits {
    const NONE: Self = Self { count: 0, bits: 0 };

    fn new(count: u32, number: i128) -> Self {
        let count = count.min(64);
        Self { count, bits: number & ones(count) }
    }

    /// Returns how many trailing bits are known to be zero.
    fn zeros(self) -> u32 {
        self.bits.trailing_zeros().min(self.count)
    }

    /// Returns the low bits on which both agree.
    fn join(self, other: Self) -> Self {
        let alike = (self.bits ^ other.bits).trailing_zeros();
        Self::new(self.count.min(other.count).min(alike), self.bits)
    }
}

impl Fact {
    /// Returns the fact of an integer about which nothing is known.
    pub fn any(width: u32) -> Self {
        Self { width, least: -1 << (width - 1), most: ones(width - 1), low: LowBits::NONE }
    }

    /// Returns the fact of the constant `number`, wrapped to `width` bits.
    pub fn exactly(width: u32, number: i128) -> Self {
        let number = number << (128 - width) >> (128 - width);
        Self { width, least: number, most: number, low: LowBits::new(width, number) }
    }

    /// Returns the fact of an integer from `least` to `most`, inclusive.
    pub fn between(width: u32, least: i128, most: i128) -> Self {
        Self::new(width, (least, most), LowBits::NONE)
    }

    /// Makes a fact, and narrows `range` to the numbers that end in `low`. `range` is that of the
    /// result before it wraps.
    fn new(width: u32, range: (i128, i128), low: LowBits) -> Self {
        let any = Self::any(width);
        if low.count >= width {
            return Self::exactly(width, low.bits);
        }
        let wraps = range.0 < any.least || range.1 > any.most;
        let (least, most) = if wraps { (any.least, any.most) } else { range };
        let least = least + ((low.bits - least) & ones(low.count));
        let most = most - ((most - low.bits) & ones(low.count));
        // Only code that never runs has an empty range, so any number will do there.
        if least >= most { Self::exactly(width, least) } else { Self { width, least, most, low } }
    }

    pub fn width(self) -> u32 {
        self.width
    }

    /// Returns the value, if only one is possible.
    pub fn known(self) -> Option<i64> {
        (self.least == self.most).then_some(self.least as i64)
    }

    /// Returns whether it cannot be negative.
    pub fn is_non_negative(self) -> bool {
        self.least >= 0
    }

    /// Returns how many of its low bits are known to be zero.
    pub fn low_zeros(self) -> u32 {
        self.low.zeros()
    }

    /// Returns the greatest power of two, up to `limit`, modulo which the value is known, and the
    /// value modulo that.
    pub fn residue(self, limit: u32) -> (u32, u32) {
        let low = LowBits::new(self.low.count.min(limit.ilog2()), self.low.bits);
        (1 << low.count, low.bits as u32)
    }

    /// Returns its bounds when it is read as signed or as unsigned.
    fn range(self, is_signed: bool) -> (i128, i128) {
        match is_signed || self.is_non_negative() {
            true => (self.least, self.most),
            false if self.most < 0 => (self.least & ones(self.width), self.most & ones(self.width)),
            false => (0, ones(self.width)),
        }
    }

    /// Returns what holds of a value that may be either of the two.
    pub fn join(self, other: Self) -> Self {
        let range = (self.least.min(other.least), self.most.max(other.most));
        Self::new(self.width, range, self.low.join(other.low))
    }

    /// Returns the fact after extension or truncation to `width` bits.
    pub fn resize(self, width: u32, is_signed: bool) -> Self {
        match self.range(is_signed || width <= self.width) {
            (least, most) if least == most => Self::exactly(width, least),
            range => Self::new(width, range, self.low),
        }
    }

    /// Returns what holds after any number of additions of `step`.
    pub fn stepped(self, step: Self) -> Self {
        let any = Self::any(self.width);
        let low = LowBits::new(self.low.count.min(step.low_zeros()), self.low.bits);
        Self::new(self.width, (any.least, any.most), low)
    }

    /// Returns the fact of the induction variable of a loop that starts at this value and stays
    /// below `end`, compared as signed numbers. `step` must be positive.
    pub fn counter(self, end: Self, step: Self) -> Self {
        Self::new(self.width, (self.least, (end.most - 1).max(self.least)), self.stepped(step).low)
    }

    /// Returns how many times a loop from this value to `end` runs, if that is always the same.
    /// `step` must be positive.
    pub fn trips(self, end: Self, step: i64) -> Option<u128> {
        let trips = |span: i128| (span.max(0) as u128).div_ceil(step as u128);
        Some(trips(end.least - self.most)).filter(|&least| least == trips(end.most - self.least))
    }

    /// Returns the fact of the result of `operation`, which may wrap.
    pub fn apply(self, operation: Operation, other: Self) -> Self {
        Self::new(self.width, self.bounds(operation, other), self.low_bits(operation, other))
            .or_folded(self.fold(operation, other))
    }

    /// Like [`Self::apply`], for a result that is promised not to overflow as a signed number.
    pub fn apply_no_wrap(self, operation: Operation, other: Self) -> Self {
        let (any, (least, most)) = (Self::any(self.width), self.bounds(operation, other));
        let range = (least.clamp(any.least, any.most), most.clamp(any.least, any.most));
        Self::new(self.width, range, self.low_bits(operation, other))
            .or_folded(self.fold(operation, other))
    }

    fn or_folded(self, folded: Option<i128>) -> Self {
        folded.map_or(self, |number| Self::exactly(self.width, number))
    }

    /// Returns the result before it wraps, if both operands are known and it is defined.
    pub fn fold(self, operation: Operation, other: Self) -> Option<i128> {
        use Operation::*;
        let (a, b) = (i128::from(self.known()?), i128::from(other.known()?));
        let read = |is_signed| (self.range(is_signed).0, other.range(is_signed).0);
        match operation {
            Add => Some(a + b),
            Sub => Some(a - b),
            Mul => Some(a * b),
            And => Some(a & b),
            Or => Some(a | b),
            Xor => Some(a ^ b),
            ShiftLeft => Some(a << other.amount()?),
            ShiftRight { is_signed } => Some(read(is_signed).0 >> other.amount()?),
            Div { is_signed } => read(is_signed).0.checked_div(read(is_signed).1),
            Rem { is_signed } => read(is_signed).0.checked_rem(read(is_signed).1),
            Min { is_signed } => Some(read(is_signed).0.min(read(is_signed).1)),
            Max { is_signed } => Some(read(is_signed).0.max(read(is_signed).1)),
        }
    }

    /// Returns this value as a shift amount, if it is known and less than the width.
    pub fn amount(self) -> Option<u32> {
        self.known()?.try_into().ok().filter(|&amount| amount < self.width)
    }

    /// Returns the bounds of a result before it wraps.
    fn bounds(self, operation: Operation, other: Self) -> (i128, i128) {
        use Operation::*;
        let (a, b, any) = (self, other, Self::any(self.width).range(true));
        let hull = |corners: [i128; 4]| {
            corners.into_iter().fold((i128::MAX, i128::MIN), |it, n| (it.0.min(n), it.1.max(n)))
        };
        // These are the bounds of a result that lies between zero and `a`.
        let toward_zero = (a.least.min(0), a.most.max(0));
        match (operation, b.amount()) {
            (Add, _) => (a.least + b.least, a.most + b.most),
            (Sub, _) => (a.least - b.most, a.most - b.least),
            (Mul, _) => {
                hull([a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most])
            }
            (And, _) if a.is_non_negative() || b.is_non_negative() => {
                (0, a.range(false).1.min(b.range(false).1))
            }
            (Or | Xor, _) if a.is_non_negative() && b.is_non_negative() => {
                (0, ones(128 - (a.most | b.most).leading_zeros()))
            }
            (ShiftLeft, Some(amount)) => (a.least << amount, a.most << amount),
            (ShiftRight { is_signed }, Some(amount)) => {
                let (least, most) = a.range(is_signed);
                (least >> amount, most >> amount)
            }
            (ShiftRight { is_signed }, None) if is_signed || a.is_non_negative() => toward_zero,
            // Division by zero is undefined, so the divisor can be taken to be at least 1.
            (Div { is_signed }, _) if b.is_non_negative() => {
                let ((least, most), small, large) =
                    (a.range(is_signed), b.least.max(1), b.most.max(1));
                hull([least / small, least / large, most / small, most / large])
            }
            (Rem { is_signed }, _) if b.is_non_negative() => {
                let ((least, most), largest) = (a.range(is_signed), (b.most - 1).max(0));
                (least.clamp(-largest, 0), most.clamp(0, largest))
            }
            (Rem { is_signed: true }, _) => toward_zero,
            (Div { is_signed: false } | Rem { is_signed: false }, _) if a.is_non_negative() => {
                toward_zero
            }
            (Min { is_signed }, _) => {
                let (a, b) = (a.range(is_signed), b.range(is_signed));
                (a.0.min(b.0), a.1.min(b.1))
            }
            (Max { is_signed }, _) => {
                let (a, b) = (a.range(is_signed), b.range(is_signed));
                (a.0.max(b.0), a.1.max(b.1))
            }
            _ => any,
        }
    }

    /// Returns the low bits of a result, which wrapping does not change.
    fn low_bits(self, operation: Operation, other: Self) -> LowBits {
        use Operation::*;
        let (a, b) = (self.low, other.low);
        let both = a.count.min(b.count);
        // One operand alone decides a bit of the result where it has a known 0 for `And`, or a
        // known 1 for `Or`. Given those bits, this counts the low bits that are known.
        let settled = |bits: i128| (ones(both) | bits).trailing_ones();
        match (operation, other.amount()) {
            (Add, _) => LowBits::new(both, a.bits + b.bits),
            (Sub, _) => LowBits::new(both, a.bits - b.bits),
            (Mul, _) => {
                // Each operand's unknown bits move up by the other's trailing zeros.
                let count = (a.count + b.zeros()).min(b.count + a.zeros());
                LowBits::new(count, a.bits.wrapping_mul(b.bits))
            }
            (And, _) => {
                let zeros = ones(a.count) & !a.bits | ones(b.count) & !b.bits;
                LowBits::new(settled(zeros), a.bits & b.bits)
            }
            (Or, _) => LowBits::new(settled(a.bits | b.bits), a.bits | b.bits),
            (Xor, _) => LowBits::new(both, a.bits ^ b.bits),
            (ShiftLeft, Some(amount)) => LowBits::new(a.count + amount, a.bits << amount),
            (ShiftLeft, None) => LowBits::new(a.zeros(), 0),
            (ShiftRight { .. }, Some(amount)) => {
                LowBits::new(a.count.saturating_sub(amount), a.bits >> amount)
            }
            // A remainder differs from its dividend by a multiple of the divisor.
            (Rem { .. }, _) => LowBits::new(a.count.min(b.zeros()), a.bits),
            (Min { .. } | Max { .. }, _) => a.join(b),
            _ => LowBits::NONE,
        }
    }

    /// Returns whether `operation` always leaves this, its left operand, unchanged.
    pub fn is_unchanged_by(self, operation: Operation, other: Self) -> bool {
        use Operation::*;
        let is_at_most = |a: Self, b: Self, is_signed| a.range(is_signed).1 <= b.range(is_signed).0;
        match (operation, other.known()) {
            (Add | Sub | Or | Xor | ShiftLeft | ShiftRight { .. }, Some(0))
            | (Mul | Div { .. }, Some(1)) => true,
            (And, Some(mask)) => {
                // The mask must keep every bit that may be set in this value.
                let spanned = ones(128 - self.range(false).1.leading_zeros());
                spanned & !ones(self.low_zeros()) & !i128::from(mask) == 0
            }
            (Rem { .. }, _) => self.is_non_negative() && self.most < other.least,
            (Min { is_signed }, _) => is_at_most(self, other, is_signed),
            (Max { is_signed }, _) => is_at_most(other, self, is_signed),
            _ => false,
        }
    }

    /// Returns the result of the comparison, if it is always the same.
    pub fn compare(self, comparison: Comparison, other: Self) -> Option<bool> {
        match comparison {
            Comparison::Equal => {
                let both = self.low.count.min(other.low.count);
                let differ = (self.low.bits ^ other.low.bits) & ones(both) != 0;
                let are_apart = differ || self.most < other.least || other.most < self.least;
                if are_apart { Some(false) } else { self.known().and(other.known()).map(|_| true) }
            }
            Comparison::Less { is_signed } => {
                let (a, b) = (self.range(is_signed), other.range(is_signed));
                (a.1 < b.0 || a.0 >= b.1).then_some(a.1 < b.0)
            }
        }
    }
}
