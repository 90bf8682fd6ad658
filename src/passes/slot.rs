//! Where a narrow element is within the 32-bit word that it shares with others.
//!
//! With `k` elements of `b` bits to a word, element `n` is in word `n / k`,
//! shifted left by `n % k * b`. The order of the ops is pinned by upstream's tests.

use super::emitter::{Binary, Emitter, Int};

#[derive(Clone, Copy)]
pub struct Slot<'c> {
    pub shift: Int<'c>,
    pub bits: u32,
}

impl<'c> Slot<'c> {
    pub fn word_number(emit: &mut Emitter<'c>, position: Int<'c>, bits: u32) -> Int<'c> {
        emit.binary(Binary::SDiv, position, position.like(32 / bits))
    }

    pub fn of(emit: &mut Emitter<'c>, position: Int<'c>, bits: u32) -> Self {
        let (per_word, width) = (position.like(32 / bits), position.like(bits));
        if position.known().is_none() {
            emit.declare(per_word);
            emit.declare(width);
        }
        let place = emit.binary(Binary::UMod, position, per_word);
        Self { shift: emit.binary(Binary::IMul, place, width), bits }
    }

    /// The low bits of `value`, and zeros above.
    pub fn mask(self, emit: &mut Emitter<'c>, value: Int<'c>) -> Int<'c> {
        emit.binary(Binary::BitwiseAnd, value, self.ones(emit))
    }

    /// A word of ones, but for the slot.
    pub fn others(self, emit: &mut Emitter<'c>) -> Int<'c> {
        let ones = self.ones(emit);
        emit.declare(ones);
        let own = self.place(emit, ones);
        let others = emit.not(own);
        emit.declare(others);
        others
    }

    /// Moves `value`, which has zeros above its low bits, into the slot.
    pub fn place(self, emit: &mut Emitter<'c>, value: Int<'c>) -> Int<'c> {
        emit.binary(Binary::ShiftLeftLogical, value, self.shift)
    }

    fn ones(self, emit: &Emitter<'c>) -> Int<'c> {
        emit.word.known((1_i64 << self.bits) - 1)
    }
}

/// Copies bit `bits - 1` of a word into all above it.
pub fn sign_extend<'c>(emit: &mut Emitter<'c>, value: Int<'c>, bits: u32) -> Int<'c> {
    let spare = value.like(32 - bits);
    let raised = emit.binary(Binary::ShiftLeftLogical, value, spare);
    emit.binary(Binary::ShiftRightArithmetic, raised, spare)
}
