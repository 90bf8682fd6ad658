//! Atomics: one instruction where the target has it, and otherwise a compare-exchange loop.

use super::cells::{Cells, Update};
use super::element::{Address, Element};
use super::numbers::Repr;
use super::{Lowering, Result};
use crate::mlir::{NewOp, Op, Place, Value, ops};
use crate::passes::atomic::{Atomic, combiner, kind_of};
use crate::passes::emitter::Binary;
use crate::spirv::StorageClassExt;
use crate::spirv::{Capability, Scalar};

impl<'c> Lowering<'_, 'c> {
    /// The cells that the atomic `op` on `element` needs.
    pub(super) fn cells_for_atomic(&self, op: Op<'c>, element: &Element<'c>) -> Cells {
        let is_float_add = kind_of(self.context, op) == Some(Atomic::FloatAdd as i64);
        let is_native = |scalar| {
            Atomic::FloatAdd
                .requirements(scalar)
                .is_some_and(|needs| self.target.lacks(needs).is_none())
        };
        match element.shape.lane.repr {
            Repr::Native(scalar @ Scalar::Float(32 | 64)) if is_float_add && is_native(scalar) => {
                Cells::Elements
            }
            Repr::Native(scalar)
                if scalar.bits() == 64 && self.target.has(Capability::Int64Atomics) =>
            {
                Cells::Longs
            }
            _ => Cells::Words,
        }
    }

    pub(super) fn lower_atomic(&mut self, op: Op<'c>) -> Result<()> {
        let kind = self.expect(kind_of(self.context, op))?;
        let indices = self.indices(op, 2)?;
        let (address, operand) =
            (self.address(op.operand(1), &indices)?, self.parts_of(op.operand(0))?);
        self.check_alignment(&address)?;
        if let Some(old) = Atomic::from_repr(kind)
            .map(|atomic| self.native_atomic(atomic, &address, &operand))
            .transpose()?
            .flatten()
        {
            return self.define(op.result(), &old);
        }
        let lane = address.element.shape.lane;
        let old = self.repeat_until_swapped(&address, |this, old| match combiner(kind) {
            None => Ok(operand),
            Some(name) => {
                Ok(vec![this.scalar_op(name, None, &[(old[0], lane), (operand[0], lane)], lane)?])
            }
        })?;
        self.define(op.result(), &old)
    }

    pub(super) fn lower_generic_atomic(&mut self, op: Op<'c>) -> Result<()> {
        let indices = self.indices(op, 1)?;
        let address = self.address(op.operand(0), &indices)?;
        self.check_alignment(&address)?;
        let current = self.expect(op.blocks().next().and_then(|body| body.arguments().next()))?;
        let mut body = Vec::from_iter(op.children());
        let result = self.expect(body.pop())?;
        let old = self.repeat_until_swapped(&address, |this, old| {
            this.define(current, old)?;
            let end = this.emit.place();
            body.iter().for_each(|op| op.move_to(end));
            this.lower_ops(body)?;
            this.emit.move_to(end);
            this.parts_of(result.operand(0))
        })?;
        self.define(op.result(), &old)
    }

    /// No atomic spans two words. A shift that is known only at run time is taken to be aligned.
    fn check_alignment(&self, address: &Address<'c>) -> Result<()> {
        let alignment = address.element.alignment();
        match address.view.start.known() {
            Some(start) if start % i64::from(alignment) != 0 => Err(self.fail(format_args!(
                "an atomic needs its memref.view to have a byte shift that is a multiple of {alignment}"
            ))),
            _ => Ok(()),
        }
    }

    /// None if no one instruction does it.
    fn native_atomic(
        &mut self,
        atomic: Atomic,
        address: &Address<'c>,
        operand: &[Value<'c>],
    ) -> Result<Option<Vec<Value<'c>>>> {
        let (cells, bits) = (self.cells_of(address.memref), address.element.bits());
        let fills_cell = cells != Cells::Words || address.element.shape.lane.repr.bits() == 32;
        let is_native = match atomic {
            Atomic::FloatAdd => cells == Cells::Elements,
            Atomic::And | Atomic::Or | Atomic::Xor => fills_cell || bits < 32,
            _ => fills_cell,
        };
        if !is_native {
            return Ok(None);
        }
        let ((cell, slot), word) = (self.locate(address), self.emit.word);
        let mut operand = self.cells_for(address, operand, slot)?[0];
        if let (Some(slot), Atomic::And) = (slot, atomic) {
            let others = slot.others(&mut self.emit);
            let kept = self.emit.binary(Binary::BitwiseOr, word.of(operand), others);
            operand = self.emit.value(kept);
        }
        let old = self.update(address, cell, Update::Atomic(atomic, operand))?;
        Ok(Some(self.element_in(address, old.as_slice(), slot)))
    }

    /// Replaces the element with what `compute` makes of it, and gives the old one.
    fn repeat_until_swapped(
        &mut self,
        address: &Address<'c>,
        compute: impl FnOnce(&mut Self, &[Value<'c>]) -> Result<Vec<Value<'c>>>,
    ) -> Result<Vec<Value<'c>>> {
        let variables = self.candidates(address.memref, &address.view);
        if variables.iter().all(|variable| variable.class.is_invocation_private()) {
            let old = self.load(address)?;
            let new = compute(self, &old)?;
            return self.store(address, &new).map(|()| old);
        }
        let ty = match (self.cells_of(address.memref), address.element.bits()) {
            (Cells::Longs, _) => self.native_lane(Scalar::I64).holder,
            (Cells::Words, ..=32) => self.emit.word.ty,
            _ if address.element.shape.lane.repr.bits() != 64 => {
                return Err(self.fail("an atomic is on up to 32 bits, or on 64; use such elements"));
            }
            _ => {
                return Err(self.fail(
                    "a 64-bit atomic needs the capability Int64Atomics, with Float64 for f64, and memory that no memref.view retypes",
                ));
            }
        };

        let ((cell, slot), word) = (self.locate(address), self.emit.word);
        let guess = self.update(address, cell, Update::Load)?;
        let [attempt, again] = [self.emit.new_block(&[ty]), self.emit.new_block(&[ty])];
        let last = self.emit.insert(
            NewOp::new(ops::scf::WHILE, guess.as_slice()).regions(&[attempt, again]).result(ty),
        );
        self.within(attempt, |this| {
            let expected = this.expect(attempt.arguments().next())?;
            let old = this.element_in(address, &[expected], slot);
            let new = compute(this, &old)?;
            let mut new = this.cells_for(address, &new, slot)?[0];
            if let Some(slot) = slot {
                let others = slot.others(&mut this.emit);
                let kept = this.emit.binary(Binary::BitwiseAnd, word.of(expected), others);
                let whole = this.emit.binary(Binary::BitwiseOr, kept, word.of(new));
                new = this.emit.value(whole);
            }
            let seen = this.update(address, cell, Update::CompareExchange { new, expected })?;
            let seen = this.expect(seen)?;
            let has_lost = this.emit.op(ops::spirv::I_NOT_EQUAL, &[seen, expected], this.emit.bool);
            this.emit.insert(NewOp::new(ops::scf::CONDITION, &[has_lost, seen]));
            this.emit.move_to(Place::EndOf(again));
            this.yield_values(&Vec::from_iter(again.arguments()));
            Ok(())
        })?;
        Ok(self.element_in(address, &[last.result()], slot))
    }
}
