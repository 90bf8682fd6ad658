//! Elements that a `memref.view` may have put across a word boundary.
//!
//! Each word of such an element lies in two words of the buffer. An i32 at byte 6 is
//!
//! ```text
//! words[1] >> 16 | words[2] << 16
//! ```
//!
//! The second word is the one that holds the last byte, so nothing past the element is touched.

use super::Address;
use crate::kernel::memory::cells::Update;
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::Value;
use crate::passes::emitter::{Binary, Int};

/// Up to 32 bits of an element.
struct Piece<'c> {
    bits: u32,
    /// The words that hold its first and its last byte, which may be the same.
    cells: [Int<'c>; 2],
    /// Where it starts in the first.
    shift: Int<'c>,
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn may_be_unaligned(&mut self, address: &Address<'c>) -> bool {
        self.start_alignment(address.memref, &address.view) < address.element.alignment()
    }

    pub(super) fn load_unaligned(&mut self, address: &Address<'c>) -> Result<Vec<Value<'c>>> {
        let mut words = Vec::new();
        for Piece { cells, shift, .. } in self.pieces(address) {
            let low = self.load_cell(address, cells[0])?;
            let high = self.load_cell(address, cells[1])?;
            let low = self.emit.binary(Binary::ShiftRightLogical, self.emit.word.of(low), shift);
            let high = self.shift_by_rest(Binary::ShiftLeftLogical, self.emit.word.of(high), shift);
            let word = self.emit.binary(Binary::BitwiseOr, low, high);
            words.push(self.emit.value(word));
        }
        Ok(words)
    }

    pub(super) fn store_unaligned(
        &mut self,
        address: &Address<'c>,
        words: &[Value<'c>],
    ) -> Result<()> {
        for (Piece { bits, cells, shift }, &word) in self.pieces(address).into_iter().zip(words) {
            let both = [shift.like((1_i64 << bits) - 1), self.emit.word.of(word)];
            let low = both.map(|it| self.emit.binary(Binary::ShiftLeftLogical, it, shift));
            let high = both.map(|it| self.shift_by_rest(Binary::ShiftRightLogical, it, shift));
            for (cell, [mask, content]) in cells.into_iter().zip([low, high]) {
                let others = self.emit.not(mask);
                let (others, content) = (self.emit.value(others), self.emit.value(content));
                self.update(address, cell, Update::StoreBits { others, content })?;
            }
        }
        Ok(())
    }

    fn pieces(&mut self, address: &Address<'c>) -> Vec<Piece<'c>> {
        let (emit, word) = (&mut self.emit, address.position);
        let size = word.like(address.element.bits() / 8);
        let start = emit.step(address.view.start, address.position, size);
        let byte_in_word = emit.binary(Binary::BitwiseAnd, start, word.like(3));
        let shift = emit.binary(Binary::IMul, byte_in_word, word.like(8));
        let used = address.element.used_bits();
        let pieces = (0..used).step_by(32).map(|first| {
            let bits = (used - first).min(32);
            let cells = [first, first + bits - 1].map(|bit| {
                let byte = emit.binary(Binary::IAdd, start, word.like(bit / 8));
                emit.binary(Binary::ShiftRightLogical, byte, word.like(2))
            });
            Piece { bits, cells, shift }
        });
        pieces.collect()
    }

    /// Shifts by `32 - shift`. That takes two steps, as SPIR-V leaves a shift by 32 undefined.
    fn shift_by_rest(&mut self, direction: Binary, word: Int<'c>, shift: Int<'c>) -> Int<'c> {
        let rest = self.emit.binary(Binary::ISub, shift.like(31), shift);
        let started = self.emit.binary(direction, word, word.like(1));
        self.emit.binary(direction, started, rest)
    }
}
