//! Verifies a module of many symbols in linear time.
//!
//! MLIR's verifier searches a module from its start for each symbol that an op names, which is
//! quadratic in the number of symbols. Here each symbol is verified by itself, just after those
//! that it names have been moved to the start. That skips the checks on the module as a whole, so
//! it is only for binaries that the kernel compiler has made.

use rustc_hash::FxHashMap;

use crate::mlir::{Failure, Op, Place, ops};

/// The attributes by which an op names a symbol.
const REFERENCES: [(&str, &str); 4] = [
    (ops::spirv::MLIR_ADDRESSOF, "variable"),
    (ops::spirv::MLIR_REFERENCEOF, "spec_const"),
    (ops::spirv::FUNCTION_CALL, "callee"),
    (ops::spirv::GLOBAL_VARIABLE, "initializer"),
];

/// Verifies each op that is directly in `module`, and leaves them in their original order.
pub fn each_symbol(module: Op) -> Result<(), Failure> {
    let body = module.blocks().next().expect("a module has a body");
    let ops = Vec::from_iter(body.ops());
    let symbols: FxHashMap<_, _> =
        ops.iter().filter_map(|&op| Some((op.symbol_name()?, op))).collect();
    let named = |op: Op| {
        let (_, attribute) = REFERENCES.iter().find(|(name, _)| *name == op.name())?;
        symbols.get(&*op.string(attribute)?).copied()
    };
    let outcome = ops.iter().try_for_each(|&op| {
        op.walk().filter_map(named).for_each(|symbol| symbol.move_to(Place::StartOf(body)));
        op.verify()
    });
    ops.into_iter().for_each(|op| op.move_to(Place::EndOf(body)));
    outcome
}
