//! Small conversions of SPIR-V values that many parts of the selector need.
//!
//! They bridge the places where LLVM treats a bool, a pointer or a `bfloat` as a number like any
//! other, and SPIR-V does not.

use khronos::StorageClass;

use super::flavour::Flavour;
use crate::llvm::Result;
use crate::llvm::ir::Value;
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

/// Converts a bool to a 32-bit integer that is `truth` or zero. Any other value stays as it is.
pub fn bool_as_word(out: &mut TypedBuilder, value: Typed, truth: u64) -> Result<Typed> {
    if out.lane_kind(value.ty) != Kind::Bool {
        return Ok(value);
    }
    let ty = out.with_lanes_of(value.ty, Kind::Int(32))?;
    out.bool_to_number(value, ty, truth)
}

/// Returns a pointer's address as an integer.
pub fn address_bits(out: &mut TypedBuilder, pointer: Typed) -> Result<Typed> {
    let size = out.size_type()?;
    out.op(Opcode::ConvertPtrToU, size, &[pointer.id])
}

/// Clears all but the lowest `count` bits of an integer.
pub fn low_bits(out: &mut TypedBuilder, value: Typed, count: u32) -> Result<Typed> {
    match count < out.bits(value.ty) {
        true => out.with_number(Opcode::BitwiseAnd, value, (1 << count) - 1),
        false => Ok(value),
    }
}

/// Returns the lowest bit of an integer as a bool.
pub fn lowest_bit(out: &mut TypedBuilder, value: Typed) -> Result<Typed> {
    let bit = low_bits(out, value, 1)?;
    out.test_number(Opcode::INotEqual, bit, 0)
}

/// Widens a `bfloat` to an f32, and leaves any other value as it is.
///
/// `SPV_KHR_bfloat16` has no arithmetic. An f32 has enough digits that rounding its result again
/// gives the right `bfloat`.
pub fn promote(out: &mut TypedBuilder, value: Typed) -> Result<Typed> {
    let Kind::OtherFloat(..) = out.lane_kind(value.ty) else { return Ok(value) };
    let ty = out.with_lanes_of(value.ty, Kind::Float(32))?;
    out.op(Opcode::FConvert, ty, &[value.id])
}

/// Converts a float to `ty`, unless it has that type already. This undoes [`promote`].
pub fn demote(out: &mut TypedBuilder, value: Typed, ty: Id) -> Result<Typed> {
    if value.ty == ty { Ok(value) } else { out.op(Opcode::FConvert, ty, &[value.id]) }
}

/// Builds a vector, or the array that holds a split one, from its lanes.
pub fn join_lanes(out: &mut TypedBuilder, ty: Id, lanes: &[Typed]) -> Result<Typed> {
    let lane = out.part_type(ty, &[0])?;
    let lanes: Vec<_> = lanes.iter().map(|&it| out.cast(it, lane)).collect::<Result<_>>()?;
    out.op(Opcode::CompositeConstruct, ty, &ids(&lanes))
}

/// Casts `pointer` to the address space that `like` has. If the storage classes differ, it fails
/// unless one is generic and the other is private, local or global.
pub fn cast_to_space_of(
    out: &mut TypedBuilder,
    flavour: &dyn Flavour,
    like: Value,
    pointer: Typed,
) -> Result<Typed> {
    use StorageClass::*;
    let (from, pointee) = out.pointer(pointer.ty)?;
    let to = flavour.storage_class(like.ty().lane().address_space().unwrap_or(0))?;
    let opcode = match (from, to) {
        _ if from == to => return Ok(pointer),
        (Function | Workgroup | CrossWorkgroup, Generic) => Opcode::PtrCastToGeneric,
        (Generic, Function | Workgroup | CrossWorkgroup) => Opcode::GenericCastToPtr,
        _ => return Err(unsupported!("SPIR-V cannot cast from {from:?} storage to {to:?}")),
    };
    // A typed pointer stays typed, even where the module may have untyped ones.
    let ty = match out.declared(pointer.ty) == pointer.ty {
        true => out.typed_pointer(to, pointee)?,
        false => out.ty(Kind::Pointer(to, pointee))?,
    };
    out.op(opcode, ty, &[pointer.id])
}
