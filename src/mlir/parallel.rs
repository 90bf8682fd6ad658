//! Running a pass's work on several functions at once.
//!
//! MLIR's pass manager does this only for a pass that is nested on functions. A pass that runs on a
//! whole module calls [`Root::in_parallel`] instead, which uses the same pool of threads.
//!
//! In valid IR a function is isolated from above, so no two functions share a value's list of uses.
//! They do share their module, so they are taken out of it while the threads work:
//!
//! ```text
//! module {                    module { memref.global @table }
//!   memref.global @table
//!   func.func @f        =>    thread 1:  func.func @f
//!   func.func @g              thread 2:  func.func @g
//! }
//! ```

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use mlir_sys::mlirOperationRemoveFromParent;

use super::shim::SHIM;
use super::{Context, Op, Place, Root, ops};

/// Whether `op` is a function that can use no value from outside it.
fn is_isolated_function(op: Op) -> bool {
    matches!(op.name(), ops::func::FUNC | ops::gpu::FUNC | ops::spirv::FUNC)
}

impl<'c> Root<'c> {
    /// Shares the outermost functions among the threads that the host allows. Each thread calls
    /// `work` once, with the functions that it takes.
    ///
    /// Returns the root's handle, and all the ops that the calls of `work` have returned.
    pub fn in_parallel<W>(self, context: &Context<'c>, work: W) -> (Op<'c>, Vec<Op<'c>>)
    where
        W: Fn(&Context<'c>, &mut dyn Iterator<Item = Op<'c>>) -> Vec<Op<'c>> + Sync,
    {
        let outer_ops = self.0.walk_into(|op| !is_isolated_function(op));
        let functions = Vec::from_iter(outer_ops.filter(|&op| is_isolated_function(op)));
        // SAFETY: a root is valid IR, and the walk lists functions in order without entering them.
        (self.0, unsafe { context.share_among_threads(&functions, work) })
    }
}

/// Returns the dialects that some text may name: `a`, `b` and `c` in `a.op #b<x> : !c.type`.
fn dialects_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| !it.is_alphanumeric() && !"_.!#\\".contains(it));
    words.filter_map(|word| match word.strip_prefix(['!', '#']) {
        Some(name) => name.split('.').next(),
        None => word.split_once('.').map(|it| it.0).filter(|it| it.parse::<u64>().is_err()),
    })
}

impl<'c> Context<'c> {
    /// The parser loads each dialect that a text names, which would race with the other threads.
    /// The C API cannot list the loaded dialects, so a thread may name only these few.
    pub(super) fn assert_may_parse(&self, text: &str) {
        let is_loaded = |dialect| match dialect {
            "builtin" => true,
            "memref" => self.has_op(ops::memref::LOAD),
            "spirv" => self.has_op(ops::spirv::MODULE),
            _ => false,
        };
        assert!(
            !self.is_threaded || dialects_in(text).all(is_loaded),
            "a thread must not parse text that may load a dialect"
        );
    }

    /// # Safety
    /// The functions must be valid IR, be listed once each in program order, and not be nested.
    unsafe fn share_among_threads<W>(&self, functions: &[Op<'c>], work: W) -> Vec<Op<'c>>
    where
        W: Fn(&Self, &mut dyn Iterator<Item = Op<'c>>) -> Vec<Op<'c>> + Sync,
    {
        let Some(shim) = SHIM.filter(|_| functions.len() > 1) else {
            return work(self, &mut functions.iter().copied());
        };
        let place_of = |op: &Op<'c>| {
            let block = op.block().expect("a function must be in a block");
            (block, op.next().map_or(Place::EndOf(block), Place::Before))
        };
        let places = Vec::from_iter(functions.iter().map(place_of));
        // SAFETY: each op is in a block. It is put back below, and no panic can come between.
        functions.iter().for_each(|op| unsafe { mlirOperationRemoveFromParent(op.0) });

        let (raw, next, outcomes) = (self.to_raw(), AtomicUsize::new(0), Mutex::new(Vec::new()));
        let melior = self.melior();
        let on_thread = || {
            let mut context = Self::new(melior);
            context.is_threaded = true;
            let take = || functions.get(next.fetch_add(1, Ordering::Relaxed)).copied();
            let outcome =
                catch_unwind(AssertUnwindSafe(|| work(&context, &mut std::iter::from_fn(take))));
            outcomes
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push((outcome, context.builder));
        };
        let on_thread: &dyn Fn() = &on_thread;
        // SAFETY: the call waits for every thread. They share `work`, which is `Sync`, and each
        // takes other functions, where MLIR lets threads work at once.
        unsafe {
            (shim.run_on_threads)(raw, functions.len(), Some(call), (&raw const on_thread).cast())
        };
        // In reverse order, each function's old neighbour is back in place before the function is.
        for (&op, (block, place)) in functions.iter().zip(places).rev() {
            // SAFETY: the op is ours, and no thread could reach its block to change that.
            unsafe { place.adopt(block, op) };
        }
        let outcomes = outcomes.into_inner().unwrap_or_default();
        for (_, builder) in &outcomes {
            self.builder.graveyard().merge(builder.graveyard());
        }
        let mut returned = Vec::new();
        for (outcome, _) in outcomes {
            returned.extend(outcome.unwrap_or_else(|panic| resume_unwind(panic)));
        }
        returned
    }
}

unsafe extern "C" fn call(work: *const c_void) {
    // SAFETY: it is the closure above, which lets no panic out.
    unsafe { (*work.cast::<&dyn Fn()>())() }
}
