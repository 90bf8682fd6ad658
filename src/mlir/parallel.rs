//! Working on several functions at once.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::shim::SHIM;
use super::{Context, Op};

impl Op<'_> {
    /// Whether it is a function that can use no value from outside it.
    pub fn is_isolated_function(self) -> bool {
        matches!(self.name(), "func.func" | "gpu.func" | "spirv.func")
    }
}

impl<'c> Context<'c> {
    /// Shares `functions`, none of which is inside another, among the threads that the host
    /// allows. Each thread calls `work` once, which must change nothing but the insides of the
    /// functions that it takes, and gives back those that it leaves undone.
    pub fn in_parallel<W>(&self, functions: &[Op<'c>], work: W) -> Vec<Op<'c>>
    where
        W: Fn(&Self, &mut dyn Iterator<Item = Op<'c>>) -> Vec<Op<'c>> + Sync,
    {
        assert!(functions.iter().all(|op| op.is_isolated_function()), "threads share no value");
        let Some(shim) = SHIM.filter(|_| functions.len() > 1) else {
            return work(self, &mut functions.iter().copied());
        };
        let (raw, next, outcomes) = (self.to_raw(), AtomicUsize::new(0), Mutex::new(Vec::new()));
        let on_thread = || {
            // SAFETY: the context outlives this call. Our caches on it are this thread's own.
            let context = unsafe { Self::from_raw(raw) };
            let take = || functions.get(next.fetch_add(1, Ordering::Relaxed)).copied();
            let outcome =
                catch_unwind(AssertUnwindSafe(|| work(&context, &mut std::iter::from_fn(take))));
            outcomes.lock().iter_mut().zip([outcome]).for_each(|(all, own)| all.push(own));
        };
        let on_thread: &dyn Fn() = &on_thread;
        // SAFETY: the call waits for every thread. They share `work`, which is `Sync`, and each
        // takes other functions, where MLIR lets threads work at once.
        unsafe {
            (shim.run_on_threads)(raw, functions.len(), Some(call), (&raw const on_thread).cast())
        };
        let outcomes = outcomes.into_inner().unwrap_or_default().into_iter();
        outcomes.flat_map(|outcome| outcome.unwrap_or_else(|panic| resume_unwind(panic))).collect()
    }
}

unsafe extern "C" fn call(work: *const c_void) {
    // SAFETY: it is the closure above, which lets no panic out.
    unsafe { (*work.cast::<&dyn Fn()>())() }
}
