//! Running the host's own passes, by name.
//!
//! The kernel compiler and the program builder use a few of upstream's target-neutral passes, such as
//! bufferization. They are looked up in the host's registry, so they are those of its own release.

use mlir_sys::*;

use super::{Context, Failure, Op, text};
use crate::ErrorKind;

impl<'c> Context<'c> {
    /// Runs a textual pipeline on `op`, which has one region. None if the host lacks a pass.
    ///
    /// An upstream pass frees ops as it likes, so it gets a copy, to which we have no handles. The
    /// copy's region then replaces the original's, which is erased with all that is in it. The op
    /// keeps its attributes, and gains any that the pass has added. The copy has no parent, so the
    /// pass sees no symbol or target from outside `op`.
    pub fn run_pass(&self, pipeline: &str, op: Op<'c>) -> Option<Result<(), Failure>> {
        assert!(!self.is_threaded, "a thread must not run a pass, which may load a dialect");
        // Upstream's passes assume valid IR, and may crash on any other.
        if let Err(failure) = op.verify() {
            return Some(Err(failure));
        }
        let copy = self.builder.copy(op);
        // SAFETY: the manager lives within this block, the strings are copied, `collect` gives a
        // callback with its matching data, and the copy is ours alone.
        let has_succeeded = unsafe {
            let manager = mlirPassManagerCreateOnOperation(self.to_raw(), text::borrow(op.name()));
            mlirPassManagerEnableVerifier(manager, false);
            let (passes, mut is_added) = (mlirPassManagerGetAsOpPassManager(manager), false);
            text::collect(|write, data| {
                let text = text::borrow(pipeline);
                is_added = mlirOpPassManagerAddPipeline(passes, text, write, data).value != 0;
            });
            let outcome = is_added.then(|| mlirPassManagerRunOnOp(manager, copy.0).value != 0);
            mlirPassManagerDestroy(manager);
            outcome?
        };
        if has_succeeded {
            self.builder.erase_blocks(&Vec::from_iter(op.blocks()));
            op.take_region(0, *copy, 0);
            for named in copy.raw_attributes(false) {
                // SAFETY: the op is alive, and the name and the value are interned.
                unsafe {
                    let name = mlirIdentifierStr(named.name);
                    mlirOperationSetAttributeByName(op.0, name, named.attribute);
                }
            }
        }
        Some(Failure::unless(has_succeeded, ErrorKind::Unsupported))
    }
}
