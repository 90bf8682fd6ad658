//! Lowers `memref.copy` to `spirv.CopyMemory`.
//!
//! `OpCopyMemory` copies a whole object to another of the same type. That is the same as the memref
//! op only if both memrefs fill their arrays, in the same order. Any other copy needs a loop, and
//! stays.

use super::alloc::Allocations;
use super::builder::SpirvBuilder;
use super::memory_operands::MemoryOperands;
use super::obstacle::{Obstacle, Outcome};
use super::types::TypeConverter;
use crate::mlir::{NewOp, Op, ops};

/// Lowers a `memref.copy`.
pub fn copy<'c>(
    types: &mut TypeConverter<'_, 'c>,
    builder: &mut SpirvBuilder<'_, 'c>,
    allocations: &Allocations<'c>,
    op: Op<'c>,
) -> Outcome<()> {
    let (source, target) = (op.operand(0), op.operand(1));
    let (from, to) = (types.of(source)?, types.of(target)?);
    from.buffer.accessible.and(to.buffer.accessible).and(to.buffer.writable())?;
    let spare_fields = from.buffer.spare_fields().and(to.buffer.spare_fields());
    // The spare fields in the last word of a view may hold elements of another view.
    let is_exact = spare_fields.is_some_and(|spare| spare == 0 || allocations.is_whole(target));
    let is_same_type =
        from.buffer.pointee == to.buffer.pointee && from.buffer.encoding == to.buffer.encoding;
    Obstacle::PartialCopy.unless(is_exact && is_same_type)?;

    let (read, write) =
        (MemoryOperands::of(op, &from.buffer)?, MemoryOperands::of(op, &to.buffer)?);
    let (source, target) = (builder.pointer_for(source, &from), builder.pointer_for(target, &to));
    // A single set of memory operands applies to both pointers.
    let operands = if read.alignment.is_some() { read } else { write };
    builder.memory_op(NewOp::new(ops::spirv::COPY_MEMORY, &[target, source]), operands);
    Ok(())
}
