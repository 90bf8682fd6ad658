//! What `spirvane llvm-spirv` runs.

use super::ir::Module;
pub use super::opencl::{Contraction, Options};
pub use super::reverse::{Environment, Options as ReverseOptions};
use crate::spirv::text;
use crate::spirv::words::Binary;

/// Takes bitcode or text. Gives the binary, and whether debug information was dropped.
pub fn to_spirv(input: &[u8], name: &str, options: &Options) -> Result<(Vec<u8>, bool), String> {
    let mut module = Module::parse(input, name)?;
    let had_debug_info = module.strip_debug_info();
    let binary = super::opencl::translate(&module, options).map_err(|refusal| refusal.0)?;
    Ok((binary, had_debug_info))
}

/// Gives bitcode.
pub fn to_llvm(binary: &[u8], options: &ReverseOptions) -> Result<Vec<u8>, String> {
    let text = Binary::new(binary).and_then(|binary| super::reverse::translate(&binary, options));
    let module = Module::parse(text.map_err(|error| error.to_string())?.as_bytes(), "its LLVM IR");
    Ok(module.map_err(|cause| format!("it is not valid SPIR-V for OpenCL: {cause}"))?.bitcode())
}

/// A binary as llvm-spirv's text.
pub fn to_text(binary: &[u8]) -> Result<String, String> {
    Binary::new(binary).and_then(|binary| text::print(&binary)).map_err(|error| error.to_string())
}

/// The reverse.
pub fn to_binary(text: &[u8]) -> Result<Vec<u8>, String> {
    let text = str::from_utf8(text).map_err(|error| format!("it is no text: {error}"))?;
    let binary = text::parse(text).map_err(|error| error.to_string())?;
    Binary::new(&binary).map_err(|error| error.to_string())?;
    Ok(binary)
}
