//! An element's bytes, which are the same on every target, and moving one to and from cells.

mod unaligned;

use std::rc::Rc;

use super::cells::{Cells, Update};
use super::numbers::{Lane, Repr, Shape};
use super::view::View;
use super::{Lowering, Result};
use crate::mlir::{Type, TypeExt, TypeLike, TypeParts, Value, ops};
use crate::passes::emitter::{Binary, Int, IntType};
use crate::passes::slot::Slot;
use crate::program::element::stored_bits;
use crate::spirv::{self, Scalar};

#[derive(Clone)]
pub struct Element<'c> {
    pub ty: Type<'c>,
    pub shape: Rc<Shape<'c>>,
}

impl Element<'_> {
    pub fn lane_bits(&self) -> u32 {
        stored_bits(self.shape.lane.repr.bits())
    }

    fn used_bits(&self) -> u32 {
        self.lane_bits() * self.shape.count() as u32
    }

    /// With padding to a power of two.
    pub fn bits(&self) -> u32 {
        self.used_bits().next_power_of_two()
    }

    /// The multiple of bytes that it must start at, if no word is to hold only a part of one of its own.
    pub fn alignment(&self) -> u32 {
        (self.bits() / 8).clamp(1, 4)
    }

    /// The SPIR-V type that has the same bytes, if the target can compute with one.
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

/// One element of a memref.
pub struct Address<'c> {
    pub memref: Value<'c>,
    pub view: Rc<View<'c>>,
    pub element: Element<'c>,
    pub position: Int<'c>,
}

impl<'c> Lowering<'_, 'c> {
    /// The element of the memref type `ty`.
    pub(super) fn element(&mut self, ty: Type<'c>) -> Result<Element<'c>> {
        self.memref_type(ty)?;
        let TypeParts::MemRef { element, .. } = ty.parts() else {
            return self.expect(None);
        };
        let shape = self.shape(element)?;
        if element.lane().is_tf32() {
            return Err(self.fail("tf32 has no agreed form in memory; store it as f32"));
        }
        Ok(Element { ty: element, shape })
    }

    pub(super) fn address(
        &mut self,
        memref: Value<'c>,
        indices: &[Int<'c>],
    ) -> Result<Address<'c>> {
        self.address_in(memref, self.view(memref)?, indices)
    }

    pub(super) fn address_in(
        &mut self,
        memref: Value<'c>,
        view: Rc<View<'c>>,
        indices: &[Int<'c>],
    ) -> Result<Address<'c>> {
        let (element, mut position) = (self.element(memref.ty())?, self.position(&view, indices));
        if self.checks.is_some() {
            position = self.checked(&view, indices, position, element.bits())?;
        }
        Ok(Address { memref, element, position, view })
    }

    /// The first cell of the element at `address`, and the slot of its bits in that cell if it has neighbours there.
    pub(super) fn locate(&mut self, address: &Address<'c>) -> (Int<'c>, Option<Slot<'c>>) {
        let (position, start, bits) =
            (address.position, address.view.start, address.element.bits());
        if self.cells_of(address.memref) != Cells::Words {
            return (position, None);
        }
        if bits >= 32 {
            let first = self.emit.binary(Binary::ShiftRightLogical, start, start.like(2));
            return (self.emit.step(first, position, position.like(bits / 32)), None);
        }
        let skipped = match bits {
            16 => self.emit.binary(Binary::ShiftRightLogical, start, start.like(1)),
            _ => self.emit.binary(Binary::IMul, start, start.like(8 / bits)),
        };
        let position = self.emit.binary(Binary::IAdd, position, skipped);
        let cell = self.emit.binary(
            Binary::ShiftRightLogical,
            position,
            position.like((32 / bits).ilog2()),
        );
        let slot = Slot::of(&mut self.emit, position, bits);
        (cell, Some(Slot { bits: address.element.used_bits(), ..slot }))
    }

    /// Gives the whole value if the target has its type, and otherwise its lanes.
    pub(super) fn load(&mut self, address: &Address<'c>) -> Result<Vec<Value<'c>>> {
        if self.may_be_unaligned(address) {
            let words = self.load_unaligned(address)?;
            return Ok(self.element_in(address, &words, None));
        }
        let (first, slot) = self.locate(address);
        let mut cells = Vec::new();
        for number in 0..self.cell_count(address) {
            let cell = self.emit.binary(Binary::IAdd, first, first.like(number));
            cells.push(self.load_cell(address, cell)?);
        }
        Ok(self.element_in(address, &cells, slot))
    }

    pub(super) fn store(&mut self, address: &Address<'c>, parts: &[Value<'c>]) -> Result<()> {
        if self.may_be_unaligned(address) {
            let words = self.cells_for(address, parts, None)?;
            return self.store_unaligned(address, &words);
        }
        let (first, slot) = self.locate(address);
        for (number, content) in (0..).zip(self.cells_for(address, parts, slot)?) {
            let cell = self.emit.binary(Binary::IAdd, first, first.like(number));
            let left = address.element.used_bits().saturating_sub(32 * number);
            let padded = (self.cells_of(address.memref) == Cells::Words && left < 32)
                .then(|| Slot { shift: first.like(0), bits: left });
            let Some(slot) = slot.or(padded) else {
                self.update(address, cell, Update::Store(content))?;
                continue;
            };
            let others = slot.others(&mut self.emit);
            let others = self.emit.value(others);
            self.update(address, cell, Update::StoreBits { others, content })?;
        }
        Ok(())
    }

    fn cell_count(&mut self, address: &Address<'c>) -> u32 {
        match self.cells_of(address.memref) {
            Cells::Words => address.element.used_bits().div_ceil(32),
            Cells::Elements | Cells::Longs => 1,
        }
    }

    /// The element that `cells` hold, as [`Self::load`] gives it.
    pub(super) fn element_in(
        &mut self,
        address: &Address<'c>,
        cells: &[Value<'c>],
        slot: Option<Slot<'c>>,
    ) -> Vec<Value<'c>> {
        let (element, word) = (&address.element, self.emit.word);
        let Shape { lane, native, .. } = *element.shape;
        match (self.cells_of(address.memref), lane.repr) {
            (Cells::Longs, Repr::Native(Scalar::I64)) => cells.into(),
            (Cells::Longs, _) => vec![self.emit.op(ops::spirv::BITCAST, cells, lane.holder)],
            (Cells::Elements, Repr::Native(Scalar::Bool)) => {
                let byte = IntType::new(self.context, Scalar::I8).of(cells[0]);
                vec![self.emit.compare(ops::spirv::I_NOT_EQUAL, byte, byte.like(0))]
            }
            (Cells::Elements, _) if native.is_some() => cells.into(),
            (Cells::Elements, _) => self.split(cells[0], element.shape.count(), lane.holder),
            (Cells::Words, _) => {
                let mut words = Vec::from_iter(cells.iter().map(|&cell| word.of(cell)));
                if let Some(slot) = slot {
                    let operands =
                        [words[0], slot.shift, word.known(slot.bits)].map(|it| self.emit.value(it));
                    words[0] =
                        word.of(self.emit.op(ops::spirv::BIT_FIELD_U_EXTRACT, &operands, word.ty));
                }
                let lanes =
                    self.unpack_lanes(&words, lane, element.lane_bits(), element.shape.count());
                native.map_or(lanes.clone(), |ty| vec![self.emit.join(&lanes, ty)])
            }
        }
    }

    /// The reverse of [`Self::element_in`]. Bits that are not the element's are zero.
    pub(super) fn cells_for(
        &mut self,
        address: &Address<'c>,
        parts: &[Value<'c>],
        slot: Option<Slot<'c>>,
    ) -> Result<Vec<Value<'c>>> {
        let element = &address.element;
        let Shape { lane, native, .. } = *element.shape;
        Ok(match (self.cells_of(address.memref), lane.repr) {
            (Cells::Longs, Repr::Native(Scalar::I64)) => parts.into(),
            (Cells::Longs, _) => {
                vec![self.emit.op(ops::spirv::BITCAST, parts, self.native_lane(Scalar::I64).holder)]
            }
            (Cells::Elements, Repr::Native(Scalar::Bool)) => {
                let byte = self.emit.bool_to_int(parts[0], IntType::new(self.context, Scalar::I8));
                vec![self.emit.value(byte)]
            }
            (Cells::Elements, _) => {
                vec![
                    self.emit.join(parts, self.context.mlir_type(&self.expect(element.as_cell())?)),
                ]
            }
            (Cells::Words, _) => {
                let lanes = native.map_or(parts.into(), |_| {
                    self.split(parts[0], element.shape.count(), lane.holder)
                });
                let mut words = self.pack_lanes(&lanes, lane, element.lane_bits())?;
                if let Some(slot) = slot {
                    words[0] = slot.place(&mut self.emit, words[0]);
                }
                words.into_iter().map(|word| self.emit.value(word)).collect()
            }
        })
    }

    /// Puts lanes into words, one every `pitch` bits from the low end.
    pub(super) fn pack_lanes(
        &mut self,
        lanes: &[Value<'c>],
        lane: Lane<'c>,
        pitch: u32,
    ) -> Result<Vec<Int<'c>>> {
        let mut words = Vec::<Int>::new();
        for (number, &value) in (0..).zip(lanes) {
            let mut pieces = self.words_of(value, lane)?;
            if !matches!(lane.repr, Repr::Native(Scalar::Bool | Scalar::Int(..))) {
                let last = pieces.len() - 1;
                pieces[last] = self.zero_extend(pieces[last], lane.repr.bits() - 32 * last as u32);
            }
            pieces.resize(pitch.div_ceil(32) as usize, self.emit.word.known(0));
            for piece in pieces {
                let shift = number * pitch % 32;
                let placed = self.emit.binary(Binary::ShiftLeftLogical, piece, piece.like(shift));
                match words.last_mut().filter(|_| shift != 0) {
                    Some(word) => *word = self.emit.binary(Binary::BitwiseOr, *word, placed),
                    None => words.push(placed),
                }
            }
        }
        Ok(words)
    }

    pub(super) fn unpack_lanes(
        &mut self,
        words: &[Int<'c>],
        lane: Lane<'c>,
        pitch: u32,
        count: usize,
    ) -> Vec<Value<'c>> {
        let lanes = (0..count as u32).map(|number| {
            let mut own = words[(number * pitch / 32) as usize..][..lane.repr.words()].to_vec();
            own[0] = self.emit.binary(
                Binary::ShiftRightLogical,
                own[0],
                own[0].like(number * pitch % 32),
            );
            self.lane_from(&own, lane)
        });
        lanes.collect()
    }

    /// `value` as [`Self::store`] takes it.
    pub(super) fn parts_of(&mut self, value: Value<'c>) -> Result<Vec<Value<'c>>> {
        Ok(if self.is_emulated(value.ty()) { self.lanes_of(value)?.to_vec() } else { vec![value] })
    }
}
