//! Lowers `memref.atomic_rmw`, where one SPIR-V instruction does the same.
//!
//! The other kinds, such as a multiplication or a float's maximum, need a compare-and-swap loop.
//! This pass makes no control flow, so it leaves those to the kernel compiler.

use super::address::Access;
use super::buffer::Encoding;
use super::builder::SpirvBuilder;
use super::obstacle::{Obstacle, Outcome};
use super::packed;
use super::types::TypeConverter;
use crate::mlir::{Lane, Op, Value};
use crate::passes::atomic::{Atomic, Scope, kind_of};

/// Lowers a `memref.atomic_rmw`, and returns the value that the element had before.
pub fn read_modify_write<'c>(
    types: &mut TypeConverter<'_, 'c>,
    builder: &mut SpirvBuilder<'_, 'c>,
    op: Op<'c>,
) -> Outcome<Value<'c>> {
    let access = Access::resolve(types, op, 1)?;
    let buffer = &access.ty.buffer;
    let scope = Scope::of(buffer.class).ok_or(Obstacle::AtomicClass(buffer.class))?;
    let atomic = kind_of(types.context, op).and_then(Atomic::from_repr);
    let atomic = atomic.ok_or(Obstacle::AtomicKind)?;
    match (buffer.encoding, buffer.memref.element.lane) {
        (Encoding::Whole, Lane::Scalar(scalar)) => {
            types.rules.target.require(atomic.requirements(scalar).ok_or(Obstacle::AtomicKind)?)?;
            let address = access.address(builder);
            let pointer = address.cell_pointer(builder, address.position);
            Ok(builder.atomic(atomic, scope, pointer, op.operand(0)))
        }
        (Encoding::Packed(bits), _) => packed::atomic(builder, op, access, bits, atomic, scope),
        _ => Err(Obstacle::AtomicKind),
    }
}
