//! Ops on the pointer itself: the three casts, and its address as an index.
//!
//! Where a type's offset is static, the pointer is the buffer's start and each
//! access adds the offset. Where it is dynamic, the pointer already includes
//! it, as upstream's tests pin. No op may cross between the two unnoticed.

use super::Lowering;
use super::buffer::{Encoding, Shape};
use super::obstacle::{Obstacle, Outcome};
use crate::mlir::{AttributeExt, MemRef, Op, Value, ops};
use crate::passes::extent::fits;
use crate::spirv::availability::need;
use crate::spirv::{Capability, StorageClass};

/// The source of a cast that changes nothing. In unreachable code, that may be its own result.
fn source_of_identity(op: Op) -> Outcome<Value> {
    Obstacle::NoLowering.unless(op.operand(0) != op.result()).map(|()| op.operand(0))
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn cast(&mut self, op: Op<'c>) -> Outcome<Value<'c>> {
        let source = op.operand(0);
        if source.ty() == op.result().ty() {
            return source_of_identity(op);
        }
        let (from, to) = (self.lowered(source)?, self.lowered(op.result())?);
        Obstacle::PointerTypes.unless(from.pointer == to.pointer)?;
        let offsets = [from.buffer.memref.offset(), to.buffer.memref.offset()];
        Obstacle::MovedPointer.unless(offsets[0] == offsets[1] || offsets.contains(&Some(0)))?;
        Ok(self.pointer_to(source, &from))
    }

    pub(super) fn reinterpret_cast(&mut self, op: Op<'c>) -> Outcome<Value<'c>> {
        let source = op.operand(0);
        let (from, to) = (self.lowered(source)?, self.lowered(op.result())?);
        Obstacle::ImageAccess.unless(to.buffer.shape != Shape::Image)?;
        Obstacle::PointerTypes.unless(from.pointer == to.pointer)?;
        Obstacle::MovedPointer.unless(!from.buffer.memref.has_dynamic_offset())?;
        let offsets = op.attribute("static_offsets").and_then(AttributeExt::to_integers);
        let offset = offsets.and_then(|offsets| offsets.first().copied());
        let offset = MemRef::static_value(offset.ok_or(Obstacle::NoLowering)?);
        if to.buffer.memref.offset().is_some() || offset == Some(0) {
            return Ok(self.pointer_to(source, &from));
        }

        const CHAIN: &str = ops::spirv::IN_BOUNDS_PTR_ACCESS_CHAIN;
        let steps_by_element =
            to.buffer.shape == Shape::Cell && !matches!(to.buffer.encoding, Encoding::Packed(_));
        Obstacle::DynamicOffset.unless(steps_by_element)?;
        to.buffer.legal.and(self.rules.require_indices()).and(self.rules.require_op(CHAIN))?;
        Obstacle::WideIndex.unless(fits(offset.unwrap_or(0), self.rules.index.bits()))?;
        let base = self.pointer_to(source, &from);
        let offset = match offset {
            Some(offset) => self.index.known(offset),
            None => self.index_value(op.operand(1)),
        };
        let offset = self.emit.value(offset);
        Ok(self.emit.op(CHAIN, &[base, offset], to.pointer))
    }

    pub(super) fn space_cast(&mut self, op: Op<'c>) -> Outcome<Value<'c>> {
        use StorageClass::{CrossWorkgroup, Function, Generic, Workgroup};
        let source = op.operand(0);
        if source.ty() == op.result().ty() {
            return source_of_identity(op);
        }
        let (from, to) = (self.lowered(source)?, self.lowered(op.result())?);
        let pointee = &from.buffer.pointee;
        let is_castable = |class| matches!(class, CrossWorkgroup | Function | Generic | Workgroup);
        Obstacle::SpaceCast
            .unless(is_castable(from.buffer.class) && is_castable(to.buffer.class))?;
        self.rules.target.require(&[need!(Capability::Kernel)])?;
        self.rules.require_pointer(pointee, Generic)?;
        Obstacle::PointerTypes.unless(*pointee == to.buffer.pointee)?;
        let generic = self.context.try_mlir_type(&pointee.clone().pointer(Generic));
        let generic = generic.ok_or(Obstacle::Host("the type of its pointer"))?;

        let mut pointer = self.pointer_to(source, &from);
        if from.buffer.class != Generic {
            pointer = self.emit.op(ops::spirv::PTR_CAST_TO_GENERIC, &[pointer], generic);
        }
        if to.buffer.class != Generic {
            pointer = self.emit.op(ops::spirv::GENERIC_CAST_TO_PTR, &[pointer], to.pointer);
        }
        Ok(pointer)
    }

    pub(super) fn pointer_as_index(&mut self, op: Op<'c>) -> Outcome<Value<'c>> {
        const CONVERT: &str = ops::spirv::CONVERT_PTR_TO_U;
        let lowered = self.lowered(op.operand(0))?;
        let buffer = &lowered.buffer;
        Obstacle::MovedPointer.unless(!buffer.memref.has_dynamic_offset())?;
        buffer.legal.and(self.rules.require_indices()).and(self.rules.require_op(CONVERT))?;
        // VUID-StandaloneSpirv-PhysicalStorageBuffer64-04710.
        let is_device_address =
            buffer.class == StorageClass::PhysicalStorageBuffer && self.rules.index.bits() == 64;
        Obstacle::NoAddress
            .unless(is_device_address || self.rules.target.has(Capability::Addresses))?;
        let pointer = self.pointer_to(op.operand(0), &lowered);
        Ok(self.emit.op(CONVERT, &[pointer], self.index.ty))
    }
}
