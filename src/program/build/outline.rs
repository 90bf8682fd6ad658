//! Turns each `gpu.launch` into a kernel in a `gpu.module`, and a `gpu.launch_func` of that.
//!
//! Upstream's passes do the work. They first copy cheap index computations into the launch, so
//! that constants do not become arguments.

use super::host::{Result, host_ops, run_passes};
use crate::mlir::{Context, Op, Place, TypeExt, TypeParts, ops};

const OUTLINING: &str = "gpu-launch-sink-index-computations,gpu-kernel-outlining";

/// Outlines every launch in host code.
pub fn outline<'c>(context: &Context<'c>, root: Op<'c>) -> Result {
    let launches =
        Vec::from_iter(host_ops(root).into_iter().filter(|op| op.name() == ops::gpu::LAUNCH));
    // Upstream's pass would copy a global into the kernel's module, which would put its value in
    // the shader. So `memref.get_global` moves out of the launch, and the buffer becomes an
    // argument.
    let is_buffer = |op: &Op| {
        op.name() == ops::memref::GET_GLOBAL
            && matches!(op.result().ty().parts(), TypeParts::MemRef { space: None, .. })
    };
    for &launch in &launches {
        Vec::from_iter(launch.walk().filter(is_buffer))
            .into_iter()
            .for_each(|op| op.move_to(Place::Before(launch)));
    }
    if launches.is_empty() { Ok(()) } else { run_passes(context, root, OUTLINING) }
}
