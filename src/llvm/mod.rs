//! Translates LLVM IR to SPIR-V, and back. It stands in for Khronos's `llvm-spirv`, and for `llc`
//! with LLVM's SPIR-V target.
//!
//! Both forward commands share one instruction selector, [`select`], which reads the IR through
//! [`ir`] and writes SPIR-V through [`crate::spirv::module`]. Around it, [`opencl`] adds kernels and
//! OpenCL C's built-in functions, and [`vulkan`] adds what a shader needs. [`reverse`] goes from
//! SPIR-V to LLVM IR, and reads OpenCL's tables backwards. [`commands`] has the entry points.
//!
//! ```text
//! LLVM IR ── opencl + select ──> SPIR-V for OpenCL ── reverse ──> LLVM IR
//! LLVM IR ── vulkan + select ──> SPIR-V for Vulkan
//! ```

pub mod commands;
mod inlining;
mod ir;
mod opencl;
mod reverse;
mod select;
mod triple;
mod vulkan;

use crate::Error;
use crate::spirv::module::Result;

/// The prefix of the name of a helper function that stands for `llvm.bswap`. Khronos's translator
/// uses the same name, so each tool's `-r` restores the intrinsic from the other's output.
const BYTE_SWAP: &str = "spirv.llvm_bswap_";

/// The same for `llvm.memset`.
const MEMORY_SET: &str = "spirv.llvm_memset_";

/// The name of the helper function that maps a `memory_scope` to a Scope at run time.
const SCOPE_MAP: &str = "__translate_ocl_memory_scope";

impl Error {
    /// Adds the instruction that caused it, on a line of its own.
    fn at(self, instruction: ir::Instruction) -> Self {
        self.map_message(|cause| format!("{cause}\n  {instruction}"))
    }

    /// Makes the error for an instruction that SPIR-V cannot express. Upstream's tests pin the
    /// first line.
    fn of_instruction(cause: impl std::fmt::Display) -> Self {
        unsupported!("InvalidInstruction: Can't translate llvm instruction:\n{cause}")
    }

    /// Makes the error for an integer width that cannot be used. Upstream's tests pin the text up
    /// to the semicolon.
    fn of_width(bits: u32, remedy: &str) -> Self {
        unsupported!("InvalidBitWidth: Invalid bit width in input: {bits}; {remedy}")
    }

    /// Adds the function that it arose in.
    fn in_function(self, function: ir::Function) -> Self {
        self.map_message(|cause| format!("in function @{}: {cause}", function.name()))
    }

    /// Adds the global variable that it arose in.
    fn in_global(self, global: ir::Global) -> Self {
        let name = String::from_utf8_lossy(global.value().name());
        self.map_message(|cause| format!("in @{name}: {cause}"))
    }
}
