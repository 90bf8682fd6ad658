//! The command `spirvane llc`, which compiles LLVM IR to SPIR-V for Vulkan or OpenCL.
//!
//! It takes the options of LLVM's `llc` that matter to its SPIR-V target, so that it can replace
//! that program. This file handles options and files, and [`llvm_commands::llc`] does the work.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Parser, ValueEnum};
use spirvane::llvm_commands::{self, Extensions, LlcOptions, Output};

use crate::Failure;
use crate::files::{read, refuse_terminal, write};
use crate::llvm_tools::{located, parse, warn_of_debug_info};
use crate::places::keep_apart;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FileType {
    Asm,
    Obj,
    Null,
}

/// Compile LLVM IR to SPIR-V, for Vulkan or OpenCL. Options take one dash or two
#[derive(Parser)]
#[command(name = "spirvane llc", version, args_override_self = true)]
struct Arguments {
    /// LLVM bitcode or text, or - for standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write, or - for standard output [default: the input, as .s or .o]
    #[arg(short)]
    output: Option<PathBuf>,
    /// Such as spirv1.6-unknown-vulkan1.3-compute, or spirv64 for OpenCL [default: the module's]
    #[arg(long)]
    mtriple: Option<String>,
    /// Assembly, a binary, or nothing
    #[arg(long, default_value = "asm")]
    filetype: FileType,
    /// Extensions to permit (+NAME) or forbid (-NAME), with commas between; or all, or khr
    #[arg(long, allow_hyphen_values = true, value_delimiter = ',', value_parser = Extensions::check)]
    spirv_ext: Vec<String>,
    /// Whether assembly has comments
    #[arg(long, default_value = "true", default_missing_value = "true", num_args = 0..=1, require_equals = true)]
    #[arg(action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    asm_verbose: bool,
    /// Accepted. The code is the same at every level
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(..=3))]
    level: Option<u8>,
    /// Accepted. The IR is always verified, and there are no machine instructions
    #[arg(long, num_args = 0..=1, require_equals = true, value_name = "BOOL")]
    verify_machineinstrs: Option<Option<String>>,
}

/// Runs the command, given the arguments after its name.
pub fn run(arguments: Vec<OsString>) -> Result<(), Failure> {
    let Arguments { input, output, mtriple, filetype, spirv_ext, asm_verbose, .. } =
        parse("spirvane llc", arguments);
    let is_text = filetype == FileType::Asm;
    let output = output.unwrap_or_else(|| default_output(&input, if is_text { "s" } else { "o" }));
    if filetype == FileType::Obj {
        refuse_terminal(&output)?;
    }
    if filetype != FileType::Null {
        keep_apart(&[&input], &[&output])?;
    }
    let options = LlcOptions {
        triple: mtriple,
        extensions: Extensions(spirv_ext),
        output: if is_text {
            Output::Assembly { has_comments: asm_verbose }
        } else {
            Output::Binary
        },
    };
    let name = input.to_string_lossy();
    let (bytes, had_debug_info) =
        llvm_commands::llc(read(&input)?, &name, options).map_err(|cause| located(&name, cause))?;
    warn_of_debug_info(&name, had_debug_info);
    if filetype != FileType::Null {
        write(&[(&output, &bytes)])?;
    }
    Ok(())
}

/// Names the output as `llc` does: `extension` replaces `.ll` or `.bc`, and is appended to any
/// other name.
fn default_output(input: &Path, extension: &str) -> PathBuf {
    match input.extension() {
        _ if input == Path::new("-") => input.into(),
        Some(old) if old == "ll" || old == "bc" => input.with_extension(extension),
        _ => OsString::from_iter([input.as_os_str(), ".".as_ref(), extension.as_ref()]).into(),
    }
}
