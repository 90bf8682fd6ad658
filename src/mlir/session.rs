//! The only way into the safe layer, and the point at which erased IR is freed.
//!
//! [`Session::run`] hands a closure a [`Context`] and a [`Root`] with a lifetime `'c` that the
//! closure must be generic over. So no handle can be returned, or stored anywhere that outlives
//! the call, and the [graveyard](super::graveyard) can be emptied as soon as the closure returns.

use std::panic::{AssertUnwindSafe, catch_unwind};

use melior::ContextRef;
use mlir_sys::{MlirContext, MlirOperation, mlirOperationGetContext};

use super::stand_in::StandIns;
use super::{Context, Failure, Op, Root};
use crate::Error;

/// Turns a panic, which must not unwind into C++ or Python, into an error.
pub fn contain<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        internal!("{}", text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic"))
    })
}

/// Our hold on one of the host's contexts. It keeps the caches of types from one run to the next.
pub struct Session {
    /// It is lent only with a shorter lifetime. It borrows the field below, so it is dropped first.
    context: Context<'static>,
    _melior: std::rc::Rc<ContextRef<'static>>,
}

impl Session {
    /// # Safety
    /// `raw` must be alive whenever the session is run.
    pub unsafe fn new(raw: MlirContext) -> Self {
        // SAFETY: melior's reference points into the `Rc`, which does not move and outlives it.
        unsafe {
            let melior = std::rc::Rc::new(ContextRef::from_raw(raw));
            Self { context: Context::new(melior.to_ref()), _melior: melior }
        }
    }

    /// A session on the context of `op`.
    ///
    /// # Safety
    /// As for [`Self::new`], and `op` must be alive.
    pub unsafe fn of(op: MlirOperation) -> Self {
        // SAFETY: the caller promises both.
        unsafe { Self::new(mlirOperationGetContext(op)) }
    }

    /// Runs `work` on `op`. A panic becomes an error at the op.
    ///
    /// # Safety
    /// `op` must be valid IR in the session's context. Until the call returns, nothing else may
    /// change it or free it, and no other session may have handles to what is inside it. If anything
    /// is around `op`, then nothing inside may use a value from there, as a pass manager ensures.
    /// If other threads use the context, the dialects that `work` needs must be loaded already.
    pub unsafe fn run<T>(
        &mut self,
        op: MlirOperation,
        work: impl for<'c> FnOnce(&Context<'c>, Root<'c>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        // SAFETY: the caller keeps the op alive, and the handle cannot leave the closure.
        let root = unsafe { Op::from_raw(op) };
        let context = &self.context;
        let outcome = match StandIns::borrow(&context.builder, root) {
            None => contain(|| work(context, Root(root))),
            Some(stand_ins) => {
                context.stand_ins.replace(stand_ins.pairs.clone());
                let outcome = contain(|| work(context, Root(stand_ins.root())));
                context.stand_ins.take();
                let are_in_place = stand_ins.are_in_place();
                stand_ins.give_back();
                match are_in_place {
                    true => outcome,
                    false => Err(internal!("a pass has changed the IR around its root")),
                }
            }
        };
        self.finish(outcome, root.location())
    }

    /// As [`Self::run`], for work that starts with no IR.
    pub fn create<T>(
        &mut self,
        work: impl for<'c> FnOnce(&Context<'c>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.finish(contain(|| work(&self.context)), self.context.unknown_location())
    }

    fn finish<T>(
        &self,
        outcome: Result<Result<T, Failure>, Error>,
        location: super::Location<'static>,
    ) -> Result<T, Failure> {
        // SAFETY: the closure that had the handles has returned, and the host's op is not in there.
        let is_all_freed = unsafe { self.context.builder.graveyard().free() };
        match outcome {
            Err(panic) => Err(self.context.fail(location, panic)),
            Ok(Ok(_)) if !is_all_freed => {
                Err(self.context.fail(location, internal!("an erased value is still in use")))
            }
            Ok(outcome) => outcome,
        }
    }
}
