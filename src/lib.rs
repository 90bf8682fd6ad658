//! SPIR-V code generation for MLIR.
//!
//! The library is a pass plugin for `mlir-opt`. A Rust program that links it
//! calls [`register_passes`], and then names the passes in a pipeline.

mod binary;
mod blocks;
mod host;
mod mlir;
mod passes;
mod reflection;
mod spirv;

#[doc(hidden)]
pub use blocks::Format;
pub use host::register_passes;
#[doc(hidden)]
pub use host::{Compiled, Emit, compile, layout, opt_main, translate_main};
