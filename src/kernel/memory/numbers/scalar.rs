//! Applies an op of `arith` or `math` to one lane, whose type the target may lack.
//!
//! This is the entry point for elementwise ops, reductions and atomics. It lowers selects and
//! bitcasts, which are alike for every type, and sends any other op to the integer or the float
//! lowering.

use super::bits::compute_lane;
use super::float::float_op;
use super::integer::integer_op;
use super::lane_op::{LaneOp, Operand};
use super::words::{lane_from_words, words_of};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::shape::{Lane, Repr};
use crate::mlir::{Value, ops};
use crate::passes::emitter::constant_value;

/// Emits `op` on `operands`, and returns a value for each lane type in `results`.
pub fn apply<'c>(
    cx: &mut Cursor<'_, 'c>,
    op: LaneOp<'c>,
    operands: &[Operand<'c>],
    results: &[Lane<'c>],
) -> Result<Vec<Value<'c>>> {
    let (first, from) = cx.expect(operands.first().copied())?;
    let to = cx.expect(results.first().copied())?;
    let result = match op.name {
        ops::arith::SELECT => select_lane(cx, first, operands[1].0, operands[2].0, to)?,
        ops::arith::BITCAST if from == to => first,
        ops::arith::BITCAST => compute_lane(cx, operands, to, |bits| bits[0])?,
        _ if from.repr.format().or(to.repr.format()).is_some() => {
            return float_op(cx, op, operands, results);
        }
        _ => return integer_op(cx, op, operands, results),
    };
    Ok(vec![result])
}

/// Emits the op of this name, which has no attributes and one result.
pub fn apply_named<'c>(
    cx: &mut Cursor<'_, 'c>,
    name: &'c str,
    operands: &[Operand<'c>],
    result: Lane<'c>,
) -> Result<Value<'c>> {
    Ok(apply(cx, LaneOp::named(name), operands, &[result])?[0])
}

/// Selects between two lanes. A constant condition, or equal choices, need no op.
pub fn select_lane<'c>(
    cx: &mut Cursor<'_, 'c>,
    condition: Value<'c>,
    then: Value<'c>,
    otherwise: Value<'c>,
    lane: Lane<'c>,
) -> Result<Value<'c>> {
    Ok(match (constant_value(condition), lane.repr) {
        (Some(0), _) => otherwise,
        (Some(_), _) => then,
        _ if then == otherwise => then,
        // Before SPIR-V 1.4, an OpSelect of vectors needs a vector of conditions.
        (None, Repr::Wide(_) | Repr::Float(_)) => {
            let pairs = words_of(cx, then, lane)?.into_iter().zip(words_of(cx, otherwise, lane)?);
            let words = Vec::from_iter(pairs.map(|(a, b)| cx.select(condition, a, b)));
            lane_from_words(cx, &words, lane)
        }
        _ => cx.emit.op(ops::arith::SELECT, &[condition, then, otherwise], lane.holder),
    })
}
