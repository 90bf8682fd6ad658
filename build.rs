//! Finds MLIR, generates Rust from TableGen, and compiles the C++ shim.

mod codegen;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use codegen::llvm::Llvm;

const SHIM: &str = "src/host/shim";

fn main() -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").context("cargo sets OUT_DIR")?);
    let llvm = Llvm::find()?;

    println!("cargo::rerun-if-changed=td");
    fs::write(out.join("passes.rs"), codegen::passes::generate(&llvm)?)?;
    let ops =
        llvm.read_tablegen(&format!("{}/mlir/Dialect/SPIRV/IR/SPIRVOps.td", llvm.include_dir))?;
    fs::write(out.join("dialect.rs"), codegen::dialect::generate(&ops)?)?;
    fs::write(out.join("grammar.rs"), codegen::grammar::generate(&ops)?)?;

    println!("cargo::rerun-if-changed={SHIM}");
    compile_shim(&llvm)?;
    bind_shim(&llvm, &out)?;
    llvm.link(&out)
}

fn compile_shim(llvm: &Llvm) -> Result<()> {
    let mut build = cc::Build::new();
    build
        .cpp(true)
        .debug(false)
        .flags(["-isystem", &llvm.include_dir])
        .flags(llvm.cxx_flags.split_whitespace());
    for source in ["passes.cpp", "opt.cpp", "translate.cpp", "types.cpp"] {
        build.file(Path::new(SHIM).join(source));
    }
    Ok(build.try_compile("spirvane_shim")?)
}

fn bind_shim(llvm: &Llvm, out: &Path) -> Result<()> {
    let bindings = bindgen::builder()
        .header(format!("{SHIM}/shim.h"))
        .clang_arg(format!("-I{}", llvm.include_dir))
        .allowlist_item("[sS]pirvane.*")
        .allowlist_recursively(false)
        .prepend_enum_name(false)
        .generate()?;
    Ok(bindings.write_to_file(out.join("shim.rs"))?)
}
