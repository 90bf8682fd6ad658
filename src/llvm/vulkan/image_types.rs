//! The types of images. HLSL's typed buffers, such as `RWBuffer<float4>`, are images too.
//!
//! LLVM spells an image's type as
//! `target("spirv.Image", lane, dim, depth, arrayed, multisampled, sampled, format)`, with the
//! operands of `OpTypeImage`. This file declares such a type, checks that Vulkan can bind it, and
//! describes it for [`super::texels`], which reads and writes it.

use std::cell::Cell;

use khronos::{Capability, Dim, ImageFormat, ImageOperands};

use super::types::{IMAGES, SIGNED_IMAGE, target_parameters};
use crate::llvm::Result;
use crate::llvm::ir::Type;
use crate::llvm::select::Selector;
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

/// The Sampled operand of an image that is read through a sampler.
const SAMPLED: u32 = 1;

/// What an access needs to know about an image.
pub struct Image {
    /// The type of each lane of a texel, as the source has it.
    pub lane: Id,
    /// The type of each lane as SPIR-V has it, which may be wider.
    pub stored_lane: Id,
    is_signed: bool,
    pub is_buffer: bool,
    pub is_sampled: bool,
    pub format: ImageFormat,
    /// Whether a single number is a texel's whole coordinate.
    pub is_linear: bool,
    /// The size of the source's element type. Only the `dereferenceable` attribute on a call of
    /// `getpointer` tells it, so it is zero until such a call has been translated.
    texel_bytes: Cell<u64>,
}

/// Returns the Sampled Type for texels whose lanes have the type `lane`. A narrower lane is widened
/// to 32 bits (VUID-StandaloneSpirv-OpTypeImage-04656).
fn stored_lane(out: &mut TypedBuilder, lane: Id, is_signed: bool) -> Result<Id> {
    match out.kind(lane) {
        Kind::Float(..=32) => out.ty(Kind::Float(32)),
        // Before SPIR-V 1.4 there is no SignExtend operand, so only the type can give the sign.
        Kind::Int(..=32) if is_signed && !out.may_use(4) => {
            out.ty(Kind::Other(Opcode::TypeInt, [32, 1].into()))
        }
        Kind::Int(..=32) => out.word_type(),
        Kind::Int(_) => Ok(lane),
        _ => Err(unsupported!("Vulkan's texels are of integers, halves or floats")),
    }
}

/// Declares an `OpTypeImage` from the parameters of LLVM's type.
pub fn declare(out: &mut TypedBuilder, lane: Id, is_signed: bool, numbers: &[u32]) -> Result<Id> {
    let malformed =
        || invalid!("an image takes a number's type, and then OpTypeImage's six literals");
    let &[dim, 0..=2, 0..=1, 0..=1, 0..=2, format, ..] = numbers else {
        return Err(malformed());
    };
    Dim::from_u32(dim).zip(ImageFormat::from_u32(format)).ok_or_else(malformed)?;
    let texel = stored_lane(out, lane, is_signed)?;
    out.ty(Kind::Other(Opcode::TypeImage, [&[texel], &numbers[..6]].concat().into()))
}

/// Refuses an image type that SPIR-V has but Vulkan cannot bind. Any type that is not an image is
/// accepted.
pub fn check_bindable(out: &TypedBuilder, ty: Id) -> Result {
    let Kind::Other(Opcode::TypeImage, operands) = out.kind(ty) else { return Ok(()) };
    let &[texel, dim, _, arrayed, multisampled, sampled, format] = &operands[..] else {
        return Ok(());
    };
    let format = format!("{:?}", ImageFormat::from_u32(format).unwrap_or(ImageFormat::Unknown));
    let wanted = match format.as_str() {
        "Unknown" => None,
        "R64i" | "R64ui" => Some("i64"),
        // The names of the integer formats end in `i` or `ui`.
        name => Some(if name.ends_with('i') { "i32" } else { "float" }),
    };
    let actual = match out.kind(texel) {
        Kind::Float(_) => "float",
        Kind::Int(64) => "i64",
        _ => "i32",
    };
    match (Dim::from_u32(dim), wanted) {
        // VUID-StandaloneSpirv-OpTypeImage-04657
        _ if sampled == 0 => Err(invalid!(
            "an image must say how it is used; make its fifth number 1 to sample it, or 2 for storage"
        )),
        // VUID-StandaloneSpirv-Image-04965
        (_, Some(wanted)) if wanted != actual => Err(invalid!(
            "an image of the format {format} has texels of {wanted}; change the type or the format"
        )),
        (Some(Dim::Dim2D), _) => Ok(()),
        (Some(Dim::Dim1D | Dim::DimCube), _) if multisampled == 0 => Ok(()),
        (Some(Dim::Dim3D | Dim::DimBuffer), _) if multisampled == 0 && arrayed == 0 => Ok(()),
        // Vulkan has no Rect (VUID-StandaloneSpirv-OpTypeImage-09638), and an input attachment
        // needs an index that no handle has.
        _ => Err(unsupported!(
            "a shader cannot bind an image of this shape; use a 2-D image or a buffer"
        )),
    }
}

impl Image {
    /// Describes a resource's type, or returns None if it is not an image.
    pub fn of<'m>(ty: Type<'m>, select: &mut Selector<'_, 'm>) -> Result<Option<Self>> {
        let (id, given) =
            (select.ty(ty)?, IMAGES.iter().find_map(|name| target_parameters(ty, name)));
        let (Some((types, numbers)), Kind::Other(_, operands)) = (given, select.out.kind(id))
        else {
            return Ok(None);
        };
        // Declaring the type has checked the number of its parameters.
        let [dim, arrayed, sampled, format] = [0, 2, 4, 5].map(|at| numbers[at]);
        let is_buffer = dim == Dim::DimBuffer as u32;
        Ok(Some(Self {
            lane: select.ty(types[0])?,
            stored_lane: operands[0],
            is_signed: target_parameters(ty, SIGNED_IMAGE).is_some(),
            is_buffer,
            is_sampled: sampled == SAMPLED,
            format: ImageFormat::from_u32(format).unwrap_or(ImageFormat::Unknown),
            is_linear: is_buffer || dim == Dim::Dim1D as u32 && arrayed == 0,
            texel_bytes: Cell::new(0),
        }))
    }

    /// Records the `dereferenceable` size of a pointer to a texel.
    pub fn note_texel_size(&self, bytes: Option<u64>) {
        self.texel_bytes.set(self.texel_bytes.get().max(bytes.unwrap_or(0)));
    }

    /// Returns how many lanes of a texel a write must give.
    ///
    /// It must give all that the format has (VUID-RuntimeSpirv-OpImageWrite-07112), unless
    /// `may_be_short`. If the format is unknown, the source's texel stands for it.
    pub fn lanes_to_write(&self, out: &TypedBuilder, may_be_short: bool) -> u32 {
        let in_source = self.texel_bytes.get().div_ceil(u64::from(out.bits(self.lane) / 8));
        let in_source = Some(in_source.min(4) as u32).filter(|&lanes| lanes > 0);
        // A format's name lists its channels.
        let in_format = match format!("{:?}", self.format).as_str() {
            "Unknown" => None,
            "R11fG11fB10f" => Some(3),
            name if name.starts_with("Rgb") => Some(4),
            name if name.starts_with("Rg") => Some(2),
            _ => Some(1),
        };
        if may_be_short { in_source.or(in_format) } else { in_source.max(in_format) }.unwrap_or(4)
    }

    /// Returns the capabilities for indexing an array of such images: uniformly, and in any way.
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

    /// Returns the ids of `values`, followed by the image operands that a read or a write needs.
    pub fn operands(&self, out: &mut TypedBuilder, values: &[Typed]) -> Vec<u32> {
        let extends =
            (self.is_signed && out.may_use(4)).then_some(ImageOperands::SIGN_EXTEND.bits());
        ids(values).into_iter().chain(extends).collect()
    }

    /// Converts a texel to `ty`, from the source's lanes to the stored ones or back.
    pub fn convert(&self, out: &mut TypedBuilder, texel: Typed, ty: Id) -> Result<Typed> {
        let opcode = match out.kind(self.lane) {
            _ if texel.ty == ty => return Ok(texel),
            Kind::Float(_) => Opcode::FConvert,
            Kind::Int(32) => Opcode::Bitcast,
            _ if self.is_signed => Opcode::SConvert,
            _ => Opcode::UConvert,
        };
        out.op(opcode, ty, &[texel.id])
    }

    /// Returns the scalar or vector type that has this number of stored lanes.
    pub fn stored_type(&self, out: &mut TypedBuilder, lanes: u32) -> Result<Id> {
        match out.kind(self.stored_lane) {
            _ if lanes == 1 => Ok(self.stored_lane),
            // The builder knows a signed integer, and so a vector of them, only as raw words.
            Kind::Other(..) => {
                out.ty(Kind::Other(Opcode::TypeVector, [self.stored_lane, lanes].into()))
            }
            _ => out.ty(Kind::Vector(self.stored_lane, lanes)),
        }
    }
}
