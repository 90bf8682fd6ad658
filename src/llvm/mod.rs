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

use crate::Error;
use crate::spirv::module::Result;

impl Error {
    fn at(self, instruction: ir::Instruction) -> Self {
        self.map_message(|cause| format!("{cause}\n  {instruction}"))
    }

    /// Upstream's tests pin the first line.
    fn of_instruction(cause: impl std::fmt::Display) -> Self {
        unsupported!("InvalidInstruction: Can't translate llvm instruction:\n{cause}")
    }

    /// Upstream's tests pin the text up to the semicolon.
    fn of_width(bits: u32, remedy: &str) -> Self {
        unsupported!("InvalidBitWidth: Invalid bit width in input: {bits}; {remedy}")
    }

    fn in_function(self, function: ir::Function) -> Self {
        self.map_message(|cause| format!("in function @{}: {cause}", function.name()))
    }

    fn in_global(self, global: ir::Global) -> Self {
        let name = String::from_utf8_lossy(global.value().name());
        self.map_message(|cause| format!("in @{name}: {cause}"))
    }
}
