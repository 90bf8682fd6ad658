//! The ops of the `gpu` dialect that Vulkan has no instruction for.

use super::Result;
use super::rewriter::Rewriter;
use crate::mlir::Op;

/// Runs after the other dialects' expansions, so it must make only core ops. `ops` are those of
/// this dialect in `module`, in order.
pub fn expand<'c>(_rewriter: &mut Rewriter<'_, 'c>, _module: Op<'c>, _ops: &[Op<'c>]) -> Result {
    Ok(())
}
