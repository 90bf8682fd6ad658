//! The `spirvane` program.

mod compile;
mod files;
mod layout;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// SPIR-V code generation for MLIR
#[derive(Parser)]
#[command(version, arg_required_else_help = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile GPU kernels to a SPIR-V binary for Vulkan
    Compile(compile::Arguments),
    /// Show where each buffer's members go, or write the matching host structs
    Layout(layout::Arguments),
    /// Run passes, as mlir-opt does, with spirvane's built in
    #[command(disable_help_flag = true)]
    Opt {
        /// mlir-opt's arguments; `spirvane opt --help` lists them
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Write or read SPIR-V binaries, with mlir-translate's flags
    #[command(disable_help_flag = true)]
    Translate {
        /// mlir-translate's arguments; `spirvane translate --help` lists them
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Compile(arguments) => compile::run(arguments),
        Command::Layout(arguments) => layout::run(arguments),
        Command::Translate { arguments } => {
            return spirvane::translate_main(
                std::iter::once("spirvane translate".into()).chain(arguments),
            );
        }
        Command::Opt { arguments } => {
            return spirvane::opt_main(std::iter::once("spirvane opt".into()).chain(arguments));
        }
    };
    match outcome.unwrap_or_else(|error| Err(format!("spirvane: error: {error:#}"))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
    }
}
