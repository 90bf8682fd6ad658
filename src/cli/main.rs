//! The `spirvane` program: its command line, and the exit status for each kind of failure.
//!
//! The library works on bytes and returns errors, so files, streams and exit statuses are handled
//! here. A subcommand's file reads the inputs, calls the library, and writes the outputs, and `opt`
//! and `translate` pass their arguments on to MLIR's own drivers. A command that fails returns a
//! `Failure`, which `main` turns into a message and a status:
//!
//! ```text
//! spirvane compile k.mlir -o k.spv        status 0, and k.spv is written
//! spirvane compile absent.mlir -o k.spv   status 1: cannot read absent.mlir: ...
//! spirvane compile k.mlir -o k.mlir       status 2: the output k.mlir would overwrite the ...
//! ```

#[cfg(feature = "runtime")]
mod arrays;
mod compile;
#[cfg(feature = "runtime")]
mod devices;
mod failure;
mod files;
mod layout;
#[cfg(feature = "llvm")]
mod llc;
#[cfg(feature = "llvm")]
mod llvm_spirv;
mod llvm_style;
#[cfg(feature = "llvm")]
mod llvm_tools;
mod places;
#[cfg(feature = "runtime")]
mod run;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use spirvane::commands;

use crate::failure::Failure;
use crate::llvm_style::InPlace;

/// SPIR-V code generation for MLIR and LLVM
#[derive(Parser)]
#[command(version, arg_required_else_help = true)]
#[command(
    after_help = "No command overwrites its own source, except that opt may work in place.\n\
        The exit status is 0 on success, 1 if the work fails, and 2 if the command line is wrong."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile GPU kernels to a SPIR-V binary for Vulkan
    Compile(compile::Arguments),
    /// Run a whole program on a Vulkan device, with NumPy's files for arrays
    #[cfg(feature = "runtime")]
    Run(run::Arguments),
    /// List the Vulkan devices
    #[cfg(feature = "runtime")]
    Devices(devices::Arguments),
    /// Show where each buffer's members go, or write the matching Rust or C structs
    Layout(layout::Arguments),
    /// Run passes, as mlir-opt does, with spirvane's built in
    #[command(disable_help_flag = true)]
    Opt {
        /// mlir-opt's arguments; `spirvane opt --help` lists them
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_hint = clap::ValueHint::AnyPath)]
        arguments: Vec<OsString>,
    },
    /// Write or read SPIR-V binaries, with mlir-translate's flags
    #[command(disable_help_flag = true)]
    Translate {
        /// mlir-translate's arguments; `spirvane translate --help` lists them
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_hint = clap::ValueHint::AnyPath)]
        arguments: Vec<OsString>,
    },
    /// Translate LLVM IR to SPIR-V for OpenCL, with llvm-spirv's flags
    #[cfg(feature = "llvm")]
    #[command(disable_help_flag = true)]
    LlvmSpirv {
        /// llvm-spirv's arguments; `spirvane llvm-spirv --help` lists them
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_hint = clap::ValueHint::AnyPath)]
        arguments: Vec<OsString>,
    },
    /// Compile LLVM IR to SPIR-V for Vulkan or OpenCL, with llc's flags
    #[cfg(feature = "llvm")]
    #[command(disable_help_flag = true)]
    Llc {
        /// llc's arguments; `spirvane llc --help` lists them
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_hint = clap::ValueHint::AnyPath)]
        arguments: Vec<OsString>,
    },
    /// Print a shell's completion script, as in `source <(spirvane completions bash)`
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let mut words = Vec::from_iter(std::env::args_os());
    // When it is run through a link named `llvm-spirv` or `llc`, the program runs that subcommand.
    let program = words.first().and_then(|program| Path::new(program).file_name());
    if let Some(tool) = program.filter(|&name| name == "llvm-spirv" || name == "llc") {
        words.insert(1, tool.to_owned());
    }
    let outcome = match Arguments::parse_from(words).command {
        #[cfg(feature = "llvm")]
        Command::LlvmSpirv { arguments } => llvm_spirv::run(arguments),
        #[cfg(feature = "llvm")]
        Command::Llc { arguments } => llc::run(arguments),
        Command::Compile(arguments) => compile::run(arguments),
        #[cfg(feature = "runtime")]
        Command::Run(arguments) => run::run(arguments),
        #[cfg(feature = "runtime")]
        Command::Devices(arguments) => devices::run(arguments),
        Command::Layout(arguments) => layout::run(arguments),
        Command::Opt { arguments } => {
            llvm_style::run("spirvane opt", arguments, commands::opt_main, InPlace::Allowed)
        }
        Command::Translate { arguments } => llvm_style::run(
            "spirvane translate",
            arguments,
            commands::translate_main,
            InPlace::Refused,
        ),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "spirvane", &mut script);
            files::write(&[(Path::new("-"), &script)]).map_err(Failure::System)
        }
    };
    let (status, message) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Diagnostics(lines)) => (1, lines),
        Err(Failure::System(error)) => (1, format!("spirvane: error: {error:#}")),
        Err(Failure::Usage(cause)) => (2, format!("spirvane: error: {cause}")),
    };
    message.lines().for_each(|line| eprintln!("{line}"));
    ExitCode::from(status)
}
