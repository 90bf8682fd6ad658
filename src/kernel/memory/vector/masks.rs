//! Masks, as one guard for each lane. Most are constant in part, and that part costs nothing.

use super::{Lanes, Mask};
use crate::kernel::memory::numbers::Lane;
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Op, Value, ops};
use crate::passes::emitter::{Int, constant_value};

/// When something happens.
#[derive(Clone, Copy, PartialEq)]
pub enum Guard<'c> {
    Never,
    Always,
    When(Value<'c>),
}

impl<'c> Guard<'c> {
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

impl<'c> Lowering<'_, 'c> {
    /// The guards of an op's own mask operand, if it has one, within `outer`.
    pub(super) fn guards(
        &mut self,
        own: Option<Value<'c>>,
        outer: Mask<'_, 'c>,
    ) -> Result<Vec<Guard<'c>>> {
        let Some(own) = own else { return Ok(outer.into()) };
        let lanes = self.lanes_of(own)?;
        let within = |(point, &lane)| self.both(Guard::at(outer, point), Guard::of(lane));
        Ok(lanes.iter().enumerate().map(within).collect())
    }

    pub(super) fn both(&mut self, one: Guard<'c>, other: Guard<'c>) -> Guard<'c> {
        match (one, other) {
            (Guard::Never, _) | (_, Guard::Never) => Guard::Never,
            (Guard::Always, guard) | (guard, Guard::Always) => guard,
            _ if one == other => one,
            (Guard::When(one), Guard::When(other)) => {
                Guard::When(self.emit.op(ops::spirv::LOGICAL_AND, &[one, other], self.emit.bool))
            }
        }
    }

    /// Whether `index` is from zero to below `size`. As unsigned, a negative index is too large.
    pub(super) fn is_inside(&mut self, index: Int<'c>, size: Int<'c>) -> Guard<'c> {
        match index.known().zip(size.known()) {
            Some((index, size)) => Guard::known((0..size).contains(&index)),
            None => Guard::When(self.emit.compare(ops::spirv::U_LESS_THAN, index, size)),
        }
    }

    pub(super) fn select_if(
        &mut self,
        guard: Guard<'c>,
        then: Value<'c>,
        otherwise: Value<'c>,
        lane: Lane<'c>,
    ) -> Result<Value<'c>> {
        match guard {
            Guard::Never => Ok(otherwise),
            Guard::Always => Ok(then),
            Guard::When(condition) => self.select_lane(condition, then, otherwise, lane),
        }
    }

    /// `create_mask` and `constant_mask`: true in a box at the origin.
    pub(super) fn box_mask(&mut self, op: Op<'c>) -> Result<Lanes<'c>> {
        let word = self.emit.word;
        let bounds = match op.operand_count() {
            0 => self
                .list(op, "mask_dim_sizes")?
                .into_iter()
                .map(|it| word.known(it as i64))
                .collect(),
            _ => op.operands().map(|it| self.index(it)).collect::<Result<Vec<_>>>()?,
        };
        // A mask of rank 0 has a bound too.
        let sizes = self.sizes(op.result())?.into_iter().chain([1]);
        let mut guards = vec![Guard::Always];
        for (bound, size) in bounds.into_iter().zip(sizes) {
            let steps = Vec::from_iter((0..size as i64).map(|step| match bound.known() {
                Some(bound) => Guard::known(step < bound),
                None => {
                    Guard::When(self.emit.compare(ops::spirv::S_LESS_THAN, word.known(step), bound))
                }
            }));
            let pairs =
                guards.iter().flat_map(|&outer| steps.iter().map(move |&inner| (outer, inner)));
            guards = pairs.map(|(outer, inner)| self.both(outer, inner)).collect();
        }
        let lane = |guard| match guard {
            Guard::When(condition) => condition,
            known => self.truth(known == Guard::Always),
        };
        Ok(guards.into_iter().map(lane).collect())
    }

    /// `vector.mask`. Its region holds at most one op, and then yields that one's results.
    pub(super) fn lower_mask_region(&mut self, op: Op<'c>) -> Result<()> {
        let mask = self.guards(Some(op.operand(0)), &[])?;
        let mut body = Vec::from_iter(op.children());
        let terminator = self.expect(body.pop())?;
        for masked in body {
            self.current = masked;
            self.lower_masked(masked, &mask)?;
        }
        self.current = op;
        for (result, yielded) in op.results().zip(terminator.operands()) {
            let mut lanes = self.lanes_of(yielded)?.to_vec();
            if let Some(passthru) = op.operands().nth(1) {
                let (passed, lane) = (self.lanes_of(passthru)?, self.shape(result.ty())?.lane);
                for ((new, &passed), &guard) in lanes.iter_mut().zip(&*passed).zip(&mask) {
                    *new = self.select_if(guard, *new, passed, lane)?;
                }
            }
            self.define(result, &lanes)?;
        }
        Ok(())
    }
}
