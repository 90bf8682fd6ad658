//! Lowers atomic read-modify-write ops.
//!
//! SPIR-V has instructions for a few integer operations on a whole cell, and perhaps for a float
//! sum. Anything else is a compare-exchange loop on the cell that holds the element:
//!
//! ```text
//! memref.atomic_rmw mulf %x, %m[%i]       expected = load @m[%i]
//!                                         loop {
//!                                           new = bitcast(bitcast(expected) * %x)
//!                                           seen = AtomicCompareExchange @m[%i], new, expected
//!                                           if seen == expected { break } else { expected = seen }
//!                                         }
//! ```

use super::address::{Address, locate};
use super::cells::{CellOp, access_cell, load_cell};
use super::elements::{decode_element, encode_element, load_element, store_element};
use super::memrefs::Memrefs;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::numbers::{LaneMap, apply_named};
use crate::kernel::memory::variables::{CellKind, Variables};
use crate::mlir::{Block, NewOp, Op, Place, Type, Value, ops};
use crate::passes::atomic::{Atomic, combiner, kind_of};
use crate::passes::bit_field::BitField;
use crate::passes::emitter::{Binary, Int};
use crate::spirv::{Scalar, StorageClassExt};

/// Lowers `memref.atomic_rmw`.
pub fn lower_atomic<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &mut LaneMap<'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
) -> Result<()> {
    let kind = cx.expect(kind_of(cx.context, op))?;
    let indices = cx.indices(op, 2)?;
    let address = memrefs.address(cx, op.operand(1), &indices)?;
    let operand = lane_map.parts_of(cx, op.operand(0))?;
    check_alignment(cx, &address)?;
    let variables = &mut memrefs.variables;
    if let Some(atomic) = Atomic::from_repr(kind)
        && let Some(old) = native_atomic(cx, variables, atomic, &address, &operand)?
    {
        return lane_map.define(cx, op.result(), &old);
    }
    let lane = address.element.shape.lane;
    let update = ReadModifyWrite::begin(cx, variables, address)?;
    let new = match combiner(kind) {
        // The kind is `assign`.
        None => operand,
        Some(name) => {
            vec![apply_named(cx, name, &[(update.old[0], lane), (operand[0], lane)], lane)?]
        }
    };
    let old = update.finish(cx, variables, &new)?;
    lane_map.define(cx, op.result(), &old)
}

/// A `memref.generic_atomic_rmw` that is being lowered. Its body may hold any op, so the driver
/// lowers that between [`Self::begin`] and [`Self::finish`].
pub struct GenericAtomic<'c> {
    op: Op<'c>,
    update: ReadModifyWrite<'c>,
    /// The body's terminator, whose operand is the element's new value.
    terminator: Op<'c>,
    /// The place just after the ops of the body.
    end: Place<'c>,
}

impl<'c> GenericAtomic<'c> {
    /// Reads the element, and moves the body of `op` to where it must run. Also returns those ops.
    pub fn begin(
        cx: &mut Cursor<'_, 'c>,
        lane_map: &mut LaneMap<'c>,
        memrefs: &mut Memrefs<'c>,
        op: Op<'c>,
    ) -> Result<(Self, Vec<Op<'c>>)> {
        let indices = cx.indices(op, 1)?;
        let address = memrefs.address(cx, op.operand(0), &indices)?;
        check_alignment(cx, &address)?;
        let current = cx.expect(op.blocks().next().and_then(|body| body.arguments().next()))?;
        let mut body = Vec::from_iter(op.children());
        let terminator = cx.expect(body.pop())?;
        let update = ReadModifyWrite::begin(cx, &mut memrefs.variables, address)?;
        lane_map.define(cx, current, &update.old)?;
        let end = cx.emit.place();
        body.iter().for_each(|op| op.move_to(end));
        Ok((Self { op, update, terminator, end }, body))
    }

    /// Writes the value that the body has computed, and defines the op's result.
    pub fn finish(
        self,
        cx: &mut Cursor<'_, 'c>,
        lane_map: &mut LaneMap<'c>,
        variables: &mut Variables<'c>,
    ) -> Result<()> {
        cx.emit.move_to(self.end);
        let new = lane_map.parts_of(cx, self.terminator.operand(0))?;
        let old = self.update.finish(cx, variables, &new)?;
        lane_map.define(cx, self.op.result(), &old)
    }
}

/// Fails if the element is known to be unaligned, because no atomic can span two words. A shift
/// that is known only at run time is taken to be aligned.
fn check_alignment<'c>(cx: &Cursor<'_, 'c>, address: &Address<'c>) -> Result<()> {
    let alignment = address.element.alignment();
    match address.view.start.known() {
        Some(start) if start % i64::from(alignment) != 0 => Err(cx.fail(unsupported!(
            "an atomic needs its memref.view to have a byte shift that is a multiple of \
             {alignment}"
        ))),
        _ => Ok(()),
    }
}

/// Emits the one instruction that does `atomic`, and returns the parts of the old element. Returns
/// None if there is no such instruction.
fn native_atomic<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    atomic: Atomic,
    address: &Address<'c>,
    operand: &[Value<'c>],
) -> Result<Option<Vec<Value<'c>>>> {
    let (cells, bits) = (address.cell_kind, address.element.bits());
    let fills_cell = cells != CellKind::Words || address.element.shape.lane.repr.bits() == 32;
    // A bitwise atomic also works on a part of a word, because it can leave the other bits alone.
    let is_native = match atomic {
        Atomic::FloatAdd => cells == CellKind::Elements,
        Atomic::And | Atomic::Or | Atomic::Xor => fills_cell || bits < 32,
        _ => fills_cell,
    };
    if !is_native {
        return Ok(None);
    }
    let ((cell, slot), word) = (locate(cx, address), cx.emit.word);
    let mut operand = encode_element(cx, address, operand, slot)?[0];
    // The other elements in the word must not change. The operand has zeros in their bits, which
    // suits an or and a xor. An and needs ones there.
    if let (Some(slot), Atomic::And) = (slot, atomic) {
        let others = slot.others(&mut cx.emit);
        let kept = cx.emit.binary(Binary::BitwiseOr, word.of(operand), others);
        operand = cx.emit.value(kept);
    }
    let old = access_cell(cx, variables, address, cell, CellOp::Atomic(atomic, operand))?;
    Ok(Some(decode_element(cx, address, old.as_slice(), slot)))
}

/// An atomic update of one element, between its read and its write. The code that computes the new
/// element is emitted in between.
struct ReadModifyWrite<'c> {
    address: Address<'c>,
    /// The parts of the element that was read.
    old: Vec<Value<'c>>,
    /// None if no other invocation can see the memory, so that a load and a store are enough.
    retry: Option<RetryLoop<'c>>,
}

/// A compare-exchange loop whose first block is still open.
struct RetryLoop<'c> {
    /// The `scf.while`. Its result is the cell that was replaced.
    op: Op<'c>,
    /// Its second block, which passes the cell that was seen to the next attempt.
    again: Block<'c>,
    /// The place after the loop.
    outside: Place<'c>,
    /// The index of the cell, and the element's bits in it.
    cell: Int<'c>,
    slot: Option<BitField<'c>>,
    /// The value that this attempt expects the cell to hold.
    expected: Value<'c>,
}

impl<'c> ReadModifyWrite<'c> {
    /// Reads the element, and leaves the cursor where the new one is to be computed.
    fn begin(
        cx: &mut Cursor<'_, 'c>,
        variables: &mut Variables<'c>,
        address: Address<'c>,
    ) -> Result<Self> {
        if address.candidates.iter().all(|variable| variable.class.is_invocation_private()) {
            let old = load_element(cx, variables, &address)?;
            return Ok(Self { address, old, retry: None });
        }
        let ty = exchanged_type(cx, &address)?;
        let (cell, slot) = locate(cx, &address);
        let guess = [load_cell(cx, variables, &address, cell)?];
        let [attempt, again] = [cx.emit.new_block(&[ty]), cx.emit.new_block(&[ty])];
        let op = cx
            .emit
            .insert(NewOp::new(ops::scf::WHILE, &guess).regions(&[attempt, again]).result(ty));
        let outside = cx.emit.move_to(Place::EndOf(attempt));
        let expected = cx.expect(attempt.arguments().next())?;
        let old = decode_element(cx, &address, &[expected], slot);
        let retry = Some(RetryLoop { op, again, outside, cell, slot, expected });
        Ok(Self { address, old, retry })
    }

    /// Writes the element that has the parts `new`, and returns the parts of the one it replaced.
    fn finish(
        self,
        cx: &mut Cursor<'_, 'c>,
        variables: &mut Variables<'c>,
        new: &[Value<'c>],
    ) -> Result<Vec<Value<'c>>> {
        let Self { address, old, retry } = self;
        let Some(RetryLoop { op, again, outside, cell, slot, expected }) = retry else {
            return store_element(cx, variables, &address, new).map(|()| old);
        };
        let mut new = encode_element(cx, &address, new, slot)?[0];
        if let Some(slot) = slot {
            let (others, word) = (slot.others(&mut cx.emit), cx.emit.word);
            let kept = cx.emit.binary(Binary::BitwiseAnd, word.of(expected), others);
            let whole = cx.emit.binary(Binary::BitwiseOr, kept, word.of(new));
            new = cx.emit.value(whole);
        }
        let seen =
            access_cell(cx, variables, &address, cell, CellOp::CompareExchange { new, expected })?;
        let seen = cx.expect(seen)?;
        let has_failed = cx.emit.op(ops::spirv::I_NOT_EQUAL, &[seen, expected], cx.emit.bool);
        cx.emit.insert(NewOp::new(ops::scf::CONDITION, &[has_failed, seen]));
        cx.emit.move_to(Place::EndOf(again));
        cx.yield_values(&Vec::from_iter(again.arguments()));
        cx.emit.move_to(outside);
        Ok(decode_element(cx, &address, &[op.result()], slot))
    }
}

/// Returns the integer type of the cell to exchange. It fails unless one such cell holds the
/// element.
fn exchanged_type<'c>(cx: &Cursor<'_, 'c>, address: &Address<'c>) -> Result<Type<'c>> {
    match (address.cell_kind, address.element.bits()) {
        (CellKind::Longs, _) => Ok(cx.shapes.native_lane(Scalar::I64).holder),
        (CellKind::Words, ..=32) => Ok(cx.emit.word.ty),
        _ if address.element.shape.lane.repr.bits() != 64 => {
            Err(cx.fail(unsupported!("an atomic is on up to 32 bits, or on 64; use such elements")))
        }
        _ => Err(cx.fail(unsupported!(
            "a 64-bit atomic needs the capability Int64Atomics, with Float64 for f64, \
             and memory that no memref.view retypes"
        ))),
    }
}
