//! Which memory a `gpu.barrier` orders.
//!
//! In MLIR it orders every access. In SPIR-V it orders only the kinds of memory that it names, and
//! one that is left as a `gpu.barrier` names only workgroup memory.

use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{NewOp, Op, Type};
use crate::spirv::{self, StorageClass};

impl<'c> Lowering<'_, 'c> {
    /// Releases after 22 also have named barriers, and other scopes.
    pub(super) fn check_barrier(&self, op: Op<'c>) -> Result<()> {
        match (op.operand_count(), self.context.syntax_of(op, "scope").keyword()) {
            (0, "" | "workgroup") => Ok(()),
            _ => Err(self
                .fail("a barrier must be for the whole workgroup; remove its scope or its name")),
        }
    }

    /// Adds buffers and images to every barrier, if the module writes any.
    pub fn widen_barriers(&mut self, module: Op<'c>) {
        let barriers = Vec::from_iter(module.walk().filter(|op| op.name() == "gpu.barrier"));
        if barriers.is_empty() {
            return;
        }
        let semantics = if module.walk().any(|op| op.name() == "spirv.ImageWrite") {
            "AcquireRelease|UniformMemory|WorkgroupMemory|ImageMemory"
        } else if module.walk().any(|op| self.may_write_buffer(op)) {
            "AcquireRelease|UniformMemory|WorkgroupMemory"
        } else {
            return;
        };
        let scope = self.context.enum_case("scope", "Workgroup");
        let semantics = self.context.enum_case("memory_semantics", semantics);
        let attributes =
            [("execution_scope", scope), ("memory_scope", scope), ("memory_semantics", semantics)];
        for barrier in barriers {
            self.emit.move_before(barrier);
            self.emit.insert(NewOp::new("spirv.ControlBarrier", &[]).attributes(&attributes));
            self.dead.push(barrier);
        }
    }

    /// Our stores and the user's own are both `spirv` ops by now.
    fn may_write_buffer(&self, op: Op<'c>) -> bool {
        use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform};
        let name = op.name().strip_prefix("spirv.").unwrap_or_default();
        let is_buffer = |ty: Type<'c>| {
            matches!(
                self.context.spirv_type(ty),
                Ok(spirv::Type::Pointer(_, StorageBuffer | PhysicalStorageBuffer | Uniform))
            )
        };
        ["Store", "Atomic", "CopyMemory"].iter().any(|verb| name.contains(verb))
            && op.operands().next().is_some_and(|pointer| is_buffer(pointer.ty()))
    }
}
