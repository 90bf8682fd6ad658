//! What `spirvane llvm-spirv` and `spirvane llc` run.

use std::ffi::CStr;

use super::ir::{Function, Module};
pub use super::opencl::{Contraction, Options};
pub use super::reverse::{Environment, Options as ReverseOptions};
use super::triple::Triple;
use super::{Refusal, opencl, refusal, vulkan};
pub use crate::spirv::module::Extensions;
use crate::spirv::module::{Dialect, Emitter, InlineTypes};
use crate::spirv::words::Binary;
use crate::spirv::{Version, assembly, text};

/// Takes bitcode or text. Gives the binary, and whether debug information was dropped.
pub fn to_spirv(input: &[u8], name: &str, options: &Options) -> Result<(Vec<u8>, bool), String> {
    let mut module = Module::parse(input, name)?;
    let had_debug_info = module.strip_debug_info();
    let binary = opencl::pointer_bits(&module).and_then(|bits| {
        let out = Emitter::new(Dialect::Translator, Version(options.max_version), bits);
        opencl::translate(&module, out, options.contraction)
    });
    module.abandon();
    Ok((binary.map_err(|refusal| refusal.0)?, had_debug_info))
}

/// What `llc` is to write.
pub enum Output {
    /// `-filetype=obj`.
    Binary,
    /// `-filetype=asm`.
    Assembly {
        /// `--asm-verbose`.
        has_comments: bool,
    },
}

/// How `llc` is to compile.
pub struct LlcOptions {
    /// In place of the module's.
    pub triple: Option<String>,
    /// `-spirv-ext`.
    pub extensions: Extensions,
    /// `-filetype`.
    pub output: Output,
}

/// The alignments of LLVM's SPIR-V targets, for a module that gives none.
const LAYOUT_32: &CStr = c"e-p:32:32-i64:64-v24:32-v48:64-v96:128-v192:256";
const LAYOUT_64: &CStr = c"e-i64:64-v24:32-v48:64-v96:128-v192:256";

/// Takes bitcode or text. Gives the output, and whether debug information was dropped.
pub fn llc(input: Vec<u8>, name: &str, options: LlcOptions) -> Result<(Vec<u8>, bool), String> {
    let mut module = Module::parse(&vulkan::rename_intrinsics(input), name)
        .map_err(|it| vulkan::restore_intrinsics(&it))?;
    let had_debug_info = module.strip_debug_info();
    let output = compile(&mut module, options);
    module.abandon();
    Ok((output.map_err(|refusal| vulkan::restore_intrinsics(&refusal.0))?, had_debug_info))
}

fn compile(module: &mut Module, options: LlcOptions) -> Result<Vec<u8>, Refusal> {
    let text = options.triple.unwrap_or_else(|| module.triple());
    if text.is_empty() {
        return Err(refusal!("it has no target triple; give one with -mtriple"));
    }
    let triple = Triple::parse(&text)?;
    module.default_layout(if triple.pointer_bits == Some(32) { LAYOUT_32 } else { LAYOUT_64 });
    // With neither an environment nor a width, the module's kernels tell.
    let kernel_bits =
        triple.pointer_bits.or_else(|| module.functions().any(Function::is_kernel).then_some(64));
    let (dialect, bits) = kernel_bits
        .filter(|_| !triple.names_vulkan)
        .map_or((Dialect::Shader, 32), |bits| (Dialect::Kernel, bits));
    let mut out = Emitter::new(dialect, triple.version, bits);
    out.permitted = options.extensions;
    let (binary, inline_types) = match dialect {
        Dialect::Shader => vulkan::translate(module, out, triple.is_library)?,
        _ => (opencl::translate(module, out, Contraction::On)?, InlineTypes::default()),
    };
    Ok(match options.output {
        Output::Binary => binary,
        Output::Assembly { has_comments } => {
            assembly::print(&Binary::new(&binary)?, &inline_types, has_comments)?.into_bytes()
        }
    })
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
    crate::byte_order_mark::refuse(text)?;
    let text = str::from_utf8(text).map_err(|error| format!("it is no text: {error}"))?;
    let binary = text::parse(text).map_err(|error| error.to_string())?;
    Binary::new(&binary).map_err(|error| error.to_string())?;
    Ok(binary)
}
