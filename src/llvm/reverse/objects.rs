//! Images, groups, pipes and queues in OpenCL C's names.

use khronos::{Dim, GroupOperation, ImageOperands, Scope};

use super::function::ATTRIBUTES;
use super::mangler::Mangled;
use super::spirv_calls::is_zero_extended;
use super::types::Type;
use super::{Read, Translator, Value};
use crate::llvm::opencl::{self, name_of};
use crate::spirv::words::Opcode::{self, *};

/// The ending of `read_image` or `write_image`.
fn texel_suffix(texel: &Type, mask: Option<&Value>) -> &'static str {
    match texel.lanes().0 {
        Type::Float(16) => "h",
        Type::Float(_) => "f",
        _ if is_zero_extended(mask) => "ui",
        _ => "i",
    }
}

impl Translator<'_> {
    pub(super) fn image(
        &mut self,
        opcode: Opcode,
        ty: &Type,
        operands: &[Value],
    ) -> Read<Option<Value>> {
        Ok(Some(match (opcode, operands) {
            (SampledImage, [image, sampler]) => {
                self.sampled_images.insert(self.source.words[1], [image.clone(), sampler.clone()]);
                ty.poison()
            }
            (Image, _) => {
                let pair = self.sampled_images.get(&self.source.words[2]);
                pair.ok_or_else(|| self.unsupported())?[0].clone()
            }
            (ImageSampleExplicitLod, [_, coordinate, mask, levels @ ..]) => {
                let pair = self
                    .sampled_images
                    .get(&self.source.words[2])
                    .cloned()
                    .ok_or_else(|| self.unsupported())?;
                let is_lod =
                    mask.known().is_some_and(|mask| mask as u32 & ImageOperands::LOD.bits() != 0);
                let is_plain = is_lod
                    && levels.iter().all(|it| it.text.trim_start_matches(['0', 'x']).is_empty());
                let mut all = [&pair[..], std::slice::from_ref(coordinate)].concat();
                for level in levels.iter().filter(|_| !is_plain).cloned() {
                    all.push(if level.ty.lanes().1 == 3 { self.resize(level, 4) } else { level });
                }
                self.read_texel(ty, &all, Some(mask))
            }
            (ImageRead, [image, coordinate, rest @ ..]) => self.read_texel(
                ty,
                &[&[image.clone(), coordinate.clone()], rest.get(1..).unwrap_or_default()].concat(),
                rest.first(),
            ),
            (ImageWrite, [image, coordinate, texel, rest @ ..]) => {
                let mut arguments = self.arguments(
                    &[&[image.clone(), coordinate.clone()], rest.get(1..).unwrap_or_default()]
                        .concat(),
                    &[],
                );
                arguments.push(self.argument(texel, is_zero_extended(rest.first())));
                self.call(
                    &format!("write_image{}", texel_suffix(&texel.ty, rest.first())),
                    Type::Void,
                    arguments,
                )
            }
            (ImageQuerySize | ImageQuerySizeLod, [image, ..]) => self.image_size(image, ty)?,
            (ImageQueryLevels, _) => {
                self.call("get_image_num_mip_levels", ty.clone(), self.arguments(operands, &[]))
            }
            (ImageQuerySamples, _) => {
                self.call("get_image_num_samples", ty.clone(), self.arguments(operands, &[]))
            }
            (ImageQueryOrder | ImageQueryFormat, _) => {
                let (name, first) = match opcode {
                    ImageQueryOrder => ("get_image_channel_order", opencl::FIRST_CHANNEL_ORDER),
                    _ => ("get_image_channel_data_type", opencl::FIRST_CHANNEL_TYPE),
                };
                let number = self.call(name, ty.clone(), self.arguments(operands, &[]));
                self.emit(ty.clone(), format_args!("sub {number}, {first}"))
            }
            _ => return Ok(None),
        }))
    }

    /// A depth image gives one number.
    fn read_texel(&mut self, ty: &Type, operands: &[Value], mask: Option<&Value>) -> Value {
        let is_depth =
            operands[0].ty.object().is_some_and(|image| image.numbers.get(1) == Some(&1))
                && ty.lanes().1 > 1;
        let (name, arguments) =
            (format!("read_image{}", texel_suffix(ty, mask)), self.arguments(operands, &[]));
        let texel = self.call(&name, if is_depth { ty.lanes().0 } else { ty }.clone(), arguments);
        if is_depth { self.with_lane(&ty.poison(), &texel, 0) } else { texel }
    }

    fn image_size(&mut self, image: &Value, ty: &Type) -> Read<Value> {
        let numbers = &image
            .ty
            .object()
            .filter(|it| it.name == "Image")
            .ok_or_else(|| self.unsupported())?
            .numbers;
        let ((lane, lanes), arguments) =
            (ty.lanes(), self.arguments(std::slice::from_ref(image), &[]));
        let (name, count) = match Dim::from_u32(numbers[0]) {
            Some(Dim::Dim2D) => ("get_image_dim", 2),
            Some(Dim::Dim3D) => ("get_image_dim", 4),
            _ => ("get_image_width", 1),
        };
        let sizes =
            self.call_with(name, Type::Int(32).repeated(count), arguments.clone(), ATTRIBUTES);
        let sizes = self.convert(UConvert, sizes, &lane.clone().repeated(count));
        let sizes = if count == 1 && lanes > 1 {
            self.with_lane(&ty.poison(), &sizes, 0)
        } else {
            self.resize(sizes, lanes)
        };
        if numbers[2] == 0 {
            return Ok(sizes);
        }
        let layers =
            self.call_with("get_image_array_size", self.size_type(), arguments, ATTRIBUTES);
        let layers = self.convert(UConvert, layers, lane);
        Ok(self.with_lane(&sizes, &layers, lanes - 1))
    }

    pub(super) fn group(
        &mut self,
        opcode: Opcode,
        ty: &Type,
        operands: &[Value],
    ) -> Read<Option<Value>> {
        let Some((scope, rest)) = operands.split_first() else { return Ok(None) };
        let prefix =
            if scope.known() == Some(Scope::Subgroup as i64) { "sub_group" } else { "work_group" };
        let has = |table: &[(&'static str, [Opcode; 3])]| {
            table.iter().find(|entry| entry.1.contains(&opcode)).copied()
        };
        let simple = opencl::SIMPLE.iter().find(|entry| entry.1.0 == opcode);
        let combining = has(&opencl::UNIFORM).or(has(&opencl::NON_UNIFORM));
        let (name, values, unsigned): (std::string::String, Vec<_>, &[usize]) =
            match (opcode, rest, simple, combining) {
                (GroupAsyncCopy, [target, source, count, stride, event], ..) => {
                    let mut arguments = self.arguments(
                        &[target, source, count, stride, event].map(Value::clone),
                        &[2, 3],
                    );
                    arguments[1] = self.qualified(source, false, "K", |own| own);
                    return Ok(Some(self.call(
                        "async_work_group_strided_copy",
                        ty.clone(),
                        arguments,
                    )));
                }
                (GroupWaitEvents, ..) => {
                    return Ok(Some(self.call(
                        "wait_group_events",
                        Type::Void,
                        self.arguments(rest, &[]),
                    )));
                }
                (GroupBroadcast, [value, place], ..) => {
                    let lanes = place.ty.lanes().1;
                    let places = (0..lanes)
                        .map(|at| if lanes == 1 { place.clone() } else { self.lane(place, at) });
                    (
                        "broadcast".into(),
                        [value.clone()].into_iter().chain(places).collect(),
                        &[1, 2, 3],
                    )
                }
                (GroupNonUniformRotateKHR, [_, _, _], ..) => {
                    ("clustered_rotate".into(), rest.to_vec(), &[2])
                }
                (GroupNonUniformRotateKHR, ..) => ("rotate".into(), rest.to_vec(), &[]),
                (_, _, Some(&(name, _)), _) => {
                    let is_unsigned = name.starts_with("ballot_")
                        || name.contains("broadcast")
                        || name == "inverse_ballot";
                    (name.into(), rest.to_vec(), if is_unsigned { &[0, 1] } else { &[1] })
                }
                (_, [extent, values @ ..], _, Some((combiner, opcodes))) => {
                    let extent = extent.known().and_then(|it| GroupOperation::from_u32(it as u32));
                    let is_count = opcode == GroupNonUniformBallotBitCount;
                    let start = opencl::EXTENTS
                        .iter()
                        .find(|it| Some(it.1) == extent && it.0.starts_with("ballot") == is_count);
                    let is_non_uniform = has(&opencl::UNIFORM).is_none()
                        && extent != Some(GroupOperation::ClusteredReduce);
                    let name = format!(
                        "{}{}{combiner}",
                        if is_non_uniform { "non_uniform_" } else { "" },
                        start.ok_or_else(|| self.unsupported())?.0
                    );
                    (
                        name,
                        values.to_vec(),
                        if is_count || opcodes[1] != opcodes[2] && opcode == opcodes[2] {
                            &[0, 1]
                        } else {
                            &[1]
                        },
                    )
                }
                _ => return Ok(None),
            };
        let values = Vec::from_iter(values.iter().map(|value| self.truth_as_int(value)));
        let (name, arguments) = (format!("{prefix}_{name}"), self.arguments(&values, unsigned));
        Ok(Some(if ty.bits() == 1 {
            self.call_for_truths(&name, ty, 32, arguments)
        } else {
            self.call(&name, ty.clone(), arguments)
        }))
    }

    pub(super) fn queue(
        &mut self,
        opcode: Opcode,
        ty: &Type,
        operands: &[Value],
    ) -> Read<Option<Value>> {
        let is_written =
            operands.first().and_then(|it| it.ty.object()).is_some_and(|pipe| pipe.numbers == [1]);
        Ok(Some(
            match (name_of(&opencl::DIRECT, opcode), name_of(&opencl::IN_GROUPS, opcode), operands)
            {
                _ if opcode == BuildNDRange => {
                    self.range("ndrange", ty.clone(), operands.to_vec(), true)?
                }
                (Some(name), ..) if name.starts_with("__") => {
                    let name = if is_written { name.replace("_ro", "_wo") } else { name.into() };
                    self.result().call_symbol(&name, ty.clone(), operands, ATTRIBUTES)
                }
                (Some(name), ..) => {
                    let mut arguments =
                        self.arguments(operands, if opcode == EnqueueMarker { &[1] } else { &[] });
                    match (opcode, operands.get(2)) {
                        (EnqueueMarker, Some(events)) => {
                            arguments[2] = self.qualified(events, false, "K", |own| own)
                        }
                        (CaptureEventProfilingInfo, Some(place)) => {
                            arguments[2] = self.qualified(place, false, "", |_| Mangled::Plain("v"))
                        }
                        _ => {}
                    }
                    self.call(name, ty.clone(), arguments)
                }
                (_, Some(name), [scope, rest @ ..]) => {
                    let prefix =
                        if scope.known() == Some(Scope::Subgroup as i64) { "sub" } else { "work" };
                    self.result().call_symbol(
                        &format!("__{prefix}_group_{name}"),
                        ty.clone(),
                        rest,
                        ATTRIBUTES,
                    )
                }
                _ => return Ok(None),
            },
        ))
    }

    /// `OpBuildNDRange`. Its function returns through a pointer, and takes pointers to arrays.
    pub(super) fn range(
        &mut self,
        stem: &str,
        ty: Type,
        mut sizes: Vec<Value>,
        is_opencl_c: bool,
    ) -> Read<Value> {
        let axes = match &sizes[..] {
            [Value { ty: Type::Array(_, axes), .. }, _, _] => *axes,
            [_, _, _] => 1,
            _ => return Err(self.unsupported()),
        };
        sizes.rotate_right(is_opencl_c.into());
        let spelled = |size: &Value| match size.ty.part(0).filter(|_| is_opencl_c) {
            Some(part) => Mangled::of(part, true, self.options.environment).pointer(0, "K"),
            None => self.argument(size, is_opencl_c).1,
        };
        let types = Vec::from_iter(sizes.iter().map(spelled));
        for size in sizes.iter_mut().filter(|_| axes > 1) {
            let place = self.temporary(&size.ty);
            self.statement(format_args!("store {size}, {place}"));
            *size = place;
        }
        Ok(self.call_for_struct(
            &format!("{stem}_{axes}D"),
            ty,
            sizes.into_iter().zip(types).collect(),
        ))
    }
}
