//! Memrefs in the Image class: sampled images, which can only be read.

use std::rc::Rc;

use super::Lowering;
use super::access::Hints;
use super::obstacle::{Obstacle, Outcome};
use crate::mlir::{Form, Lane, MemRef, NewOp, Op, Value, ops};
use crate::spirv::{Image, Scalar, Signedness, Target, Type};

/// The texel's scalar, and the sampled image of it.
pub fn sampled_type(memref: &MemRef, target: &Target) -> Outcome<(Scalar, Type)> {
    let (Form::Scalar, Lane::Scalar(texel)) = (memref.element.form, memref.element.lane) else {
        return Err(Obstacle::ImageType);
    };
    let format = match texel {
        Scalar::Float(32) => "R32f",
        Scalar::Float(16) => "R16f",
        Scalar::Int(32, Signedness::Unsigned) => "R32ui",
        Scalar::Int(16, Signedness::Unsigned) => "R16ui",
        // A signless integer is written as an unsigned one, which the format must then match
        // (VUID-StandaloneSpirv-Image-04965). A sampled image need not state its format.
        Scalar::I32 if target.names_vulkan => "Unknown",
        Scalar::Int(32, _) => "R32i",
        Scalar::Int(16, _) => "R16i",
        _ => return Err(Obstacle::ImageType),
    };
    let dim = match memref.sizes.len() {
        1 => "Dim1D",
        2 => "Dim2D",
        3 => "Dim3D",
        _ => return Err(Obstacle::ImageType),
    };
    let image = Image {
        texel: texel.into(),
        dim: dim.into(),
        usage: ["DepthUnknown", "NonArrayed", "SingleSampled", "NeedSampler"].map(Rc::from),
        format: format.into(),
    };
    Ok((texel, Type::SampledImage(Rc::new(image))))
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn load_texel(&mut self, op: Op<'c>) -> Outcome<Value<'c>> {
        let lowered = self.lowered(op.operand(0))?;
        let buffer = &lowered.buffer;
        let (Type::SampledImage(image), &Type::Scalar(texel)) = (&buffer.pointee, &buffer.cell)
        else {
            return Err(Obstacle::ImageType);
        };
        let order = buffer.memref.permutation.as_ref().ok_or(Obstacle::ImageLayout)?;
        let hints = Hints::of(op, buffer)?;
        buffer.accessible?;
        Obstacle::ImageAccess.unless(hints.alignment.is_none())?;
        Obstacle::Host(ops::spirv::IMAGE_FETCH)
            .unless(self.context.has_op(ops::spirv::IMAGE_FETCH))?;

        let context = self.context;
        let ty = |ty: &Type| context.mlir_type(ty);
        let pointer = self.pointer_to(op.operand(0), &lowered);
        let indices = self.indices(op, 1);
        let sampled = self
            .insert_with_hints(
                NewOp::new(ops::spirv::LOAD, &[pointer]).result(ty(&buffer.pointee)),
                hints,
            )
            .result();
        let image = self.emit.op(ops::spirv::IMAGE, &[sampled], ty(&Type::Image(image.clone())));

        // The layout's last position varies fastest, and so is x.
        let axes = Vec::from_iter(
            order.iter().rev().map(|&dimension| self.emit.value(indices[dimension])),
        );
        let coordinate = match axes[..] {
            [x] => x,
            _ => {
                let vector = Type::Vector(self.rules.index, axes.len() as u8);
                self.emit.op(ops::spirv::COMPOSITE_CONSTRUCT, &axes, ty(&vector))
            }
        };
        let channels = self.emit.op(
            ops::spirv::IMAGE_FETCH,
            &[image, coordinate],
            ty(&Type::Vector(texel, 4)),
        );
        Ok(self.emit.extract(context, channels, 0, lowered.cell))
    }
}
