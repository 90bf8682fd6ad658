//! `spirvane layout`.

use std::path::PathBuf;

use anyhow::Result;
use spirvane::Format;

use crate::files::{read, write};

#[derive(clap::Args)]
pub struct Arguments {
    /// MLIR with a spirv.module, laid out or not, or a SPIR-V binary; or - for standard input
    input: PathBuf,
    /// Where to write, or - for standard output
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
    /// The rules; vulkan is std140 in uniform buffers and std430 elsewhere
    #[arg(long, default_value = "vulkan", value_parser = ["vulkan", "std140", "std430", "scalar"])]
    rules: String,
    /// What to write
    #[arg(long, value_enum, default_value = "table")]
    emit: Format,
}

/// Gives the input's own diagnostics, if it has errors.
pub fn run(Arguments { input, output, rules, emit }: Arguments) -> Result<Result<(), String>> {
    match spirvane::layout(read(&input)?, &input.to_string_lossy(), &rules, emit) {
        Ok(report) => write(&output, report.as_bytes()).map(Ok),
        Err(diagnostics) => Ok(Err(diagnostics)),
    }
}
