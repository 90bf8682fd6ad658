//! What is known of the alignment of a variable's start, and of a byte shift into it.
//!
//! The optimiser merges neighbouring accesses only where the wide access is aligned, and an element
//! at an unaligned shift needs slower code. All alignments here are in bytes.

use crate::kernel::facts::Facts;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::element::element_of;
use crate::kernel::queries::layout_of;
use crate::mlir::{Op, Type, TypeLike, Value, ops};
use crate::spirv::StorageClass;
use crate::spirv::facts::MAX_ACCESS_BYTES;

/// Returns the alignment that the `alignment` attribute of `op` promises, up to the widest access.
pub fn promised_alignment(op: Op) -> Option<u32> {
    let bytes = u32::try_from(op.integer("alignment")?).ok()?;
    bytes.is_power_of_two().then_some(bytes.min(MAX_ACCESS_BYTES))
}

/// Returns the alignment that the ABI requires of the device address of a memref of this type.
pub fn address_alignment<'c>(cx: &mut Cursor<'_, 'c>, memref: Type<'c>) -> Result<u32> {
    Ok(element_of(cx, memref)?.bits().div_ceil(8).clamp(4, 32))
}

/// Returns the alignment of the start of `origin`'s variable.
///
/// Logical addressing has no addresses, only indices from the start of a variable, so the start
/// counts as aligned for the widest access. The exception is a device address, which has only the
/// alignment that the ABI and `memref.assume_alignment` promise.
pub fn variable_alignment<'c>(
    cx: &mut Cursor<'_, 'c>,
    origin: Value<'c>,
    class: StorageClass,
) -> u32 {
    if class != StorageClass::PhysicalStorageBuffer {
        return MAX_ACCESS_BYTES;
    }
    // An assumption is about the first element, which is the start only if the offset is zero. It
    // must also be in the entry block, so that it holds on every path.
    let layout = layout_of(cx.context, origin.ty()).and_then(|memref| memref.strided);
    let has_no_offset = layout.is_some_and(|layout| layout.offset == Some(0));
    let is_assumption = |op: &Op<'c>| {
        op.name() == ops::memref::ASSUME_ALIGNMENT && op.block() == origin.argument_of()
    };
    let assumptions = origin.uses().into_iter().map(|(user, _)| user).filter(is_assumption);
    let least =
        if origin.ty().is_mem_ref() { address_alignment(cx, origin.ty()).unwrap_or(4) } else { 4 };
    assumptions.filter(|_| has_no_offset).filter_map(promised_alignment).fold(least, u32::max)
}

/// Returns the known alignment, up to 4, of the byte shift of the `memref.view` `op`.
pub fn shift_alignment<'c>(facts: &mut Facts<'_, 'c>, op: Op<'c>) -> u32 {
    1 << facts.of(op.operand(1)).map_or(0, |shift| shift.low_zeros().min(2))
}
