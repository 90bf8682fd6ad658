//! The ops of the `gpu` dialect that touch memory.

mod barrier;
mod matrix;

pub use self::barrier::{may_write, widen_barriers};
use super::{Lowering, Result};
use crate::mlir::Op;

impl<'c> Lowering<'_, 'c> {
    /// False if the op stays as it is.
    pub fn lower_gpu_op(&mut self, op: Op<'c>) -> Result<bool> {
        match op.name() {
            "gpu.subgroup_mma_load_matrix" => self.move_matrix(op, None).map(|()| true),
            "gpu.subgroup_mma_store_matrix" => {
                self.move_matrix(op, Some(op.operand(0))).map(|()| true)
            }
            "gpu.barrier" => self.check_barrier(op).map(|()| false),
            "gpu.dynamic_shared_memory" => Err(self.fail(
                "Vulkan has no workgroup memory whose size a launch gives; use a memref.alloc of \
                 a static size in #gpu.address_space<workgroup>",
            )),
            _ => Ok(false),
        }
    }
}
