//! Reads the lanes of constant attributes.
//!
//! MLIR keeps a constant's numbers either in the attribute itself, where a splat has only one, or
//! in a `dense_resource` blob. This file reads both as bits, for constant ops, for the initial
//! values of globals, and for the constants of a program's host code.

use super::words::lane_from_bits;
use crate::Error;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::shape::{Repr, Shape};
use crate::mlir::{Attribute, AttributeExt, AttributeParts, Context, Op, Type, TypeExt, Value};

/// The lanes of a constant, as little-endian bytes. A splat has the lanes of only one element.
pub struct ConstantLanes {
    pub bytes: Vec<u8>,
    /// The size of a lane in bytes. Each takes whole bytes, and an index takes eight.
    pub lane_size: usize,
}

impl ConstantLanes {
    /// Returns the bits of each lane.
    pub fn iter(&self) -> impl Iterator<Item = u128> + Clone {
        let number =
            |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte));
        self.bytes.chunks(self.lane_size).map(number)
    }
}

/// Reads an initial value that should have `count` lanes of the type `lane`.
pub fn constant_lanes<'c>(
    context: &Context<'c>,
    value: Attribute<'c>,
    lane: Type<'c>,
    count: usize,
) -> Result<ConstantLanes, Error> {
    let lane_size = lane.bit_width().unwrap_or(64).div_ceil(8) as usize;
    if let Some(lanes) = constant_bits(value) {
        let bytes =
            lanes.into_iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(lane_size));
        return Ok(ConstantLanes { bytes: bytes.collect(), lane_size });
    }
    let bytes = context.resource_bytes(value).ok_or_else(|| {
        unsupported!(
            "its initial value must be a dense<...> of numbers, or a dense_resource \
             whose data is in the file"
        )
    })?;
    match (bytes.len(), count.saturating_mul(lane_size)) {
        (has, needed) if has != needed => {
            Err(invalid!("its dense_resource has {has} bytes, but its type needs {needed}"))
        }
        _ => Ok(ConstantLanes { bytes, lane_size }),
    }
}

/// Emits the lanes of an `arith.constant` or a `complex.constant`.
pub fn lower_constant<'c>(
    cx: &mut Cursor<'_, 'c>,
    op: Op<'c>,
    shape: &Shape<'c>,
) -> Result<Vec<Value<'c>>> {
    let value = cx.expect(op.attribute("value"))?;
    let all_bits = constant_bits(value).or_else(|| resource_bits(cx, value, shape));
    let all_bits = all_bits.ok_or_else(|| {
        cx.fail(unsupported!(
            "its numbers are missing, or in a form that spirvane cannot read; use \
             dense<[...]>"
        ))
    })?;
    let mut lanes = Vec::new();
    for bits in all_bits {
        if shape.lane.repr == Repr::Index {
            cx.known_index(bits as i64)?;
        }
        lanes.push(lane_from_bits(cx, bits, shape.lane));
    }
    // A splat has only one number, which is repeated.
    Ok(lanes.into_iter().cycle().take(shape.count()).collect())
}

/// Returns a zero for each lane of `value`.
pub fn zero_lanes<'c>(cx: &mut Cursor<'_, 'c>, value: Value<'c>) -> Result<Vec<Value<'c>>> {
    let shape = cx.shape(value.ty())?;
    Ok(vec![lane_from_bits(cx, 0, shape.lane); shape.count()])
}

/// Returns the bits of each lane that is in the attribute itself. A splat has only one.
fn constant_bits(value: Attribute) -> Option<Vec<u128>> {
    match value.parts() {
        AttributeParts::Array(parts) => {
            Some(parts.into_iter().map(constant_bits).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => value.to_wide_bits(),
    }
}

/// Returns the bits of each lane of a `dense_resource`, if its data is present and fits `shape`.
fn resource_bits<'c>(
    cx: &Cursor<'_, 'c>,
    value: Attribute<'c>,
    shape: &Shape<'c>,
) -> Option<Vec<u128>> {
    let bytes = cx.context.resource_bytes(value)?;
    let lane_size = match shape.lane.repr {
        Repr::Index => 8,
        repr => repr.bits().div_ceil(8) as usize,
    };
    let fits = bytes.len() == lane_size * shape.count();
    fits.then(|| ConstantLanes { bytes, lane_size }.iter().collect())
}
