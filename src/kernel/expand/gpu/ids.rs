use super::kernel::Kind;
use super::plan::Plan;
use crate::kernel::expand::rewriter::{Rewriter, Values};
use crate::mlir::ops;

/// None if the op stays.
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
