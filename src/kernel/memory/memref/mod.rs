//! Lowers each op that has a memref among its operands or results.
//!
//! An op that makes a memref only computes a view, and an op that asks about one reads the view. An
//! op that touches memory goes through [`access`](super::access), an element at a time:
//!
//! ```text
//! memref.copy %a, %b : memref<8xf32>        scf.for %i = 0 to 8 { store (load @a[%i]), @b[%i] }
//! ```

mod derive;
mod query;
mod reshape;

use std::rc::Rc;

use self::derive::derive_view;
use self::query::lower_query;
use super::access::{
    Address, Memrefs, aligned_view, assume_alignment, load_element, lower_atomic, store_element,
};
use super::cursor::{Cursor, Result};
use super::numbers::LaneMap;
use crate::kernel::facts::Facts;
use crate::mlir::{NewOp, Op, ops};
use crate::passes::emitter::Int;

/// The greatest rank of a `memref.copy`. Each dimension is a loop, and so a level of recursion.
const MAX_COPY_RANK: usize = 32;

/// Lowers `op`. The driver handles `memref.generic_atomic_rmw`, which has a region, and the ops
/// that pass a memref to a region or a call.
pub fn lower_memref_op<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &mut LaneMap<'c>,
    memrefs: &mut Memrefs<'c>,
    facts: &mut Facts<'_, 'c>,
    op: Op<'c>,
) -> Result<()> {
    match op.name() {
        ops::memref::LOAD => lower_load(cx, lane_map, memrefs, op),
        ops::memref::STORE => lower_store(cx, lane_map, memrefs, op),
        ops::memref::ATOMIC_RMW => lower_atomic(cx, lane_map, memrefs, op),
        ops::memref::COPY => lower_copy(cx, memrefs, op, &mut Vec::new()),
        ops::memref::DIM | ops::memref::RANK | ops::memref::EXTRACT_STRIDED_METADATA => {
            lower_query(cx, memrefs, op)
        }
        ops::memref::ASSUME_ALIGNMENT => assume_alignment(cx, memrefs, op),
        ops::memref::DEALLOC | ops::memref::PREFETCH => Ok(()),
        ops::memref::DISTINCT_OBJECTS => {
            op.results().zip(op.operands()).try_for_each(|(new, old)| {
                memrefs.set_view(new, memrefs.view(cx, old)?);
                Ok(())
            })
        }
        ops::memref::REALLOC => Err(cx.fail(unsupported!(
            "a kernel has no heap; allocate the most that it can be at the start"
        ))),
        ops::memref::ALLOC | ops::memref::ALLOCA | ops::memref::GET_GLOBAL => {
            let (memref, no_layout) = (op.result(), &mut std::iter::empty());
            let mut sizes = cx.indices(op, 0)?.into_iter();
            let view = memrefs.origin_view(cx, memref, memref.ty(), &mut sizes, no_layout)?;
            memrefs.set_view(memref, view);
            Ok(())
        }
        _ => {
            let view = derive_view(cx, memrefs, facts, op)?.ok_or_else(|| {
                cx.fail(unsupported!(
                    "it has no form in SPIR-V; rewrite it as loads, stores and views first"
                ))
            })?;
            memrefs.set_view(op.result(), Rc::new(view));
            Ok(())
        }
    }
}

fn lower_load<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &mut LaneMap<'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
) -> Result<()> {
    let address = address_of_access(cx, memrefs, op, 0)?;
    let parts = load_element(cx, &mut memrefs.variables, &address)?;
    lane_map.define(cx, op.result(), &parts)
}

fn lower_store<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
) -> Result<()> {
    let parts = lane_map.parts_of(cx, op.operand(0))?;
    let address = address_of_access(cx, memrefs, op, 1)?;
    store_element(cx, &mut memrefs.variables, &address, &parts)
}

/// Returns the address that a load or a store accesses. Its memref is the operand of this number,
/// and the indices follow.
fn address_of_access<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &Memrefs<'c>,
    op: Op<'c>,
    number: usize,
) -> Result<Address<'c>> {
    let (memref, indices) = (op.operand(number), cx.indices(op, number + 1)?);
    match aligned_view(cx, memrefs, op, memref, &indices)? {
        Some(view) => memrefs.address_in(cx, memref, view, &[]),
        None => memrefs.address(cx, memref, &indices),
    }
}

/// Lowers `memref.copy` to a nest of loops. `indices` has the counters of the loops so far.
fn lower_copy<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
    indices: &mut Vec<Int<'c>>,
) -> Result<()> {
    let (source, target) = (memrefs.view(cx, op.operand(0))?, memrefs.view(cx, op.operand(1))?);
    if source.sizes.len() > MAX_COPY_RANK {
        return Err(cx.fail(over_limit!("its rank is past the limit of {MAX_COPY_RANK}")));
    }
    let Some((&from, &to)) = source.sizes.get(indices.len()).zip(target.sizes.get(indices.len()))
    else {
        let from = memrefs.address(cx, op.operand(0), indices)?;
        let to = memrefs.address(cx, op.operand(1), indices)?;
        let parts = load_element(cx, &mut memrefs.variables, &from)?;
        return store_element(cx, &mut memrefs.variables, &to, &parts);
    };
    // The two sizes are equal at run time, so prefer the one that is a constant.
    let (word, size) = (cx.emit.word, if from.known().is_some() { from } else { to });
    let bounds = [word.known(0), size, word.known(1)].map(|bound| cx.emit.value(bound));
    let body = [cx.emit.new_block(&[word.ty])];
    cx.emit.insert(NewOp::new(ops::scf::FOR, &bounds).regions(&body));
    indices.extend(body[0].arguments().map(|counter| word.of(counter)));
    cx.within(body[0], |cx| lower_copy(cx, memrefs, op, indices).map(|()| cx.yield_values(&[])))
}
