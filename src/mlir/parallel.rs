//! Running a pass's work on several functions at once.
//!
//! MLIR's pass manager does this only for a pass that is nested on functions. A pass that runs on a
//! whole module calls [`Context::in_parallel`] instead, which uses the same pool of threads. That is
//! safe because a function is isolated from above: no two of them share a value's list of uses.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use mlir_sys::mlirOperationRemoveFromParent;
use rustc_hash::FxHashSet;

use super::shim::SHIM;
use super::{Context, Op, Place, ops};

impl Op<'_> {
    /// Whether it is a function that can use no value from outside it.
    pub fn is_isolated_function(self) -> bool {
        matches!(self.name(), ops::func::FUNC | ops::gpu::FUNC | ops::spirv::FUNC)
    }
}

impl<'c> Context<'c> {
    /// Shares `functions` among the threads that the host allows. Each thread calls `work` once,
    /// which returns the functions that it leaves undone.
    ///
    /// While several threads work, the functions are out of their blocks. So no thread can reach
    /// another's function, or the module that they share.
    ///
    /// # Panics
    /// If a function is listed twice, or is inside another.
    pub fn in_parallel<W>(&self, functions: &[Op<'c>], work: W) -> Vec<Op<'c>>
    where
        W: Fn(&Self, &mut dyn Iterator<Item = Op<'c>>) -> Vec<Op<'c>> + Sync,
    {
        assert!(functions.iter().all(|op| op.is_isolated_function()), "threads share no value");
        let Some(shim) = SHIM.filter(|_| functions.len() > 1) else {
            return work(self, &mut functions.iter().copied());
        };
        let all = FxHashSet::from_iter(functions.iter().copied());
        let is_nested = |op: &Op<'c>| op.ancestors().skip(1).any(|outer| all.contains(&outer));
        let are_apart = all.len() == functions.len() && !functions.iter().any(is_nested);
        assert!(are_apart, "each thread has functions of its own");
        let place_of = |op: &Op<'c>| {
            let block = op.block().expect("a function is in a block");
            (block, op.next().map_or(Place::EndOf(block), Place::Before))
        };
        let places = Vec::from_iter(functions.iter().map(place_of));
        // SAFETY: each op is in a block. It is put back below, and no panic can come between.
        functions.iter().for_each(|op| unsafe { mlirOperationRemoveFromParent(op.0) });

        let (raw, next, outcomes) = (self.to_raw(), AtomicUsize::new(0), Mutex::new(Vec::new()));
        let melior = self.melior();
        let on_thread = || {
            let context = Self::new(melior);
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
        let mut left = Vec::new();
        for (outcome, _) in outcomes {
            left.extend(outcome.unwrap_or_else(|panic| resume_unwind(panic)));
        }
        left
    }
}

unsafe extern "C" fn call(work: *const c_void) {
    // SAFETY: it is the closure above, which lets no panic out.
    unsafe { (*work.cast::<&dyn Fn()>())() }
}
