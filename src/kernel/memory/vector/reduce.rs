//! Lowers vector reductions and scans.
//!
//! Each combines the lanes in order, starting from its accumulator if it has one, so a float result
//! is the one that MLIR defines. Any reassociation that the op's flags allow is left to the Vulkan
//! driver.
//!
//! ```text
//! vector.reduction <add>, %v, %acc : vector<3xf32>        ((%acc + %v0) + %v1) + %v2
//! ```

use super::grid::{offsets, projected, strides};
use super::masks::{Guard, Mask, select_if};
use super::operands::{Lanes, lanes_and_sizes, list_attribute, number_attribute};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::numbers::{LaneMap, LaneOp, Operand, apply, lane_from_bits};
use crate::kernel::memory::shape::Lane;
use crate::mlir::{Op, Value, ops};

/// The op that a `#vector.kind` stands for, on one type of lane.
#[derive(Clone, Copy)]
pub struct Combiner<'c> {
    pub op: LaneOp<'c>,
    pub lane: Lane<'c>,
}

impl<'c> Combiner<'c> {
    /// Returns a combiner with another op on the same type of lane. For a float lane that is the op
    /// named `float`, with the same flags. Otherwise it is the op named `integer`.
    pub fn with(self, float: &'c str, integer: &'c str) -> Self {
        let op = match self.lane.repr.format() {
            Some(_) => LaneOp { name: float, ..self.op },
            None => LaneOp::named(integer),
        };
        Self { op, ..self }
    }

    /// Returns the encoding of the op's identity element.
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

/// Returns the combiner for the `kind` attribute of `op`, on the lanes of its result.
pub fn combiner_of<'c>(cx: &mut Cursor<'_, 'c>, op: Op<'c>) -> Result<Combiner<'c>> {
    let lane = cx.shape(op.result().ty())?.lane;
    let kind = cx.context.syntax_of(op, "kind");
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
            return Err(
                cx.fail(invalid!("the kind {kind} is not for its type of number; use another"))
            );
        }
    };
    let fastmath = lane.repr.format().and(op.attribute("fastmath"));
    Ok(Combiner { op: LaneOp { fastmath, ..LaneOp::named(name) }, lane })
}

/// Emits the combiner's op on `operands`.
pub fn combine<'c>(
    cx: &mut Cursor<'_, 'c>,
    how: Combiner<'c>,
    operands: &[Operand<'c>],
) -> Result<Value<'c>> {
    Ok(apply(cx, how.op, operands, &[how.lane])?[0])
}

/// Combines `term` into `total` if `guard` holds, and returns the new total.
fn accumulate<'c>(
    cx: &mut Cursor<'_, 'c>,
    how: Combiner<'c>,
    total: Value<'c>,
    term: Value<'c>,
    guard: Guard<'c>,
) -> Result<Value<'c>> {
    if guard == Guard::Never {
        return Ok(total);
    }
    let new = combine(cx, how, &[(total, how.lane), (term, how.lane)])?;
    select_if(cx, guard, new, total, how.lane)
}

/// Lowers `vector.reduction`. With no accumulator it starts from the first lane, unless that may be
/// masked off.
pub fn reduction<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
    mask: Mask<'_, 'c>,
) -> Result<Lanes<'c>> {
    let (how, terms) = (combiner_of(cx, op)?, lane_map.lanes_of(cx, op.operand(0))?);
    let (mut total, first) = match op.operands().nth(1) {
        Some(accumulator) => (lane_map.lanes_of(cx, accumulator)?[0], 0),
        None if Guard::at(mask, 0) == Guard::Always => (terms[0], 1),
        None => (lane_from_bits(cx, how.identity(), how.lane), 0),
    };
    for (point, &term) in terms.iter().enumerate().skip(first) {
        total = accumulate(cx, how, total, term, Guard::at(mask, point))?;
    }
    Ok(vec![total])
}

pub fn multi_reduction<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
    mask: Mask<'_, 'c>,
) -> Result<Lanes<'c>> {
    let (how, (terms, sizes)) =
        (combiner_of(cx, op)?, lanes_and_sizes(cx, lane_map, op.operand(0))?);
    let reduced = list_attribute(cx, op, "reduction_dims")?;
    let kept = Vec::from_iter((0..sizes.len()).filter(|dimension| !reduced.contains(dimension)));
    let mut totals = lane_map.lanes_of(cx, op.operand(1))?.to_vec();
    for (point, at) in projected(&sizes, &kept).into_iter().enumerate() {
        let total = cx.expect(totals.get(at).copied())?;
        totals[at] = accumulate(cx, how, total, terms[point], Guard::at(mask, point))?;
    }
    Ok(totals)
}

/// Lowers `vector.scan` as upstream does: only an exclusive scan reads the initial value, and the
/// second result is the last slice of the first.
pub fn scan<'c>(cx: &mut Cursor<'_, 'c>, lane_map: &mut LaneMap<'c>, op: Op<'c>) -> Result<()> {
    let (how, (terms, mut sizes)) =
        (combiner_of(cx, op)?, lanes_and_sizes(cx, lane_map, op.operand(0))?);
    let (dimension, strides) = (number_attribute(cx, op, "reduction_dim")?, strides(&sizes));
    let (stride, length) = (strides[dimension], std::mem::replace(&mut sizes[dimension], 1));
    let is_inclusive = number_attribute(cx, op, "inclusive")? != 0;

    let (mut scanned, mut totals) =
        (terms.to_vec(), lane_map.lanes_of(cx, op.operand(1))?.to_vec());
    for (total, start) in totals.iter_mut().zip(offsets(&sizes, &strides)) {
        if is_inclusive {
            *total = terms[start];
        }
        scanned[start] = *total;
        for at in (1..length).map(|step| start + step * stride) {
            let term = terms[if is_inclusive { at } else { at - stride }];
            *total = accumulate(cx, how, *total, term, Guard::Always)?;
            scanned[at] = *total;
        }
    }
    op.results()
        .zip([scanned, totals])
        .try_for_each(|(result, lanes)| lane_map.define(cx, result, &lanes))
}
