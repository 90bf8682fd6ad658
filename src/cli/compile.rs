//! `spirvane compile`: reads a file of GPU kernels, and writes their binary and, if asked, their
//! reflection. Neither file is written unless both can be.

use std::path::PathBuf;

use spirvane::CompileOptions;
use spirvane::commands::Output;

use crate::failure::Failure;
use crate::files::{read, refuse_terminal, write};
use crate::places::keep_apart;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// The `spirv` dialect
    Mlir,
    /// A SPIR-V binary
    Spv,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// MLIR text or bytecode, or - for standard input
    input: PathBuf,
    /// Where to write, or - for standard output
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
    /// For input that has no spirv.target_env: vulkan1.0 to vulkan1.4 with any features, as in
    /// vulkan1.2+int64+float16+subgroups, or a profile that `vulkaninfo --json` wrote. An unknown
    /// feature, such as +help, lists them all
    #[arg(long, default_value = "vulkan1.1")]
    target: String,
    /// Treat every float op as if it had fastmath<fast>
    #[arg(long)]
    fast_math: bool,
    /// Pass a kernel's numbers as push constants, rather than in a buffer each
    #[arg(long)]
    push_scalars: bool,
    /// 0 leaves every access as the source has it. 1 to 3 are alike, and make them wide
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u32).range(..=3))]
    opt_level: u32,
    /// Say where an access stays scalar or atomic, and what would let it widen
    #[arg(long)]
    remarks: bool,
    /// What to write
    #[arg(long, value_enum, default_value = "spv")]
    emit: Emit,
    /// Also write JSON that tells an application how to run the kernels
    #[arg(long, value_name = "FILE")]
    reflect: Option<PathBuf>,
}

pub fn run(
    Arguments { input, output, target, fast_math, push_scalars, opt_level, remarks, emit, reflect }: Arguments,
) -> Result<(), Failure> {
    if emit == Emit::Spv {
        refuse_terminal(&output)?;
    }
    let profile = CompileOptions::profile_named(&target)
        .map_err(|error| Failure::Usage(error.to_string()))?;
    let sources = Vec::from_iter([&*input].into_iter().chain(profile));
    keep_apart(&sources, &Vec::from_iter([&*output].into_iter().chain(reflect.as_deref())))?;
    let compiled = spirvane::commands::compile(
        read(&input)?,
        &input.to_string_lossy(),
        &CompileOptions::new(target)
            .fast_math(fast_math)
            .push_scalars(push_scalars)
            .opt_level(opt_level)
            .remarks(remarks),
        emit == Emit::Mlir,
    );
    let Output { code, reflection, remarks } = compiled?;
    remarks.iter().for_each(|line| eprintln!("{line}"));
    let reflection = format!("{reflection}\n");
    let mut outputs = vec![(&*output, &code[..])];
    outputs.extend(reflect.as_deref().map(|path| (path, reflection.as_bytes())));
    Ok(write(&outputs)?)
}
