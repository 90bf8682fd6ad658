//! Finds the host code in a module, and runs upstream's passes on it. Every step of the build
//! uses these helpers.
//!
//! Host code is the bodies of the outermost module's `func.func`s, without what is inside a
//! `gpu.launch`.

use crate::kernel::CallGraph;
use crate::mlir::{Block, Context, Failure, Op, ops};

/// An error has been reported as a diagnostic by the time that it is returned.
pub type Result<T = ()> = std::result::Result<T, Failure>;

/// Returns the name of a function, a global or a module.
pub fn name_of(symbol: Op) -> String {
    symbol.symbol_name().unwrap_or_default().into()
}

/// Returns the entry block of an op that must have one.
pub fn body_of(op: Op) -> Block {
    op.blocks().next().expect("the op has a body")
}

/// Returns the functions of host code that have a body.
pub fn functions(root: Op) -> Vec<Op> {
    let mut all = CallGraph::of(root).functions;
    all.retain(|function| function.name() == ops::func::FUNC && function.blocks().next().is_some());
    all
}

/// Returns the ops of host code, other than the functions themselves.
pub fn host_ops(root: Op) -> Vec<Op> {
    let ops = functions(root)
        .into_iter()
        .flat_map(|it| it.walk_into(|op| op.name() != ops::gpu::LAUNCH).skip(1));
    ops.collect()
}

/// Runs a pipeline of upstream's passes.
///
/// That replaces everything inside `root` with new ops, even those that no pass has changed. So
/// an op must be found again afterwards, by its name or by an attribute that marks it.
pub fn run_passes<'c>(context: &Context<'c>, root: Op<'c>, pipeline: &str) -> Result {
    let missing = || Err(root.fail(unsupported!("this MLIR lacks one of the passes {pipeline}")));
    context.run_pass(pipeline, root).unwrap_or_else(missing)
}
