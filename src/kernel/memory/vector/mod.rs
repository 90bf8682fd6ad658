//! Lowers the `vector` dialect, on vectors that are flat lists of lanes.
//!
//! Vulkan's vectors have at most four lanes and one dimension, and MLIR's have any static shape.
//! Because the shapes are static, most of each op is worked out at compile time. A transpose or a
//! slice only reorders the list, and emits nothing. A contraction is a multiply-add for each point
//! of its iteration space. A transfer is an access for each element, under a branch if the element
//! may be masked off or out of bounds:
//!
//! ```text
//! %v = vector.transfer_read %m[%i], %pad : memref<?xf32>, vector<2xf32>
//!
//! %v0, %v1 = if both are inside { load %m[%i], load %m[%i + 1] } else { test each }
//! ```
//!
//! [`optimize`](crate::kernel::optimize) later merges neighbouring accesses into wide ones.

mod arrange;
mod contract;
mod gather;
mod grid;
mod masks;
mod operands;
mod position;
mod reduce;
mod rows;
mod transfer;

use self::arrange::{
    all_operand_lanes, bitcast, broadcast, deinterleave, flat_transpose, interleave, shuffle, step,
    to_elements, transpose,
};
use self::contract::{contract, lower_fma, matrix_multiply, outer_product};
use self::gather::gather_or_scatter;
use self::masks::{Mask, create_mask, mask_guards, select_if};
use self::position::{extract, insert};
use self::reduce::{multi_reduction, reduction, scan};
use self::rows::Direction;
use self::transfer::{load_tile, store_tile, transfer_read, transfer_write};
use super::access::Memrefs;
use super::cursor::{Cursor, Result};
use super::numbers::LaneMap;
use crate::Error;
use crate::kernel::NO_SPIRV_FORM;
use crate::mlir::{Op, TypeLike, ops};

/// Lowers any op of the `vector` dialect.
pub fn lower_vector_op<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &mut LaneMap<'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
) -> Result<()> {
    match op.name() {
        ops::vector::MASK => lower_mask_region(cx, lane_map, memrefs, op),
        _ => lower_masked(cx, lane_map, memrefs, op, &[]),
    }
}

/// Lowers `vector.mask`. Its region holds at most one op, and then yields that one's results.
fn lower_mask_region<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &mut LaneMap<'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
) -> Result<()> {
    let mask = mask_guards(cx, lane_map, Some(op.operand(0)), &[])?;
    let mut body = Vec::from_iter(op.children());
    let terminator = cx.expect(body.pop())?;
    for masked in body {
        cx.op = masked;
        lower_masked(cx, lane_map, memrefs, masked, &mask)?;
    }
    cx.op = op;
    for (result, yielded) in op.results().zip(terminator.operands()) {
        let mut lanes = lane_map.lanes_of(cx, yielded)?.to_vec();
        if let Some(passthru) = op.operands().nth(1) {
            let (passed, lane) = (lane_map.lanes_of(cx, passthru)?, cx.shape(result.ty())?.lane);
            for ((new, &passed), &guard) in lanes.iter_mut().zip(&*passed).zip(&mask) {
                *new = select_if(cx, guard, *new, passed, lane)?;
            }
        }
        lane_map.define(cx, result, &lanes)?;
    }
    Ok(())
}

/// Lowers `op` under the mask of an enclosing `vector.mask`, which is empty if there is none.
fn lower_masked<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &mut LaneMap<'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
    mask: Mask<'_, 'c>,
) -> Result<()> {
    for ty in op.value_types().filter(|ty| ty.is_vector()) {
        cx.shape(ty)?;
    }
    let lanes = match op.name() {
        ops::vector::BROADCAST | ops::other::VECTOR_SPLAT => broadcast(cx, lane_map, op)?,
        ops::vector::TRANSPOSE => transpose(cx, lane_map, op)?,
        ops::other::VECTOR_FLAT_TRANSPOSE => flat_transpose(cx, lane_map, op)?,
        ops::vector::SHAPE_CAST | ops::vector::FROM_ELEMENTS => {
            all_operand_lanes(cx, lane_map, op)?
        }
        ops::vector::TO_ELEMENTS => return to_elements(cx, lane_map, op),
        ops::vector::SHUFFLE => shuffle(cx, lane_map, op)?,
        ops::vector::INTERLEAVE => interleave(cx, lane_map, op)?,
        ops::vector::DEINTERLEAVE => return deinterleave(cx, lane_map, op),
        ops::vector::BITCAST => bitcast(cx, lane_map, op)?,
        ops::vector::STEP => step(cx, op)?,

        ops::vector::EXTRACT
        | ops::other::VECTOR_EXTRACTELEMENT
        | ops::vector::EXTRACT_STRIDED_SLICE => {
            return extract(cx, lane_map, op);
        }
        ops::vector::INSERT
        | ops::other::VECTOR_INSERTELEMENT
        | ops::vector::INSERT_STRIDED_SLICE => {
            return insert(cx, lane_map, op);
        }
        ops::vector::CREATE_MASK | ops::vector::CONSTANT_MASK => create_mask(cx, op)?,

        ops::vector::FMA => return lower_fma(cx, lane_map, op),
        ops::vector::REDUCTION => reduction(cx, lane_map, op, mask)?,
        ops::vector::MULTI_REDUCTION => multi_reduction(cx, lane_map, op, mask)?,
        ops::vector::SCAN => return scan(cx, lane_map, op),
        ops::vector::CONTRACT => contract(cx, lane_map, op, mask)?,
        ops::vector::OUTERPRODUCT => outer_product(cx, lane_map, op, mask)?,
        ops::other::VECTOR_MATRIX_MULTIPLY => matrix_multiply(cx, lane_map, op)?,

        ops::vector::TRANSFER_READ => transfer_read(cx, lane_map, memrefs, op, mask)?,
        ops::vector::TRANSFER_WRITE => return transfer_write(cx, lane_map, memrefs, op, mask),
        ops::vector::LOAD | ops::vector::MASKEDLOAD => load_tile(cx, lane_map, memrefs, op)?,
        ops::vector::STORE | ops::vector::MASKEDSTORE => {
            return store_tile(cx, lane_map, memrefs, op);
        }
        ops::vector::GATHER | ops::vector::EXPANDLOAD => {
            gather_or_scatter(cx, lane_map, memrefs, op, Direction::Load, mask)?
        }
        ops::vector::SCATTER | ops::vector::COMPRESSSTORE => {
            return gather_or_scatter(cx, lane_map, memrefs, op, Direction::Store, mask).map(drop);
        }
        other => return Err(cx.fail(refusal(other))),
    };
    lane_map.define(cx, op.result(), &lanes)
}

/// Explains why the op of this name cannot be lowered.
fn refusal(name: &str) -> Error {
    match name {
        ops::vector::VSCALE | ops::vector::SCALABLE_EXTRACT | ops::vector::SCALABLE_INSERT => {
            unsupported!("SPIR-V's vectors have a fixed length; use fixed sizes")
        }
        ops::vector::PRINT => unsupported!("a kernel has no console; use gpu.printf"),
        ops::vector::TYPE_CAST => unsupported!(
            "a buffer has one element type; use vector.load and vector.store on its source"
        ),
        _ => unsupported!("{NO_SPIRV_FORM}"),
    }
}
