//! Calls for the instructions that read, write and query images.
//!
//! OpenCL C has no sampled images: `read_imagef` takes the image and the sampler as separate
//! arguments. So `OpSampledImage` emits nothing, and its two operands are remembered for the
//! instruction that samples.

use khronos::{Dim, ImageOperands};
use rustc_hash::FxHashMap;

use crate::llvm::opencl;
use crate::llvm::reverse::calls::{ATTRIBUTES, Caller};
use crate::llvm::reverse::fault::{Result, unsupported_operands};
use crate::llvm::reverse::types::Type;
use crate::llvm::reverse::value::Value;
use crate::spirv::words::Id;
use crate::spirv::words::Opcode::{self, *};

/// The image and the sampler of each `OpSampledImage`.
pub type SampledImages = FxHashMap<Id, [Value; 2]>;

/// Returns whether an image's integers are unsigned, given an instruction's Image Operands mask.
pub fn is_zero_extended(mask: Option<&Value>) -> bool {
    mask.and_then(Value::as_integer)
        .is_some_and(|mask| mask as u32 & ImageOperands::ZERO_EXTEND.bits() != 0)
}

/// Returns the letters that follow `read_image` or `write_image` for this type of texel.
fn texel_suffix(texel: &Type, mask: Option<&Value>) -> &'static str {
    match texel.lanes().0 {
        Type::Float(16) => "h",
        Type::Float(_) => "f",
        _ if is_zero_extended(mask) => "ui",
        _ => "i",
    }
}

/// Translates an instruction on an image, or returns `None` for any other.
pub fn translate(
    caller: &mut Caller,
    sampled_images: &mut SampledImages,
    opcode: Opcode,
    ty: &Type,
    operands: &[Value],
) -> Result<Option<Value>> {
    Ok(Some(match (opcode, operands) {
        (SampledImage, [image, sampler]) => {
            sampled_images.insert(caller.source.words[1], [image.clone(), sampler.clone()]);
            ty.poison()
        }
        (Image, _) => {
            let pair = sampled_images.get(&caller.source.words[2]);
            pair.ok_or_else(unsupported_operands)?[0].clone()
        }
        (ImageSampleExplicitLod, [_, coordinate, mask, levels @ ..]) => {
            let pair = sampled_images
                .get(&caller.source.words[2])
                .cloned()
                .ok_or_else(unsupported_operands)?;
            let is_lod =
                mask.as_integer().is_some_and(|mask| mask as u32 & ImageOperands::LOD.bits() != 0);
            // The overload with no level of detail reads level zero. The literal of a float zero
            // has only the characters `0` and `x`.
            let is_level_zero =
                is_lod && levels.iter().all(|it| it.text.trim_start_matches(['0', 'x']).is_empty());
            let mut all = [&pair[..], std::slice::from_ref(coordinate)].concat();
            // OpenCL C takes the gradients of a 3-D image as vectors of four lanes.
            for level in levels.iter().filter(|_| !is_level_zero).cloned() {
                all.push(if level.ty.lanes().1 == 3 {
                    caller.body.resize(level, 4)
                } else {
                    level
                });
            }
            read_texel(caller, ty, &all, Some(mask))
        }
        (ImageRead, [image, coordinate, rest @ ..]) => read_texel(
            caller,
            ty,
            &[&[image.clone(), coordinate.clone()], rest.get(1..).unwrap_or_default()].concat(),
            rest.first(),
        ),
        (ImageWrite, [image, coordinate, texel, rest @ ..]) => {
            let mut arguments = caller.arguments(
                &[&[image.clone(), coordinate.clone()], rest.get(1..).unwrap_or_default()].concat(),
                &[],
            );
            arguments.push(caller.argument(texel, is_zero_extended(rest.first())));
            caller.call(
                &format!("write_image{}", texel_suffix(&texel.ty, rest.first())),
                Type::Void,
                arguments,
            )
        }
        (ImageQuerySize | ImageQuerySizeLod, [image, ..]) => image_size(caller, image, ty)?,
        (ImageQueryLevels, _) => {
            caller.call("get_image_num_mip_levels", ty.clone(), caller.arguments(operands, &[]))
        }
        (ImageQuerySamples, _) => {
            caller.call("get_image_num_samples", ty.clone(), caller.arguments(operands, &[]))
        }
        (ImageQueryOrder | ImageQueryFormat, _) => {
            // SPIR-V counts these from zero, and OpenCL's constants start further up.
            let (name, first) = match opcode {
                ImageQueryOrder => ("get_image_channel_order", opencl::FIRST_CHANNEL_ORDER),
                _ => ("get_image_channel_data_type", opencl::FIRST_CHANNEL_TYPE),
            };
            let number = caller.call(name, ty.clone(), caller.arguments(operands, &[]));
            caller.body.emit(ty.clone(), format_args!("sub {number}, {first}"))
        }
        _ => return Ok(None),
    }))
}

/// Calls `read_image`. For a depth image, that function returns one number, which becomes the first
/// lane of the result.
fn read_texel(caller: &mut Caller, ty: &Type, operands: &[Value], mask: Option<&Value>) -> Value {
    let is_depth = operands[0].ty.object().is_some_and(|image| image.numbers.get(1) == Some(&1))
        && ty.lanes().1 > 1;
    let (name, arguments) =
        (format!("read_image{}", texel_suffix(ty, mask)), caller.arguments(operands, &[]));
    let texel = caller.call(&name, if is_depth { ty.lanes().0 } else { ty }.clone(), arguments);
    if is_depth { caller.body.with_lane(&ty.poison(), &texel, 0) } else { texel }
}

/// Returns an image's size along each dimension, followed by its count of layers if it is arrayed.
fn image_size(caller: &mut Caller, image: &Value, ty: &Type) -> Result<Value> {
    let numbers = &image
        .ty
        .object()
        .filter(|it| it.name == "Image")
        .ok_or_else(unsupported_operands)?
        .numbers;
    let ((lane, lanes), arguments) =
        (ty.lanes(), caller.arguments(std::slice::from_ref(image), &[]));
    // `numbers` has the operands of `OpTypeImage`: 0 is Dim, and 2 is Arrayed.
    let (name, count) = match Dim::from_u32(numbers[0]) {
        Some(Dim::Dim2D) => ("get_image_dim", 2),
        Some(Dim::Dim3D) => ("get_image_dim", 4),
        _ => ("get_image_width", 1),
    };
    let sizes =
        caller.call_with(name, Type::Int(32).repeated(count), arguments.clone(), ATTRIBUTES);
    let sizes = caller.body.convert(UConvert, sizes, &lane.clone().repeated(count));
    let sizes = if count == 1 && lanes > 1 {
        caller.body.with_lane(&ty.poison(), &sizes, 0)
    } else {
        caller.body.resize(sizes, lanes)
    };
    if numbers[2] == 0 {
        return Ok(sizes);
    }
    let layers = caller.call_with(
        "get_image_array_size",
        caller.preamble.size_type(),
        arguments,
        ATTRIBUTES,
    );
    let layers = caller.body.convert(UConvert, layers, lane);
    Ok(caller.body.with_lane(&sizes, &layers, lanes - 1))
}
