//! Verifies a module of many kernels in linear time.

use rustc_hash::FxHashMap;

use super::entry_points::references;
use crate::mlir::{Failure, Op, Place};

/// MLIR searches a module from its start for each symbol that an op names, which is quadratic in
/// the kernels. So each function is verified with its own symbols at the start.
pub fn verify_functions(module: Op) -> Result<(), Failure> {
    let body = module.blocks().next().expect("a module has a body");
    let ops = Vec::from_iter(body.ops());
    let symbols: FxHashMap<_, _> = ops.iter().map(|&op| (op.string("sym_name"), op)).collect();
    let outcome = ops.iter().filter(|op| op.is_function()).try_for_each(|&function| {
        for name in references(function) {
            symbols.get(&Some(name)).iter().for_each(|op| op.move_to(Place::StartOf(body)));
        }
        function.verify()
    });
    ops.into_iter().for_each(|op| op.move_to(Place::EndOf(body)));
    outcome
}
