//! Turns `linalg` ops on memrefs into loops, by running upstream's pass.
//!
//! It is the one upstream pass that the expander uses. Its result is the same for every target, and
//! it alone knows how each named op indexes its operands.

use super::rewriter::Result;
use crate::mlir::{Context, Op};

const PASS: &str = "convert-linalg-to-loops";

/// Runs the pass on `module`. `first` is the op to blame if this build of MLIR lacks the pass.
///
/// On success every op inside `module` has been replaced, so earlier handles to those are stale.
pub fn lower_to_loops<'c>(context: &Context<'c>, module: Op<'c>, first: Op<'c>) -> Result {
    context.run_pass(PASS, module).unwrap_or_else(|| {
        Err(first.fail(unsupported!(
            "cannot lower '{}': this MLIR lacks the pass {PASS}; write it as loops",
            first.name()
        )))
    })
}
