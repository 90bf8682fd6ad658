//! The parts of the build script.

pub mod dialect;
pub mod grammar;
pub mod llvm;
pub mod passes;
