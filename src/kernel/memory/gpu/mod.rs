//! Lowers the ops of the `gpu` dialect that touch or order memory.
//!
//! [`expand`](crate::kernel::expand) has rewritten most of the dialect already. What is left for
//! this step is the loads and stores of cooperative matrices, which need a pointer into a variable,
//! and barriers, which must name the kinds of memory that the module writes. If `%m` is a buffer
//! that the module writes, with rows of 32 elements and one element in each cell:
//!
//! ```text
//! gpu.subgroup_mma_load_matrix %m[%i, %j]     %p = spirv.AccessChain @m[0, 32 * %i + %j]
//!     {leadDimension = 32}                    spirv.KHR.CooperativeMatrixLoad %p, 32, <RowMajor>
//! gpu.barrier                                 spirv.ControlBarrier <Workgroup>, <Workgroup>,
//!                                                 <AcquireRelease|UniformMemory|WorkgroupMemory>
//! ```
//!
//! Barriers are widened after optimisation, which finds any that can stay as they are.

mod barrier;
mod matrix;

use self::barrier::check_barrier;
pub use self::barrier::widen_barriers;
use self::matrix::lower_matrix_access;
use super::access::Memrefs;
use super::cursor::{Cursor, Result};
use crate::mlir::{Op, ops};

/// Lowers an op of the `gpu` dialect. Returns false if the op stays as it is.
pub fn lower_gpu_op<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
) -> Result<bool> {
    match op.name() {
        ops::gpu::SUBGROUP_MMA_LOAD_MATRIX => {
            lower_matrix_access(cx, memrefs, op, None).map(|()| true)
        }
        ops::gpu::SUBGROUP_MMA_STORE_MATRIX => {
            lower_matrix_access(cx, memrefs, op, Some(op.operand(0))).map(|()| true)
        }
        ops::gpu::BARRIER => check_barrier(cx, op).map(|()| false),
        ops::gpu::DYNAMIC_SHARED_MEMORY => Err(cx.fail(unsupported!(
            "Vulkan has no workgroup memory whose size a launch gives; use a \
             memref.alloc of a static size in #gpu.address_space<workgroup>"
        ))),
        _ => Ok(false),
    }
}
