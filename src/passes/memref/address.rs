//! Turns a memref and its indices into a pointer to an element. Loads, stores and atomics share it.
//!
//! The work has two steps, because a lowering must not emit anything until it is sure to succeed.
//! [`Access::resolve`] makes the checks, and has no builder to emit with. [`Access::address`] emits
//! the arithmetic, and cannot fail:
//!
//! ```text
//! %m[%i, %j] : memref<4x8xf32, strided<[16, 1], offset: 3>>
//!     =>   position = 3 + %i * 16 + %j
//!          spirv.AccessChain %pointer[0, position]
//! ```
//!
//! The pointer is to a *cell*, an element of the SPIR-V array that holds the memref. A cell is
//! usually one element of the memref, but narrow integers may be packed several to a cell. Only
//! static strides and offsets are lowered; `spirvane-lower-memref` is the pass for dynamic ones.

use std::rc::Rc;

use super::buffer::PointeeKind;
use super::builder::SpirvBuilder;
use super::memory_operands::MemoryOperands;
use super::obstacle::Outcome;
use super::subview::Subview;
use super::types::{ConvertedType, TypeConverter};
use crate::mlir::{NewOp, Op, Value, ops};
use crate::passes::emitter::Int;

/// An access whose address can be computed.
pub struct Access<'c> {
    /// The converted type of `memref`.
    pub ty: Rc<ConvertedType<'c>>,
    /// The op's memref, or else the nearest one with a static layout that it is a view of.
    memref: Value<'c>,
    /// The subviews between the op and `memref`, nearest to the op first.
    subviews: Vec<Subview<'c>>,
    op: Op<'c>,
    /// The number of the op's first index operand.
    first_index: usize,
}

impl<'c> Access<'c> {
    /// Resolves the access of `op`, whose operands from `memref_operand` on are a memref and its
    /// indices.
    pub fn resolve(
        types: &mut TypeConverter<'_, 'c>,
        op: Op<'c>,
        memref_operand: usize,
    ) -> Outcome<Self> {
        let (mut memref, mut subviews) = (op.operand(memref_operand), Vec::new());
        loop {
            let obstacle = match types.of(memref) {
                Ok(ty) => match ty.buffer.addressing {
                    Ok(_) => {
                        ty.buffer.accessible?;
                        return Ok(Self {
                            ty,
                            memref,
                            subviews,
                            op,
                            first_index: memref_operand + 1,
                        });
                    }
                    Err(obstacle) => obstacle,
                },
                Err(obstacle) => obstacle,
            };
            // This memref cannot be addressed, but if it is a subview, its source might be.
            let (index_bits, nesting) = (types.rules.index.bits(), subviews.len());
            let subview = Subview::defining(types.context, memref, index_bits, nesting);
            let subview = subview.ok_or(obstacle)?;
            memref = subview.source();
            subviews.push(subview);
        }
    }

    /// Emits the arithmetic that linearizes the indices.
    pub fn address(self, builder: &mut SpirvBuilder<'_, 'c>) -> Address<'c> {
        let Self { ty, memref, subviews, op, first_index } = self;
        let base = builder.pointer_for(memref, &ty);
        let mut indices = builder.indices(op, first_index);
        for subview in &subviews {
            indices = subview.indices_in_source(builder, &indices);
        }
        let is_wrapped = ty.buffer.pointee_kind == PointeeKind::Struct;
        let member = is_wrapped.then(|| builder.emit.value(builder.index.known(0)));

        let addressing = ty.buffer.addressing.as_ref().expect("a resolved access has addressing");
        let mut position = builder.index.known(addressing.offset);
        for (&index, &stride) in indices.iter().zip(&addressing.strides) {
            position = builder.emit.multiply_add(position, index, builder.index.known(stride));
        }
        Address { ty, base, member, position }
    }
}

/// The address of an element, as a pointer to its buffer and a position in that.
pub struct Address<'c> {
    pub ty: Rc<ConvertedType<'c>>,
    base: Value<'c>,
    /// The index of the array in the struct around it, if there is a struct.
    member: Option<Value<'c>>,
    /// The number of elements before this one. It is also the index of the element's cell,
    /// unless several elements are packed into each.
    pub position: Int<'c>,
}

impl<'c> Address<'c> {
    /// Emits a pointer to the cell of the buffer whose index is `cell`.
    pub fn cell_pointer(&self, builder: &mut SpirvBuilder<'_, 'c>, cell: Int<'c>) -> Value<'c> {
        let emit = &mut builder.emit;
        let (base, cell, ty) = (self.base, emit.value(cell), self.ty.cell_pointer);
        match (self.member, self.ty.buffer.pointee_kind) {
            (Some(member), _) => emit.op(ops::spirv::ACCESS_CHAIN, &[base, member, cell], ty),
            (None, PointeeKind::Cell) => emit.op(ops::spirv::PTR_ACCESS_CHAIN, &[base, cell], ty),
            (None, _) => emit.op(ops::spirv::ACCESS_CHAIN, &[base, cell], ty),
        }
    }

    /// Emits a load of the cell of the buffer whose index is `cell`.
    pub fn load_cell(
        &self,
        builder: &mut SpirvBuilder<'_, 'c>,
        cell: Int<'c>,
        operands: MemoryOperands,
    ) -> Value<'c> {
        let pointer = [self.cell_pointer(builder, cell)];
        let load = NewOp::new(ops::spirv::LOAD, &pointer).result(self.ty.cell);
        builder.memory_op(load, operands).result()
    }
}
