//! Running one of the host's own passes.

use mlir_sys::*;

use super::{Context, Failure, Op, text};

impl<'c> Context<'c> {
    /// None if the host has no such pass. The pass may free any op inside `op`, so the caller must
    /// forget those, as after [`Op::erase`].
    pub fn run_pass(&self, name: &str, op: Op<'c>) -> Option<Result<(), Failure>> {
        // SAFETY: the manager lives within this block, the strings are copied, `collect` gives a
        // callback with its matching data, and the op is this thread's to change.
        unsafe {
            let manager = mlirPassManagerCreateOnOperation(self.to_raw(), text::borrow(op.name()));
            mlirPassManagerEnableVerifier(manager, false);
            let (passes, mut is_added) = (mlirPassManagerGetAsOpPassManager(manager), false);
            text::collect(|write, data| {
                let added = mlirOpPassManagerAddPipeline(passes, text::borrow(name), write, data);
                is_added = added.value != 0;
            });
            let outcome = is_added.then(|| mlirPassManagerRunOnOp(manager, op.to_raw()).value != 0);
            mlirPassManagerDestroy(manager);
            outcome.map(Failure::unless)
        }
    }
}
