//! Working on several functions at once.

use std::cell::RefCell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use mlir_sys::{mlirOperationDestroy, mlirOperationRemoveFromParent, mlirOperationSetOperands};

use super::shim::SHIM;
use super::{Context, Op, Value};

/// Just under the size that glibc maps apart from its heap.
const HEAP_STEP: usize = 120 << 10;

impl Op<'_> {
    /// Whether it is a function that can use no value from outside it.
    pub fn is_isolated_function(self) -> bool {
        matches!(self.name(), "func.func" | "gpu.func" | "spirv.func")
    }
}

impl<'c> Context<'c> {
    /// As [`Op::erase`], for an op of the input. A helping thread only takes it out, as freeing
    /// it would wait for the lock on the heap of the thread that made it.
    pub fn discard(&self, op: Op<'c>) {
        let Some(discarded) = self.discarded.as_ref().filter(|_| op.blocks().next().is_none())
        else {
            return op.erase();
        };
        assert!(!op.results().any(Value::is_used), "a discarded op has no users");
        // SAFETY: the op is alive, and can be given no operands.
        unsafe {
            mlirOperationSetOperands(op.0, 0, std::ptr::null());
            mlirOperationRemoveFromParent(op.0);
        }
        discarded.borrow_mut().push(op.0);
    }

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
        let caller = thread::current().id();
        let on_thread = || {
            // SAFETY: the context outlives this call. Our caches on it are this thread's own.
            let mut context = unsafe { Self::from_raw(raw) };
            let is_helper = thread::current().id() != caller;
            context.discarded = is_helper.then(RefCell::default);
            let take = || {
                if is_helper {
                    // glibc would grow this thread's heap by a system call for each page.
                    std::hint::black_box(Vec::<u8>::with_capacity(HEAP_STEP));
                }
                functions.get(next.fetch_add(1, Ordering::Relaxed)).copied()
            };
            let outcome =
                catch_unwind(AssertUnwindSafe(|| work(&context, &mut std::iter::from_fn(take))));
            let discarded = context.discarded.take().unwrap_or_default().into_inner();
            outcomes.lock().unwrap_or_else(PoisonError::into_inner).push((outcome, discarded));
        };
        let on_thread: &dyn Fn() = &on_thread;
        // SAFETY: the call waits for every thread. They share `work`, which is `Sync`, and each
        // takes other functions, where MLIR lets threads work at once.
        unsafe {
            (shim.run_on_threads)(raw, functions.len(), Some(call), (&raw const on_thread).cast())
        };
        let mut left = Vec::new();
        for (outcome, discarded) in outcomes.into_inner().unwrap_or_default() {
            // SAFETY: each is in no block, it uses nothing, and nothing uses it.
            discarded.into_iter().for_each(|op| unsafe { mlirOperationDestroy(op) });
            left.extend(outcome.unwrap_or_else(|panic| resume_unwind(panic)));
        }
        left
    }
}

unsafe extern "C" fn call(work: *const c_void) {
    // SAFETY: it is the closure above, which lets no panic out.
    unsafe { (*work.cast::<&dyn Fn()>())() }
}
