//! Which of the user's ops each new op stands for, so that an error names what the user wrote.

use std::fmt::Display;

use rustc_hash::FxHashMap;

use crate::mlir::{Failure, Op};

#[derive(Default)]
pub struct Origins<'c>(FxHashMap<Op<'c>, &'c str>);

impl<'c> Origins<'c> {
    pub fn record(&mut self, new: Op<'c>, source: Op<'c>) {
        self.0.insert(new, self.name(source));
    }

    fn name(&self, op: Op<'c>) -> &'c str {
        self.0.get(&op).copied().unwrap_or_else(|| op.name())
    }

    /// Reports that `op` cannot be compiled.
    pub fn refuse(&self, op: Op<'c>, cause: impl Display) -> Failure {
        op.fail(format_args!("cannot lower '{}': {cause}", self.name(op)))
    }
}
