//! SPIR-V code generation for MLIR and LLVM.
//!
//! With the default feature, `mlir`, a [melior](https://docs.rs/melior) program can add the
//! passes in `pass` to its pass manager, or call `compile`, `serialize` and `deserialize`.
//! [`layout`] and [`words`] need no MLIR: use `default-features = false` for them alone. Nor does
//! `runtime`, which runs kernels and programs on Vulkan, and has a feature of its own.

// A build with fewer features uses only a part of what the layers below offer.
#![cfg_attr(not(all(feature = "mlir", feature = "runtime")), allow(dead_code))]
#![cfg_attr(not(feature = "mlir"), allow(unused_imports, unused_macros))]
#![cfg_attr(feature = "fuzzing", allow(missing_docs))]

// It comes first, so that its macros are in scope in all the modules below.
#[macro_use]
mod error;

mod api;
#[cfg(feature = "passes")]
mod binary;
#[cfg(feature = "passes")]
mod blocks;
#[cfg(feature = "mlir")]
mod byte_order_mark;
#[cfg(feature = "passes")]
mod host;
#[cfg(feature = "passes")]
mod kernel;
#[cfg(feature = "llvm")]
mod llvm;
#[cfg(feature = "passes")]
// Only `mlir_layer`, below, makes its items reachable.
#[allow(missing_docs)]
mod mlir;
#[cfg(feature = "passes")]
mod passes;
#[cfg(any(feature = "passes", feature = "runtime"))]
mod predicate;
#[cfg(any(feature = "passes", feature = "runtime"))]
mod program;
#[cfg(any(feature = "passes", feature = "runtime"))]
mod reflection;
#[cfg(any(feature = "passes", feature = "runtime"))]
mod rounding;
#[cfg(feature = "runtime")]
pub mod runtime;
mod spirv;

#[cfg(feature = "mlir")]
pub use api::modules::{Compiled, compile, deserialize, serialize};
#[cfg(feature = "mlir")]
pub use api::pass;
pub use api::{layout, words};
pub use error::{Error, ErrorKind};
/// What the `spirvane` program runs. It is no part of the crate's interface.
#[cfg(feature = "mlir")]
#[doc(hidden)]
pub use host::commands;
#[cfg(feature = "mlir")]
pub use kernel::CompileOptions;
#[cfg(feature = "llvm")]
#[doc(hidden)]
pub use llvm::commands as llvm_commands;
/// The release of melior whose types this crate takes and gives.
#[cfg(feature = "mlir")]
pub use melior;
#[cfg(all(feature = "mlir", feature = "runtime"))]
pub use program::build::RunOptions;

/// The layer over MLIR, for the tests that must fail to compile. It is no part of the interface.
#[cfg(feature = "mlir")]
#[doc(hidden)]
pub mod mlir_layer {
    pub use crate::mlir::{Context, Op, Place, Root, Session};
}

/// The private parsers, for the targets in `fuzz/`.
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing {
    pub use crate::spirv::*;
}
