//! Which storage class a memref is in, and what array holds it there.

use super::cells::Cells;
use super::element::Element;
use super::{Lowering, Result};
use crate::mlir::{AttributeExt, Printed, Type, TypeExt, TypeParts, Value};
use crate::passes::extent::Addressing;
use crate::passes::storage_class::class_of_number;
use crate::spirv::StorageClassExt;
use crate::spirv::{self, Scalar, StorageClass};

/// Uniform blocks have no runtime arrays, so a dynamic one is declared as 64 KiB.
const DYNAMIC_UNIFORM_QUADS: u32 = 4096;

/// The array for a memref, before it has a place.
pub struct Storage {
    pub class: StorageClass,
    pub cell: spirv::Type,
    pub array: spirv::Type,
    /// How many cells make each member of the array, if those are rows of cells.
    pub row_length: Option<u32>,
    pub cell_bytes: u32,
    /// In bytes: the array's alignment, and its size if that is static.
    pub alignment: u32,
    pub size: Option<u64>,
}

impl<'c> Lowering<'_, 'c> {
    /// Notes that `origin` is to be a variable of the memref type `ty` in `class`.
    pub(super) fn note_storage(
        &mut self,
        origin: Value<'c>,
        ty: Type<'c>,
        class: StorageClass,
    ) -> Result<()> {
        let element = self.element(ty)?;
        // SPV_KHR_physical_storage_buffer has its class need the capabilities of StorageBuffer.
        let like = match class {
            StorageClass::PhysicalStorageBuffer => StorageClass::StorageBuffer,
            _ => class,
        };
        let is_storable = |cell: spirv::Type| {
            self.target.allows_stored(&cell, like) && self.target.allows_value(&cell)
        };
        if !element.as_cell().is_some_and(is_storable)
            || (class == StorageClass::Uniform && element.bits() != 128)
        {
            self.require_cells(origin, Cells::Words);
        }
        Ok(())
    }

    /// None for the default memory space.
    pub(super) fn class_of(&self, ty: Type<'c>) -> Result<Option<StorageClass>> {
        let TypeParts::MemRef { space: Some(space), .. } = ty.parts() else {
            return Ok(None);
        };
        let syntax = self.context.syntax(space);
        let class = match syntax.of_kind("#gpu.address_space").map(|space| space.keyword()) {
            Some("global") => return Ok(None),
            Some("workgroup") => Some(StorageClass::Workgroup),
            Some("private") => Some(StorageClass::Function),
            _ => self
                .context
                .storage_class(space)
                .or_else(|| class_of_number(self.target, space.to_integer()?)),
        };
        let unknown = || {
            self.fail(format_args!(
                "the memory space {} has no storage class; use a #spirv.storage_class",
                space.text()
            ))
        };
        class.map(Some).ok_or_else(unknown)
    }

    /// `count` is the number of elements, if that is static.
    pub(super) fn storage(
        &mut self,
        origin: Value<'c>,
        element: &Element<'c>,
        class: StorageClass,
        count: Option<u64>,
    ) -> Result<Storage> {
        let (cell, cell_bits) = match self.cells_of(origin) {
            Cells::Elements => (self.expect(element.as_cell())?, element.bits()),
            Cells::Longs => (Scalar::I64.into(), 64),
            Cells::Words => (Scalar::I32.into(), 32),
        };
        if let Some(need) = self.target.lacks(&cell.clone().pointer(class).requirements(None)) {
            return Err(
                self.fail(format_args!("{class:?} memory needs {need}; add it to the target"))
            );
        }
        // The stride of an array in Uniform must be 16.
        let is_in_quads = class == StorageClass::Uniform && cell_bits == 32;
        let (member, member_bits) = if is_in_quads {
            (spirv::Type::Vector(Scalar::I32, 4), 128)
        } else {
            (cell.clone(), cell_bits)
        };
        let bits = count.map(|count| count * u64::from(element.bits()));
        let length =
            bits.map(|bits| i32::try_from(bits.div_ceil(member_bits.into()).max(1))).transpose();
        let length = length
            .map_err(|_| self.fail("the memref has more words than a 32-bit index reaches"))?;
        let length = match class {
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => None,
            StorageClass::Uniform => {
                length.map(|length| length as u32).or(Some(DYNAMIC_UNIFORM_QUADS))
            }
            _ => length.map(|length| length as u32),
        };
        let array =
            member.array(length, if class.has_explicit_layout() { member_bits / 8 } else { 0 });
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

    /// How many elements the buffer of a memref type has, with `dynamic` for its dynamic sizes.
    pub(super) fn element_count(
        &self,
        ty: Type<'c>,
        mut dynamic: impl Iterator<Item = Option<i64>>,
    ) -> Result<Option<u64>> {
        let (memref, strided) = self.memref_type(ty)?;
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
                    self.fail("the memref has more elements than a 32-bit index reaches")
                })?
                .into(),
        ))
    }
}
