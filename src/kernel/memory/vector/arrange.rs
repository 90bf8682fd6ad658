//! Ops that only put lanes, or their bits, in another order.

use super::Lanes;
use super::grid::{offsets, pick, strides};
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::Op;

impl<'c> Lowering<'_, 'c> {
    pub(super) fn all_operand_lanes(&mut self, op: Op<'c>) -> Result<Lanes<'c>> {
        Ok(op.operands().map(|it| self.lanes_of(it)).collect::<Result<Vec<_>>>()?.concat())
    }

    pub(super) fn lower_to_elements(&mut self, op: Op<'c>) -> Result<()> {
        let lanes = self.all_operand_lanes(op)?;
        op.results().zip(lanes).try_for_each(|(result, lane)| self.define(result, &[lane]))
    }

    /// `vector.step`.
    pub(super) fn count_lanes(&mut self, op: Op<'c>) -> Result<Lanes<'c>> {
        let shape = self.shape(op.result().ty())?;
        Ok((0..shape.count() as u128)
            .map(|number| self.lane_with_bits(number, shape.lane))
            .collect())
    }

    pub(super) fn broadcast(&mut self, op: Op<'c>) -> Result<Lanes<'c>> {
        let ((lanes, from), to) = (self.grid(op.operand(0))?, self.sizes(op.result())?);
        let mut steps = vec![0; to.len().saturating_sub(from.len())];
        steps.extend(
            from.iter().zip(strides(&from)).map(|(&size, step)| if size == 1 { 0 } else { step }),
        );
        Ok(pick(&lanes, &offsets(&to, &steps)))
    }

    pub(super) fn transpose_lanes(&mut self, op: Op<'c>) -> Result<Lanes<'c>> {
        let ((lanes, sizes), order) = (self.grid(op.operand(0))?, self.list(op, "permutation")?);
        Ok(pick(&lanes, &offsets(&pick(&sizes, &order), &pick(&strides(&sizes), &order))))
    }

    /// Of a matrix in column-major order. MLIR 22 has dropped the op.
    pub(super) fn flat_transpose(&mut self, op: Op<'c>) -> Result<Lanes<'c>> {
        let (rows, columns) = (self.number(op, "rows")?, self.number(op, "columns")?);
        let lanes = self.lanes_of(op.operand(0))?;
        let counts = [rows.saturating_mul(columns), self.shape(op.result().ty())?.count()];
        if counts != [lanes.len(); 2] {
            return Err(self.fail("its rows and columns do not match its vectors; correct them"));
        }
        Ok(pick(&lanes, &offsets(&[rows, columns], &[1, rows])))
    }

    pub(super) fn shuffle_lanes(&mut self, op: Op<'c>) -> Result<Lanes<'c>> {
        let (lanes, picks) = (self.all_operand_lanes(op)?, self.list(op, "mask")?);
        let row: usize = self.sizes(op.result())?.iter().skip(1).product();
        Ok(picks.into_iter().flat_map(|pick| &lanes[pick * row..][..row]).copied().collect())
    }

    pub(super) fn interleave(&mut self, op: Op<'c>) -> Result<Lanes<'c>> {
        let lanes = self.all_operand_lanes(op)?;
        let half = lanes.len() / 2;
        Ok(pick(&lanes, &offsets(&[half, 2], &[1, half])))
    }

    pub(super) fn deinterleave(&mut self, op: Op<'c>) -> Result<()> {
        let lanes = self.all_operand_lanes(op)?;
        op.results().enumerate().try_for_each(|(first, result)| {
            self.define(result, &Vec::from_iter(lanes[first..].iter().step_by(2).copied()))
        })
    }

    /// The lanes on both sides are one stream of bits, with no gaps and the first lane lowest.
    pub(super) fn bitcast(&mut self, op: Op<'c>) -> Result<Lanes<'c>> {
        let (from, to) = (self.shape(op.operand(0).ty())?, self.shape(op.result().ty())?);
        let lanes = self.all_operand_lanes(op)?;
        if lanes.len() * from.lane.repr.bits() as usize != to.count() * to.lane.repr.bits() as usize
        {
            return Err(
                self.fail("an index has 32 bits here, so the two sizes differ; cast it first")
            );
        }
        self.recut(&lanes, from.lane, to.lane)
    }
}
