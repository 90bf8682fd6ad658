//! The ops of the `gpu` dialect that touch memory.

mod barrier;
mod matrix;

pub use self::barrier::{may_write, widen_barriers};
use super::{Lowering, Result};
use crate::mlir::{Op, ops};

impl<'c> Lowering<'_, 'c> {
    /// False if the op stays as it is.
    pub fn lower_gpu_op(&mut self, op: Op<'c>) -> Result<bool> {
        match op.name() {
            ops::gpu::SUBGROUP_MMA_LOAD_MATRIX => self.move_matrix(op, None).map(|()| true),
            ops::gpu::SUBGROUP_MMA_STORE_MATRIX => {
                self.move_matrix(op, Some(op.operand(0))).map(|()| true)
            }
            ops::gpu::BARRIER => self.check_barrier(op).map(|()| false),
            ops::gpu::DYNAMIC_SHARED_MEMORY => Err(self.fail(
                "Vulkan has no workgroup memory whose size a launch gives; use a memref.alloc of \
                 a static size in #gpu.address_space<workgroup>",
            )),
            _ => Ok(false),
        }
    }
}
