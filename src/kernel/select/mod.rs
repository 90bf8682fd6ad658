//! Instruction selection.

mod collective;
mod float;
mod instruction;

use crate::mlir::Op;

/// Tells whether an op has instructions here.
pub fn selectable<'c>() -> impl FnMut(Op<'c>) -> bool {
    |_| true
}
