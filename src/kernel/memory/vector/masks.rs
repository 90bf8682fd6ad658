//! Vector masks, as one condition for each lane.
//!
//! Many lanes of a mask are often known at compile time. A [`Guard`] tells those from the lanes
//! that are known only at run time, so the constant ones cost no branch and no select:
//!
//! ```text
//! vector.create_mask %c1, %n : vector<2x2xi1>       [When(0 < %n), When(1 < %n), Never, Never]
//! ```

use super::operands::{Lanes, list_attribute, sizes_of};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::numbers::{LaneMap, select_lane};
use crate::kernel::memory::shape::Lane;
use crate::mlir::{Op, Value, ops};
use crate::passes::emitter::{Int, constant_value};

/// The condition under which a lane is enabled.
#[derive(Clone, Copy, PartialEq)]
pub enum Guard<'c> {
    Never,
    Always,
    /// The lane is enabled if this bool is true at run time.
    When(Value<'c>),
}

/// A guard for each point of an op's iteration space. An empty mask enables every point.
pub type Mask<'m, 'c> = &'m [Guard<'c>];

impl<'c> Guard<'c> {
    /// Returns the guard of one point of `mask`.
    pub fn at(mask: Mask<'_, 'c>, point: usize) -> Self {
        mask.get(point).copied().unwrap_or(Self::Always)
    }

    fn known(holds: bool) -> Self {
        if holds { Self::Always } else { Self::Never }
    }

    fn of(bool: Value<'c>) -> Self {
        constant_value(bool).map_or(Self::When(bool), |number| Self::known(number != 0))
    }
}

/// Returns the guards of an op's own mask operand, if it has one, combined with `outer`.
pub fn mask_guards<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    own: Option<Value<'c>>,
    outer: Mask<'_, 'c>,
) -> Result<Vec<Guard<'c>>> {
    let Some(own) = own else { return Ok(outer.into()) };
    let lanes = lane_map.lanes_of(cx, own)?;
    let within = |(point, &lane)| both(cx, Guard::at(outer, point), Guard::of(lane));
    Ok(lanes.iter().enumerate().map(within).collect())
}

/// Returns the guard that holds when both do.
pub fn both<'c>(cx: &Cursor<'_, 'c>, one: Guard<'c>, other: Guard<'c>) -> Guard<'c> {
    match (one, other) {
        (Guard::Never, _) | (_, Guard::Never) => Guard::Never,
        (Guard::Always, guard) | (guard, Guard::Always) => guard,
        _ if one == other => one,
        (Guard::When(one), Guard::When(other)) => {
            Guard::When(cx.emit.op(ops::spirv::LOGICAL_AND, &[one, other], cx.emit.bool))
        }
    }
}

/// Tests `0 <= index < size`. One unsigned comparison does it, as a negative index is then large.
pub fn in_bounds<'c>(cx: &mut Cursor<'_, 'c>, index: Int<'c>, size: Int<'c>) -> Guard<'c> {
    match index.known().zip(size.known()) {
        Some((index, size)) => Guard::known((0..size).contains(&index)),
        None => Guard::When(cx.emit.compare(ops::spirv::U_LESS_THAN, index, size)),
    }
}

/// Returns `then` where `guard` holds, and `otherwise` elsewhere.
pub fn select_if<'c>(
    cx: &mut Cursor<'_, 'c>,
    guard: Guard<'c>,
    then: Value<'c>,
    otherwise: Value<'c>,
    lane: Lane<'c>,
) -> Result<Value<'c>> {
    match guard {
        Guard::Never => Ok(otherwise),
        Guard::Always => Ok(then),
        Guard::When(condition) => select_lane(cx, condition, then, otherwise, lane),
    }
}

/// Lowers `vector.create_mask` or `vector.constant_mask`, which is true in a box at the origin.
pub fn create_mask<'c>(cx: &mut Cursor<'_, 'c>, op: Op<'c>) -> Result<Lanes<'c>> {
    let word = cx.emit.word;
    let bounds = match op.operand_count() {
        0 => list_attribute(cx, op, "mask_dim_sizes")?
            .into_iter()
            .map(|it| word.known(it as i64))
            .collect(),
        _ => op.operands().map(|it| cx.index(it)).collect::<Result<Vec<_>>>()?,
    };
    // A mask of rank 0 has one bound, so it is treated as having one dimension of size one.
    let sizes = sizes_of(cx, op.result())?.into_iter().chain([1]);
    let mut guards = vec![Guard::Always];
    for (bound, size) in bounds.into_iter().zip(sizes) {
        let steps = Vec::from_iter((0..size as i64).map(|step| match bound.known() {
            Some(bound) => Guard::known(step < bound),
            None => Guard::When(cx.emit.compare(ops::spirv::S_LESS_THAN, word.known(step), bound)),
        }));
        let pairs = guards.iter().flat_map(|&outer| steps.iter().map(move |&inner| (outer, inner)));
        guards = pairs.map(|(outer, inner)| both(cx, outer, inner)).collect();
    }
    let lane = |guard| match guard {
        Guard::When(condition) => condition,
        known => cx.bool_constant(known == Guard::Always),
    };
    Ok(guards.into_iter().map(lane).collect())
}
