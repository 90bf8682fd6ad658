//! `spirvane llvm-spirv`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;
use spirvane::llvm_commands::{self, Contraction, Environment, Options, ReverseOptions};

use crate::Failure;
use crate::files::{read, refuse_terminal, write};
use crate::llvm_tools::{located, parse, warn_of_debug_info};
use crate::places::keep_apart;

/// Translate LLVM IR to SPIR-V for OpenCL, and back. Options take one dash or two
#[derive(Parser)]
#[command(name = "spirvane llvm-spirv", version, args_override_self = true)]
struct Arguments {
    /// LLVM bitcode or text, or SPIR-V, or - for standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write, or - for standard output [default: the input, as .spv, .spt or .bc]
    #[arg(short)]
    output: Option<PathBuf>,
    /// Translate SPIR-V to LLVM bitcode
    #[arg(short, conflicts_with_all = ["to_text", "to_binary"])]
    reverse: bool,
    /// With -r, the names of built-in functions: CL1.2, CL2.0 or SPV-IR
    #[arg(long, default_value = "CL1.2")]
    spirv_target_env: Environment,
    /// With -r, spell images and the like as target("spirv.Image", ...) rather than as pointers
    #[arg(long)]
    spirv_target_types: bool,
    /// With -r, give kernels !kernel_arg_name
    #[arg(long)]
    spirv_gen_kernel_arg_name_md: bool,
    /// Write llvm-spirv's text format rather than a binary; with -r, read it
    #[arg(long)]
    spirv_text: bool,
    /// Only convert a SPIR-V binary to that text
    #[arg(long, conflicts_with = "to_binary")]
    to_text: bool,
    /// Only convert that text to a binary
    #[arg(long)]
    to_binary: bool,
    /// The latest version of SPIR-V to use
    #[arg(long, default_value = "1.6", value_parser = ["1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6"])]
    spirv_max_version: String,
    /// Whether a device may fuse a multiplication and an addition: on, off or fast
    #[arg(long, default_value = "on")]
    spirv_fp_contract: Contraction,
    /// Extensions to permit (+NAME) or forbid (-NAME). None is used at present
    #[arg(long, allow_hyphen_values = true)]
    spirv_ext: Vec<String>,
}

pub fn run(arguments: Vec<OsString>) -> Result<(), Failure> {
    let arguments: Arguments = parse("spirvane llvm-spirv", arguments);
    let (input, is_text) = (
        &arguments.input,
        arguments.to_text || arguments.spirv_text && !arguments.to_binary && !arguments.reverse,
    );
    let output = arguments.output.clone().unwrap_or_else(|| match input == Path::new("-") {
        true => input.clone(),
        false if arguments.reverse => input.with_extension("bc"),
        false => input.with_extension(if is_text { "spt" } else { "spv" }),
    });
    if !is_text {
        refuse_terminal(&output)?;
    }
    keep_apart(&[input], &[&output])?;
    let name = input.to_string_lossy();
    let converted = convert(&arguments, read(input)?, &name).and_then(|binary| match is_text {
        true => llvm_commands::to_text(&binary).map(String::into_bytes),
        false => Ok(binary),
    });
    Ok(write(&[(&output, &converted.map_err(|cause| located(&name, cause))?)])?)
}

fn convert(arguments: &Arguments, input: Vec<u8>, name: &str) -> Result<Vec<u8>, String> {
    if arguments.to_text {
        return Ok(input);
    }
    if arguments.to_binary {
        return llvm_commands::to_binary(&input);
    }
    if arguments.reverse {
        let options = ReverseOptions {
            environment: arguments.spirv_target_env,
            has_target_types: arguments.spirv_target_types,
            names_arguments: arguments.spirv_gen_kernel_arg_name_md,
        };
        let binary = if arguments.spirv_text { llvm_commands::to_binary(&input)? } else { input };
        return llvm_commands::to_llvm(&binary, &options);
    }
    let max_version = arguments.spirv_max_version.as_bytes()["1.".len()] - b'0';
    let options = Options { max_version, contraction: arguments.spirv_fp_contract };
    let (binary, had_debug_info) = llvm_commands::to_spirv(&input, name, &options)?;
    warn_of_debug_info(name, had_debug_info);
    Ok(binary)
}
