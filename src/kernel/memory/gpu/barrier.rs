//! Which memory a `gpu.barrier` orders.
//!
//! In MLIR it orders every access. In SPIR-V it orders only the kinds of memory that it names, and
//! one that is left as a `gpu.barrier` names only workgroup memory.

use rustc_hash::FxHashSet;

use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Context, NewOp, Op, Place, ops};
use crate::spirv;
use crate::spirv::StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform};

impl<'c> Lowering<'_, 'c> {
    /// Releases after 22 also have named barriers, and other scopes.
    pub(super) fn check_barrier(&self, op: Op<'c>) -> Result<()> {
        match (op.operand_count(), self.context.syntax_of(op, "scope").keyword()) {
            (0, "" | "workgroup") => Ok(()),
            _ => Err(self
                .fail("a barrier must be for the whole workgroup; remove its scope or its name")),
        }
    }
}

/// Adds images to every barrier if the module writes any. Likewise buffers, except to those that are `local`.
pub fn widen_barriers<'c>(context: &Context<'c>, module: Op<'c>, local: &FxHashSet<Op<'c>>) {
    let mut barriers = Vec::from_iter(module.walk().filter(|op| op.name() == ops::gpu::BARRIER));
    let writes_buffer = |op: Op<'c>| {
        let pointer =
            op.operands().next().filter(|_| may_write(op)).map(|it| context.spirv_type(it.ty()));
        matches!(
            pointer,
            Some(Ok(spirv::Type::Pointer(_, StorageBuffer | PhysicalStorageBuffer | Uniform)))
        )
    };
    let semantics = if barriers.is_empty() {
        return;
    } else if module.walk().any(|op| op.name() == ops::spirv::IMAGE_WRITE) {
        "AcquireRelease|UniformMemory|WorkgroupMemory|ImageMemory"
    } else if module.walk().any(writes_buffer) {
        barriers.retain(|barrier| !local.contains(barrier));
        "AcquireRelease|UniformMemory|WorkgroupMemory"
    } else {
        return;
    };
    let scope = context.enum_case("scope", "Workgroup");
    let semantics = context.enum_case("memory_semantics", semantics);
    let attributes =
        [("execution_scope", scope), ("memory_scope", scope), ("memory_semantics", semantics)];
    for barrier in barriers {
        let wide = NewOp::new(ops::spirv::CONTROL_BARRIER, &[]).attributes(&attributes);
        context.builder.insert(wide, barrier.location(), Place::Before(barrier));
        context.builder.erase(barrier);
    }
}

/// Whether `op` writes through its first operand. Our stores and the user's own are both `spirv` ops by now.
pub fn may_write(op: Op) -> bool {
    let name = op.name().strip_prefix("spirv.").unwrap_or_default();
    ["Store", "Atomic", "CopyMemory"].iter().any(|verb| name.contains(verb))
}
