//! Taking a part out of a vector, and putting one in.
//!
//! A part at a static position is just some of the lanes. One at a dynamic position is a chain of
//! selects over the places where it may be.

use std::rc::Rc;

use super::grid::{offsets, pick, strides};
use super::masks::Guard;
use crate::kernel::memory::numbers::Reads;
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Op, Value, ops};
use crate::passes::emitter::Int;
use crate::passes::strided_view::Mixed;

/// A part of a vector.
struct Part<'c> {
    /// Of each lane, from the part's start.
    offsets: Vec<usize>,
    /// Each start that it may have, and when it has that one.
    starts: Vec<(usize, Guard<'c>)>,
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn extract(&mut self, op: Op<'c>) -> Result<()> {
        if !op.result().is_used() {
            return Ok(());
        }
        let (whole, lane) = (self.lanes_of(op.operand(0))?, self.shape(op.result().ty())?.lane);
        let Part { offsets, starts } = self.part(op, 0, op.result())?;
        // A position that is outside gives poison, so the first start need not be tested.
        let mut lanes = pick(&whole[starts[0].0..], &offsets);
        for &(start, guard) in &starts[1..] {
            for (old, offset) in lanes.iter_mut().zip(&offsets) {
                *old = self.select_if(guard, whole[start + offset], *old, lane)?;
            }
        }
        self.define(op.result(), &lanes)
    }

    pub(super) fn insert(&mut self, op: Op<'c>) -> Result<()> {
        let (new, shape) = (self.lanes_of(op.operand(0))?, self.shape(op.result().ty())?);
        let Part { offsets, starts } = self.part(op, 1, op.operand(0))?;
        let mut whole = self.lanes_of(op.operand(1))?;
        if self.is_last_use(op, op.operand(1)) {
            self.lanes.remove(&op.operand(1));
        }
        let lanes = Rc::make_mut(&mut whole);
        for (start, guard) in starts {
            for (&new, offset) in new.iter().zip(&offsets) {
                lanes[start + offset] =
                    self.select_if(guard, new, lanes[start + offset], shape.lane)?;
            }
        }
        match shape.native {
            Some(_) => self.define(op.result(), &whole)?,
            None => drop(self.lanes.insert(op.result(), whole)),
        }
        Ok(())
    }

    /// Whether `insert` may change the list of `whole` in place. A chain of inserts would otherwise
    /// take time and memory for all of the lanes at each link.
    fn is_last_use(&self, insert: Op<'c>, whole: Value<'c>) -> bool {
        let is_done = |user: Op<'c>| {
            user.name().starts_with(ops::vector::EXTRACT)
                && (!user.result().is_used() || self.lanes.contains_key(&user.result()))
        };
        whole.defining_op().is_some_and(|source| source.name().starts_with(ops::vector::INSERT))
            && whole.uses().into_iter().all(|(user, _)| user == insert || is_done(user))
    }

    /// Where `op` has `part`, in its operand number `whole`. Any dynamic positions follow that one.
    fn part(&mut self, op: Op<'c>, whole: usize, part: Value<'c>) -> Result<Part<'c>> {
        let (sizes, part_sizes) = (self.sizes(op.operand(whole))?, self.sizes(part)?);
        let strides = strides(&sizes);
        let mut starts = vec![(0, Guard::Always)];
        for (dimension, index) in self.corner(op, whole + 1)?.into_iter().enumerate() {
            let (size, stride) = (sizes[dimension] as i64, strides[dimension]);
            let steps = match index.known() {
                // A position that is outside gives poison.
                Some(known) => vec![(known.clamp(0, size - 1), Guard::Always)],
                None => Vec::from_iter((0..size).map(|step| {
                    (
                        step,
                        Guard::When(self.emit.compare(
                            ops::spirv::I_EQUAL,
                            index,
                            index.like(step),
                        )),
                    )
                })),
            };
            let pairs =
                starts.iter().flat_map(|outer| steps.iter().map(move |inner| (outer, inner)));
            let deeper = pairs.map(|(&(start, outer), &(step, inner))| {
                (start + step as usize * stride, self.both(outer, inner))
            });
            starts = deeper.collect();
        }
        // Older hosts take a part of rank 1 and one lane for a scalar.
        let inner_strides = &strides[sizes.len().saturating_sub(part_sizes.len())..];
        Ok(Part { offsets: offsets(&part_sizes, inner_strides), starts })
    }

    /// The leading indices of a part's first lane.
    fn corner(&mut self, op: Op<'c>, first_operand: usize) -> Result<Vec<Int<'c>>> {
        let (mut operands, word) = (op.operands_from(first_operand), self.emit.word);
        if op.name().ends_with("strided_slice") {
            return Ok(self
                .list(op, "offsets")?
                .into_iter()
                .map(|at| word.known(at as i64))
                .collect());
        }
        if op.name().ends_with("element") {
            let as_word = |position: Value<'c>| {
                let operand = (self.lanes_of(position)?[0], self.shape(position.ty())?.lane);
                self.as_word(operand, Reads::Unsigned)
            };
            return operands.map(as_word).collect();
        }
        let position = self.expect(Mixed::list(op, "static_position", &mut operands))?;
        position.into_iter().map(|index| self.mixed(index)).collect()
    }
}
