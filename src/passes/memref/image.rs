//! Memrefs in the Image class: sampled images, which can only be read.

use std::rc::Rc;

use super::Lowering;
use super::access::Hints;
use crate::mlir::{Form, Lane, MemRef, NewOp, Op, Value};
use crate::spirv::{Image, Scalar, Signedness, Type};

/// The texel's scalar, and the sampled image of it.
pub fn sampled_type(memref: &MemRef) -> Option<(Scalar, Type)> {
    let (Form::Scalar, Lane::Scalar(texel)) = (memref.element.form, memref.element.lane) else {
        return None;
    };
    let format = match texel {
        Scalar::Float(32) => "R32f",
        Scalar::Float(16) => "R16f",
        Scalar::Int(32, Signedness::Unsigned) => "R32ui",
        Scalar::Int(16, Signedness::Unsigned) => "R16ui",
        Scalar::Int(32, _) => "R32i",
        Scalar::Int(16, _) => "R16i",
        _ => return None,
    };
    let dim = ["Dim1D", "Dim2D", "Dim3D"].get(memref.sizes.len().checked_sub(1)?)?;
    let image = Image {
        texel: texel.into(),
        dim: Rc::from(*dim),
        usage: ["DepthUnknown", "NonArrayed", "SingleSampled", "NeedSampler"].map(Rc::from),
        format: format.into(),
    };
    Some((texel, Type::SampledImage(Rc::new(image))))
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn load_texel(&mut self, op: Op<'c>) -> Option<Value<'c>> {
        let lowered = self.lowered(op.operand(0))?;
        let buffer = &lowered.buffer;
        let (Type::SampledImage(image), &Type::Scalar(texel)) = (&buffer.pointee, &buffer.cell)
        else {
            return None;
        };
        let order = buffer.memref.permutation.as_ref()?;
        let hints = Hints::of(op, buffer)?;
        if !buffer.is_accessible || hints.alignment.is_some() {
            return None;
        }

        let context = self.context;
        let ty = |ty: &Type| context.mlir_type(ty);
        let pointer = self.pointer_to(op.operand(0), &lowered);
        let indices = self.indices(op, 1);
        let sampled = self
            .insert_with_hints(
                NewOp::new("spirv.Load", &[pointer]).result(ty(&buffer.pointee)),
                hints,
            )
            .result();
        let image = self.emit.op("spirv.Image", &[sampled], ty(&Type::Image(image.clone())));

        // The layout's last position varies fastest, and so is x.
        let axes = Vec::from_iter(
            order.iter().rev().map(|&dimension| self.emit.value(indices[dimension])),
        );
        let coordinate = match axes[..] {
            [x] => x,
            _ => {
                let vector = Type::Vector(self.rules.index, axes.len() as u8);
                self.emit.op("spirv.CompositeConstruct", &axes, ty(&vector))
            }
        };
        let channels =
            self.emit.op("spirv.ImageFetch", &[image, coordinate], ty(&Type::Vector(texel, 4)));
        Some(self.emit.extract(context, channels, 0, lowered.cell))
    }
}
