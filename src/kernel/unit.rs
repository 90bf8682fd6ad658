//! Copies a `gpu.module` out of its program, so that it can be compiled by itself.
//!
//! Compiling erases all else in the root op and lowers the kernels in place. So callers that must
//! keep their host code, such as `spirvane-module-to-binary`, compile a copy.

use crate::mlir::{Context, NewOp, Op, OwnedOp, Place, TARGET, ops};

/// A translation unit: a copy of one `gpu.module`, in a root of its own.
pub struct Unit<'c> {
    /// A `builtin.module` that holds only `module`.
    pub root: OwnedOp<'c>,
    /// The copy.
    pub module: Op<'c>,
}

impl<'c> Unit<'c> {
    /// Copies `module`, with the target that it inherits from the modules around it.
    pub fn copy_of(context: &Context<'c>, module: Op<'c>) -> Self {
        let body = [context.builder.block(&[], module.location())];
        let root = context
            .builder
            .detached(NewOp::new(ops::builtin::MODULE, &[]).regions(&body), module.location());
        let target = module.ancestors().skip(1).find_map(|op| op.attribute(TARGET));
        target.inspect(|&target| root.set_attribute(TARGET, target));
        Self { module: module.clone_to(Place::EndOf(body[0])), root }
    }
}
