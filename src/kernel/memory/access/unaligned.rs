//! Loads and stores elements that a `memref.view` may have put across a word boundary.
//!
//! The variable is an array of words, and each word of such an element may straddle two of them. An
//! i32 at byte 6 is:
//!
//! ```text
//! words[1] >> 16 | words[2] << 16
//! ```
//!
//! The second word is the one that holds the last byte, so nothing past the element is touched.

use super::address::Address;
use super::cells::{CellOp, access_cell, load_cell};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::variables::Variables;
use crate::mlir::Value;
use crate::passes::emitter::{Binary, Int};

/// Up to 32 bits of an element.
struct Fragment<'c> {
    bits: u32,
    /// The words that hold its first and its last byte, which may be the same.
    cells: [Int<'c>; 2],
    /// The bit of the first word at which it starts.
    shift: Int<'c>,
}

/// Returns the words of the element at `address`, as they would be if it were aligned. The bits
/// above the element's own are unspecified.
pub fn load_unaligned<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    address: &Address<'c>,
) -> Result<Vec<Value<'c>>> {
    let mut words = Vec::new();
    for Fragment { cells, shift, .. } in fragments(cx, address) {
        let low = load_cell(cx, variables, address, cells[0])?;
        let high = load_cell(cx, variables, address, cells[1])?;
        let low = cx.emit.binary(Binary::ShiftRightLogical, cx.emit.word.of(low), shift);
        let high = shift_by_rest(cx, Binary::ShiftLeftLogical, cx.emit.word.of(high), shift);
        let word = cx.emit.binary(Binary::BitwiseOr, low, high);
        words.push(cx.emit.value(word));
    }
    Ok(words)
}

/// Stores `words`, which hold the element as if it were aligned. No other bit of the buffer
/// changes.
pub fn store_unaligned<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    address: &Address<'c>,
    words: &[Value<'c>],
) -> Result<()> {
    for (Fragment { bits, cells, shift }, &word) in fragments(cx, address).into_iter().zip(words) {
        let both = [shift.like((1_i64 << bits) - 1), cx.emit.word.of(word)];
        let low = both.map(|it| cx.emit.binary(Binary::ShiftLeftLogical, it, shift));
        let high = both.map(|it| shift_by_rest(cx, Binary::ShiftRightLogical, it, shift));
        for (cell, [mask, content]) in cells.into_iter().zip([low, high]) {
            let others = cx.emit.not(mask);
            let (others, content) = (cx.emit.value(others), cx.emit.value(content));
            access_cell(cx, variables, address, cell, CellOp::StoreBits { others, content })?;
        }
    }
    Ok(())
}

/// Splits the element at `address` into fragments of 32 bits, and locates each.
fn fragments<'c>(cx: &mut Cursor<'_, 'c>, address: &Address<'c>) -> Vec<Fragment<'c>> {
    let (emit, word) = (&mut cx.emit, address.position);
    let size = word.like(address.element.bits() / 8);
    let start = emit.multiply_add(address.view.start, address.position, size);
    let byte_in_word = emit.binary(Binary::BitwiseAnd, start, word.like(3));
    let shift = emit.binary(Binary::IMul, byte_in_word, word.like(8));
    let used = address.element.used_bits();
    let fragments = (0..used).step_by(32).map(|first| {
        let bits = (used - first).min(32);
        let cells = [first, first + bits - 1].map(|bit| {
            let byte = emit.binary(Binary::IAdd, start, word.like(bit / 8));
            emit.binary(Binary::ShiftRightLogical, byte, word.like(2))
        });
        Fragment { bits, cells, shift }
    });
    fragments.collect()
}

/// Shifts by `32 - shift`. That takes two steps, as SPIR-V leaves a shift by 32 undefined.
fn shift_by_rest<'c>(
    cx: &mut Cursor<'_, 'c>,
    direction: Binary,
    word: Int<'c>,
    shift: Int<'c>,
) -> Int<'c> {
    let rest = cx.emit.binary(Binary::ISub, shift.like(31), shift);
    let started = cx.emit.binary(direction, word, word.like(1));
    cx.emit.binary(direction, started, rest)
}
