//! Chooses the storage class of a memref, and the array that holds it there.
//!
//! The cell comes from the memref's alias group, and the class decides the rest. For a
//! `memref<8xf32>`:
//!
//! ```text
//! Workgroup         !spirv.array<8 x f32>
//! StorageBuffer     !spirv.rtarray<f32, stride=4>
//! Uniform           !spirv.array<2 x vector<4xi32>, stride=16>
//! ```

use super::variable::CellKind;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::element::Element;
use crate::kernel::memory::view::strided_layout;
use crate::mlir::{AttributeExt, Printed, Type, TypeExt, TypeParts};
use crate::passes::extent::Addressing;
use crate::passes::storage_class::class_of_number;
use crate::reflection::MAX_DYNAMIC_UNIFORM_BYTES;
use crate::spirv::{self, Scalar, StorageClass, StorageClassExt};

/// The type of a variable that is yet to be declared.
pub struct Storage {
    pub class: StorageClass,
    pub cell: spirv::Type,
    pub array: spirv::Type,
    /// The number of cells in a row, if the array is made of rows, as one of words in Uniform is.
    pub row_length: Option<u32>,
    pub cell_bytes: u32,
    /// The array's alignment in bytes.
    pub alignment: u32,
    /// The array's size in bytes, if that is static.
    pub size: Option<u64>,
}

/// Returns the storage class of the memref type `ty`, or None for the default memory space.
pub fn storage_class_of<'c>(cx: &Cursor<'_, 'c>, ty: Type<'c>) -> Result<Option<StorageClass>> {
    let TypeParts::MemRef { space: Some(space), .. } = ty.parts() else {
        return Ok(None);
    };
    let syntax = cx.context.syntax(space);
    let class = match syntax.of_kind("#gpu.address_space").map(|space| space.keyword()) {
        Some("global") => return Ok(None),
        Some("workgroup") => Some(StorageClass::Workgroup),
        Some("private") => Some(StorageClass::Function),
        _ => cx
            .context
            .storage_class(space)
            .or_else(|| class_of_number(cx.target, space.to_integer()?)),
    };
    let unknown = || {
        cx.fail(unsupported!(
            "the memory space {} has no storage class; use a #spirv.storage_class",
            space.text()
        ))
    };
    class.map(Some).ok_or_else(unknown)
}

/// Chooses the array for a memref in `class`. `count` is its number of elements, if that is static.
pub fn choose_storage<'c>(
    cx: &Cursor<'_, 'c>,
    cell_kind: CellKind,
    element: &Element<'c>,
    class: StorageClass,
    count: Option<u64>,
) -> Result<Storage> {
    let (cell, cell_bits) = match cell_kind {
        CellKind::Elements => (cx.expect(element.as_cell())?, element.bits()),
        CellKind::Longs => (Scalar::I64.into(), 64),
        CellKind::Words => (Scalar::I32.into(), 32),
    };
    if let Some(need) = cx.target.lacks(&cell.clone().pointer(class).requirements(None)) {
        return Err(cx.fail(unsupported!("{class:?} memory needs {need}; add it to the target")));
    }
    // An array's stride in Uniform is a multiple of 16 (Vulkan, "Offset and Stride Assignment").
    let is_in_quads = class == StorageClass::Uniform && cell_bits == 32;
    let (member, member_bits) = if is_in_quads {
        (spirv::Type::Vector(Scalar::I32, 4), 128)
    } else {
        (cell.clone(), cell_bits)
    };
    let bits = count.map(|count| count * u64::from(element.bits()));
    let length =
        bits.map(|bits| i32::try_from(bits.div_ceil(member_bits.into()).max(1))).transpose();
    let length = length.map_err(|_| {
        cx.fail(over_limit!("the memref has more words than a 32-bit index reaches"))
    })?;
    let length = match class {
        StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => None,
        StorageClass::Uniform => {
            length.map(|length| length as u32).or(Some(MAX_DYNAMIC_UNIFORM_BYTES / 16))
        }
        _ => length.map(|length| length as u32),
    };
    let array = member.array(length, if class.has_explicit_layout() { member_bits / 8 } else { 0 });
    Ok(Storage {
        class,
        cell,
        array,
        row_length: is_in_quads.then_some(4),
        cell_bytes: cell_bits / 8,
        alignment: (member_bits / 8).max(4),
        size: bits.map(|bits| bits.div_ceil(32) * 4),
    })
}

/// Returns how many elements the buffer of the memref type `ty` has, or None if that is not known.
/// `dynamic` supplies a bound for each dynamic size.
pub fn element_count<'c>(
    cx: &Cursor<'_, 'c>,
    ty: Type<'c>,
    mut dynamic: impl Iterator<Item = Option<i64>>,
) -> Result<Option<u64>> {
    let (memref, strided) = strided_layout(cx, ty)?;
    let Some(sizes) = memref
        .sizes
        .iter()
        .map(|size| size.or_else(|| dynamic.next()?))
        .collect::<Option<Vec<_>>>()
    else {
        return Ok(None);
    };
    let count = match Addressing::of_any_width(&memref) {
        _ if strided.is_implied => sizes.into_iter().try_fold(1, i64::checked_mul),
        Some(addressing) => addressing.end(sizes.into_iter()),
        None => return Ok(None),
    };
    let count = count.and_then(|count| u32::try_from(count).ok());
    Ok(Some(
        count
            .ok_or_else(|| {
                cx.fail(over_limit!("the memref has more elements than a 32-bit index reaches"))
            })?
            .into(),
    ))
}
