//! Lowers a load from a memref in the `Image` storage class.
//!
//! Such a memref is a sampled image, which has coordinates instead of addresses and can only be
//! read. A fetch always returns four channels, and the element is the first:
//!
//! ```text
//! %v = memref.load %m[%y, %x] : memref<4x8xf32, #spirv.storage_class<Image>>
//!     =>   %sampled = spirv.Load %pointer
//!          %image = spirv.Image %sampled
//!          %coordinate = spirv.CompositeConstruct %x, %y
//!          %texel = spirv.ImageFetch %image, %coordinate
//!          %v = spirv.CompositeExtract %texel[0]
//! ```

use super::builder::SpirvBuilder;
use super::memory_operands::MemoryOperands;
use super::obstacle::{Obstacle, Outcome};
use super::types::TypeConverter;
use crate::mlir::{NewOp, Op, Value, ops};
use crate::spirv::Type;

/// Lowers a `memref.load` from an image, and returns the loaded value.
pub fn load<'c>(
    types: &mut TypeConverter<'_, 'c>,
    builder: &mut SpirvBuilder<'_, 'c>,
    op: Op<'c>,
) -> Outcome<Value<'c>> {
    let converted = types.of(op.operand(0))?;
    let buffer = &converted.buffer;
    let (Type::SampledImage(image), &Type::Scalar(texel)) = (&buffer.pointee, &buffer.cell) else {
        return Err(Obstacle::ImageType);
    };
    let order = buffer.memref.permutation.as_ref().ok_or(Obstacle::ImageLayout)?;
    let operands = MemoryOperands::of(op, buffer)?;
    buffer.accessible?;
    Obstacle::ImageAccess.unless(operands.alignment.is_none())?;
    Obstacle::NotInMlir(ops::spirv::IMAGE_FETCH)
        .unless(types.context.has_op(ops::spirv::IMAGE_FETCH))?;

    let context = types.context;
    let ty = |ty: &Type| context.mlir_type(ty);
    let pointer = builder.pointer_for(op.operand(0), &converted);
    let indices = builder.indices(op, 1);
    let sampled = builder
        .memory_op(NewOp::new(ops::spirv::LOAD, &[pointer]).result(ty(&buffer.pointee)), operands)
        .result();
    let image = builder.emit.op(ops::spirv::IMAGE, &[sampled], ty(&Type::Image(image.clone())));

    // The last dimension of the layout varies fastest, so it is the x axis.
    let axes =
        Vec::from_iter(order.iter().rev().map(|&dimension| builder.emit.value(indices[dimension])));
    let coordinate = match axes[..] {
        [x] => x,
        _ => {
            let vector = Type::Vector(types.rules.index, axes.len() as u8);
            builder.emit.op(ops::spirv::COMPOSITE_CONSTRUCT, &axes, ty(&vector))
        }
    };
    let channels =
        builder.emit.op(ops::spirv::IMAGE_FETCH, &[image, coordinate], ty(&Type::Vector(texel, 4)));
    Ok(builder.emit.extract(context, channels, 0, converted.cell))
}
