//! The names of the ops in the installed MLIR, as a module of constants for each dialect.
//!
//! A misspelled name is then an error of the Rust compiler, and not an op that never matches.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use heck::ToShoutySnakeCase;
use tblgen::RecordKeeper;

/// The files that define the dialects that we read or write, apart from `spirv`.
pub const FILES: [&str; 17] = [
    "IR/BuiltinOps.td",
    "Dialect/Affine/IR/AffineOps.td",
    "Dialect/Arith/IR/ArithOps.td",
    "Dialect/Bufferization/IR/BufferizationOps.td",
    "Dialect/Complex/IR/ComplexOps.td",
    "Dialect/ControlFlow/IR/ControlFlowOps.td",
    "Dialect/Func/IR/FuncOps.td",
    "Dialect/GPU/IR/GPUOps.td",
    "Dialect/Index/IR/IndexOps.td",
    "Dialect/Math/IR/MathOps.td",
    "Dialect/MemRef/IR/MemRefOps.td",
    "Dialect/SCF/IR/SCFOps.td",
    "Dialect/Tensor/IR/TensorOps.td",
    "Dialect/UB/IR/UBOps.td",
    "Dialect/Vector/IR/VectorOps.td",
    "Dialect/Linalg/IR/LinalgRelayoutOps.td",
    "Dialect/MLProgram/IR/MLProgramOps.td",
];

/// Returns a module of constants for each dialect that has ops in these records.
pub fn generate(records: &RecordKeeper) -> Result<String> {
    let mut dialects = BTreeMap::<_, String>::new();
    for op in records.all_derived_definitions("Op") {
        let dialect = op.def_value("opDialect")?.str_value("name")?;
        let name = op.str_value("opName")?;
        // Vendors' ops have further dots, as in `spirv.GL.FAbs`, which becomes `GL_F_ABS`.
        let constant = name.to_shouty_snake_case();
        let constants = dialects.entry(dialect).or_default();
        writeln!(constants, "pub const {constant}: &str = \"{dialect}.{name}\";")?;
    }
    let mut code = String::new();
    for (dialect, constants) in dialects {
        writeln!(code, "pub mod {dialect} {{ {constants} }}")?;
    }
    Ok(code)
}
