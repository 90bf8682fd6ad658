//! The entry points of `spirvane llvm-spirv` and `spirvane llc`.
//!
//! Each takes the bytes of a file and returns the bytes to write, so the program's own code has only
//! options and files to deal with. The fuzzers call these too.

use super::ir::{Function, Module};
pub use super::opencl::{Contraction, Options};
use super::reverse::specialization;
pub use super::reverse::{Environment, Options as ReverseOptions};
use super::triple::Triple;
use super::{Result, opencl, vulkan};
use crate::Error;
pub use crate::spirv::module::Extensions;
use crate::spirv::module::{Convention, InlineTypes, TypedBuilder};
use crate::spirv::words::Binary;
use crate::spirv::{Version, assembly, text};

/// Translates LLVM bitcode or text to SPIR-V for OpenCL, as `llvm-spirv` does. It returns the
/// binary, and whether debug information was dropped. `name` is the input's, for messages.
pub fn to_spirv(input: &[u8], name: &str, options: &Options) -> Result<(Vec<u8>, bool)> {
    let mut module = Module::parse(input, name)?;
    let had_debug_info = module.strip_debug_info();
    let binary = opencl::pointer_bits(&module).and_then(|bits| {
        let mut out = TypedBuilder::new(Convention::Translator, Version(options.max_version), bits);
        out.permitted = options.extensions.clone();
        module.set_default_layout(bits);
        opencl::prepare(&mut module, options.promotes_variables)?;
        opencl::translate(&module, out, options)
    });
    module.abandon();
    Ok((binary?, had_debug_info))
}

/// What `llc` is to write.
pub enum Output {
    /// A binary, for `-filetype=obj`.
    Binary,
    /// Assembly, for `-filetype=asm`.
    Assembly {
        /// Whether it has comments (`--asm-verbose`).
        has_comments: bool,
    },
}

/// How `llc` is to compile.
pub struct LlcOptions {
    /// The target triple, if it is not the module's own (`-mtriple`).
    pub triple: Option<String>,
    /// The extensions that are permitted or forbidden (`-spirv-ext`).
    pub extensions: Extensions,
    /// The form of the output (`-filetype`).
    pub output: Output,
}

/// Compiles LLVM bitcode or text for the target that its triple names, as `llc` does. It returns
/// the output, and whether debug information was dropped.
pub fn llc(input: Vec<u8>, name: &str, options: LlcOptions) -> Result<(Vec<u8>, bool)> {
    // Some intrinsics are renamed so that this LLVM can parse them. Messages get the original names
    // back.
    let restore_names = |error: Error| error.map_message(vulkan::restore_intrinsics);
    let mut module =
        Module::parse(&vulkan::rename_intrinsics(input), name).map_err(restore_names)?;
    let had_debug_info = module.strip_debug_info();
    let output = compile(&mut module, options);
    module.abandon();
    Ok((output.map_err(restore_names)?, had_debug_info))
}

fn compile(module: &mut Module, options: LlcOptions) -> Result<Vec<u8>> {
    let text = options.triple.unwrap_or_else(|| module.triple());
    if text.is_empty() {
        return Err(invalid!("it has no target triple; give one with -mtriple"));
    }
    let triple = Triple::parse(&text)?;
    module.set_default_layout(triple.pointer_bits.unwrap_or(64));
    // A module is for OpenCL if its triple has a pointer width or it has a kernel, unless the
    // triple names Vulkan.
    let kernel_bits =
        triple.pointer_bits.or_else(|| module.functions().any(Function::is_kernel).then_some(64));
    let (convention, bits) = kernel_bits
        .filter(|_| !triple.names_vulkan)
        .map_or((Convention::Shader, 32), |bits| (Convention::Kernel, bits));
    let new_builder = || {
        let mut out = TypedBuilder::new(convention, triple.version, bits);
        out.permitted = options.extensions.clone();
        out
    };
    let (binary, inline_types) = match convention {
        Convention::Shader => vulkan::translate(module, new_builder, triple.is_library)?,
        _ => {
            opencl::prepare(module, false)?;
            (opencl::translate(module, new_builder(), &Options::default())?, InlineTypes::default())
        }
    };
    Ok(match options.output {
        Output::Binary => binary,
        Output::Assembly { has_comments } => {
            assembly::print(&Binary::new(&binary)?, &inline_types, has_comments)?.into_bytes()
        }
    })
}

/// The latest version of SPIR-V that can be read.
const LATEST: Version = Version(6);

/// Parses a binary whose version is at most `max_version`. Upstream's tests pin the messages.
fn read(binary: &[u8], max_version: Version) -> Result<Binary> {
    let has_header = binary.starts_with(&khronos::MAGIC_NUMBER.to_le_bytes());
    let word = binary.get(4..8).filter(|_| has_header).and_then(|it| it.try_into().ok());
    let Some(word) = word.map(u32::from_le_bytes) else { return Ok(Binary::new(binary)?) };
    let spelled = |version: Version| format!("1.{} ({})", version.0, version.word());
    match (0..=LATEST.0).map(Version).find(|&it| it.word() == word) {
        Some(version) if version <= max_version => Ok(Binary::new(binary)?),
        Some(version) => Err(unsupported!(
            "Invalid SPIR-V module: incorrect SPIR-V version number {} - it conflicts with maximum allowed version \
             which is set to {}",
            spelled(version),
            spelled(max_version)
        )),
        None => Err(unsupported!(
            "Invalid SPIR-V module: unsupported SPIR-V version number 'unknown ({word})'. Range of supported/known \
             SPIR-V versions is {} - {}",
            spelled(Version(0)),
            spelled(LATEST)
        )),
    }
}

/// Lists a binary's specialization constants, for `--spec-const-info`.
pub fn describe_constants(binary: &[u8]) -> Result<String> {
    Ok(specialization::describe(&read(binary, LATEST)?))
}

/// Disassembles a binary, in the syntax of `spirv-dis`.
pub fn to_assembly(binary: &[u8]) -> Result<String> {
    Ok(assembly::print(&read(binary, LATEST)?, &InlineTypes::default(), false)?)
}

/// Translates SPIR-V for OpenCL to LLVM bitcode. Its version must be at most 1.`max_version`.
pub fn to_llvm(binary: &[u8], max_version: u8, options: &ReverseOptions) -> Result<Vec<u8>> {
    let binary = read(binary, Version(max_version))?;
    let values = specialization::parse(&options.specialization, &binary)
        .map_err(|cause| invalid!("{cause}"))?;
    let text = super::reverse::translate(&binary, options, values)?;
    // The translation does not validate its input, so LLVM's parser and verifier find the faults.
    let module = Module::parse(text.as_bytes(), "its LLVM IR");
    Ok(module.map_err(|cause| invalid!("it is not valid SPIR-V for OpenCL: {cause}"))?.bitcode())
}

/// Converts a binary to `llvm-spirv`'s own text format.
pub fn to_text(binary: &[u8]) -> Result<String> {
    Ok(text::print(&read(binary, LATEST)?)?)
}

/// Converts `llvm-spirv`'s own text format to a binary.
pub fn to_binary(text: &[u8]) -> Result<Vec<u8>> {
    crate::byte_order_mark::refuse(text).map_err(|cause| invalid!("{cause}"))?;
    let text = str::from_utf8(text).map_err(|error| invalid!("it is no text: {error}"))?;
    let binary = text::parse(text)?;
    read(&binary, LATEST).map(|_| binary)
}
