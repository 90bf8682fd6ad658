//! Which of the user's ops each new op stands for, so that an error names what the user wrote.
//!
//! A new op has the location of the op that it was made for, which is enough where each op of the
//! source has its own. Where they share one, only the ops that were [recorded](Origins::record)
//! can be traced.

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;
use crate::mlir::{Failure, Location, Op};

pub const NO_SPIRV_FORM: &str =
    "it has no form in SPIR-V; rewrite it in the ops that kernels take first";

/// Locations are unique in their context, so the address tells one from another.
type Site = usize;

fn site(location: Location) -> Site {
    location.to_raw().ptr.addr()
}

#[derive(Default)]
pub struct Origins<'c> {
    /// Each op of the source.
    written: Vec<(Site, &'c str)>,
    /// The same, as a table. Only an error needs it.
    written_at: OnceCell<FxHashMap<Site, FxHashSet<&'c str>>>,
    recorded: FxHashMap<Op<'c>, &'c str>,
    /// An op is reported once, though several steps, or several ops made for it, may fail.
    reported: RefCell<FxHashSet<(Site, &'c str)>>,
}

impl<'c> Origins<'c> {
    /// `source` is still as the user wrote it.
    pub fn of(source: Op<'c>) -> Self {
        let written = source.walk().map(|op| (site(op.location()), op.name())).collect();
        Self { written, ..Self::default() }
    }

    pub fn record(&mut self, new: Op<'c>, source: Op<'c>) {
        self.recorded.insert(new, self.recorded_name(source));
    }

    fn recorded_name(&self, op: Op<'c>) -> &'c str {
        self.recorded.get(&op).copied().unwrap_or_else(|| op.name())
    }

    fn name(&self, op: Op<'c>) -> &'c str {
        let table = self.written_at.get_or_init(|| {
            let mut table = FxHashMap::<_, FxHashSet<_>>::default();
            // A yield that the parser adds has the location of the op around it.
            for &(site, name) in self.written.iter().filter(|(_, name)| !name.ends_with(".yield")) {
                table.entry(site).or_default().insert(name);
            }
            table
        });
        let only = table.get(&site(op.location())).filter(|names| names.len() == 1);
        only.and_then(|names| names.iter().next().copied())
            .unwrap_or_else(|| self.recorded_name(op))
    }

    /// Reports that `op` cannot be compiled.
    pub fn refuse(&self, op: Op<'c>, cause: impl Into<Error>) -> Failure {
        let cause = cause.into();
        let name = self.name(op);
        match self.reported.borrow_mut().insert((site(op.location()), name)) {
            true => op.fail(cause.map_message(|cause| format!("cannot lower '{name}': {cause}"))),
            false => Failure::already_reported(cause.kind()),
        }
    }
}
