//! A `gpu.module` that is compiled apart from the program around it.

use super::attributes::TARGET;
use crate::mlir::{Context, NewOp, Op, OwnedOp, Place, ops};

pub struct Unit<'c> {
    /// A builtin module that has only `module`.
    pub root: OwnedOp<'c>,
    pub module: Op<'c>,
}

impl<'c> Unit<'c> {
    /// A copy of `module`, with the target that it has from the modules around it.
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
