//! The built-in functions on images and samplers: reads, writes and queries.
//!
//! OpenCL C distinguishes the forms of each by their arguments, and SPIR-V by a mask of image
//! operands. A read through a sampler first combines the image and the sampler in an
//! `OpSampledImage`.

use khronos::{Capability, Dim, ImageOperands};

use super::call::{Call, Lowered, NameMatch};
use super::signature::ANY;
use crate::llvm::Result;
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::words::Opcode;

/// OpenCL C's number for the first channel order, `CLK_R`. SPIR-V counts from zero.
pub const FIRST_CHANNEL_ORDER: u64 = 0x10b0;
/// OpenCL C's number for the first channel data type, `CLK_SNORM_INT8`. SPIR-V counts from zero.
pub const FIRST_CHANNEL_TYPE: u64 = 0x10d0;

/// Looks up a name in this family.
pub fn find(name: &str) -> NameMatch {
    Some(match name {
        "__translate_sampler_initializer" => (ANY, sampler),
        "read_imagef" | "read_imageh" | "read_imagei" | "read_imageui" => {
            ("oj ojj oon oonf oonff", read)
        }
        "write_imagef" | "write_imageh" | "write_imagei" | "write_imageui" => ("ojn ojjn", write),
        "get_image_width"
        | "get_image_height"
        | "get_image_depth"
        | "get_image_dim"
        | "get_image_array_size" => ("o", size),
        "get_image_channel_order" => {
            ("o", |call| channel(call, Opcode::ImageQueryOrder, FIRST_CHANNEL_ORDER))
        }
        "get_image_channel_data_type" => {
            ("o", |call| channel(call, Opcode::ImageQueryFormat, FIRST_CHANNEL_TYPE))
        }
        "get_image_num_mip_levels" => {
            ("o", |call| call.emit_with_arguments(Opcode::ImageQueryLevels, &[]))
        }
        "get_image_num_samples" => {
            ("o", |call| call.emit_with_arguments(Opcode::ImageQuerySamples, &[]))
        }
        _ => return None,
    })
}

/// Lowers the call that clang makes for a constant sampler.
fn sampler(call: &mut Call) -> Lowered {
    let bits = call.require_constant(0)?;
    constant_sampler(call.out, bits).map(Some)
}

/// Declares a sampler from OpenCL C's `CLK_` flags. Bit 0 says whether coordinates are normalized,
/// and bits 1 to 3 give the addressing mode. Bits 4 and 5 give the filter, which OpenCL C counts
/// from one and SPIR-V from zero.
pub fn constant_sampler(out: &mut TypedBuilder, bits: u32) -> Result<Typed> {
    let ty = out.ty(Kind::Other(Opcode::TypeSampler, [].into()))?;
    let (addressing, is_normalized, filter) =
        (bits >> 1 & 7, bits & 1, (bits >> 4 & 3).saturating_sub(1));
    out.constant(Opcode::ConstantSampler, ty, &[addressing, is_normalized, filter])
}

/// Returns a mask of image operands and then those operands, or nothing if the mask is empty. From
/// SPIR-V 1.4, the mask also says how an integer texel is extended.
fn image_operands(call: &mut Call, mut mask: ImageOperands, operands: &[Typed]) -> Vec<u32> {
    if call.name().ends_with('i') && call.out.may_use(4) {
        let is_unsigned = call.name().ends_with("ui");
        mask |= if is_unsigned { ImageOperands::ZERO_EXTEND } else { ImageOperands::SIGN_EXTEND };
    }
    (!mask.is_empty()).then_some(mask.bits()).into_iter().chain(ids(operands)).collect()
}

/// Lowers `read_imagef` and the like, with or without a sampler.
fn read(call: &mut Call) -> Lowered {
    let (image, second) = (call.argument(0)?, call.argument(1)?);
    if !matches!(call.out.kind(second.ty), Kind::Other(Opcode::TypeSampler, _)) {
        let sample = Vec::from_iter(call.arguments.get(2).copied());
        let mask = if sample.is_empty() { ImageOperands::NONE } else { ImageOperands::SAMPLE };
        let operands = [vec![image.id, second.id], image_operands(call, mask, &sample)].concat();
        return call.instruction(Opcode::ImageRead, &operands);
    }
    // After the coordinate comes a level of detail, or two gradients, or nothing for level zero.
    let (coordinate, mut levels) = (call.argument(2)?, call.arguments[3..].to_vec());
    let ty = call.out.ty(Kind::Other(Opcode::TypeSampledImage, [image.ty].into()))?;
    let sampled = call.out.op(Opcode::SampledImage, ty, &[image.id, second.id])?;
    if levels.is_empty() {
        let float = call.out.ty(Kind::Float(32))?;
        levels.push(call.out.number(float, 0)?);
    } else {
        call.out.need(Capability::ImageMipmap);
    }
    // OpenCL C gives a gradient in three dimensions a fourth lane.
    for gradient in &mut levels {
        if let (lane, 4) = call.out.lanes(gradient.ty) {
            let ty = call.out.ty(Kind::Vector(lane, 3))?;
            *gradient =
                call.out.op(Opcode::VectorShuffle, ty, &[gradient.id, gradient.id, 0, 1, 2])?;
        }
    }
    let mask = if levels.len() == 1 { ImageOperands::LOD } else { ImageOperands::GRAD };
    let operands = [vec![sampled.id, coordinate.id], image_operands(call, mask, &levels)].concat();
    // A depth is one number, but sampling always gives four.
    let ty = call.out.ty(Kind::Vector(call.out.lanes(call.result).0, 4))?;
    let texel = call.out.op(Opcode::ImageSampleExplicitLod, ty, &operands)?;
    if ty == call.result { Ok(Some(texel)) } else { call.out.extract(texel, &[0]).map(Some) }
}

/// Lowers `write_imagef` and the like.
fn write(call: &mut Call) -> Lowered {
    let [image, coordinate, ref level @ .., texel] = call.arguments.clone()[..] else {
        return Err(call.unsupported());
    };
    let mask = if level.is_empty() { ImageOperands::NONE } else { ImageOperands::LOD };
    if !level.is_empty() {
        call.out.need(Capability::ImageMipmap);
    }
    let operands =
        [vec![image.id, coordinate.id, texel.id], image_operands(call, mask, level)].concat();
    call.instruction(Opcode::ImageWrite, &operands)
}

/// Lowers `get_image_width` and the like. SPIR-V returns all of an image's sizes in one vector.
fn size(call: &mut Call) -> Lowered {
    let image = call.argument(0)?;
    let Kind::Other(Opcode::TypeImage, operands) = call.out.kind(image.ty) else {
        return Err(call.unsupported());
    };
    let (dim, is_arrayed, is_multisampled) =
        (Dim::from_u32(operands[1]), operands[3] == 1, operands[4] == 1);
    let axes = match dim {
        Some(Dim::Dim2D) => 2,
        Some(Dim::Dim3D) => 3,
        _ => 1,
    };
    let (out, count) = (&mut *call.out, axes + u32::from(is_arrayed));
    let lane = out.lanes(call.result).0;
    let ty = if count > 1 { out.ty(Kind::Vector(lane, count))? } else { lane };
    let sizes = if dim == Some(Dim::DimBuffer) || is_multisampled {
        out.op(Opcode::ImageQuerySize, ty, &[image.id])?
    } else {
        let level = out.word(0)?;
        out.op(Opcode::ImageQuerySizeLod, ty, &[image.id, level.id])?
    };
    let wanted = match call.name().trim_start_matches("get_image_") {
        _ if sizes.ty == call.result => return Ok(Some(sizes)),
        "dim" => {
            // The lanes past the image's axes are zero.
            let zeros = call.out.number(ty, 0)?;
            let lanes = (0..call.out.lanes(call.result).1)
                .map(|lane| if lane < axes { lane } else { count });
            return call.instruction(
                Opcode::VectorShuffle,
                &Vec::from_iter([sizes.id, zeros.id].into_iter().chain(lanes)),
            );
        }
        "width" => 0,
        "height" => 1,
        "depth" => 2,
        _ => count - 1,
    };
    call.out.extract(sizes, &[wanted]).map(Some)
}

/// Lowers a query for a channel order or data type, whose numbers in OpenCL C start at `first`.
fn channel(call: &mut Call, query: Opcode, first: u64) -> Lowered {
    let number = call.out.op(query, call.result, &[call.argument(0)?.id])?;
    call.out.with_number(Opcode::IAdd, number, first).map(Some)
}
