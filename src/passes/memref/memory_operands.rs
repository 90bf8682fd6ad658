//! Chooses the memory operands of a load, store or copy.
//!
//! A memref op may state an alignment and be nontemporal, and SPIR-V says both with the flags that
//! its specification lists under "Memory Operands". Vulkan also requires an alignment on every
//! access through a device address, so one is derived from the type if the op states none.

use super::buffer::{Buffer, Encoding};
use super::obstacle::{Obstacle, Outcome};
use crate::mlir::Op;
use crate::spirv::StorageClass;

/// The memory operands of a load, store or copy.
#[derive(Clone, Copy)]
pub struct MemoryOperands {
    /// The alignment in bytes.
    pub alignment: Option<u32>,
    pub is_nontemporal: bool,
}

impl MemoryOperands {
    /// Returns the operands with which `op` must access `buffer`.
    pub fn of(op: Op, buffer: &Buffer) -> Outcome<Self> {
        let is_physical = buffer.class == StorageClass::PhysicalStorageBuffer;
        let stated = op.integer("alignment").map(u32::try_from).transpose();
        let alignment = match stated.map_err(|_| Obstacle::HugeAlignment)? {
            // A packed element is accessed at the address of its word.
            Some(stated) if matches!(buffer.encoding, Encoding::Packed(_)) => Some(stated.max(4)),
            // An access through a device address must be aligned to its scalar
            // (VUID-StandaloneSpirv-PhysicalStorageBuffer64-06314).
            Some(stated) if is_physical && stated < buffer.scalar_bytes() => {
                return Err(Obstacle::UnderAligned(buffer.scalar_bytes()));
            }
            // Such an access must also have the `Aligned` operand
            // (VUID-StandaloneSpirv-PhysicalStorageBuffer64-04708).
            None if is_physical => Some(buffer.cell_alignment()),
            stated => stated,
        };
        Ok(Self { alignment, is_nontemporal: op.integer("nontemporal") == Some(1) })
    }
}
