//! What `spirvane llvm-spirv` and `spirvane llc` run.

use std::ffi::CStr;

use super::ir::{Function, Module};
pub use super::opencl::{Contraction, Options};
use super::reverse::specialization;
pub use super::reverse::{Environment, Options as ReverseOptions};
use super::triple::Triple;
use super::{opencl, vulkan};
use crate::Error;
pub use crate::spirv::module::Extensions;
use crate::spirv::module::{Dialect, InlineTypes, TypedBuilder};
use crate::spirv::words::Binary;
use crate::spirv::{Version, assembly, text};

/// Takes bitcode or text. Gives the binary, and whether debug information was dropped.
pub fn to_spirv(input: &[u8], name: &str, options: &Options) -> Result<(Vec<u8>, bool), String> {
    let mut module = Module::parse(input, name)?;
    let had_debug_info = module.strip_debug_info();
    let binary = opencl::pointer_bits(&module).and_then(|bits| {
        let mut out = TypedBuilder::new(Dialect::Translator, Version(options.max_version), bits);
        out.permitted = options.extensions.clone();
        module.default_layout(if bits == 32 { LAYOUT_32 } else { LAYOUT_64 });
        opencl::prepare(&mut module, options.promotes_variables)?;
        opencl::translate(&module, out, options)
    });
    module.abandon();
    Ok((binary.map_err(|error| error.to_string())?, had_debug_info))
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
    Ok((
        output.map_err(|refusal| vulkan::restore_intrinsics(&refusal.to_string()))?,
        had_debug_info,
    ))
}

fn compile(module: &mut Module, options: LlcOptions) -> Result<Vec<u8>, Error> {
    let text = options.triple.unwrap_or_else(|| module.triple());
    if text.is_empty() {
        return Err(untyped!("it has no target triple; give one with -mtriple"));
    }
    let triple = Triple::parse(&text)?;
    module.default_layout(if triple.pointer_bits == Some(32) { LAYOUT_32 } else { LAYOUT_64 });
    // With neither an environment nor a width, the module's kernels tell.
    let kernel_bits =
        triple.pointer_bits.or_else(|| module.functions().any(Function::is_kernel).then_some(64));
    let (dialect, bits) = kernel_bits
        .filter(|_| !triple.names_vulkan)
        .map_or((Dialect::Shader, 32), |bits| (Dialect::Kernel, bits));
    let mut out = TypedBuilder::new(dialect, triple.version, bits);
    out.permitted = options.extensions;
    let (binary, inline_types) = match dialect {
        Dialect::Shader => vulkan::translate(module, out, triple.is_library)?,
        _ => {
            opencl::prepare(module, false)?;
            (opencl::translate(module, out, &Options::default())?, InlineTypes::default())
        }
    };
    Ok(match options.output {
        Output::Binary => binary,
        Output::Assembly { has_comments } => {
            assembly::print(&Binary::new(&binary)?, &inline_types, has_comments)?.into_bytes()
        }
    })
}

/// Upstream's tests pin the text for a version that is unknown or too late.
fn read(binary: &[u8], Version(most): Version) -> Result<Binary, String> {
    let word =
        binary.get(4..8).filter(|_| binary.starts_with(&khronos::MAGIC_NUMBER.to_le_bytes()));
    let word = word.and_then(|it| it.try_into().ok()).map(u32::from_le_bytes);
    let spelled = |minor: u8| format!("1.{minor} ({})", u32::from_be_bytes([0, 1, minor, 0]));
    match word.map(|word| (word, word.to_be_bytes())) {
        Some((_, [0, 1, minor @ ..=6, 0])) if minor > most => Err(format!(
            "Invalid SPIR-V module: incorrect SPIR-V version number {} - it conflicts with maximum allowed version \
             which is set to {}",
            spelled(minor),
            spelled(most)
        )),
        Some((_, [0, 1, ..=6, 0])) | None => Binary::new(binary).map_err(|error| error.to_string()),
        Some((word, _)) => Err(format!(
            "Invalid SPIR-V module: unsupported SPIR-V version number 'unknown ({word})'. Range of supported/known \
             SPIR-V versions is {} - {}",
            spelled(0),
            spelled(6)
        )),
    }
}

const LATEST: Version = Version(6);

/// Lists the specialization constants.
pub fn describe_constants(binary: &[u8]) -> Result<String, String> {
    read(binary, LATEST).map(|binary| specialization::describe(&binary))
}

/// As `spirv-dis` writes it.
pub fn to_assembly(binary: &[u8]) -> Result<String, String> {
    assembly::print(&read(binary, LATEST)?, &InlineTypes::default(), false)
        .map_err(|error| error.to_string())
}

/// Gives bitcode. The binary's version must be at most 1.`max_version`.
pub fn to_llvm(
    binary: &[u8],
    max_version: u8,
    options: &ReverseOptions,
) -> Result<Vec<u8>, String> {
    let binary = read(binary, Version(max_version))?;
    let text = super::reverse::translate(
        &binary,
        options,
        specialization::parse(&options.specialization, &binary)?,
    );
    let module = Module::parse(text.map_err(|error| error.to_string())?.as_bytes(), "its LLVM IR");
    Ok(module.map_err(|cause| format!("it is not valid SPIR-V for OpenCL: {cause}"))?.bitcode())
}

/// A binary as llvm-spirv's text.
pub fn to_text(binary: &[u8]) -> Result<String, String> {
    text::print(&read(binary, LATEST)?).map_err(|error| error.to_string())
}

/// The reverse.
pub fn to_binary(text: &[u8]) -> Result<Vec<u8>, String> {
    crate::byte_order_mark::refuse(text)?;
    let text = str::from_utf8(text).map_err(|error| format!("it is no text: {error}"))?;
    let binary = text::parse(text).map_err(|error| error.to_string())?;
    read(&binary, LATEST).map(|_| binary)
}
