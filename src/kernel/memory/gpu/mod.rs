//! The ops of the `gpu` dialect that touch memory, or whose types the target lacks.

use super::{Lowering, Result};
use crate::mlir::{NewOp, Op};

impl<'c> Lowering<'_, 'c> {
    /// False if the op stays as it is.
    pub fn lower_gpu_op(&mut self, _op: Op<'c>) -> Result<bool> {
        Ok(false)
    }

    /// Upstream's barrier orders only workgroup memory, but invocations may also talk through a buffer.
    pub fn widen_barriers(&mut self, module: Op<'c>) {
        if self.variables.read.is_disjoint(&self.variables.written) {
            return;
        }
        let scope = self.context.enum_case("scope", "Workgroup");
        let semantics = self
            .context
            .enum_case("memory_semantics", "AcquireRelease|UniformMemory|WorkgroupMemory");
        let attributes =
            [("execution_scope", scope), ("memory_scope", scope), ("memory_semantics", semantics)];
        for barrier in Vec::from_iter(module.walk().filter(|op| op.name() == "gpu.barrier")) {
            self.emit.move_before(barrier);
            self.emit.insert(NewOp::new("spirv.ControlBarrier", &[]).attributes(&attributes));
            self.dead.push(barrier);
        }
    }
}
