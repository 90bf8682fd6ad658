//! The command `spirvane llvm-spirv`, which translates LLVM IR to SPIR-V for OpenCL, and back.
//!
//! It takes the options of Khronos's `llvm-spirv`, so that it can replace that program. This file
//! handles options and files, and [`llvm_commands`] does the work.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Parser, ValueEnum};
use spirvane::Error;
use spirvane::llvm_commands::{
    self, Contraction, Environment, Extensions, Options, ReverseOptions,
};

use crate::Failure;
use crate::files::{read, refuse_terminal, write};
use crate::llvm_tools::{located, parse, warn_of_debug_info};
use crate::places::keep_apart;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum BuiltInFormat {
    Function,
    Global,
}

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
    /// Write LLVM bitcode that has only what SPIR-V can say, with built-in functions as in SPV-IR
    #[arg(short = 's', conflicts_with_all = ["reverse", "to_text", "to_binary"])]
    regularize: bool,
    /// With -r, the names of built-in functions: CL1.2, CL2.0 or SPV-IR [default: 1.2's, or 2.0's where it has none]
    #[arg(long)]
    spirv_target_env: Option<Environment>,
    /// With -r and SPV-IR, what built-in variables become
    #[arg(long, default_value = "function")]
    spirv_builtin_format: BuiltInFormat,
    /// With -r, values for specialization constants, as in "3:i32:2 4:f32:0.5"
    #[arg(long, value_name = "ID:TYPE:VALUE ...", default_value = "", hide_default_value = true)]
    spec_const: String,
    /// Only list a binary's specialization constants
    #[arg(long)]
    spec_const_info: bool,
    /// Keep the source's names for the types of kernels' arguments in strings; with -r, read those
    #[arg(long)]
    preserve_ocl_kernel_arg_type_metadata_through_string: bool,
    /// Keep the attributes and metadata of functions and variables in NonSemantic.AuxData; with -r, read those
    #[arg(long)]
    spirv_preserve_auxdata: bool,
    /// Write assembly rather than a binary
    #[arg(long, conflicts_with_all = ["reverse", "spirv_text"])]
    spirv_tools_dis: bool,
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
    /// Extensions to permit (+NAME) or forbid (-NAME), with commas between; or +all, or -all
    #[arg(long, allow_hyphen_values = true, value_delimiter = ',', value_parser = Extensions::check)]
    spirv_ext: Vec<String>,
    /// Whether llvm.fmuladd becomes mad, rather than a product and a sum
    #[arg(long, default_value = "true", default_missing_value = "true", num_args = 0..=1, require_equals = true)]
    #[arg(action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    spirv_replace_fmuladd_with_ocl_mad: bool,
    /// With none, it is a product and a sum too
    #[arg(long, default_value = "OpenCL.std", value_parser = ["OpenCL.std", "none"])]
    spirv_ext_inst: String,
    /// Import the intrinsics that have no translation: all, or those whose names start so
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "llvm.", value_delimiter = ',')]
    spirv_allow_unknown_intrinsics: Vec<String>,
    /// Have LLVM turn variables into values first
    #[arg(long, default_value = "false", default_missing_value = "true", num_args = 0..=1, require_equals = true)]
    #[arg(action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    spirv_mem2reg: bool,
    /// Accepted. One back end serves both this command and llc
    #[arg(long)]
    spirv_use_llvm_backend_target: bool,
    /// Accepted. Debug information is dropped
    #[arg(long, value_name = "VERSION")]
    spirv_debug_info_version: Option<String>,
    /// Accepted, for the same reason
    #[arg(long)]
    spirv_allow_extra_diexpressions: bool,
}

impl Arguments {
    /// Whether the output is in llvm-spirv's text format. With `-r` or `--to-binary`,
    /// `--spirv-text` describes the input instead, and with `-s` it is ignored.
    fn writes_text(&self) -> bool {
        self.to_text || self.spirv_text && !(self.to_binary || self.reverse || self.regularize)
    }

    /// Returns where to write when `-o` is not given.
    fn default_output(&self) -> PathBuf {
        if self.spec_const_info || self.input == Path::new("-") {
            return "-".into();
        }
        self.input.with_extension(match self {
            Self { reverse: true, .. } => "bc",
            Self { regularize: true, .. } => "regularized.bc",
            Self { spirv_tools_dis: true, .. } => "spvasm",
            _ if self.writes_text() => "spt",
            _ => "spv",
        })
    }
}

/// Runs the command, given the arguments after its name.
pub fn run(arguments: Vec<OsString>) -> Result<(), Failure> {
    let arguments: Arguments = parse("spirvane llvm-spirv", arguments);
    let (input, is_text) = (&arguments.input, arguments.writes_text());
    let output = arguments.output.clone().unwrap_or_else(|| arguments.default_output());
    if !(is_text || arguments.spec_const_info || arguments.spirv_tools_dis) {
        refuse_terminal(&output)?;
    }
    keep_apart(&[input], &[&output])?;
    let name = input.to_string_lossy();
    let converted = convert(&arguments, read(input)?, &name).and_then(|binary| match is_text {
        _ if arguments.spec_const_info => {
            llvm_commands::describe_constants(&binary).map(String::into_bytes)
        }
        _ if arguments.spirv_tools_dis => {
            llvm_commands::to_assembly(&binary).map(String::into_bytes)
        }
        true => llvm_commands::to_text(&binary).map(String::into_bytes),
        false => Ok(binary),
    });
    Ok(write(&[(&output, &converted.map_err(|cause| located(&name, cause))?)])?)
}

/// Does the translation that the options ask for, and returns a SPIR-V binary or LLVM bitcode.
fn convert(arguments: &Arguments, input: Vec<u8>, name: &str) -> Result<Vec<u8>, Error> {
    if arguments.to_text || arguments.spec_const_info {
        return Ok(input);
    }
    if arguments.to_binary {
        return llvm_commands::to_binary(&input);
    }
    let max_version = arguments.spirv_max_version.as_bytes()["1.".len()] - b'0';
    let extensions = Extensions(arguments.spirv_ext.clone());
    let keeps_argument_types = arguments.preserve_ocl_kernel_arg_type_metadata_through_string;
    let mut back = ReverseOptions {
        environment: arguments.spirv_target_env.unwrap_or_default(),
        has_target_types: arguments.spirv_target_types,
        names_arguments: arguments.spirv_gen_kernel_arg_name_md,
        keeps_argument_types,
        has_input_variables: arguments.spirv_builtin_format == BuiltInFormat::Global,
        keeps_auxiliary_data: arguments.spirv_preserve_auxdata,
        implies_int_results: arguments.regularize,
        extensions: extensions.clone(),
        specialization: arguments.spec_const.clone(),
    };
    if arguments.reverse {
        let binary = if arguments.spirv_text { llvm_commands::to_binary(&input)? } else { input };
        return llvm_commands::to_llvm(&binary, max_version, &back);
    }
    let options = Options {
        max_version,
        contraction: arguments.spirv_fp_contract,
        extensions,
        splits_multiply_add: !arguments.spirv_replace_fmuladd_with_ocl_mad
            || arguments.spirv_ext_inst == "none",
        promotes_variables: arguments.spirv_mem2reg,
        keeps_argument_types,
        keeps_auxiliary_data: arguments.spirv_preserve_auxdata,
        is_read_back: arguments.regularize,
        imported_intrinsics: arguments.spirv_allow_unknown_intrinsics.clone(),
    };
    let (binary, had_debug_info) = llvm_commands::to_spirv(&input, name, &options)?;
    warn_of_debug_info(name, had_debug_info);
    // `-s` is a translation to SPIR-V and back.
    back.environment = Environment::SpirvIr;
    if arguments.regularize {
        llvm_commands::to_llvm(&binary, max_version, &back)
    } else {
        Ok(binary)
    }
}
