//! Ops on the pointer itself: the three casts, and its address as an index.
//!
//! Where a type's offset is static, the pointer is the buffer's start and each
//! access adds the offset. Where it is dynamic, the pointer already includes
//! it, as upstream's tests pin. No op may cross between the two unnoticed.

use super::Lowering;
use super::buffer::{Encoding, Shape};
use crate::mlir::{AttributeExt, MemRef, Op, Value};
use crate::passes::extent::fits;
use crate::spirv::{Capability, StorageClass};

impl<'c> Lowering<'_, 'c> {
    pub(super) fn cast(&mut self, op: Op<'c>) -> Option<Value<'c>> {
        let source = op.operand(0);
        if source.ty() == op.result().ty() {
            return Some(source).filter(|&source| source != op.result());
        }
        let (from, to) = (self.lowered(source)?, self.lowered(op.result())?);
        let offsets = [from.buffer.memref.offset(), to.buffer.memref.offset()];
        let keeps_pointer = offsets[0] == offsets[1] || offsets.contains(&Some(0));
        (from.pointer == to.pointer && keeps_pointer).then(|| self.pointer_to(source, &from))
    }

    pub(super) fn reinterpret_cast(&mut self, op: Op<'c>) -> Option<Value<'c>> {
        let source = op.operand(0);
        let (from, to) = (self.lowered(source)?, self.lowered(op.result())?);
        let starts_at_base = !from.buffer.memref.has_dynamic_offset();
        if from.pointer != to.pointer || !starts_at_base || to.buffer.shape == Shape::Image {
            return None;
        }
        let offset = MemRef::static_value(*op.attribute("static_offsets")?.to_integers()?.first()?);
        if to.buffer.memref.offset().is_some() || offset == Some(0) {
            return Some(self.pointer_to(source, &from));
        }

        const CHAIN: &str = "spirv.InBoundsPtrAccessChain";
        let steps_by_element =
            to.buffer.shape == Shape::Cell && !matches!(to.buffer.encoding, Encoding::Packed(_));
        let is_legal =
            to.buffer.is_legal && self.rules.allows_indices() && self.rules.target.allows_op(CHAIN);
        if !steps_by_element || !is_legal || !fits(offset.unwrap_or(0), self.rules.index.bits()) {
            return None;
        }
        let base = self.pointer_to(source, &from);
        let offset = match offset {
            Some(offset) => self.index.known(offset),
            None => self.index_value(op.operand(1)),
        };
        let offset = self.emit.value(offset);
        Some(self.emit.op(CHAIN, &[base, offset], to.pointer))
    }

    pub(super) fn space_cast(&mut self, op: Op<'c>) -> Option<Value<'c>> {
        use StorageClass::{CrossWorkgroup, Function, Generic, Workgroup};
        let source = op.operand(0);
        if source.ty() == op.result().ty() {
            return Some(source).filter(|&source| source != op.result());
        }
        let (from, to) = (self.lowered(source)?, self.lowered(op.result())?);
        let pointee = &from.buffer.pointee;
        let classes = [from.buffer.class, to.buffer.class];
        let is_castable = |class| matches!(class, CrossWorkgroup | Function | Generic | Workgroup);
        let is_legal = self.rules.target.has(Capability::Kernel)
            && self.rules.allows_pointer(pointee, Generic);
        if !is_legal || !classes.into_iter().all(is_castable) || *pointee != to.buffer.pointee {
            return None;
        }

        let mut pointer = self.pointer_to(source, &from);
        if from.buffer.class != Generic {
            let generic = self.context.mlir_type(&pointee.clone().pointer(Generic));
            pointer = self.emit.op("spirv.PtrCastToGeneric", &[pointer], generic);
        }
        if to.buffer.class != Generic {
            pointer = self.emit.op("spirv.GenericCastToPtr", &[pointer], to.pointer);
        }
        Some(pointer)
    }

    pub(super) fn pointer_as_index(&mut self, op: Op<'c>) -> Option<Value<'c>> {
        const CONVERT: &str = "spirv.ConvertPtrToU";
        let lowered = self.lowered(op.operand(0))?;
        let starts_at_base = !lowered.buffer.memref.has_dynamic_offset();
        let is_legal = lowered.buffer.is_legal
            && self.rules.allows_indices()
            && self.rules.target.allows_op(CONVERT);
        (starts_at_base && is_legal).then(|| {
            let pointer = self.pointer_to(op.operand(0), &lowered);
            self.emit.op(CONVERT, &[pointer], self.index.ty)
        })
    }
}
