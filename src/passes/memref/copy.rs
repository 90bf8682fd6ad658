//! `memref.copy`, where one `CopyMemory` moves exactly its elements.

use super::Lowering;
use super::access::Hints;
use super::obstacle::{Obstacle, Outcome};
use crate::mlir::{NewOp, Op, ops};

impl<'c> Lowering<'_, 'c> {
    pub(super) fn copy(&mut self, op: Op<'c>) -> Outcome<()> {
        let (source, target) = (op.operand(0), op.operand(1));
        let (from, to) = (self.lowered(source)?, self.lowered(target)?);
        from.buffer.accessible.and(to.buffer.accessible).and(to.buffer.writable())?;
        let spare_lanes = from.buffer.spare_lanes().and(to.buffer.spare_lanes());
        // The rest of a view's last word may be somebody else's elements.
        let is_exact =
            spare_lanes.is_some_and(|lanes| lanes == 0 || self.allocations.is_whole(target));
        let is_alike =
            from.buffer.pointee == to.buffer.pointee && from.buffer.encoding == to.buffer.encoding;
        Obstacle::PartialCopy.unless(is_exact && is_alike)?;

        let (read, write) = (Hints::of(op, &from.buffer)?, Hints::of(op, &to.buffer)?);
        let (source, target) = (self.pointer_to(source, &from), self.pointer_to(target, &to));
        // One memory operand stands for both sides.
        let hints = if read.alignment.is_some() { read } else { write };
        self.insert_with_hints(NewOp::new(ops::spirv::COPY_MEMORY, &[target, source]), hints);
        Ok(())
    }
}
