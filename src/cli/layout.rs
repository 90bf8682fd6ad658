//! `spirvane layout`: shows where the members of each buffer go, or writes the Rust or C structs
//! that an application needs to fill those buffers.

use std::path::PathBuf;

use crate::failure::Failure;
use crate::files::{read, write};
use crate::places::keep_apart;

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
    /// What to write: offsets, sizes, strides and padding as a table or JSON, or structs for Rust or C
    #[arg(long, default_value = "table", value_parser = ["table", "json", "rust", "c"])]
    emit: String,
}

pub fn run(Arguments { input, output, rules, emit }: Arguments) -> Result<(), Failure> {
    keep_apart(&[&input], &[&output])?;
    let report = spirvane::commands::layout(read(&input)?, &input.to_string_lossy(), &rules, &emit);
    Ok(write(&[(&output, report?.as_bytes())])?)
}
