//! The vector ops that only rearrange lanes, or their bits.
//!
//! A vector is a list of lanes at compile time, so a broadcast, transpose or shuffle builds another
//! list of the same values, and emits no instruction of its own:
//!
//! ```text
//! vector.transpose %v, [1, 0] : vector<2x3xf32>       [a b c d e f]  =>  [a d b e c f]
//! ```

use super::grid::{offsets, pick, strides};
use super::operands::{Lanes, lanes_and_sizes, list_attribute, number_attribute, sizes_of};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::numbers::{LaneMap, bitcast_lanes, lane_from_bits};
use crate::mlir::Op;

/// Returns the lanes of all the operands in one list. That is also the whole of
/// `vector.shape_cast` and `vector.from_elements`.
pub fn all_operand_lanes<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
) -> Result<Lanes<'c>> {
    Ok(op.operands().map(|it| lane_map.lanes_of(cx, it)).collect::<Result<Vec<_>>>()?.concat())
}

pub fn to_elements<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &mut LaneMap<'c>,
    op: Op<'c>,
) -> Result<()> {
    let lanes = all_operand_lanes(cx, lane_map, op)?;
    op.results().zip(lanes).try_for_each(|(result, lane)| lane_map.define(cx, result, &[lane]))
}

/// Lowers `vector.step`, whose lanes count up from zero.
pub fn step<'c>(cx: &mut Cursor<'_, 'c>, op: Op<'c>) -> Result<Lanes<'c>> {
    let shape = cx.shape(op.result().ty())?;
    Ok((0..shape.count() as u128).map(|number| lane_from_bits(cx, number, shape.lane)).collect())
}

pub fn broadcast<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
) -> Result<Lanes<'c>> {
    let ((lanes, from), to) =
        (lanes_and_sizes(cx, lane_map, op.operand(0))?, sizes_of(cx, op.result())?);
    // A stride of zero repeats the source along each new dimension, and each of size one.
    let mut steps = vec![0; to.len().saturating_sub(from.len())];
    steps.extend(
        from.iter().zip(strides(&from)).map(|(&size, step)| if size == 1 { 0 } else { step }),
    );
    Ok(pick(&lanes, &offsets(&to, &steps)))
}

pub fn transpose<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
) -> Result<Lanes<'c>> {
    let ((lanes, sizes), order) =
        (lanes_and_sizes(cx, lane_map, op.operand(0))?, list_attribute(cx, op, "permutation")?);
    Ok(pick(&lanes, &offsets(&pick(&sizes, &order), &pick(&strides(&sizes), &order))))
}

/// Lowers `vector.flat_transpose`, whose matrix is in column-major order.
pub fn flat_transpose<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
) -> Result<Lanes<'c>> {
    let (rows, columns) = (number_attribute(cx, op, "rows")?, number_attribute(cx, op, "columns")?);
    let lanes = lane_map.lanes_of(cx, op.operand(0))?;
    let counts = [rows.saturating_mul(columns), cx.shape(op.result().ty())?.count()];
    if counts != [lanes.len(); 2] {
        return Err(
            cx.fail(invalid!("its rows and columns do not match its vectors; correct them"))
        );
    }
    Ok(pick(&lanes, &offsets(&[rows, columns], &[1, rows])))
}

/// Lowers `vector.shuffle`, which picks whole slices along the first dimension.
pub fn shuffle<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
) -> Result<Lanes<'c>> {
    let (lanes, picks) = (all_operand_lanes(cx, lane_map, op)?, list_attribute(cx, op, "mask")?);
    let row: usize = sizes_of(cx, op.result())?.iter().skip(1).product();
    Ok(picks.into_iter().flat_map(|pick| &lanes[pick * row..][..row]).copied().collect())
}

pub fn interleave<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
) -> Result<Lanes<'c>> {
    let lanes = all_operand_lanes(cx, lane_map, op)?;
    let half = lanes.len() / 2;
    Ok(pick(&lanes, &offsets(&[half, 2], &[1, half])))
}

pub fn deinterleave<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &mut LaneMap<'c>,
    op: Op<'c>,
) -> Result<()> {
    let lanes = all_operand_lanes(cx, lane_map, op)?;
    op.results().enumerate().try_for_each(|(first, result)| {
        lane_map.define(cx, result, &Vec::from_iter(lanes[first..].iter().step_by(2).copied()))
    })
}

/// Lowers `vector.bitcast`. MLIR counts an index as 64 bits and a kernel as 32, so the two sides of
/// a valid cast may differ in size here.
pub fn bitcast<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
) -> Result<Lanes<'c>> {
    let (from, to) = (cx.shape(op.operand(0).ty())?, cx.shape(op.result().ty())?);
    let lanes = all_operand_lanes(cx, lane_map, op)?;
    if lanes.len() * from.lane.repr.bits() as usize != to.count() * to.lane.repr.bits() as usize {
        return Err(cx.fail(unsupported!(
            "an index has 32 bits here, so the two sizes differ; cast it first"
        )));
    }
    bitcast_lanes(cx, &lanes, from.lane, to.lane)
}
