//! Reads and writes a narrow element as a bit field of a 32-bit word.
//!
//! A target without 8- or 16-bit storage keeps several elements in each word. With `k` elements of
//! `b` bits to a word, element `n` is in word `n / k`, shifted left by `n % k * b`:
//!
//! ```text
//! element 6 of a memref<?xi8>:   word 1, bits 16 to 23
//! ```
//!
//! The memref pass and the kernel compiler share this code. Upstream's tests pin the order of the
//! ops, which is why some constants are emitted before they are used.

use super::emitter::{Binary, Emitter, Int};

/// A bit field of a 32-bit word.
#[derive(Clone, Copy)]
pub struct BitField<'c> {
    /// The number of its lowest bit.
    pub shift: Int<'c>,
    /// Its width, which divides 32.
    pub bits: u32,
}

impl<'c> BitField<'c> {
    /// Returns the index of the word that holds the element at `position`.
    pub fn word_number(emit: &mut Emitter<'c>, position: Int<'c>, bits: u32) -> Int<'c> {
        emit.binary(Binary::SDiv, position, position.like(32 / bits))
    }

    /// Returns the bit field that the element at `position` occupies in its word.
    pub fn of(emit: &mut Emitter<'c>, position: Int<'c>, bits: u32) -> Self {
        let (per_word, width) = (position.like(32 / bits), position.like(bits));
        if position.known().is_none() {
            emit.declare(per_word);
            emit.declare(width);
        }
        let index = emit.binary(Binary::UMod, position, per_word);
        Self { shift: emit.binary(Binary::IMul, index, width), bits }
    }

    /// Returns `value` truncated to the field's width, with zeros above.
    pub fn mask(self, emit: &mut Emitter<'c>, value: Int<'c>) -> Int<'c> {
        emit.binary(Binary::BitwiseAnd, value, self.ones(emit))
    }

    /// Returns a word that has zeros in the field and ones everywhere else.
    pub fn others(self, emit: &mut Emitter<'c>) -> Int<'c> {
        let ones = self.ones(emit);
        emit.declare(ones);
        let field = self.place(emit, ones);
        let others = emit.not(field);
        emit.declare(others);
        others
    }

    /// Shifts `value`, which must have zeros above the field's width, into the field.
    pub fn place(self, emit: &mut Emitter<'c>, value: Int<'c>) -> Int<'c> {
        emit.binary(Binary::ShiftLeftLogical, value, self.shift)
    }

    /// Returns the largest number that the field can hold.
    fn ones(self, emit: &Emitter<'c>) -> Int<'c> {
        emit.word.known((1_i64 << self.bits) - 1)
    }
}

/// Sign-extends the low `bits` of a word to the whole word.
pub fn sign_extend<'c>(emit: &mut Emitter<'c>, value: Int<'c>, bits: u32) -> Int<'c> {
    let spare = value.like(32 - bits);
    let raised = emit.binary(Binary::ShiftLeftLogical, value, spare);
    emit.binary(Binary::ShiftRightArithmetic, raised, spare)
}
