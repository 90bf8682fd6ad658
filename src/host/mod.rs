//! The entry points through which a *host* reaches the passes and translations.
//!
//! A host is the build of MLIR that has loaded spirvane, and owns the MLIR context. There are three
//! ways in:
//!
//! | Host | Entry | Needs |
//! |---|---|---|
//! | `mlir-opt` with the plugin, and `spirvane opt` | `registry`, `main_loops` | The C++ shim |
//! | A melior program, and the other commands | `commands`, [`external`] | The C API |
//! | MLIR's Python bindings | `python`, `pipeline`, [`external`] | The C API |
//!
//! All of them run a pass through [`instance`], or a translation through [`work`]. Those two open a
//! [`Session`](crate::mlir::Session), so raw pointers end here and no panic goes back out. For
//! example, `convert-memref-to-spirv` takes one of two routes to the same code:
//!
//! ```text
//! mlir-opt ──> the shim's mlir::Pass ──> registry ─┐
//!                                                  ├─> Instance::run(MlirOperation)
//! Python ────> an external pass ───────> external ─┘     └─> MemRefToSpirv::run(&Context, Op)
//! ```

#![allow(unsafe_code)]

#[cfg(feature = "mlir")]
pub mod commands;
mod external;
mod instance;
#[cfg(feature = "mlir")]
mod main_loops;
#[cfg(feature = "python")]
mod pipeline;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "registry")]
mod registry;
mod work;

#[cfg(feature = "registry")]
#[allow(non_snake_case, non_upper_case_globals)]
mod shim {
    use mlir_sys::{MlirContext, MlirOperation, MlirStringCallback, MlirStringRef};

    include!(concat!(env!("OUT_DIR"), "/host_shim.rs"));
}
