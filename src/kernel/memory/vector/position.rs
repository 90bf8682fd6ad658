//! The vector ops that extract a part of a vector, or insert one.
//!
//! A part at a static position is just some of the lanes. A part at a dynamic position is a chain
//! of selects over the places where it may be:
//!
//! ```text
//! vector.extract %v[%i] : vector<3xf32>       select(%i == 2, %v2, select(%i == 1, %v1, %v0))
//! ```

use std::rc::Rc;

use super::grid::{offsets, pick, strides};
use super::masks::{Guard, both, select_if};
use super::operands::{list_attribute, sizes_of};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::numbers::{ExtendKind, LaneMap, resize_to_word};
use crate::mlir::{Op, Value, ops};
use crate::passes::emitter::Int;
use crate::passes::strided_view::Mixed;

/// Where a part is in the lanes of the whole vector.
struct Part<'c> {
    /// The offset of each of its lanes from its start.
    offsets: Vec<usize>,
    /// Each start that it may have, with the condition under which it has that one.
    starts: Vec<(usize, Guard<'c>)>,
}

/// Lowers `vector.extract`, `vector.extractelement` or `vector.extract_strided_slice`.
pub fn extract<'c>(cx: &mut Cursor<'_, 'c>, lane_map: &mut LaneMap<'c>, op: Op<'c>) -> Result<()> {
    if !op.result().is_used() {
        return Ok(());
    }
    let (whole, lane) = (lane_map.lanes_of(cx, op.operand(0))?, cx.shape(op.result().ty())?.lane);
    let Part { offsets, starts } = locate_part(cx, lane_map, op, 0, op.result())?;
    // A position that is out of bounds gives poison, so the first start can be the default.
    let mut lanes = pick(&whole[starts[0].0..], &offsets);
    for &(start, guard) in &starts[1..] {
        for (old, offset) in lanes.iter_mut().zip(&offsets) {
            *old = select_if(cx, guard, whole[start + offset], *old, lane)?;
        }
    }
    lane_map.define(cx, op.result(), &lanes)
}

/// Lowers `vector.insert`, `vector.insertelement` or `vector.insert_strided_slice`.
pub fn insert<'c>(cx: &mut Cursor<'_, 'c>, lane_map: &mut LaneMap<'c>, op: Op<'c>) -> Result<()> {
    let (new, shape) = (lane_map.lanes_of(cx, op.operand(0))?, cx.shape(op.result().ty())?);
    let Part { offsets, starts } = locate_part(cx, lane_map, op, 1, op.operand(0))?;
    let mut whole = lane_map.lanes_of(cx, op.operand(1))?;
    if is_last_use(lane_map, op, op.operand(1)) {
        lane_map.release(op.operand(1));
    }
    let lanes = Rc::make_mut(&mut whole);
    for (start, guard) in starts {
        for (&new, offset) in new.iter().zip(&offsets) {
            lanes[start + offset] = select_if(cx, guard, new, lanes[start + offset], shape.lane)?;
        }
    }
    match shape.native {
        Some(_) => lane_map.define(cx, op.result(), &whole)?,
        None => lane_map.define_emulated(op.result(), whole),
    }
    Ok(())
}

/// Whether `insert` may change the list of `whole` in place. It may if `whole` comes from another
/// insert, and its other users are all extracts that need no more lowering. A chain of inserts
/// would otherwise copy all of the lanes at each link.
fn is_last_use<'c>(lane_map: &LaneMap<'c>, insert: Op<'c>, whole: Value<'c>) -> bool {
    use ops::other::{VECTOR_EXTRACTELEMENT, VECTOR_INSERTELEMENT};
    use ops::vector::{EXTRACT, EXTRACT_STRIDED_SLICE, INSERT, INSERT_STRIDED_SLICE};
    let is_done = |user: Op<'c>| {
        matches!(user.name(), EXTRACT | EXTRACT_STRIDED_SLICE | VECTOR_EXTRACTELEMENT)
            && (!user.result().is_used() || lane_map.contains(user.result()))
    };
    let source = whole.defining_op().map(Op::name);
    matches!(source, Some(INSERT | INSERT_STRIDED_SLICE | VECTOR_INSERTELEMENT))
        && whole.uses().into_iter().all(|(user, _)| user == insert || is_done(user))
}

/// Locates `part` in the operand of `op` that has the number `whole`. Any dynamic positions follow
/// that operand.
fn locate_part<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
    whole: usize,
    part: Value<'c>,
) -> Result<Part<'c>> {
    let (sizes, part_sizes) = (sizes_of(cx, op.operand(whole))?, sizes_of(cx, part)?);
    let strides = strides(&sizes);
    let mut starts = vec![(0, Guard::Always)];
    for (dimension, index) in first_indices(cx, lane_map, op, whole + 1)?.into_iter().enumerate() {
        let (size, stride) = (sizes[dimension] as i64, strides[dimension]);
        let steps = match index.known() {
            // A position that is out of bounds gives poison, so any lanes will do.
            Some(known) => vec![(known.clamp(0, size - 1), Guard::Always)],
            None => Vec::from_iter((0..size).map(|step| {
                (step, Guard::When(cx.emit.compare(ops::spirv::I_EQUAL, index, index.like(step))))
            })),
        };
        let pairs = starts.iter().flat_map(|outer| steps.iter().map(move |inner| (outer, inner)));
        let deeper = pairs.map(|(&(start, outer), &(step, inner))| {
            (start + step as usize * stride, both(cx, outer, inner))
        });
        starts = deeper.collect();
    }
    // Older MLIR releases accept a vector of one lane in place of a scalar part.
    let inner_strides = &strides[sizes.len().saturating_sub(part_sizes.len())..];
    Ok(Part { offsets: offsets(&part_sizes, inner_strides), starts })
}

/// Returns the leading indices of a part's first lane.
fn first_indices<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
    first_operand: usize,
) -> Result<Vec<Int<'c>>> {
    let (mut operands, word) = (op.operands_from(first_operand), cx.emit.word);
    if matches!(op.name(), ops::vector::EXTRACT_STRIDED_SLICE | ops::vector::INSERT_STRIDED_SLICE) {
        return Ok(list_attribute(cx, op, "offsets")?
            .into_iter()
            .map(|at| word.known(at as i64))
            .collect());
    }
    if matches!(op.name(), ops::other::VECTOR_EXTRACTELEMENT | ops::other::VECTOR_INSERTELEMENT) {
        let as_word = |position: Value<'c>| {
            let operand = (lane_map.lanes_of(cx, position)?[0], cx.shape(position.ty())?.lane);
            resize_to_word(cx, operand, ExtendKind::Zero)
        };
        return operands.map(as_word).collect();
    }
    let position = cx.expect(Mixed::list(op, "static_position", &mut operands))?;
    position.into_iter().map(|index| cx.mixed_index(index)).collect()
}
