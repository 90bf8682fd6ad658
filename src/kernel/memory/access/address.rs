//! The address of one element, with all that an access must know of the memory around it.
//!
//! An address counts in elements, and a variable is an array of cells. They differ if the cells are
//! words, and [`locate`] converts from one to the other:
//!
//! ```text
//! element 5 of i8s           word 1, bits 8..16
//! element 5 of i64s          words 10 and 11
//! ```

use std::rc::Rc;

use crate::kernel::memory::cursor::Cursor;
use crate::kernel::memory::element::Element;
use crate::kernel::memory::variables::{CellKind, Variable, Variables};
use crate::kernel::memory::view::View;
use crate::mlir::Value;
use crate::passes::bit_field::BitField;
use crate::passes::emitter::{Binary, Int};

/// One element of a memref.
pub struct Address<'c> {
    pub view: Rc<View<'c>>,
    pub element: Element<'c>,
    /// How many elements lie between the view's start and this one.
    pub position: Int<'c>,
    /// The variables that it may be in, in the order of their numbers.
    pub candidates: Vec<Rc<Variable<'c>>>,
    /// The kind of cell that those variables have.
    pub cell_kind: CellKind,
    /// Whether a `memref.view` may have shifted it off its own alignment.
    pub may_be_unaligned: bool,
}

impl<'c> Address<'c> {
    /// Returns the address at `position` in `view`, which is a view of the variables of `memref`.
    pub fn new(
        cx: &Cursor<'_, 'c>,
        variables: &Variables<'c>,
        memref: Value<'c>,
        view: Rc<View<'c>>,
        element: Element<'c>,
        position: Int<'c>,
    ) -> Self {
        Self {
            candidates: variables.candidates(cx, memref, &view),
            cell_kind: variables.groups.get(memref).cell_kind,
            may_be_unaligned: variables.start_alignment(memref, &view) < element.alignment(),
            view,
            element,
            position,
        }
    }

    /// Returns how many cells hold the element, if it is aligned.
    pub fn cell_count(&self) -> u32 {
        match self.cell_kind {
            CellKind::Words => self.element.used_bits().div_ceil(32),
            CellKind::Elements | CellKind::Longs => 1,
        }
    }
}

/// Returns the index of the first cell of an aligned element. If the element is narrower than a
/// word and the cells are words, it also returns the element's bit field in that cell.
pub fn locate<'c>(
    cx: &mut Cursor<'_, 'c>,
    address: &Address<'c>,
) -> (Int<'c>, Option<BitField<'c>>) {
    let (position, start, bits) = (address.position, address.view.start, address.element.bits());
    if address.cell_kind != CellKind::Words {
        // The start is zero, because a `memref.view` would have made the cells words.
        return (position, None);
    }
    if bits >= 32 {
        let first = cx.emit.binary(Binary::ShiftRightLogical, start, start.like(2));
        return (cx.emit.multiply_add(first, position, position.like(bits / 32)), None);
    }
    // The start is in bytes. Convert it to elements, several of which share each word.
    let skipped = match bits {
        16 => cx.emit.binary(Binary::ShiftRightLogical, start, start.like(1)),
        _ => cx.emit.binary(Binary::IMul, start, start.like(8 / bits)),
    };
    let position = cx.emit.binary(Binary::IAdd, position, skipped);
    let cell =
        cx.emit.binary(Binary::ShiftRightLogical, position, position.like((32 / bits).ilog2()));
    let slot = BitField::of(&mut cx.emit, position, bits);
    (cell, Some(BitField { bits: address.element.used_bits(), ..slot }))
}
