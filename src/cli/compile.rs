//! `spirvane compile`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, bail};
use spirvane::Emit;

use crate::files::{is_standard, read, write};

#[derive(clap::Args)]
pub struct Arguments {
    /// MLIR text or bytecode, or - for standard input
    input: PathBuf,
    /// Where to write, or - for standard output
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
    /// The target, for input that has no spirv.target_env
    #[arg(long, default_value = "vulkan1.1", value_parser = ["vulkan1.1", "vulkan1.2", "vulkan1.3"])]
    target: String,
    /// What to write
    #[arg(long, value_enum, default_value = "spv")]
    emit: Emit,
    /// Also write JSON that tells a host how to run the kernels
    #[arg(long, value_name = "FILE")]
    reflect: Option<PathBuf>,
}

/// Gives the input's own diagnostics, if it has errors.
pub fn run(arguments: Arguments) -> Result<Result<(), String>> {
    let Arguments { input, output, target, emit, reflect } = arguments;
    if emit == Emit::Spv && is_standard(&output) && io::stdout().is_terminal() {
        bail!("a binary is not written to a terminal; use -o FILE or --emit mlir");
    }
    if reflect.as_ref() == Some(&output) {
        bail!("the output and the reflection need different places");
    }
    let compiled = match spirvane::compile(read(&input)?, &input.to_string_lossy(), &target, emit) {
        Ok(compiled) => compiled,
        Err(diagnostics) => return Ok(Err(diagnostics)),
    };
    if let Some(path) = reflect {
        write(&path, format!("{}\n", compiled.reflection).as_bytes())?;
    }
    write(&output, &compiled.code).map(Ok)
}
