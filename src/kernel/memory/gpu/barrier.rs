//! Decides which memory a `gpu.barrier` orders.
//!
//! In MLIR it orders every access. In SPIR-V it orders only the kinds of memory that it names, and
//! one that is left as a `gpu.barrier` names only workgroup memory. So in a module that writes
//! buffers, it must become a wider barrier:
//!
//! ```text
//! gpu.barrier       spirv.ControlBarrier <Workgroup>, <Workgroup>,
//!                                        <AcquireRelease|UniformMemory|WorkgroupMemory>
//! ```

use rustc_hash::FxHashSet;

use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::queries::may_write;
use crate::mlir::{Context, NewOp, Op, Place, ops};
use crate::spirv;
use crate::spirv::StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform};

/// Fails for a named barrier, or one whose scope is not the workgroup. MLIR has both only after
/// release 22.
pub fn check_barrier<'c>(cx: &Cursor<'_, 'c>, op: Op<'c>) -> Result<()> {
    match (op.operand_count(), cx.context.syntax_of(op, "scope").keyword()) {
        (0, "" | "workgroup") => Ok(()),
        _ => Err(cx.fail(unsupported!(
            "a barrier must be for the whole workgroup; remove its scope or its name"
        ))),
    }
}

/// Widens the barriers to order the kinds of memory that the module writes. If it writes an image,
/// every barrier orders images and buffers. If it writes only buffers, the barriers order those,
/// except for the ones in `local`, which need to order only workgroup memory.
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
