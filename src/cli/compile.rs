//! `spirvane compile`.

use std::fs;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use spirvane::Emit;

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

fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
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
    let mut source = Vec::new();
    let read = match is_standard(&input) {
        true => io::stdin().read_to_end(&mut source).map(|_| source),
        false => fs::read(&input),
    };
    let source = read.with_context(|| format!("cannot read {}", input.display()))?;
    let compiled = match spirvane::compile(source, &input.to_string_lossy(), &target, emit) {
        Ok(compiled) => compiled,
        Err(diagnostics) => return Ok(Err(diagnostics)),
    };
    if let Some(path) = reflect {
        write(&path, format!("{}\n", compiled.reflection).as_bytes())?;
    }
    write(&output, &compiled.code).map(Ok)
}

/// A file is written whole or not at all.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = if is_standard(path) {
        io::stdout().write_all(bytes)
    } else if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        fs::write(path, bytes)
    } else {
        atomic_write_file::AtomicWriteFile::open(path)
            .and_then(|mut file| file.write_all(bytes).and_then(|()| file.commit()))
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}
