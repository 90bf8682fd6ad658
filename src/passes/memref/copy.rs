//! `memref.copy`, where one `CopyMemory` moves exactly its elements.

use super::Lowering;
use super::access::Hints;
use super::buffer::Buffer;
use crate::mlir::{NewOp, Op};

impl<'c> Lowering<'_, 'c> {
    pub(super) fn copy(&mut self, op: Op<'c>) -> Option<()> {
        let (source, target) = (op.operand(0), op.operand(1));
        let (from, to) = (self.lowered(source)?, self.lowered(target)?);
        let spare_lanes = spare_lanes(&from.buffer).and(spare_lanes(&to.buffer))?;
        // The rest of a view's last word may be somebody else's elements.
        let is_safe = spare_lanes == 0 || self.allocations.is_whole(target);
        if from.buffer.pointee != to.buffer.pointee
            || from.buffer.encoding != to.buffer.encoding
            || !is_safe
        {
            return None;
        }

        let (read, write) = (Hints::of(op, &from.buffer)?, Hints::of(op, &to.buffer)?);
        let (source, target) = (self.pointer_to(source, &from), self.pointer_to(target, &to));
        // One memory operand stands for both sides.
        let hints = if read.alignment.is_some() { read } else { write };
        self.insert_with_hints(NewOp::new("spirv.CopyMemory", &[target, source]), hints);
        Some(())
    }
}

/// How many lanes of its last cell a buffer leaves over. None if its array has any other gap.
fn spare_lanes(buffer: &Buffer) -> Option<u64> {
    let sizes: Vec<_> = buffer.memref.sizes.iter().copied().collect::<Option<_>>()?;
    let is_dense = buffer.addressing.as_ref()?.is_dense(&sizes);
    let per_cell = u64::from(buffer.encoding.per_cell());
    let elements = sizes.iter().try_fold(1_u64, |count, &size| count.checked_mul(size as u64))?;
    let spare = (u64::from(buffer.length?) * per_cell).checked_sub(elements)?;
    (is_dense && buffer.is_accessible && spare < per_cell).then_some(spare)
}
