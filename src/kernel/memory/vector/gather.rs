//! The ops whose lanes each have an address of their own, along the memref's last dimension.
//!
//! A gather or scatter is given the distances. For `expandload` and `compressstore`, a lane's
//! distance is the number of lanes before it that the mask lets through.

use super::masks::Guard;
use super::rows::{Direction, Traffic};
use super::{Lanes, Mask};
use crate::kernel::memory::numbers::Reads;
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Op, Value, ops};
use crate::passes::emitter::{Binary, Int};

impl<'c> Lowering<'_, 'c> {
    pub(super) fn gather(&mut self, op: Op<'c>, mask: Mask<'_, 'c>) -> Result<Lanes<'c>> {
        self.move_each(op, Direction::Load, mask)
    }

    pub(super) fn scatter(&mut self, op: Op<'c>, mask: Mask<'_, 'c>) -> Result<()> {
        self.move_each(op, Direction::Store, mask).map(drop)
    }

    /// The operands are the memref, its indices, perhaps the distances, the mask, and a vector to
    /// store or to pass through.
    fn move_each(
        &mut self,
        op: Op<'c>,
        direction: Direction,
        outer: Mask<'_, 'c>,
    ) -> Result<Lanes<'c>> {
        let last = op.operand_count() - 1;
        let traffic = self.traffic(direction, op.operand(0), op.operand(last))?;
        if traffic.rank == 0 {
            return Err(self.fail("its memref has no dimension to move along; give it one"));
        }
        let start = self.start(op, &traffic, 1)?;
        let mask = self.guards(Some(op.operand(last - 1)), outer)?;
        let mut lanes = self.lanes_of(op.operand(last))?.to_vec();
        self.expect((mask.len() == lanes.len()).then_some(()))?;
        let distances = match op.name() {
            ops::vector::GATHER | ops::vector::SCATTER => {
                self.given_distances(op.operand(last - 2))?
            }
            _ => self.packed_distances(&mask),
        };
        for ((lane, guard), distance) in lanes.chunks_mut(1).zip(mask).zip(distances) {
            self.guarded(&traffic, guard, lane, |this, lane| {
                this.move_one(&traffic, &start, distance, lane)
            })?;
        }
        Ok(lanes)
    }

    fn move_one(
        &mut self,
        traffic: &Traffic<'c>,
        start: &[Int<'c>],
        distance: Int<'c>,
        lane: &mut [Value<'c>],
    ) -> Result<()> {
        let (mut indices, last) = (start.to_vec(), traffic.rank - 1);
        indices[last] = self.emit.binary(Binary::IAdd, indices[last], distance);
        self.move_row(traffic, &indices, last, lane)
    }

    fn given_distances(&mut self, vector: Value<'c>) -> Result<Vec<Int<'c>>> {
        let (lanes, lane) = (self.lanes_of(vector)?, self.shape(vector.ty())?.lane);
        lanes.iter().map(|&distance| self.as_word((distance, lane), Reads::Signed)).collect()
    }

    fn packed_distances(&mut self, mask: Mask<'_, 'c>) -> Vec<Int<'c>> {
        let word = self.emit.word;
        let mut count = word.known(0);
        let distance = |&guard| {
            let taken = match guard {
                Guard::When(condition) => self.emit.bool_to_int(condition, word),
                known => word.known(known == Guard::Always),
            };
            let next = self.emit.binary(Binary::IAdd, count, taken);
            std::mem::replace(&mut count, next)
        };
        mask.iter().map(distance).collect()
    }
}
