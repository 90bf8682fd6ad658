//! The names of ops: `ops::arith::ADDI` is `"arith.addi"`.
//!
//! The build script generates them from the TableGen files of the installed MLIR. They are
//! constants, so they can be the patterns of a `match` on [`Op::name`](super::Op::name).

// The tables list every op, whether we handle it or not.
#![allow(dead_code)]

include!(concat!(env!("OUT_DIR"), "/op_names.rs"));

/// Ops that have no table here: those of other releases and projects, and a few of dialects whose
/// tables are large or split.
pub mod other {
    pub const ARITH_CONVERTF: &str = "arith.convertf";
    pub const GPU_MODULE_END: &str = "gpu.module_end";
    pub const LINALG_SOFTMAX: &str = "linalg.softmax";
    pub const LLVM_POISON: &str = "llvm.mlir.poison";
    pub const LLVM_UNDEF: &str = "llvm.mlir.undef";
    pub const SPIRV_TOSA_ARG_MAX: &str = "spirv.Tosa.ArgMax";
    pub const TM_TENSOR_YIELD: &str = "tm_tensor.yield";
    pub const VECTOR_EXTRACTELEMENT: &str = "vector.extractelement";
    pub const VECTOR_FLAT_TRANSPOSE: &str = "vector.flat_transpose";
    pub const VECTOR_INSERTELEMENT: &str = "vector.insertelement";
    pub const VECTOR_MATRIX_MULTIPLY: &str = "vector.matrix_multiply";
    pub const VECTOR_SPLAT: &str = "vector.splat";
}

/// Declares an enum that sorts ops by name, for [`OpKinds`](super::OpKinds).
///
/// ```text
/// op_kinds! {
///     enum Kind {
///         Load = ops::memref::LOAD,
///         Allocation = ops::memref::ALLOC | ops::memref::ALLOCA,
///     }
/// }
/// ```
macro_rules! op_kinds {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $kind:ident { $($(#[$doc:meta])* $case:ident = $names:pat,)* }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq)]
        $visibility enum $kind { $($(#[$doc])* $case,)* }

        impl std::str::FromStr for $kind {
            type Err = strum::ParseError;

            fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
                match name {
                    $($names => Ok(Self::$case),)*
                    _ => Err(strum::ParseError::VariantNotFound),
                }
            }
        }
    };
}
pub(crate) use op_kinds;
