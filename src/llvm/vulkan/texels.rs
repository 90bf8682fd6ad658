//! Reads and writes images. HLSL's typed buffers, such as `RWBuffer<float4>`, are images too.
//!
//! LLVM has a pointer to a texel, and may load or store any of its lanes. SPIR-V reads and writes
//! only whole texels, so a store to some lanes reads the others first:
//!
//! ```text
//! %p = getpointer(%image, %i)                 %old = OpImageRead %v4float %image %i
//! %y = getelementptr i8, ptr %p, i32 4        %new = OpVectorInsertDynamic %v4float %old %x 1
//! store float %x, ptr %y                             OpImageWrite %image %i %new
//! ```

use khronos::ImageFormat::{R32f, R32i, R32ui, R64i, R64ui};
use khronos::StorageClass;

use super::addresses::{Address, Content};
use super::builder::Builder;
use super::image_types::Image;
use crate::llvm::Result;
use crate::spirv::module::{Kind, Typed, ids};
use crate::spirv::words::{Id, Opcode};

/// Loads a `ty` from the lanes at an address in an image.
pub fn read(builder: &mut Builder, address: &Address, ty: Id) -> Result<Typed> {
    let (lanes_type, first) = lanes_at(builder, address, ty)?;
    let (texel, out) = (read_all_lanes(builder, address)?, builder.out());
    let value = match (out.known(first).map(|it| it as u32), out.lanes(lanes_type).1) {
        (None, _) => out.op(Opcode::VectorExtractDynamic, lanes_type, &[texel.id, first.id])?,
        (Some(first), 1) => out.extract(texel, &[first])?,
        (Some(_), 4) => texel,
        (Some(first), count) => {
            let lanes = (first..first + count).map(|at| out.extract(texel, &[at]));
            let lanes = lanes.collect::<Result<Vec<_>>>()?;
            out.op(Opcode::CompositeConstruct, lanes_type, &ids(&lanes))?
        }
    };
    out.cast(value, ty)
}

/// Stores a value to the lanes at an address in an image.
pub fn write(builder: &mut Builder, address: &Address, value: Typed) -> Result {
    let image = image_of(address)?;
    let (lanes_type, first) = lanes_at(builder, address, value.ty)?;
    if image.is_sampled {
        return Err(invalid!("a shader cannot write to a sampled image"));
    }
    let (may_be_short, out) = (builder.writes_short_texels, builder.out());
    let (mut texel, count) = (out.cast(value, lanes_type)?, out.lanes(lanes_type).1);
    // The lanes that the store leaves alone must be read, and written back.
    if out.known(first) != Some(0) || count < image.lanes_to_write(out, may_be_short) {
        let (new, old, out) = (texel, read_all_lanes(builder, address)?, builder.out());
        texel = (0..count).try_fold(old, |whole, lane| {
            let part = if count == 1 { new } else { out.extract(new, &[lane])? };
            let at = out.with_number(Opcode::IAdd, first, lane.into())?;
            out.op(Opcode::VectorInsertDynamic, whole.ty, &ids(&[whole, part, at]))
        })?;
    }
    let out = builder.out();
    let stored = image.stored_type(out, out.lanes(texel.ty).1)?;
    let texel = image.convert(out, texel, stored)?;
    let values = [address.load_resource(builder)?, coordinate(builder, address)?, texel];
    let operands = image.operands(builder.out(), &values);
    builder.out().statement(Opcode::ImageWrite, &operands)
}

/// Returns an `OpImageTexelPointer` to an address, which only an atomic may use.
pub fn pointer_for_atomic(builder: &mut Builder, address: &Address) -> Result<Typed> {
    let (variable, coordinate) = (address.base_pointer(builder)?, coordinate(builder, address)?);
    if address.offset.known() != Some(0) || !address.object.is_global {
        return Err(unsupported!(
            "an atomic can change only the first lane of a bound image's texel"
        ));
    }
    // VUID-StandaloneSpirv-OpImageTexelPointer-04658
    let image = image_of(address)?;
    if image.is_sampled || !matches!(image.format, R32f | R32i | R32ui | R64i | R64ui) {
        return Err(unsupported!(
            "an atomic needs a storage image of the format R32i, R32ui, R32f, R64i or R64ui; give it one, or use a structured buffer"
        ));
    }
    let out = builder.out();
    let (ty, sample) =
        (out.ty(Kind::Pointer(StorageClass::Image, image.stored_lane))?, out.word(0)?);
    let pointer = out.op(Opcode::ImageTexelPointer, ty, &ids(&[variable, coordinate, sample]))?;
    address.mark_if_non_uniform(builder, pointer)
}

/// Returns the number of texels in a typed buffer or a 1-D storage image.
pub fn length(builder: &mut Builder, handle: &Address) -> Result<Typed> {
    let image = image_of(handle)?;
    if !image.is_linear || image.is_sampled && !image.is_buffer {
        return Err(unsupported!("only a buffer or a 1-D storage image has a length"));
    }
    let (value, out) = (handle.load_resource(builder)?, builder.out());
    let word = out.word_type()?;
    out.op(Opcode::ImageQuerySize, word, &[value.id])
}

fn image_of<'a>(address: &'a Address) -> Result<&'a Image> {
    match &address.object.content {
        Content::Image(image) => Ok(image),
        _ => Err(invalid!("it needs an image where it is given another resource")),
    }
}

fn coordinate(builder: &mut Builder, address: &Address) -> Result<Typed> {
    match address.coordinate {
        Some(coordinate) if image_of(address)?.is_linear => builder.use_def(coordinate),
        _ => Err(unsupported!("one index can select a texel only in a buffer or a 1-D image")),
    }
}

/// Reads the texel that an address is in, as four lanes of the source's type.
fn read_all_lanes(builder: &mut Builder, address: &Address) -> Result<Typed> {
    let image = image_of(address)?;
    let values = [address.load_resource(builder)?, coordinate(builder, address)?];
    let out = builder.out();
    let (stored, operands) = (image.stored_type(out, 4)?, image.operands(out, &values));
    let opcode = if image.is_sampled { Opcode::ImageFetch } else { Opcode::ImageRead };
    let (ty, texel) = (out.ty(Kind::Vector(image.lane, 4))?, out.op(opcode, stored, &operands)?);
    image.convert(out, texel, ty)
}

/// Finds the lanes that a `ty` at an address covers. Returns their type, as a scalar or vector of
/// the image's own lanes, and the number of the first.
fn lanes_at(builder: &mut Builder, address: &Address, ty: Id) -> Result<(Id, Typed)> {
    let (lane, offset, out) = (image_of(address)?.lane, &address.offset, builder.out());
    let (lane_bytes, count) = (u64::from(out.bits(lane) / 8), out.lanes(ty).1);
    let is_aligned = offset.divisor().is_multiple_of(lane_bytes);
    let is_inside = match offset.known() {
        Some(at) => (0..=i64::from(4 - count)).contains(&(at / lane_bytes as i64)),
        None => count == 1,
    };
    if out.bits(ty) != out.bits(lane) || !is_aligned || !is_inside {
        return Err(unsupported!("a texel can be accessed only by whole lanes of its own width"));
    }
    let lanes_type = out.with_lanes_of(ty, out.kind(lane))?;
    Ok((lanes_type, offset.divided_by(lane_bytes).emit(builder)?))
}
