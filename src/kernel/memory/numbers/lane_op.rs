//! An op of `arith` or `math`, described apart from its types.
//!
//! Emulation applies one source op to each lane, often in a wider type than the source has. A
//! [`LaneOp`] holds what is the same each time. The integer, float and vector lowerings share it.

use crate::kernel::memory::cursor::Cursor;
use crate::kernel::memory::shape::Lane;
use crate::mlir::{Attribute, AttributeExt, Failure, NewOp, Op, Value};
use crate::predicate::{FloatPredicate, IntPredicate};

/// The value of one lane, with its type.
pub type Operand<'c> = (Value<'c>, Lane<'c>);

/// An op's name, with the attributes that hold in any type. Flags such as `overflow<nsw>` do not
/// hold in a wider type, so they are dropped.
#[derive(Clone, Copy)]
pub struct LaneOp<'c> {
    pub name: &'c str,
    pub predicate: Option<Attribute<'c>>,
    pub fastmath: Option<Attribute<'c>>,
    pub rounding: Option<Attribute<'c>>,
}

impl<'c> LaneOp<'c> {
    /// Describes an op that has no attributes.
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

    /// Returns the predicate of an `arith.cmpi`.
    pub(super) fn int_predicate(self) -> IntPredicate {
        let number = self.predicate.and_then(Attribute::to_integer);
        number.and_then(IntPredicate::from_repr).expect("a verified cmpi has a predicate")
    }

    /// Returns the predicate of an `arith.cmpf`.
    pub(super) fn float_predicate(self) -> FloatPredicate {
        let number = self.predicate.and_then(Attribute::to_integer);
        number.and_then(FloatPredicate::from_repr).expect("a verified cmpf has a predicate")
    }
}

/// Emits `op` itself, on types that the target has.
pub fn native_op<'c>(
    cx: &Cursor<'_, 'c>,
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
    cx.emit.insert(new).results().collect()
}

/// Reports that the current op has no emulation.
pub fn not_emulated<'c>(cx: &Cursor<'_, 'c>) -> Failure {
    cx.fail(unsupported!(
        "the target lacks one of its types, and it is not among the ops that \
         spirvane emulates; use the target's own numbers, in vectors of 2 to 4"
    ))
}
