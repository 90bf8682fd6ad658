//! An op of `arith` or `math` on one lane, whose type the target may lack.

use super::shape::{Lane, Repr};
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Attribute, AttributeExt, NewOp, Op, Value, ops};
use crate::passes::emitter::constant_value;

pub type Operand<'c> = (Value<'c>, Lane<'c>);

/// An op, apart from its types. Flags such as `overflow<nsw>` do not hold in a wider type, so
/// they are left behind.
#[derive(Clone, Copy)]
pub struct LaneOp<'c> {
    pub name: &'c str,
    pub predicate: Option<Attribute<'c>>,
    pub fastmath: Option<Attribute<'c>>,
    pub rounding: Option<Attribute<'c>>,
}

impl<'c> LaneOp<'c> {
    pub fn named(name: &'c str) -> Self {
        Self { name, predicate: None, fastmath: None, rounding: None }
    }

    pub fn of(op: Op<'c>) -> Self {
        Self {
            name: op.name(),
            predicate: op.attribute("predicate"),
            fastmath: op.attribute("fastmath"),
            rounding: op.attribute("roundingmode"),
        }
    }

    /// `addi`, of `arith.addi`.
    pub(super) fn mnemonic(self) -> &'c str {
        self.name.split_once('.').unwrap_or_default().1
    }

    pub(super) fn predicate(self) -> i64 {
        self.predicate.and_then(Attribute::to_integer).unwrap_or_default()
    }
}

impl<'c> Lowering<'_, 'c> {
    /// An op with no flags and one result.
    pub fn scalar_op(
        &mut self,
        name: &'c str,
        predicate: Option<Attribute<'c>>,
        operands: &[Operand<'c>],
        result: Lane<'c>,
    ) -> Result<Value<'c>> {
        Ok(self.apply(LaneOp { predicate, ..LaneOp::named(name) }, operands, &[result])?[0])
    }

    pub fn apply(
        &mut self,
        op: LaneOp<'c>,
        operands: &[Operand<'c>],
        results: &[Lane<'c>],
    ) -> Result<Vec<Value<'c>>> {
        let (first, from) = self.expect(operands.first().copied())?;
        let to = self.expect(results.first().copied())?;
        let result = match op.name {
            ops::arith::SELECT => self.select_lane(first, operands[1].0, operands[2].0, to)?,
            ops::arith::BITCAST if from == to => first,
            ops::arith::BITCAST => self.compute(operands, to, |bits| bits[0])?,
            _ if from.repr.format().or(to.repr.format()).is_some() => {
                return self.float_op(op, operands, results);
            }
            _ => return self.integer_op(op, operands, results),
        };
        Ok(vec![result])
    }

    pub fn select_lane(
        &mut self,
        condition: Value<'c>,
        then: Value<'c>,
        otherwise: Value<'c>,
        lane: Lane<'c>,
    ) -> Result<Value<'c>> {
        Ok(match (constant_value(condition), lane.repr) {
            (Some(0), _) => otherwise,
            (Some(_), _) => then,
            _ if then == otherwise => then,
            // Before SPIR-V 1.4 a select of vectors needs a vector of conditions.
            (None, Repr::Wide(_) | Repr::Float(_)) => {
                let pairs =
                    self.words_of(then, lane)?.into_iter().zip(self.words_of(otherwise, lane)?);
                let words = Vec::from_iter(pairs.map(|(a, b)| self.choose(condition, a, b)));
                self.lane_from(&words, lane)
            }
            _ => self.emit.op(ops::arith::SELECT, &[condition, then, otherwise], lane.holder),
        })
    }

    /// Emits `op` itself, on types that the target has.
    pub(super) fn native_op(
        &mut self,
        op: LaneOp<'c>,
        operands: &[Operand<'c>],
        results: &[Lane<'c>],
    ) -> Vec<Value<'c>> {
        let attributes =
            [("predicate", op.predicate), ("fastmath", op.fastmath), ("roundingmode", op.rounding)];
        let attributes =
            Vec::from_iter(attributes.into_iter().filter_map(|(key, it)| Some((key, it?))));
        let values = Vec::from_iter(operands.iter().map(|&(value, _)| value));
        let types = Vec::from_iter(results.iter().map(|lane| lane.holder));
        let new = NewOp::new(op.name, &values).attributes(&attributes).results(&types);
        self.emit.insert(new).results().collect()
    }
}
