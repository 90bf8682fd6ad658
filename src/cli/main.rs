//! The `spirvane` program.

mod compile;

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
    /// Run passes, as mlir-opt does, with spirvane's built in
    #[command(disable_help_flag = true)]
    Opt {
        /// mlir-opt's arguments; `spirvane opt --help` lists them
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> ExitCode {
    match Arguments::parse().command {
        Command::Compile(arguments) => {
            let outcome = compile::run(arguments)
                .unwrap_or_else(|error| Err(format!("spirvane: error: {error:#}")));
            outcome.map_or_else(
                |message| {
                    eprintln!("{message}");
                    ExitCode::FAILURE
                },
                |()| ExitCode::SUCCESS,
            )
        }
        Command::Opt { arguments } => {
            spirvane::opt_main(std::iter::once("spirvane opt".into()).chain(arguments))
        }
    }
}
