//! Traces each new op to the user's op that it stands for, so that an error names what the user
//! wrote.
//!
//! If `affine.apply` has become an `arith.muli` that cannot be compiled, the message must still say
//! "cannot lower 'affine.apply'". A new op has the location of the op that it was made for, which
//! is enough where each op of the source has its own. Where they share one, only the ops that were
//! [recorded](Origins::record) can be traced.

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;
use crate::mlir::{Failure, Location, Op};

/// The cause to report for an op that no step knows.
pub const NO_SPIRV_FORM: &str =
    "it has no form in SPIR-V; rewrite it in the ops that kernels take first";

/// What is needed to name the user's op in an error.
#[derive(Default)]
pub struct Origins<'c> {
    /// The location and name of each op of the source.
    written: Vec<(Location<'c>, &'c str)>,
    /// The same names by location. Only an error needs this table, so it is made on demand.
    written_at: OnceCell<FxHashMap<Location<'c>, FxHashSet<&'c str>>>,
    /// For each op that was made by an expansion, the name of the user's op.
    recorded: FxHashMap<Op<'c>, &'c str>,
    /// The user's ops that have an error already. One of them may fail in several steps, or through
    /// several of the ops that replace it, but is reported only once.
    reported: RefCell<FxHashSet<(Location<'c>, &'c str)>>,
}

impl<'c> Origins<'c> {
    /// Takes note of the ops in `source`, which must still be as the user wrote it.
    pub fn of(source: Op<'c>) -> Self {
        let written = source.walk().map(|op| (op.location(), op.name())).collect();
        Self { written, ..Self::default() }
    }

    /// Notes that `new` was made in place of `source`.
    pub fn record(&mut self, new: Op<'c>, source: Op<'c>) {
        self.recorded.insert(new, self.recorded_name(source));
    }

    fn recorded_name(&self, op: Op<'c>) -> &'c str {
        self.recorded.get(&op).copied().unwrap_or_else(|| op.name())
    }

    /// Returns the name of the user's op that `op` stands for.
    fn name(&self, op: Op<'c>) -> &'c str {
        let table = self.written_at.get_or_init(|| {
            let mut table = FxHashMap::<_, FxHashSet<_>>::default();
            // A yield that the parser adds has the location of the op around it.
            for &(location, name) in
                self.written.iter().filter(|(_, name)| !name.ends_with(".yield"))
            {
                table.entry(location).or_default().insert(name);
            }
            table
        });
        let only = table.get(&op.location()).filter(|names| names.len() == 1);
        only.and_then(|names| names.iter().next().copied())
            .unwrap_or_else(|| self.recorded_name(op))
    }

    /// Reports that `op` cannot be compiled.
    pub fn refuse(&self, op: Op<'c>, cause: impl Into<Error>) -> Failure {
        let cause = cause.into();
        let name = self.name(op);
        match self.reported.borrow_mut().insert((op.location(), name)) {
            true => op.fail(cause.map_message(|cause| format!("cannot lower '{name}': {cause}"))),
            false => Failure::already_reported(cause.kind()),
        }
    }
}
