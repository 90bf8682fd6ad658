//! Moves lanes to and from memory, a row at a time and under guards.
//!
//! Every vector op that touches memory ends here. Loads and stores take the same path, and both
//! work on a list of lanes: a store writes the list out, and a load overwrites it. So a lane that
//! is not loaded keeps the padding that it started with:
//!
//! ```text
//! lanes [%pad, %pad], guards [Always, When(%c)]
//!
//! lanes [load %m[%i], scf.if %c { load %m[%i + 1] } else { %pad }]
//! ```

use std::rc::Rc;

use super::masks::Guard;
use crate::kernel::memory::access::{Memrefs, load_element, store_element};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::element::{Element, element_of};
use crate::kernel::memory::view::View;
use crate::mlir::{NewOp, Op, TypeLike, Value, ops};
use crate::passes::emitter::{Binary, Int};

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Load,
    Store,
}

/// What is the same for every element that one vector op loads or stores.
#[derive(Clone)]
pub struct VectorAccess<'c> {
    pub direction: Direction,
    pub memref: Value<'c>,
    pub view: Rc<View<'c>>,
    pub element: Element<'c>,
    /// The rank of the memref.
    pub rank: usize,
}

impl VectorAccess<'_> {
    /// Returns how many lanes an element of the memref has.
    pub fn width(&self) -> usize {
        self.element.shape.count()
    }
}

/// Describes a load or a store of `vector`, and checks that it is made of the memref's elements.
pub fn vector_access<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &Memrefs<'c>,
    direction: Direction,
    memref: Value<'c>,
    vector: Value<'c>,
) -> Result<VectorAccess<'c>> {
    if !memref.ty().is_mem_ref() {
        return Err(cx.fail(unsupported!("a kernel has no tensors; bufferize it first")));
    }
    let (element, shape) = (element_of(cx, memref.ty())?, cx.shape(vector.ty())?);
    if shape.lane != element.shape.lane || !shape.sizes.ends_with(&element.shape.sizes) {
        return Err(cx.fail(unsupported!(
            "its vector is not made of the memref's elements; use one that is, and \
             vector.bitcast"
        )));
    }
    let view = memrefs.view(cx, memref)?;
    Ok(VectorAccess { direction, memref, element, rank: view.sizes.len(), view })
}

/// Returns the indices of the first element, which are the operands of `op` from number `first` on.
pub fn start_indices<'c>(
    cx: &Cursor<'_, 'c>,
    op: Op<'c>,
    access: &VectorAccess<'c>,
    first: usize,
) -> Result<Vec<Int<'c>>> {
    op.operands_from(first).take(access.rank).map(|index| cx.index(index)).collect()
}

/// Loads or stores as many elements as `lanes` has room for, from `start` on along `dimension`.
/// They must all be enabled, and inside the memref.
pub fn move_row<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &mut Memrefs<'c>,
    access: &VectorAccess<'c>,
    start: &[Int<'c>],
    dimension: usize,
    lanes: &mut [Value<'c>],
) -> Result<()> {
    let candidates = memrefs.variables.candidates(cx, access.memref, &access.view);
    // Choose between two variables once for the row. A branch at each element would keep the
    // optimiser from merging the accesses.
    if let [one, other] = &candidates[..] {
        let number = access.view.variable;
        let is_one = cx.emit.compare(ops::spirv::I_EQUAL, number, number.like(one.number as i64));
        return branch_on(cx, access, Guard::When(is_one), lanes, |cx, is_one, lanes| {
            let mut known = access.clone();
            let chosen = if is_one { one } else { other };
            Rc::make_mut(&mut known.view).variable = cx.emit.word.known(chosen.number as i64);
            move_row(cx, memrefs, &known, start, dimension, lanes)
        });
    }
    let shape = &access.element.shape;
    for (step, lanes) in lanes.chunks_mut(access.width()).enumerate() {
        let indices = advance(cx, start, dimension, step);
        let address = memrefs.address_in(cx, access.memref, access.view.clone(), &indices)?;
        let variables = &mut memrefs.variables;
        match (access.direction, shape.native) {
            (Direction::Load, None) => {
                lanes.copy_from_slice(&load_element(cx, variables, &address)?)
            }
            (Direction::Load, Some(_)) => {
                let whole = load_element(cx, variables, &address)?[0];
                lanes.copy_from_slice(&cx.split(whole, lanes.len(), shape.lane.holder));
            }
            (Direction::Store, None) => store_element(cx, variables, &address, lanes)?,
            (Direction::Store, Some(ty)) => {
                let whole = cx.emit.join(lanes, ty);
                store_element(cx, variables, &address, &[whole])?;
            }
        }
    }
    Ok(())
}

/// Works like [`move_row`], with a guard for each element. Neighbours that have the same guard
/// share a branch.
pub fn move_guarded_row<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &mut Memrefs<'c>,
    access: &VectorAccess<'c>,
    start: &[Int<'c>],
    dimension: usize,
    guards: &[Guard<'c>],
    lanes: &mut [Value<'c>],
) -> Result<()> {
    let mut step = 0;
    for run in guards.chunk_by(PartialEq::eq) {
        let lanes = &mut lanes[step * access.width()..][..run.len() * access.width()];
        guarded(cx, access, run[0], lanes, |cx, lanes| {
            let start = advance(cx, start, dimension, step);
            move_row(cx, memrefs, access, &start, dimension, lanes)
        })?;
        step += run.len();
    }
    Ok(())
}

/// Returns the indices that are `step` past `start` along `dimension`.
pub fn advance<'c>(
    cx: &mut Cursor<'_, 'c>,
    start: &[Int<'c>],
    dimension: usize,
    step: usize,
) -> Vec<Int<'c>> {
    let mut indices = start.to_vec();
    if let Some(index) = indices.get_mut(dimension) {
        *index = cx.emit.binary(Binary::IAdd, *index, index.like(step as i64));
    }
    indices
}

/// Emits `then` so that it runs only if `guard` holds. Otherwise `lanes` keep their values.
pub fn guarded<'c>(
    cx: &mut Cursor<'_, 'c>,
    access: &VectorAccess<'c>,
    guard: Guard<'c>,
    lanes: &mut [Value<'c>],
    mut then: impl FnMut(&mut Cursor<'_, 'c>, &mut [Value<'c>]) -> Result<()>,
) -> Result<()> {
    branch_on(
        cx,
        access,
        guard,
        lanes,
        |cx, holds, lanes| if holds { then(cx, lanes) } else { Ok(()) },
    )
}

/// Emits `arm` for each way that `guard` may go, and tells it whether the guard holds. After a
/// load, `lanes` are the results of the branch.
pub fn branch_on<'c>(
    cx: &mut Cursor<'_, 'c>,
    access: &VectorAccess<'c>,
    guard: Guard<'c>,
    lanes: &mut [Value<'c>],
    mut arm: impl FnMut(&mut Cursor<'_, 'c>, bool, &mut [Value<'c>]) -> Result<()>,
) -> Result<()> {
    let Guard::When(condition) = guard else {
        return arm(cx, guard == Guard::Always, lanes);
    };
    let loaded = if access.direction == Direction::Load { lanes.len() } else { 0 };
    let types = vec![access.element.shape.lane.holder; loaded];
    let blocks = [cx.emit.new_block(&[]), cx.emit.new_block(&[])];
    let branch =
        cx.emit.insert(NewOp::new(ops::scf::IF, &[condition]).regions(&blocks).results(&types));
    for (block, holds) in blocks.into_iter().zip([true, false]) {
        let mut own = lanes.to_vec();
        cx.within(block, |cx| {
            arm(cx, holds, &mut own)?;
            cx.yield_values(&own[..loaded]);
            Ok(())
        })?;
    }
    lanes.iter_mut().zip(branch.results()).for_each(|(lane, result)| *lane = result);
    Ok(())
}
