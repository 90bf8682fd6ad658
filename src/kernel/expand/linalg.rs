//! `linalg` on memrefs becomes loops by upstream's pass, which is the same for every target and
//! alone knows each named op's indexing.

use super::rewriter::Result;
use crate::mlir::{Context, Op};

const PASS: &str = "convert-linalg-to-loops";

/// `first` is the op to blame if the host lacks the pass.
pub fn lower_to_loops<'c>(context: &Context<'c>, module: Op<'c>, first: Op<'c>) -> Result {
    context.run_pass(PASS, module).unwrap_or_else(|| {
        Err(first.fail(unsupported!(
            "cannot lower '{}': this MLIR lacks the pass {PASS}; write it as loops",
            first.name()
        )))
    })
}
