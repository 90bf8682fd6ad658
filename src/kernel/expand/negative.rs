//! Avoids `sitofp` of an integer that a driver can prove to be negative.
//!
//! This works around a bug in lavapipe, Mesa's driver for CPUs, when it is built with LLVM 23. If
//! it can prove that the operand of `sitofp` is negative, it wrongly folds an expression such as
//! `bitcast(abs(result)) >> n` to zero. So the integer's magnitude is converted, and the result is
//! negated. That gives the same float, because rounding to nearest is symmetric:
//!
//! ```text
//! %m = arith.minsi %x, -5
//! %f = arith.sitofp %m       =>    %f = %m < 0 ? -uitofp(-%m) : uitofp(%m)
//! ```
//!
//! The new form is right for every integer, but slower, so it is used only where a shallow analysis
//! finds the operand negative. LLVM can prove more than that, as it also looks through calls.

use super::rewriter::{Expansion, Rewriter};
use crate::kernel::facts::{IntegerOp, width_of};
use crate::mlir::{AttributeExt, TypeExt, Value, ops};
use crate::predicate::IntPredicate::Slt;
use crate::spirv::facts::{Fact, Operation};

/// How many ops LLVM's analysis of known bits follows backwards.
const MAX_DEPTH: usize = 6;

/// Expands an `arith.sitofp` if its operand is computed, and a lane of it seems always negative.
pub fn expand<'c>(rewriter: &mut Rewriter<'_, 'c>) -> Expansion<'c> {
    let (integer, ty) = (rewriter.source.operand(0), rewriter.source.result().ty());
    let is_computed = integer.defining_op().is_some_and(|op| op.operand_count() > 0);
    if !is_computed || least_lane(integer, MAX_DEPTH).is_none_or(|fact| fact.most >= 0) {
        return Ok(None);
    }
    let zero = rewriter.constant(integer.ty(), 0);
    let is_negative = rewriter.compare(Slt, integer, zero);
    let opposite = rewriter.binary(ops::arith::SUBI, zero, integer);
    let magnitude = rewriter.select(is_negative, opposite, integer);
    let positive = rewriter.op(ops::arith::UITOFP, &[magnitude], ty);
    let negative = rewriter.op(ops::arith::NEGF, &[positive], ty);
    Ok(Some(vec![rewriter.select(is_negative, negative, positive)]))
}

/// Estimates the range of the lane of `value` that is most likely to be negative. Unlike
/// [`Facts`](crate::kernel::facts::Facts), it looks into vectors. It may then combine the ranges of
/// different lanes and be wrong, which is safe because both forms compute the same value.
fn least_lane(value: Value, depth: usize) -> Option<Fact> {
    let any = Fact::any(width_of(value.ty().lane())?);
    let Some(op) = value.defining_op().filter(|_| depth > 0) else { return Some(any) };
    let operand = |number| least_lane(op.operand(number), depth - 1);
    let fact = match op.name().parse() {
        Ok(IntegerOp::Constant) => {
            let lanes = op.attribute("value")?.to_bits()?.into_iter();
            lanes.map(|bits| Fact::exactly(any.width(), bits.into())).min_by_key(|it| it.most)
        }
        Ok(IntegerOp::Binary(operation)) => operand(0).zip(operand(1)).map(|(a, b)| {
            let keeps_top_bit =
                matches!(operation, Operation::Or | Operation::Max { is_signed: false });
            match keeps_top_bit && a.most.min(b.most) < 0 {
                true => Fact::between(any.width(), any.least, -1),
                false => a.apply(operation, b),
            }
        }),
        Ok(IntegerOp::Select) => operand(1).zip(operand(2)).map(|(a, b)| a.join(b)),
        Ok(IntegerOp::Resize { is_signed }) => {
            operand(0).map(|it| it.resize(any.width(), is_signed))
        }
        _ if op.name() == ops::vector::BROADCAST => operand(0),
        _ => None,
    };
    fact.or(Some(any))
}
