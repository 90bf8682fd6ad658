//! The vector ops whose lanes each have their own address, along the memref's last dimension.
//!
//! A gather or a scatter has each lane's distance from the start as an operand. For `expandload`
//! and `compressstore`, a lane's distance is the number of earlier lanes that the mask enables:
//!
//! ```text
//! vector.expandload %m[%i], [1, 0, 1], %pass        [%m[%i], %pass[1], %m[%i + 1]]
//! ```

use super::masks::{Guard, Mask, mask_guards};
use super::operands::Lanes;
use super::rows::{Direction, VectorAccess, guarded, move_row, start_indices, vector_access};
use crate::kernel::memory::access::Memrefs;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::numbers::{ExtendKind, LaneMap, resize_to_word};
use crate::mlir::{Op, Value, ops};
use crate::passes::emitter::{Binary, Int};

/// Lowers `vector.gather`, `vector.scatter`, `vector.expandload` or `vector.compressstore`. Returns
/// the lanes that are loaded or stored.
///
/// The operands are the memref, its indices, the distances if it has any, the mask, and a vector to
/// store or to pass through.
pub fn gather_or_scatter<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
    direction: Direction,
    outer: Mask<'_, 'c>,
) -> Result<Lanes<'c>> {
    let last = op.operand_count() - 1;
    let access = vector_access(cx, memrefs, direction, op.operand(0), op.operand(last))?;
    if access.rank == 0 {
        return Err(cx.fail(unsupported!("its memref has no dimension to move along; give it one")));
    }
    let start = start_indices(cx, op, &access, 1)?;
    let mask = mask_guards(cx, lane_map, Some(op.operand(last - 1)), outer)?;
    let mut lanes = lane_map.lanes_of(cx, op.operand(last))?.to_vec();
    cx.expect((mask.len() == lanes.len()).then_some(()))?;
    let distances = match op.name() {
        ops::vector::GATHER | ops::vector::SCATTER => {
            given_distances(cx, lane_map, op.operand(last - 2))?
        }
        _ => packed_distances(cx, &mask),
    };
    for ((lane, guard), distance) in lanes.chunks_mut(1).zip(mask).zip(distances) {
        guarded(cx, &access, guard, lane, |cx, lane| {
            move_one(cx, memrefs, &access, &start, distance, lane)
        })?;
    }
    Ok(lanes)
}

/// Loads or stores the element that is `distance` past `start`.
fn move_one<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &mut Memrefs<'c>,
    access: &VectorAccess<'c>,
    start: &[Int<'c>],
    distance: Int<'c>,
    lane: &mut [Value<'c>],
) -> Result<()> {
    let (mut indices, last) = (start.to_vec(), access.rank - 1);
    indices[last] = cx.emit.binary(Binary::IAdd, indices[last], distance);
    move_row(cx, memrefs, access, &indices, last, lane)
}

/// Converts the index vector of a gather or a scatter to words.
fn given_distances<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    vector: Value<'c>,
) -> Result<Vec<Int<'c>>> {
    let (lanes, lane) = (lane_map.lanes_of(cx, vector)?, cx.shape(vector.ty())?.lane);
    lanes.iter().map(|&distance| resize_to_word(cx, (distance, lane), ExtendKind::Sign)).collect()
}

/// Returns, for each lane, how many earlier lanes the mask enables.
fn packed_distances<'c>(cx: &mut Cursor<'_, 'c>, mask: Mask<'_, 'c>) -> Vec<Int<'c>> {
    let word = cx.emit.word;
    let mut count = word.known(0);
    let distance = |&guard| {
        let taken = match guard {
            Guard::When(condition) => cx.emit.bool_to_int(condition, word),
            known => word.known(known == Guard::Always),
        };
        let next = cx.emit.binary(Binary::IAdd, count, taken);
        std::mem::replace(&mut count, next)
    };
    mask.iter().map(distance).collect()
}
