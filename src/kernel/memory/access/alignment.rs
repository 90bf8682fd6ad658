//! Records the alignments that the source promises, with `memref.assume_alignment` or with an op's
//! `alignment` attribute.
//!
//! The optimiser merges accesses only if it can prove from their indices that they are aligned. So
//! a promise becomes a mask on the index. It changes nothing if the promise holds, and it lets the
//! analysis see the low zero bits:
//!
//! ```text
//! vector.load %m[%i] {alignment = 16} : memref<?xf32>       starts at element %i & -4
//! ```

use std::rc::Rc;

use super::memrefs::Memrefs;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::element::element_of;
use crate::kernel::memory::variables::promised_alignment;
use crate::kernel::memory::view::{View, linearize};
use crate::mlir::{NewOp, Op, Value};
use crate::passes::emitter::{Binary, Int};

/// The attribute that marks such a mask. The optimiser removes the masks once it has used them.
pub const ASSUMED: &str = "spirvane.assumed";

/// Returns the view of `memref` that starts at the element at `indices`, with the alignment that
/// `op` promises for it. Returns None if there is no promise, if the optimiser is off, if the
/// indices must be kept for bounds checks, or if no mask can express the promise.
pub fn aligned_view<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &Memrefs<'c>,
    op: Op<'c>,
    memref: Value<'c>,
    indices: &[Int<'c>],
) -> Result<Option<Rc<View<'c>>>> {
    let Some(promised) = promised_alignment(op).filter(|_| cx.optimizes && !memrefs.is_checked())
    else {
        return Ok(None);
    };
    let old = memrefs.view(cx, memref)?;
    // An index is relative to its variable, so it is no better aligned than the variable's start.
    let candidates = memrefs.variables.candidates(cx, memref, &old);
    let bytes = candidates.iter().map(|variable| variable.alignment).fold(promised, u32::min);
    let mut view = old.with_offset(linearize(cx, &old, indices));
    // The promise is about the sum of the start and the offset, so one of them must be constant.
    match (view.start.known(), view.offset.known()) {
        (Some(start), _) if start % i64::from(bytes) == 0 => {
            let elements = (8 * bytes / element_of(cx, memref.ty())?.bits()).max(1);
            view.offset = assume_multiple(cx, view.offset, elements);
        }
        (None, Some(0)) => view.start = assume_multiple(cx, view.start, bytes),
        _ => return Ok(None),
    }
    Ok(Some(Rc::new(view)))
}

/// Lowers `memref.assume_alignment`. Before MLIR 21 the op has no result, and applies to its
/// operand from there on.
pub fn assume_alignment<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
) -> Result<()> {
    let memref = op.operand(0);
    let old = memrefs.view(cx, memref)?;
    let zeros = vec![cx.emit.word.known(0); old.sizes.len()];
    let view = aligned_view(cx, memrefs, op, memref, &zeros)?.unwrap_or(old);
    // Replacing the operand's view affects all later uses. That is right only if the op runs
    // whenever the operand is defined, so the two must be in one block.
    let defining_block = memref.defining_op().map_or(memref.argument_of(), Op::block);
    if let Some(aligned) = op.results().next().or((op.block() == defining_block).then_some(memref))
    {
        memrefs.set_view(aligned, view);
    }
    Ok(())
}

/// Clears the low bits of `number` to make it a multiple of `of`, which is a power of two. The mask
/// is marked as an assumption.
fn assume_multiple<'c>(cx: &mut Cursor<'_, 'c>, number: Int<'c>, of: u32) -> Int<'c> {
    if number.known().is_some() || of == 1 {
        return number;
    }
    let operands = [number, number.like(-i64::from(of))].map(|it| cx.emit.value(it));
    let mask =
        cx.emit.insert(NewOp::new(Binary::BitwiseAnd.into(), &operands).result(cx.emit.word.ty));
    mask.set_attribute(ASSUMED, cx.context.unit());
    cx.emit.word.of(mask.result())
}
