//! LLVM IR to SPIR-V, and back.
//!
//! [`select`] is the instruction selector, which makes SPIR-V through [`emit`]. What is OpenCL's
//! alone, its built-in functions and kernel metadata, is in [`opencl`], whose tables [`reverse`] reads too.

pub mod commands;
mod emit;
mod ir;
mod opencl;
mod reverse;
mod select;

/// How the name of the function that stands for `llvm.bswap` starts.
const BYTE_SWAP: &str = "spirv.llvm_bswap_";

/// Why something cannot be translated. The function to blame is named further out.
#[derive(Debug)]
pub struct Refusal(String);

type Result<T = (), E = Refusal> = std::result::Result<T, E>;

impl<E: std::error::Error> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

macro_rules! refusal {
    ($($format:tt)*) => { $crate::llvm::Refusal(format!($($format)*)) };
}
use refusal;
