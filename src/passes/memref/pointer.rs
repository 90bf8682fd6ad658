//! Lowers the ops that work on a memref's pointer, and not on its elements: the three casts, and
//! `extract_aligned_pointer_as_index`.
//!
//! A memref becomes a bare pointer, with no descriptor to hold an offset, so upstream's tests pin
//! two conventions:
//!
//! ```text
//! memref<?xf32, strided<[1], offset: 4>>   the pointer is the buffer's start; an access adds 4
//! memref<?xf32, strided<[1], offset: ?>>   the pointer has been advanced by the offset
//! ```
//!
//! A cast from one convention to the other would silently address the wrong elements, so every op
//! here checks that the offset survives.

use super::buffer::{Encoding, PointeeKind};
use super::builder::SpirvBuilder;
use super::obstacle::{Obstacle, Outcome};
use super::types::TypeConverter;
use crate::mlir::{AttributeExt, MemRef, Op, Value, ops};
use crate::passes::extent::fits;
use crate::spirv::availability::need;
use crate::spirv::{Capability, StorageClass};

/// Returns the source of a cast that changes nothing. In unreachable code a cast may be its own
/// source, and then it stays.
fn source_of_identity(op: Op) -> Outcome<Value> {
    Obstacle::NoLowering.unless(op.operand(0) != op.result()).map(|()| op.operand(0))
}

/// Lowers a `memref.cast` to its source's pointer.
pub fn cast<'c>(
    types: &mut TypeConverter<'_, 'c>,
    builder: &mut SpirvBuilder<'_, 'c>,
    op: Op<'c>,
) -> Outcome<Value<'c>> {
    let source = op.operand(0);
    if source.ty() == op.result().ty() {
        return source_of_identity(op);
    }
    let (from, to) = (types.of(source)?, types.of(op.result())?);
    Obstacle::PointerTypes.unless(from.pointer == to.pointer)?;
    let offsets = [from.buffer.memref.offset(), to.buffer.memref.offset()];
    // The two conventions agree on an offset of zero.
    Obstacle::MovedPointer.unless(offsets[0] == offsets[1] || offsets.contains(&Some(0)))?;
    Ok(builder.pointer_for(source, &from))
}

/// Lowers a `memref.reinterpret_cast` to its source's pointer, advanced if the result has a dynamic
/// offset.
pub fn reinterpret_cast<'c>(
    types: &mut TypeConverter<'_, 'c>,
    builder: &mut SpirvBuilder<'_, 'c>,
    op: Op<'c>,
) -> Outcome<Value<'c>> {
    let source = op.operand(0);
    let (from, to) = (types.of(source)?, types.of(op.result())?);
    Obstacle::ImageAccess.unless(to.buffer.pointee_kind != PointeeKind::Image)?;
    Obstacle::PointerTypes.unless(from.pointer == to.pointer)?;
    Obstacle::MovedPointer.unless(!from.buffer.memref.has_dynamic_offset())?;
    let offsets = op.attribute("static_offsets").and_then(AttributeExt::to_integers);
    let offset = offsets.and_then(|offsets| offsets.first().copied());
    let offset = MemRef::static_value(offset.ok_or(Obstacle::NoLowering)?);
    if to.buffer.memref.offset().is_some() || offset == Some(0) {
        return Ok(builder.pointer_for(source, &from));
    }

    // The result's offset is dynamic, so its pointer must be advanced.
    const CHAIN: &str = ops::spirv::IN_BOUNDS_PTR_ACCESS_CHAIN;
    let steps_by_element = to.buffer.pointee_kind == PointeeKind::Cell
        && !matches!(to.buffer.encoding, Encoding::Packed(_));
    Obstacle::DynamicOffset.unless(steps_by_element)?;
    to.buffer.legal.and(types.rules.require_indices()).and(types.rules.require_op(CHAIN))?;
    Obstacle::WideIndex.unless(fits(offset.unwrap_or(0), types.rules.index.bits()))?;
    let base = builder.pointer_for(source, &from);
    let offset = match offset {
        Some(offset) => builder.index.known(offset),
        None => builder.index_value(op.operand(1)),
    };
    let offset = builder.emit.value(offset);
    Ok(builder.emit.op(CHAIN, &[base, offset], to.pointer))
}

/// Lowers a `memref.memory_space_cast`. SPIR-V casts only to and from `Generic`, so a cast between
/// two other classes takes two steps.
pub fn space_cast<'c>(
    types: &mut TypeConverter<'_, 'c>,
    builder: &mut SpirvBuilder<'_, 'c>,
    op: Op<'c>,
) -> Outcome<Value<'c>> {
    use StorageClass::{CrossWorkgroup, Function, Generic, Workgroup};
    let source = op.operand(0);
    if source.ty() == op.result().ty() {
        return source_of_identity(op);
    }
    let (from, to) = (types.of(source)?, types.of(op.result())?);
    let pointee = &from.buffer.pointee;
    let is_castable = |class| matches!(class, CrossWorkgroup | Function | Generic | Workgroup);
    Obstacle::SpaceCast.unless(is_castable(from.buffer.class) && is_castable(to.buffer.class))?;
    types.rules.target.require(&[need!(Capability::Kernel)])?;
    types.rules.require_pointer(pointee, Generic)?;
    Obstacle::PointerTypes.unless(*pointee == to.buffer.pointee)?;
    let generic = types.mlir_type(&pointee.clone().pointer(Generic))?;

    let mut pointer = builder.pointer_for(source, &from);
    if from.buffer.class != Generic {
        pointer = builder.emit.op(ops::spirv::PTR_CAST_TO_GENERIC, &[pointer], generic);
    }
    if to.buffer.class != Generic {
        pointer = builder.emit.op(ops::spirv::GENERIC_CAST_TO_PTR, &[pointer], to.pointer);
    }
    Ok(pointer)
}

/// Lowers a `memref.extract_aligned_pointer_as_index` to the address of the buffer's start.
pub fn pointer_as_index<'c>(
    types: &mut TypeConverter<'_, 'c>,
    builder: &mut SpirvBuilder<'_, 'c>,
    op: Op<'c>,
) -> Outcome<Value<'c>> {
    const CONVERT: &str = ops::spirv::CONVERT_PTR_TO_U;
    let ty = types.of(op.operand(0))?;
    let buffer = &ty.buffer;
    Obstacle::MovedPointer.unless(!buffer.memref.has_dynamic_offset())?;
    buffer.legal.and(types.rules.require_indices()).and(types.rules.require_op(CONVERT))?;
    // A device address converts only to a 64-bit integer
    // (VUID-StandaloneSpirv-PhysicalStorageBuffer64-04710).
    let is_device_address =
        buffer.class == StorageClass::PhysicalStorageBuffer && types.rules.index.bits() == 64;
    Obstacle::NoAddress
        .unless(is_device_address || types.rules.target.has(Capability::Addresses))?;
    let pointer = builder.pointer_for(op.operand(0), &ty);
    Ok(builder.emit.op(CONVERT, &[pointer], builder.index.ty))
}
