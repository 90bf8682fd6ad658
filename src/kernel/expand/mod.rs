//! Rewrites the many ops that users bring as a few core ones.

mod gpu;
mod rewriter;

use self::rewriter::Rewriter;
use super::origins::Origins;
use crate::mlir::{Context, Failure, Op};
use crate::spirv::Target;

type Result<T = ()> = std::result::Result<T, Failure>;

pub fn expand<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    target: &Target,
    origins: &mut Origins<'c>,
) -> Result {
    let mut rewriter = Rewriter::new(context, module, target, origins);
    let gpu_ops = Vec::from_iter(module.walk().filter(|op| op.dialect() == "gpu"));
    let outcome = gpu::expand(&mut rewriter, module, &gpu_ops);
    rewriter.erase_replaced();
    outcome
}
