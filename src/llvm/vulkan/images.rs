//! Typed buffers and images, which are read and written a texel at a time.

use std::cell::Cell;

use khronos::ImageFormat::{R32f, R32i, R32ui, R64i, R64ui};
use khronos::{Capability, Dim, ImageFormat, ImageOperands, StorageClass};

use super::Shader;
use super::pointers::Address;
use super::types::{IMAGES, SIGNED_IMAGE, parameters};
use super::variables::Content;
use crate::llvm::Result;
use crate::llvm::ir::Type;
use crate::llvm::select::Selector;
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

/// `OpTypeImage`'s word for an image that is read through a sampler.
const SAMPLED: u32 = 1;

pub struct Image {
    /// Of each lane of a texel, as the source has it.
    lane: Id,
    /// As the image's type has it.
    stored: Id,
    is_signed: bool,
    is_buffer: bool,
    is_sampled: bool,
    format: ImageFormat,
    /// Whether one number is a texel's whole place.
    is_linear: bool,
    /// The size of the source's element type, which only `getpointer`'s `dereferenceable` gives.
    texel_bytes: Cell<u64>,
}

/// Vulkan's texels have at least 32 bits. Before 1.4, only their type can say that they are signed.
fn stored_lane(out: &mut TypedBuilder, lane: Id, is_signed: bool) -> Result<Id> {
    match out.kind(lane) {
        Kind::Float(..=32) => out.ty(Kind::Float(32)),
        Kind::Int(..=32) if is_signed && !out.may_use(4) => {
            out.ty(Kind::Other(Opcode::TypeInt, [32, 1].into()))
        }
        Kind::Int(..=32) => out.word_type(),
        Kind::Int(_) => Ok(lane),
        _ => Err(untyped!("Vulkan's texels are of integers, halves or floats")),
    }
}

pub fn declare_type(
    out: &mut TypedBuilder,
    lane: Id,
    is_signed: bool,
    numbers: &[u32],
) -> Result<Id> {
    let malformed =
        || untyped!("an image takes a number's type, and then OpTypeImage's six literals");
    let &[dim, 0..=2, 0..=1, 0..=1, 0..=2, format, ..] = numbers else {
        return Err(malformed());
    };
    Dim::from_u32(dim).zip(ImageFormat::from_u32(format)).ok_or_else(malformed)?;
    let texel = stored_lane(out, lane, is_signed)?;
    out.ty(Kind::Other(Opcode::TypeImage, [&[texel], &numbers[..6]].concat().into()))
}

/// Refuses a type that SPIR-V has, but that Vulkan cannot bind. Any other type than an image passes.
pub fn check_bound(out: &TypedBuilder, ty: Id) -> Result {
    let Kind::Other(Opcode::TypeImage, operands) = out.kind(ty) else { return Ok(()) };
    let &[texel, dim, _, arrayed, multisampled, sampled, format] = &operands[..] else {
        return Ok(());
    };
    let format = format!("{:?}", ImageFormat::from_u32(format).unwrap_or(ImageFormat::Unknown));
    let wanted = match format.as_str() {
        "Unknown" => None,
        "R64i" | "R64ui" => Some("i64"),
        name => Some(if name.ends_with('i') { "i32" } else { "float" }),
    };
    let own = match out.kind(texel) {
        Kind::Float(_) => "float",
        Kind::Int(64) => "i64",
        _ => "i32",
    };
    match (Dim::from_u32(dim), wanted) {
        // VUID-StandaloneSpirv-OpTypeImage-04657
        _ if sampled == 0 => Err(untyped!(
            "an image must say how it is used; make its fifth number 1 to sample it, or 2 for storage"
        )),
        // VUID-StandaloneSpirv-Image-04965
        (_, Some(wanted)) if wanted != own => Err(untyped!(
            "an image of the format {format} has texels of {wanted}; change the type or the format"
        )),
        (Some(Dim::Dim2D), _) => Ok(()),
        (Some(Dim::Dim1D | Dim::DimCube), _) if multisampled == 0 => Ok(()),
        (Some(Dim::Dim3D | Dim::DimBuffer), _) if multisampled == 0 && arrayed == 0 => Ok(()),
        // VUID-StandaloneSpirv-OpTypeImage-09638. An input attachment needs an index that no handle has.
        _ => Err(untyped!(
            "a shader cannot bind an image of this shape; use a 2-D image or a buffer"
        )),
    }
}

impl Image {
    pub fn of<'m>(ty: Type<'m>, select: &mut Selector<'_, 'm>) -> Result<Option<Self>> {
        let (id, given) = (select.ty(ty)?, IMAGES.iter().find_map(|name| parameters(ty, name)));
        let (Some((types, numbers)), Kind::Other(_, operands)) = (given, select.out.kind(id))
        else {
            return Ok(None);
        };
        let is_buffer = numbers[0] == Dim::DimBuffer as u32;
        Ok(Some(Self {
            lane: select.ty(types[0])?,
            stored: operands[0],
            is_signed: parameters(ty, SIGNED_IMAGE).is_some(),
            is_buffer,
            is_sampled: numbers[4] == SAMPLED,
            format: ImageFormat::from_u32(numbers[5]).unwrap_or(ImageFormat::Unknown),
            is_linear: is_buffer || numbers[0] == Dim::Dim1D as u32 && numbers[2] == 0,
            texel_bytes: Cell::new(0),
        }))
    }

    pub fn note_texel_size(&self, bytes: Option<u64>) {
        self.texel_bytes.set(self.texel_bytes.get().max(bytes.unwrap_or(0)));
    }

    pub fn indexing_capabilities(&self) -> [Capability; 2] {
        use Capability::*;
        match (self.is_buffer, self.is_sampled) {
            (true, true) => {
                [UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing]
            }
            (true, false) => {
                [StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing]
            }
            (false, true) => {
                [SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing]
            }
            (false, false) => {
                [StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing]
            }
        }
    }

    fn operands(&self, out: &mut TypedBuilder, values: &[Typed]) -> Vec<u32> {
        let extends =
            (self.is_signed && out.may_use(4)).then_some(ImageOperands::SIGN_EXTEND.bits());
        ids(values).into_iter().chain(extends).collect()
    }

    /// Between the source's lanes and those that are stored.
    fn convert(&self, out: &mut TypedBuilder, texel: Typed, ty: Id) -> Result<Typed> {
        let opcode = match [self.lane, self.stored].map(|it| out.kind(it)) {
            _ if texel.ty == ty => return Ok(texel),
            [Kind::Float(_), _] => Opcode::FConvert,
            [Kind::Int(32), _] => Opcode::Bitcast,
            _ if self.is_signed => Opcode::SConvert,
            _ => Opcode::UConvert,
        };
        out.op(opcode, ty, &[texel.id])
    }

    fn stored_type(&self, out: &mut TypedBuilder, lanes: u32) -> Result<Id> {
        match out.kind(self.stored) {
            _ if lanes == 1 => Ok(self.stored),
            Kind::Other(..) => out.ty(Kind::Other(Opcode::TypeVector, [self.stored, lanes].into())),
            _ => out.ty(Kind::Vector(self.stored, lanes)),
        }
    }
}

fn image_of<'a>(address: &'a Address) -> Result<&'a Image> {
    match &address.object.content {
        Content::Image(image) => Ok(image),
        _ => Err(untyped!("it needs an image where it is given another resource")),
    }
}

impl<'m> Shader<'_, 'm> {
    /// An image or a sampler, as a value.
    pub(super) fn load_resource(&mut self, address: &Address<'m>) -> Result<Typed> {
        let pointer = self.resource_pointer(address)?;
        if !address.object.is_global {
            return Ok(pointer);
        }
        let value = self.select.out.load(pointer)?;
        self.mark_if_non_uniform(address, value).map(|()| value)
    }

    fn coordinate(&mut self, address: &Address<'m>) -> Result<Typed> {
        let is_linear = image_of(address)?.is_linear;
        let coordinate = address.coordinate.filter(|_| is_linear);
        self.here(coordinate.ok_or_else(|| {
            untyped!("one index can select a texel only in a buffer or a 1-D image")
        })?)
    }

    /// All four lanes.
    fn fetch_texel(&mut self, address: &Address<'m>) -> Result<Typed> {
        let (image, values) =
            (image_of(address)?, [self.load_resource(address)?, self.coordinate(address)?]);
        let out = &mut *self.select.out;
        let (stored, operands) = (image.stored_type(out, 4)?, image.operands(out, &values));
        let opcode = if image.is_sampled { Opcode::ImageFetch } else { Opcode::ImageRead };
        let (ty, texel) =
            (out.ty(Kind::Vector(image.lane, 4))?, out.op(opcode, stored, &operands)?);
        image.convert(out, texel, ty)
    }

    /// The type that `ty` is in the image's lanes, and the number of the first of them.
    fn lanes_at(&mut self, address: &Address<'m>, ty: Id) -> Result<(Id, Typed)> {
        let (lane, out) = (image_of(address)?.lane, &mut *self.select.out);
        let (bytes, count) = (u64::from(out.bits(lane) / 8), out.lanes(ty).1);
        let is_aligned =
            address.offset.step().is_multiple_of(bytes) && address.offset.fixed % bytes as i64 == 0;
        let is_inside = address
            .offset
            .known()
            .map_or(count == 1, |at| (0..=i64::from(4 - count)).contains(&(at / bytes as i64)));
        if out.bits(ty) != out.bits(lane) || !is_aligned || !is_inside {
            return Err(untyped!("a texel can be accessed only by whole lanes of its own width"));
        }
        let own = out.with_lanes_of(ty, out.kind(lane))?;
        Ok((own, self.sum(&address.offset.count_of(bytes))?))
    }

    pub(super) fn read_texel(&mut self, address: &Address<'m>, ty: Id) -> Result<Typed> {
        let ((own, first), texel) = (self.lanes_at(address, ty)?, self.fetch_texel(address)?);
        let out = &mut *self.select.out;
        let value = match (out.known(first).map(|it| it as u32), out.lanes(own).1) {
            (None, _) => out.op(Opcode::VectorExtractDynamic, own, &[texel.id, first.id])?,
            (Some(first), 1) => out.extract(texel, &[first])?,
            (Some(_), 4) => texel,
            (Some(first), count) => {
                let lanes: Vec<_> = (first..first + count)
                    .map(|at| out.extract(texel, &[at]))
                    .collect::<Result<_>>()?;
                out.op(Opcode::CompositeConstruct, own, &ids(&lanes))?
            }
        };
        out.cast(value, ty)
    }

    pub(super) fn write_texel(&mut self, address: &Address<'m>, value: Typed) -> Result {
        let (image, (own, first)) = (image_of(address)?, self.lanes_at(address, value.ty)?);
        if image.is_sampled {
            return Err(untyped!("a shader cannot write to a sampled image"));
        }
        let mut texel = self.select.out.cast(value, own)?;
        let (count, bits) = (self.select.out.lanes(own).1, self.select.out.bits(own));
        // The lanes that it leaves alone must be written back.
        if self.select.out.known(first) != Some(0)
            || u64::from(count * bits / 8) < image.texel_bytes.get().min(u64::from(bits / 2))
        {
            let (new, old) = (texel, self.fetch_texel(address)?);
            let out = &mut *self.select.out;
            texel = (0..count).try_fold(old, |whole, lane| {
                let (part, at) = (
                    if count == 1 { new } else { out.extract(new, &[lane])? },
                    out.with_number(Opcode::IAdd, first, lane.into())?,
                );
                out.op(Opcode::VectorInsertDynamic, whole.ty, &ids(&[whole, part, at]))
            })?;
        }
        let out = &mut *self.select.out;
        let stored = image.stored_type(out, out.lanes(texel.ty).1)?;
        texel = image.convert(out, texel, stored)?;
        let values = [self.load_resource(address)?, self.coordinate(address)?, texel];
        let out = &mut *self.select.out;
        let operands = image.operands(out, &values);
        out.statement(Opcode::ImageWrite, &operands)
    }

    /// For an atomic.
    pub(super) fn texel_pointer(&mut self, address: &Address<'m>) -> Result<Typed> {
        let (image, coordinate) = (self.resource_pointer(address)?, self.coordinate(address)?);
        if address.offset.known() != Some(0) || !address.object.is_global {
            return Err(untyped!(
                "an atomic can change only the first lane of a bound image's texel"
            ));
        }
        // VUID-StandaloneSpirv-OpImageTexelPointer-04658
        let Image { format, is_sampled, .. } = *image_of(address)?;
        if is_sampled || !matches!(format, R32f | R32i | R32ui | R64i | R64ui) {
            return Err(untyped!(
                "an atomic needs a storage image of the format R32i, R32ui, R32f, R64i or R64ui; give it one, or use a structured buffer"
            ));
        }
        let out = &mut *self.select.out;
        let (ty, sample) =
            (out.ty(Kind::Pointer(StorageClass::Image, image_of(address)?.stored))?, out.word(0)?);
        let pointer = out.op(Opcode::ImageTexelPointer, ty, &ids(&[image, coordinate, sample]))?;
        self.mark_if_non_uniform(address, pointer).map(|()| pointer)
    }

    pub(super) fn image_length(&mut self, address: &Address<'m>) -> Result<Typed> {
        let image = image_of(address)?;
        if !image.is_linear || image.is_sampled && !image.is_buffer {
            return Err(untyped!("only a buffer or a 1-D storage image has a length"));
        }
        let (value, out) = (self.load_resource(address)?, &mut *self.select.out);
        out.word_type().and_then(|word| out.op(Opcode::ImageQuerySize, word, &[value.id]))
    }
}
