//! Constants as lanes. They stay recognisable, so that what is computed from them can be folded.

use half::f16;

use super::shape::{Lane, Repr, Shape};
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Attribute, AttributeExt, AttributeParts, NewOp, Op, Value, ops};
use crate::passes::emitter::{Int, IntType};
use crate::spirv::Scalar;

impl<'c> Lowering<'_, 'c> {
    /// The lanes of an `arith.constant` or a `complex.constant`.
    pub(super) fn constant_lanes(
        &mut self,
        op: Op<'c>,
        shape: &Shape<'c>,
    ) -> Result<Vec<Value<'c>>> {
        let value = self.expect(op.attribute("value"))?;
        let all_bits = constant_bits(value).or_else(|| self.resource_bits(value, shape));
        let all_bits = all_bits.ok_or_else(|| {
            self.fail(
                "its numbers are missing, or in a form that spirvane cannot read; use dense<[...]>",
            )
        })?;
        let mut lanes = Vec::new();
        for bits in all_bits {
            if shape.lane.repr == Repr::Index {
                self.known_index(bits as i64)?;
            }
            lanes.push(self.lane_with_bits(bits, shape.lane));
        }
        // A splat has given only one.
        Ok(lanes.into_iter().cycle().take(shape.count()).collect())
    }

    /// In a `dense_resource` each lane takes whole bytes, and an index takes eight.
    fn resource_bits(&self, value: Attribute<'c>, shape: &Shape<'c>) -> Option<Vec<u128>> {
        let bytes = self.context.resource_bytes(value)?;
        let size = match shape.lane.repr {
            Repr::Index => 8,
            repr => repr.bits().div_ceil(8) as usize,
        };
        let number =
            |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte));
        (bytes.len() == size * shape.count()).then(|| bytes.chunks(size).map(number).collect())
    }

    /// A zero for each lane of `value`.
    pub fn zeros(&mut self, value: Value<'c>) -> Result<Vec<Value<'c>>> {
        let shape = self.shape(value.ty())?;
        Ok(vec![self.lane_with_bits(0, shape.lane); shape.count()])
    }

    /// False if `value` is not made of numbers.
    pub fn define_as_zero(&mut self, value: Value<'c>) -> bool {
        self.known_shape(value.ty()).is_some()
            && self.zeros(value).and_then(|zeros| self.define(value, &zeros)).is_ok()
    }

    pub fn lane_with_bits(&mut self, bits: u128, lane: Lane<'c>) -> Value<'c> {
        let words = self.known_words(bits, lane.repr.words());
        self.lane_from(&words, lane)
    }

    pub fn truth(&mut self, truth: bool) -> Value<'c> {
        self.emit.value(IntType::new(self.context, Scalar::Bool).known(truth))
    }

    pub(super) fn known_words(&self, bits: u128, count: usize) -> Vec<Int<'c>> {
        (0..count).map(|at| self.emit.word.known((bits >> (32 * at)) as u32)).collect()
    }

    /// None unless the words are known. A NaN is left to a bitcast, which keeps its payload.
    pub(super) fn native_constant(
        &mut self,
        words: &[Int<'c>],
        scalar: Scalar,
    ) -> Option<Value<'c>> {
        let bits = known_bits(words)? as u64;
        let number = match scalar {
            Scalar::Bool => return Some(self.truth(bits as u8 != 0)),
            Scalar::Float(16) => f16::from_bits(bits as u16).into(),
            Scalar::Float(32) => f32::from_bits(bits as u32).into(),
            Scalar::Float(_) => f64::from_bits(bits),
            _ => {
                return Some(
                    self.emit.value(IntType::new(self.context, scalar).known(bits as i64)),
                );
            }
        };
        let ty = self.native_lane(scalar).holder;
        let value = (!number.is_nan()).then(|| [("value", Attribute::float(ty, number))])?;
        Some(
            self.emit
                .insert(NewOp::new(ops::spirv::CONSTANT, &[]).attributes(&value).result(ty))
                .result(),
        )
    }
}

/// The number in these words, the low one first, if all are known.
pub fn known_bits(words: &[Int]) -> Option<u128> {
    let join = |high: u128, word: &Int| Some(high << 32 | u128::from(word.known()? as u32));
    words.iter().rev().try_fold(0, join)
}

/// The bits of a scalar, if a constant op gives it.
pub fn native_bits(value: Value) -> Option<u64> {
    let op = value
        .defining_op()
        .filter(|op| matches!(op.name(), ops::arith::CONSTANT | ops::spirv::CONSTANT))?;
    op.attribute("value")?.to_bits()?.first().copied()
}

/// The bits of a constant's lanes, or of the one number in a splat.
pub fn constant_bits(value: Attribute) -> Option<Vec<u128>> {
    match value.parts() {
        AttributeParts::Array(parts) => {
            Some(parts.into_iter().map(constant_bits).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => value.to_wide_bits(),
    }
}
