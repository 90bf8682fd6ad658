//! Loads and stores whole elements, by way of the cells that hold them.
//!
//! Where the cell is the element, that is one instruction. Where the cells are words, a wide
//! element takes several, and a narrow one is a bit field. Other invocations may be storing to the
//! rest of its word, so a narrow store is two atomics:
//!
//! ```text
//! memref.store %x, %m[5] : memref<?xi8>       spirv.AtomicAnd @m[1], 0xffff00ff
//!                                             spirv.AtomicOr @m[1], (%x & 0xff) << 8
//! ```
//!
//! An element is passed as its *parts*: the whole value if the target has its type, and otherwise
//! its lanes.

use super::address::{Address, locate};
use super::cells::{CellOp, access_cell, load_cell};
use super::unaligned::{load_unaligned, store_unaligned};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::element::{pack_lanes, unpack_lanes};
use crate::kernel::memory::shape::{Repr, Shape};
use crate::kernel::memory::variables::{CellKind, Variables};
use crate::mlir::{Value, ops};
use crate::passes::bit_field::BitField;
use crate::passes::emitter::{Binary, IntType};
use crate::spirv::Scalar;

/// Loads the element at `address`, and returns its parts.
pub fn load_element<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    address: &Address<'c>,
) -> Result<Vec<Value<'c>>> {
    if address.may_be_unaligned {
        let words = load_unaligned(cx, variables, address)?;
        return Ok(decode_element(cx, address, &words, None));
    }
    let (first, slot) = locate(cx, address);
    let mut cells = Vec::new();
    for number in 0..address.cell_count() {
        let cell = cx.emit.binary(Binary::IAdd, first, first.like(number));
        cells.push(load_cell(cx, variables, address, cell)?);
    }
    Ok(decode_element(cx, address, &cells, slot))
}

/// Stores the element that has these parts. Its padding is never written.
pub fn store_element<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    address: &Address<'c>,
    parts: &[Value<'c>],
) -> Result<()> {
    if address.may_be_unaligned {
        let words = encode_element(cx, address, parts, None)?;
        return store_unaligned(cx, variables, address, &words);
    }
    let (first, slot) = locate(cx, address);
    for (number, content) in (0..).zip(encode_element(cx, address, parts, slot)?) {
        let cell = cx.emit.binary(Binary::IAdd, first, first.like(number));
        // The last word may end in padding, which makes its used bits a bit field too.
        let left = address.element.used_bits().saturating_sub(32 * number);
        let padded = (address.cell_kind == CellKind::Words && left < 32)
            .then(|| BitField { shift: first.like(0), bits: left });
        let Some(slot) = slot.or(padded) else {
            access_cell(cx, variables, address, cell, CellOp::Store(content))?;
            continue;
        };
        let others = slot.others(&mut cx.emit);
        let others = cx.emit.value(others);
        access_cell(cx, variables, address, cell, CellOp::StoreBits { others, content })?;
    }
    Ok(())
}

/// Returns the parts of the element that `cells` hold. `slot` is its bits in the first cell, if it
/// shares that with others.
pub fn decode_element<'c>(
    cx: &mut Cursor<'_, 'c>,
    address: &Address<'c>,
    cells: &[Value<'c>],
    slot: Option<BitField<'c>>,
) -> Vec<Value<'c>> {
    let (element, word) = (&address.element, cx.emit.word);
    let Shape { lane, native, .. } = *element.shape;
    match (address.cell_kind, lane.repr) {
        (CellKind::Longs, Repr::Native(Scalar::I64)) => cells.into(),
        (CellKind::Longs, _) => vec![cx.emit.op(ops::spirv::BITCAST, cells, lane.holder)],
        (CellKind::Elements, Repr::Native(Scalar::Bool)) => {
            let byte = IntType::new(cx.context, Scalar::I8).of(cells[0]);
            vec![cx.emit.compare(ops::spirv::I_NOT_EQUAL, byte, byte.like(0))]
        }
        (CellKind::Elements, _) if native.is_some() => cells.into(),
        (CellKind::Elements, _) => cx.split(cells[0], element.shape.count(), lane.holder),
        (CellKind::Words, _) => {
            let mut words = Vec::from_iter(cells.iter().map(|&cell| word.of(cell)));
            if let Some(slot) = slot {
                let operands =
                    [words[0], slot.shift, word.known(slot.bits)].map(|it| cx.emit.value(it));
                words[0] = word.of(cx.emit.op(ops::spirv::BIT_FIELD_U_EXTRACT, &operands, word.ty));
            }
            let lanes = unpack_lanes(cx, &words, lane, element.lane_bits(), element.shape.count());
            match native {
                Some(ty) => vec![cx.emit.join(&lanes, ty)],
                None => lanes,
            }
        }
    }
}

/// Returns the values of the cells that hold an element. This is the inverse of [`decode_element`].
/// The bits that are not the element's are zero.
pub fn encode_element<'c>(
    cx: &mut Cursor<'_, 'c>,
    address: &Address<'c>,
    parts: &[Value<'c>],
    slot: Option<BitField<'c>>,
) -> Result<Vec<Value<'c>>> {
    let element = &address.element;
    let Shape { lane, native, .. } = *element.shape;
    Ok(match (address.cell_kind, lane.repr) {
        (CellKind::Longs, Repr::Native(Scalar::I64)) => parts.into(),
        (CellKind::Longs, _) => {
            vec![cx.emit.op(ops::spirv::BITCAST, parts, cx.shapes.native_lane(Scalar::I64).holder)]
        }
        (CellKind::Elements, Repr::Native(Scalar::Bool)) => {
            let byte = cx.emit.bool_to_int(parts[0], IntType::new(cx.context, Scalar::I8));
            vec![cx.emit.value(byte)]
        }
        (CellKind::Elements, _) => {
            vec![cx.emit.join(parts, cx.context.mlir_type(&cx.expect(element.as_cell())?))]
        }
        (CellKind::Words, _) => {
            let lanes = match native {
                Some(_) => cx.split(parts[0], element.shape.count(), lane.holder),
                None => parts.into(),
            };
            let mut words = pack_lanes(cx, &lanes, lane, element.lane_bits())?;
            if let Some(slot) = slot {
                words[0] = slot.place(&mut cx.emit, words[0]);
            }
            words.into_iter().map(|word| cx.emit.value(word)).collect()
        }
    })
}
