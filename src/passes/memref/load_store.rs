//! Lowers `memref.load` and `memref.store`.
//!
//! An element that has a cell to itself becomes one `spirv.Load` or `spirv.Store`. A SPIR-V boolean
//! has no size, so an `i1` is stored as a byte and converted at each access. Elements that share a
//! word are left to [`packed`], and texels to [`image`].

use super::address::Access;
use super::buffer::Encoding;
use super::builder::SpirvBuilder;
use super::memory_operands::MemoryOperands;
use super::obstacle::{Obstacle, Outcome};
use super::types::TypeConverter;
use super::{image, packed};
use crate::mlir::{NewOp, Op, Value, ops};
use crate::passes::emitter::IntType;
use crate::spirv::Scalar;

/// Lowers a `memref.load`, and returns the loaded value.
pub fn load<'c>(
    types: &mut TypeConverter<'_, 'c>,
    builder: &mut SpirvBuilder<'_, 'c>,
    op: Op<'c>,
) -> Outcome<Value<'c>> {
    let access = match Access::resolve(types, op, 0) {
        // An image has no addresses, but it has an instruction of its own for a load.
        Err(Obstacle::ImageAccess) => return image::load(types, builder, op),
        other => other?,
    };
    let operands = MemoryOperands::of(op, &access.ty.buffer)?;

    let address = access.address(builder);
    Ok(match address.ty.buffer.encoding {
        Encoding::Whole => address.load_cell(builder, address.position, operands),
        Encoding::BoolByte => {
            let byte = address.load_cell(builder, address.position, operands);
            let byte = IntType::new(builder.context, Scalar::I8).of(byte);
            builder.emit.compare(ops::spirv::I_NOT_EQUAL, byte, byte.like(0))
        }
        Encoding::Packed(bits) => packed::load(builder, op, &address, bits, operands),
    })
}

/// Lowers a `memref.store`.
pub fn store<'c>(
    types: &mut TypeConverter<'_, 'c>,
    builder: &mut SpirvBuilder<'_, 'c>,
    op: Op<'c>,
) -> Outcome<()> {
    let access = Access::resolve(types, op, 1)?;
    let buffer = &access.ty.buffer;
    buffer.writable()?;
    let (encoding, operands) = (buffer.encoding, MemoryOperands::of(op, buffer)?);

    let mut value = match encoding {
        Encoding::Whole => builder.casts.convert(op.operand(0), access.ty.cell),
        Encoding::BoolByte => op.operand(0),
        Encoding::Packed(bits) => return packed::store(builder, op, access, bits),
    };
    let address = access.address(builder);
    let pointer = address.cell_pointer(builder, address.position);
    if encoding == Encoding::BoolByte {
        let byte = builder.emit.bool_to_int(value, IntType::new(builder.context, Scalar::I8));
        value = builder.emit.value(byte);
    }
    builder.memory_op(NewOp::new(ops::spirv::STORE, &[pointer, value]), operands);
    Ok(())
}
