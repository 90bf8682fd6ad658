//! LLVM IR to SPIR-V, and back.
//!
//! [`select`] is the instruction selector, which makes SPIR-V through [`crate::spirv::module`]. What is OpenCL's
//! alone, its built-in functions and kernel metadata, is in [`opencl`], whose tables [`reverse`] reads too.
//! What a shader needs is in [`vulkan`].

pub mod commands;
mod ir;
mod opencl;
mod reverse;
mod select;
mod triple;
mod vulkan;

/// How the name of the function that stands for `llvm.bswap` starts.
const BYTE_SWAP: &str = "spirv.llvm_bswap_";

use crate::spirv::module::{Refusal, Result, refusal};

impl Refusal {
    fn at(self, instruction: ir::Instruction) -> Self {
        Self(format!("{}\n  {instruction}", self.0))
    }

    /// Upstream's tests pin the first line.
    fn of_instruction(cause: impl std::fmt::Display) -> Self {
        Self(format!("InvalidInstruction: Can't translate llvm instruction:\n{cause}"))
    }

    /// And this one's.
    fn of_width(bits: u32, remedy: &str) -> Self {
        Self(format!("InvalidBitWidth: Invalid bit width in input: {bits}; {remedy}"))
    }

    fn in_function(self, function: ir::Function) -> Self {
        Self(format!("in function @{}: {}", function.name(), self.0))
    }

    fn in_global(self, global: ir::Global) -> Self {
        Self(format!("in @{}: {}", String::from_utf8_lossy(global.value().name()), self.0))
    }
}
