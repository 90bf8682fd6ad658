//! SPIR-V code generation for MLIR.
//!
//! The library is a pass plugin for `mlir-opt`. A Rust program that links it
//! calls [`register_passes`], and then names the passes in a pipeline.

mod host;
mod mlir;
mod passes;
mod spirv;

#[doc(hidden)]
pub use host::opt_main;
pub use host::register_passes;
