//! The names of the `vector` ops that older MLIR releases have, and release 22 does not.
//!
//! The compiler also runs inside hosts of those releases. The tables in [`crate::mlir::ops`] are
//! generated from release 22, so they lack these.

pub const EXTRACTELEMENT: &str = "vector.extractelement";
pub const FLAT_TRANSPOSE: &str = "vector.flat_transpose";
pub const INSERTELEMENT: &str = "vector.insertelement";
pub const MATRIX_MULTIPLY: &str = "vector.matrix_multiply";
pub const SPLAT: &str = "vector.splat";
