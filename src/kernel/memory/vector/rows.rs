//! Moving lanes to and from memory, a row at a time, and under guards.
//!
//! Loads and stores take the same path. Both work on a list of lanes: a store writes it out, and a
//! load overwrites it, so that a lane which is not loaded keeps its padding.

use std::rc::Rc;

use super::masks::Guard;
use crate::kernel::memory::element::Element;
use crate::kernel::memory::view::View;
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{NewOp, TypeLike, Value, ops};
use crate::passes::emitter::{Binary, Int};

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Load,
    Store,
}

/// One op's traffic with one memref.
#[derive(Clone)]
pub struct Traffic<'c> {
    pub direction: Direction,
    pub memref: Value<'c>,
    pub view: Rc<View<'c>>,
    pub element: Element<'c>,
    pub rank: usize,
}

impl Traffic<'_> {
    /// How many lanes an element of the memref has.
    pub fn width(&self) -> usize {
        self.element.shape.count()
    }
}

impl<'c> Lowering<'_, 'c> {
    /// `vector` is what is loaded or stored.
    pub(super) fn traffic(
        &mut self,
        direction: Direction,
        memref: Value<'c>,
        vector: Value<'c>,
    ) -> Result<Traffic<'c>> {
        if !memref.ty().is_mem_ref() {
            return Err(self.fail("a kernel has no tensors; bufferize it first"));
        }
        let (element, shape) = (self.element(memref.ty())?, self.shape(vector.ty())?);
        if shape.lane != element.shape.lane || !shape.sizes.ends_with(&element.shape.sizes) {
            return Err(self.fail("its vector is not made of the memref's elements; use one that is, and vector.bitcast"));
        }
        let view = self.view(memref)?;
        Ok(Traffic { direction, memref, element, rank: view.sizes.len(), view })
    }

    /// Moves the elements from `start` on, along `dimension`, that `lanes` has room for. They are
    /// all inside the memref, and none is masked. Every access of a vector op is made here.
    pub(super) fn move_row(
        &mut self,
        traffic: &Traffic<'c>,
        start: &[Int<'c>],
        dimension: usize,
        lanes: &mut [Value<'c>],
    ) -> Result<()> {
        let candidates = self.candidates(traffic.memref, &traffic.view);
        // Each element would search for its variable, and those branches would keep them from merging.
        if let [one, other] = &candidates[..] {
            let number = traffic.view.variable;
            let is_one =
                self.emit.compare(ops::spirv::I_EQUAL, number, number.like(one.number as i64));
            return self.either(traffic, Guard::When(is_one), lanes, |this, is_one, lanes| {
                let mut known = traffic.clone();
                let chosen = if is_one { one } else { other };
                Rc::make_mut(&mut known.view).variable = this.emit.word.known(chosen.number as i64);
                this.move_row(&known, start, dimension, lanes)
            });
        }
        let shape = &traffic.element.shape;
        for (step, lanes) in lanes.chunks_mut(traffic.width()).enumerate() {
            let indices = self.advance(start, dimension, step);
            let address = self.address_in(traffic.memref, traffic.view.clone(), &indices)?;
            match (traffic.direction, shape.native) {
                (Direction::Load, None) => lanes.copy_from_slice(&self.load(&address)?),
                (Direction::Load, Some(_)) => {
                    let whole = self.load(&address)?[0];
                    lanes.copy_from_slice(&self.split(whole, lanes.len(), shape.lane.holder));
                }
                (Direction::Store, None) => self.store(&address, lanes)?,
                (Direction::Store, Some(ty)) => {
                    self.store(&address, &[self.emit.join(lanes, ty)])?
                }
            }
        }
        Ok(())
    }

    /// [`Self::move_row`], with a guard for each element. Neighbours with one guard share a branch.
    pub(super) fn move_guarded_row(
        &mut self,
        traffic: &Traffic<'c>,
        start: &[Int<'c>],
        dimension: usize,
        guards: &[Guard<'c>],
        lanes: &mut [Value<'c>],
    ) -> Result<()> {
        let mut step = 0;
        for run in guards.chunk_by(PartialEq::eq) {
            let lanes = &mut lanes[step * traffic.width()..][..run.len() * traffic.width()];
            self.guarded(traffic, run[0], lanes, |this, lanes| {
                let start = this.advance(start, dimension, step);
                this.move_row(traffic, &start, dimension, lanes)
            })?;
            step += run.len();
        }
        Ok(())
    }

    pub(super) fn advance(
        &mut self,
        start: &[Int<'c>],
        dimension: usize,
        step: usize,
    ) -> Vec<Int<'c>> {
        let mut indices = start.to_vec();
        if let Some(index) = indices.get_mut(dimension) {
            *index = self.emit.binary(Binary::IAdd, *index, index.like(step as i64));
        }
        indices
    }

    pub(super) fn guarded(
        &mut self,
        traffic: &Traffic<'c>,
        guard: Guard<'c>,
        lanes: &mut [Value<'c>],
        mut then: impl FnMut(&mut Self, &mut [Value<'c>]) -> Result<()>,
    ) -> Result<()> {
        self.either(
            traffic,
            guard,
            lanes,
            |this, holds, lanes| if holds { then(this, lanes) } else { Ok(()) },
        )
    }

    /// Emits `arm` for each way that `guard` may go, and tells it which that is.
    pub(super) fn either(
        &mut self,
        traffic: &Traffic<'c>,
        guard: Guard<'c>,
        lanes: &mut [Value<'c>],
        mut arm: impl FnMut(&mut Self, bool, &mut [Value<'c>]) -> Result<()>,
    ) -> Result<()> {
        let Guard::When(condition) = guard else {
            return arm(self, guard == Guard::Always, lanes);
        };
        let loaded = if traffic.direction == Direction::Load { lanes.len() } else { 0 };
        let types = vec![traffic.element.shape.lane.holder; loaded];
        let blocks = [self.emit.new_block(&[]), self.emit.new_block(&[])];
        let branch = self
            .emit
            .insert(NewOp::new(ops::scf::IF, &[condition]).regions(&blocks).results(&types));
        for (block, holds) in blocks.into_iter().zip([true, false]) {
            let mut own = lanes.to_vec();
            self.within(block, |this| {
                arm(this, holds, &mut own)?;
                this.yield_values(&own[..loaded]);
                Ok(())
            })?;
        }
        lanes.iter_mut().zip(branch.results()).for_each(|(lane, result)| *lane = result);
        Ok(())
    }
}
