//! The size and the bits of a memref's element.
//!
//! A buffer's bytes are the same on every target, whether or not the target has the element's
//! type. The lanes of an element follow one another from the low bits up, and the whole is padded
//! to a power of two:
//!
//! ```text
//! vector<3xi8>     1 word:    lane 0 in bits 0..8, lane 1 in 8..16, lane 2 in 16..24, padding
//! complex<f32>     2 words:   the real part, and then the imaginary part
//! ```
//!
//! Variables are sized from these numbers, and accesses pack and unpack lanes by them.

use std::rc::Rc;

use super::cursor::{Cursor, Result};
use super::numbers::{lane_from_words, words_of, zero_extend};
use super::shape::{Lane, Repr, Shape};
use super::view::strided_layout;
use crate::mlir::{Type, TypeExt, TypeLike, TypeParts, Value};
use crate::passes::emitter::{Binary, Int};
use crate::reflection::stored_bits;
use crate::spirv::{self, Scalar};

/// The element type of a memref.
#[derive(Clone)]
pub struct Element<'c> {
    pub ty: Type<'c>,
    pub shape: Rc<Shape<'c>>,
}

impl Element<'_> {
    /// Returns the distance in bits from one lane to the next.
    pub fn lane_bits(&self) -> u32 {
        stored_bits(self.shape.lane.repr.bits())
    }

    /// Returns the size in bits, without the padding.
    pub fn used_bits(&self) -> u32 {
        self.lane_bits() * self.shape.count() as u32
    }

    /// Returns the size in bits, with the padding.
    pub fn bits(&self) -> u32 {
        self.used_bits().next_power_of_two()
    }

    /// Returns its natural alignment in bytes, which is its size, but at least 1 and at most 4. An
    /// element that is so aligned crosses no more word boundaries than its size requires.
    pub fn alignment(&self) -> u32 {
        (self.bits() / 8).clamp(1, 4)
    }

    /// Returns the SPIR-V scalar or vector that can hold the element in memory. A bool is held as
    /// an i8. Returns None for `index`, an emulated lane, a vector of bools, or more than four
    /// lanes.
    pub fn as_cell(&self) -> Option<spirv::Type> {
        match (self.shape.lane.repr, self.shape.count()) {
            (Repr::Native(Scalar::Bool), 1) => Some(Scalar::I8.into()),
            (Repr::Native(Scalar::Bool), _) => None,
            (Repr::Native(scalar), 1) => Some(scalar.into()),
            (Repr::Native(scalar), lanes @ 2..=4) => Some(spirv::Type::Vector(scalar, lanes as u8)),
            _ => None,
        }
    }
}

/// Returns the element of the memref type `ty`.
pub fn element_of<'c>(cx: &mut Cursor<'_, 'c>, ty: Type<'c>) -> Result<Element<'c>> {
    strided_layout(cx, ty)?;
    let TypeParts::MemRef { element, .. } = ty.parts() else {
        return cx.expect(None);
    };
    let shape = cx.shape(element)?;
    if element.lane().is_tf32() {
        return Err(cx.fail(unsupported!("tf32 has no agreed form in memory; store it as f32")));
    }
    Ok(Element { ty: element, shape })
}

/// Packs lanes into words, one every `pitch` bits from the low end. The other bits are zero.
pub fn pack_lanes<'c>(
    cx: &mut Cursor<'_, 'c>,
    lanes: &[Value<'c>],
    lane: Lane<'c>,
    pitch: u32,
) -> Result<Vec<Int<'c>>> {
    let mut words = Vec::<Int>::new();
    for (number, &value) in (0..).zip(lanes) {
        let mut pieces = words_of(cx, value, lane)?;
        // Only a native integer or bool is known to have zeros above its bits.
        if !matches!(lane.repr, Repr::Native(Scalar::Bool | Scalar::Int(..))) {
            let last = pieces.len() - 1;
            pieces[last] = zero_extend(cx, pieces[last], lane.repr.bits() - 32 * last as u32);
        }
        pieces.resize(pitch.div_ceil(32) as usize, cx.emit.word.known(0));
        for piece in pieces {
            let shift = number * pitch % 32;
            let placed = cx.emit.binary(Binary::ShiftLeftLogical, piece, piece.like(shift));
            match words.last_mut().filter(|_| shift != 0) {
                Some(word) => *word = cx.emit.binary(Binary::BitwiseOr, *word, placed),
                None => words.push(placed),
            }
        }
    }
    Ok(words)
}

/// Extracts `count` lanes from words. This is the inverse of [`pack_lanes`].
pub fn unpack_lanes<'c>(
    cx: &mut Cursor<'_, 'c>,
    words: &[Int<'c>],
    lane: Lane<'c>,
    pitch: u32,
    count: usize,
) -> Vec<Value<'c>> {
    let lanes = (0..count as u32).map(|number| {
        let mut own = words[(number * pitch / 32) as usize..][..lane.repr.words()].to_vec();
        own[0] =
            cx.emit.binary(Binary::ShiftRightLogical, own[0], own[0].like(number * pitch % 32));
        lane_from_words(cx, &own, lane)
    });
    lanes.collect()
}
