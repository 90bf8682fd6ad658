//! Which of the user's ops each new op stands for, so that an error names what the user wrote.

use std::cell::RefCell;
use std::fmt::Display;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::mlir::{Failure, Op, Printed};

#[derive(Default)]
pub struct Origins<'c> {
    names: FxHashMap<Op<'c>, &'c str>,
    /// An op is reported once, though several steps, or several ops made for it, may fail.
    reported: RefCell<FxHashSet<(String, &'c str)>>,
}

impl<'c> Origins<'c> {
    pub fn record(&mut self, new: Op<'c>, source: Op<'c>) {
        self.names.insert(new, self.name(source));
    }

    fn name(&self, op: Op<'c>) -> &'c str {
        self.names.get(&op).copied().unwrap_or_else(|| op.name())
    }

    /// Reports that `op` cannot be compiled.
    pub fn refuse(&self, op: Op<'c>, cause: impl Display) -> Failure {
        let name = self.name(op);
        match self.reported.borrow_mut().insert((op.location().text(), name)) {
            true => op.fail(format_args!("cannot lower '{name}': {cause}")),
            false => Failure::already_reported(),
        }
    }
}
