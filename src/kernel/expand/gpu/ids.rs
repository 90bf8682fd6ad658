//! Expands `gpu.lane_id`, `subgroup_id`, `subgroup_size` and `num_subgroups`.
//!
//! These must describe the subgroups that the kernel's other ops use. If those are the device's,
//! the op stays and reads a built-in. If they are emulated, it is computed from the invocation's
//! number in the workgroup: with 32 lanes, `lane_id` is that number modulo 32.

use super::kernel::Kind;
use super::plan::Plan;
use crate::kernel::expand::rewriter::{Rewriter, Values};
use crate::mlir::ops;

/// Returns the value that replaces the source op, or None if the op stays.
pub fn expand<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    plan: &Plan<'c>,
    kind: Kind,
) -> Option<Values<'c>> {
    (!plan.is_on_device(rewriter.source)).then(|| {
        let id = plan.emit(rewriter, &[rewriter.word], |rewriter, group| {
            vec![match kind {
                Kind::LaneId => group.lane(rewriter),
                Kind::SubgroupId => group.number(rewriter),
                Kind::SubgroupSize => group.size(rewriter),
                _ => group.count(rewriter),
            }]
        });
        vec![rewriter.op(ops::arith::INDEX_CAST, &id, rewriter.index)]
    })
}
