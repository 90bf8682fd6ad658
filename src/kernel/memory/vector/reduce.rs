//! Reductions and scans. Each starts from its accumulator and takes the lanes in order, and leaves
//! any regrouping that the op's flags allow to the driver.

use super::grid::{offsets, projected, strides};
use super::masks::Guard;
use super::{Lanes, Mask};
use crate::kernel::memory::numbers::{Lane, LaneOp, Operand};
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Op, Value, ops};

/// The op that a `#vector.kind` stands for, on one type of lane.
#[derive(Clone, Copy)]
pub struct Combiner<'c> {
    pub op: LaneOp<'c>,
    pub lane: Lane<'c>,
}

impl<'c> Combiner<'c> {
    /// Another op, with the same flags. It is the first for floats, and the second for integers.
    pub fn with(self, float: &'c str, integer: &'c str) -> Self {
        let op = match self.lane.repr.format() {
            Some(_) => LaneOp { name: float, ..self.op },
            None => LaneOp::named(integer),
        };
        Self { op, ..self }
    }

    /// The bits of the result when there is nothing to combine.
    fn identity(self) -> u128 {
        let ones = u128::MAX >> (128 - self.lane.repr.bits());
        match (self.op.name, self.lane.repr.format()) {
            (ops::arith::MULF, Some(format)) => format.one(),
            (ops::arith::MINIMUMF, Some(format)) => format.greatest(),
            (ops::arith::MAXIMUMF, Some(format)) => format.least(),
            (ops::arith::MINNUMF, Some(format)) => format.nan().unwrap_or(format.greatest()),
            (ops::arith::MAXNUMF, Some(format)) => format.nan().unwrap_or(format.least()),
            (ops::arith::MULI, _) => 1,
            (ops::arith::ANDI | ops::arith::MINUI, _) => ones,
            (ops::arith::MINSI, _) => ones >> 1,
            (ops::arith::MAXSI, _) => ones ^ (ones >> 1),
            _ => 0,
        }
    }
}

impl<'c> Lowering<'_, 'c> {
    /// For the kind of `op`, and the lanes of its result.
    pub(super) fn combiner(&mut self, op: Op<'c>) -> Result<Combiner<'c>> {
        let lane = self.shape(op.result().ty())?.lane;
        let kind = self.context.syntax_of(op, "kind");
        let name = match (kind.keyword(), lane.repr.format().is_some()) {
            ("add" | "", true) => ops::arith::ADDF,
            ("mul", true) => ops::arith::MULF,
            ("minnumf", true) => ops::arith::MINNUMF,
            ("maxnumf", true) => ops::arith::MAXNUMF,
            ("minimumf", true) => ops::arith::MINIMUMF,
            ("maximumf", true) => ops::arith::MAXIMUMF,
            ("add" | "", false) => ops::arith::ADDI,
            ("mul", false) => ops::arith::MULI,
            ("and", false) => ops::arith::ANDI,
            ("or", false) => ops::arith::ORI,
            ("xor", false) => ops::arith::XORI,
            ("minsi", false) => ops::arith::MINSI,
            ("minui", false) => ops::arith::MINUI,
            ("maxsi", false) => ops::arith::MAXSI,
            ("maxui", false) => ops::arith::MAXUI,
            (kind, _) => {
                return Err(self.fail(format_args!(
                    "the kind {kind} is not for its type of number; use another"
                )));
            }
        };
        let fastmath = lane.repr.format().and(op.attribute("fastmath"));
        Ok(Combiner { op: LaneOp { fastmath, ..LaneOp::named(name) }, lane })
    }

    pub(super) fn combine(
        &mut self,
        how: Combiner<'c>,
        operands: &[Operand<'c>],
    ) -> Result<Value<'c>> {
        Ok(self.apply(how.op, operands, &[how.lane])?[0])
    }

    /// Combines `term` into `total`, if `guard` holds.
    fn accumulate(
        &mut self,
        how: Combiner<'c>,
        total: Value<'c>,
        term: Value<'c>,
        guard: Guard<'c>,
    ) -> Result<Value<'c>> {
        if guard == Guard::Never {
            return Ok(total);
        }
        let new = self.combine(how, &[(total, how.lane), (term, how.lane)])?;
        self.select_if(guard, new, total, how.lane)
    }

    pub(super) fn reduction(&mut self, op: Op<'c>, mask: Mask<'_, 'c>) -> Result<Lanes<'c>> {
        let (how, terms) = (self.combiner(op)?, self.lanes_of(op.operand(0))?);
        let (mut total, first) = match op.operands().nth(1) {
            Some(accumulator) => (self.lanes_of(accumulator)?[0], 0),
            None if Guard::at(mask, 0) == Guard::Always => (terms[0], 1),
            None => (self.lane_with_bits(how.identity(), how.lane), 0),
        };
        for (point, &term) in terms.iter().enumerate().skip(first) {
            total = self.accumulate(how, total, term, Guard::at(mask, point))?;
        }
        Ok(vec![total])
    }

    pub(super) fn multi_reduction(&mut self, op: Op<'c>, mask: Mask<'_, 'c>) -> Result<Lanes<'c>> {
        let (how, (terms, sizes)) = (self.combiner(op)?, self.grid(op.operand(0))?);
        let reduced = self.list(op, "reduction_dims")?;
        let kept =
            Vec::from_iter((0..sizes.len()).filter(|dimension| !reduced.contains(dimension)));
        let mut totals = self.lanes_of(op.operand(1))?.to_vec();
        for (point, at) in projected(&sizes, &kept).into_iter().enumerate() {
            let total = self.expect(totals.get(at).copied())?;
            totals[at] = self.accumulate(how, total, terms[point], Guard::at(mask, point))?;
        }
        Ok(totals)
    }

    /// As MLIR lowers it, only an exclusive scan reads the initial value, and the second result is
    /// the last slice of the first.
    pub(super) fn scan(&mut self, op: Op<'c>) -> Result<()> {
        let (how, (terms, mut sizes)) = (self.combiner(op)?, self.grid(op.operand(0))?);
        let (dimension, strides) = (self.number(op, "reduction_dim")?, strides(&sizes));
        let (stride, length) = (strides[dimension], std::mem::replace(&mut sizes[dimension], 1));
        let is_inclusive = self.number(op, "inclusive")? != 0;

        let (mut scanned, mut totals) = (terms.to_vec(), self.lanes_of(op.operand(1))?.to_vec());
        for (total, start) in totals.iter_mut().zip(offsets(&sizes, &strides)) {
            if is_inclusive {
                *total = terms[start];
            }
            scanned[start] = *total;
            for at in (1..length).map(|step| start + step * stride) {
                let term = terms[if is_inclusive { at } else { at - stride }];
                *total = self.accumulate(how, *total, term, Guard::Always)?;
                scanned[at] = *total;
            }
        }
        op.results()
            .zip([scanned, totals])
            .try_for_each(|(result, lanes)| self.define(result, &lanes))
    }
}
