//! Narrow integers that share a 32-bit word, in the sequences that upstream's tests pin.

use super::Lowering;
use super::access::{Access, Address, Hints};
use super::obstacle::{Obstacle, Outcome};
use crate::mlir::{Lane, NewOp, Op, Type, Value, ops};
use crate::passes::atomic::{Atomic, Scope};
use crate::passes::emitter::{Binary, Int};
use crate::passes::slot::{Slot, sign_extend};
use crate::spirv::StorageClassExt;

/// A narrow value, as the type that the target computes it in.
#[derive(Clone, Copy)]
enum Narrow<'c> {
    Bool(Value<'c>),
    Native(Value<'c>),
    /// In the low bits of a word whose other bits are unknown.
    Widened(Value<'c>),
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn load_packed(
        &mut self,
        op: Op<'c>,
        address: &Address<'c>,
        bits: u32,
        hints: Hints,
    ) -> Value<'c> {
        let cell = Slot::word_number(&mut self.emit, address.position, bits);
        let word = self.load_cell(address, cell, hints);
        let slot = Slot::of(&mut self.emit, address.position, bits);
        self.extract(word, slot, address, op.result().ty())
    }

    pub(super) fn store_packed(
        &mut self,
        op: Op<'c>,
        access: Access<'c>,
        bits: u32,
    ) -> Outcome<()> {
        let class = access.lowered.buffer.class;
        let scope = match class.is_invocation_private() {
            true => None,
            false => Some(Scope::of(class).ok_or(Obstacle::AtomicClass(class))?),
        };
        let value = self.narrow(op.operand(0), &access);
        let address = self.address(access);
        let slot = Slot::of(&mut self.emit, address.position, bits);
        let others = slot.others(&mut self.emit);
        let lane = self.position_lane(value, slot);
        let pointer = self.word_pointer(&address, slot);

        if let Some(scope) = scope {
            // Two steps, but each leaves the other lanes as they are.
            self.update_word(Atomic::And, scope, pointer, others);
            self.update_word(Atomic::Or, scope, pointer, lane);
        } else {
            let word = self.emit.word;
            let old = word.of(self.emit.op(ops::spirv::LOAD, &[pointer], word.ty));
            let kept = self.emit.binary(Binary::BitwiseAnd, old, others);
            let new = self.emit.binary(Binary::BitwiseOr, kept, lane);
            let operands = [pointer, self.emit.value(new)];
            self.emit.insert(NewOp::new(ops::spirv::STORE, &operands));
        }
        Ok(())
    }

    /// Only the bitwise kinds have an operand that leaves the other lanes alone.
    pub(super) fn atomic_packed(
        &mut self,
        op: Op<'c>,
        access: Access<'c>,
        bits: u32,
        (atomic, scope): (Atomic, Scope),
    ) -> Outcome<Value<'c>> {
        Obstacle::AtomicKind.unless(matches!(atomic, Atomic::And | Atomic::Or | Atomic::Xor))?;
        let value = self.narrow(op.operand(0), &access);
        let address = self.address(access);
        let slot = Slot::of(&mut self.emit, address.position, bits);
        let pointer = self.word_pointer(&address, slot);
        let mut operand = self.position_lane(value, slot);
        if atomic == Atomic::And {
            let others = slot.others(&mut self.emit);
            operand = self.emit.binary(Binary::BitwiseOr, operand, others);
        }
        let old = self.update_word(atomic, scope, pointer, operand);
        Ok(self.extract(old, slot, &address, op.result().ty()))
    }

    fn update_word(
        &mut self,
        atomic: Atomic,
        scope: Scope,
        pointer: Value<'c>,
        operand: Int<'c>,
    ) -> Value<'c> {
        let operand = self.emit.value(operand);
        self.emit_atomic(atomic, scope, pointer, operand)
    }

    fn word_pointer(&mut self, address: &Address<'c>, slot: Slot) -> Value<'c> {
        let cell = Slot::word_number(&mut self.emit, address.position, slot.bits);
        self.cell_pointer(address, cell)
    }

    /// A word of zeros, but for `value` in the slot.
    fn position_lane(&mut self, value: Narrow<'c>, slot: Slot<'c>) -> Int<'c> {
        let word = self.emit.word;
        let low = match value {
            Narrow::Bool(value) => self.emit.bool_to_int(value, word),
            Narrow::Native(value) => {
                word.of(self.emit.op(ops::spirv::U_CONVERT, &[value], word.ty))
            }
            Narrow::Widened(value) => slot.mask(&mut self.emit, word.of(value)),
        };
        slot.place(&mut self.emit, low)
    }

    /// The slot of `word` as `ty`, or sign-extended to a word if the target lacks `ty`.
    fn extract(
        &mut self,
        word: Value<'c>,
        slot: Slot<'c>,
        address: &Address<'c>,
        ty: Type<'c>,
    ) -> Value<'c> {
        let lane =
            self.emit.binary(Binary::ShiftRightArithmetic, self.emit.word.of(word), slot.shift);
        let lane = slot.mask(&mut self.emit, lane);
        let lane = sign_extend(&mut self.emit, lane, slot.bits);
        let buffer = &address.lowered.buffer;
        if buffer.holds_bools() {
            return self.emit.compare(ops::spirv::I_EQUAL, lane, lane.like(1));
        }
        let lane = self.emit.value(lane);
        match self.computes_natively(buffer.memref.element.lane) {
            true => self.emit.op(ops::spirv::U_CONVERT, &[lane], ty),
            false => lane,
        }
    }

    fn narrow(&mut self, value: Value<'c>, access: &Access<'c>) -> Narrow<'c> {
        let buffer = &access.lowered.buffer;
        if buffer.holds_bools() {
            Narrow::Bool(value)
        } else if self.computes_natively(buffer.memref.element.lane) {
            Narrow::Native(value)
        } else {
            Narrow::Widened(self.casts.convert(value, self.emit.word.ty))
        }
    }

    fn computes_natively(&self, lane: Lane) -> bool {
        matches!(lane, Lane::Scalar(scalar) if self.rules.target.allows_value(&scalar.into()))
    }
}
