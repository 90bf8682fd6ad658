//! Finds the installed LLVM and MLIR, and reads their TableGen files.
//!
//! It asks the same `llvm-config` that melior's build uses, so that both see one installation.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use tblgen::{RecordKeeper, TableGenParser};

const PREFIX_VARIABLE: &str = "MLIR_SYS_220_PREFIX";
const FINDER: &str = ".cargo/llvm/bin/llvm-config";

/// The paths and flags of the installation, as `llvm-config` reports them.
pub struct Llvm {
    pub include_dir: String,
    pub cxx_flags: String,
    pub lib_dir: PathBuf,
}

impl Llvm {
    pub fn find() -> Result<Self> {
        println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
        println!("cargo::rerun-if-env-changed=MLIR_SYS_LINK_SHARED");
        let llvm = Self {
            include_dir: llvm_config("--includedir")?,
            cxx_flags: llvm_config("--cxxflags")?,
            lib_dir: llvm_config("--libdir")?.into(),
        };
        ensure!(
            llvm.shared_library("MLIR").exists(),
            "{} has no shared libMLIR; install libmlir-22-dev, or build LLVM with \
             -DLLVM_LINK_LLVM_DYLIB=ON -DMLIR_LINK_MLIR_DYLIB=ON",
            llvm.lib_dir.display()
        );
        ensure!(
            env::var("MLIR_SYS_LINK_SHARED").as_deref() == Ok("1"),
            "set MLIR_SYS_LINK_SHARED=1: spirvane must share its host's copy of MLIR"
        );
        Ok(llvm)
    }

    pub fn read_tablegen(&self, file: &str) -> Result<RecordKeeper<'static>> {
        TableGenParser::new()
            .add_include_directory(&self.include_dir)
            .add_source_file(file)
            .parse()
            .map_err(|error| anyhow!("cannot read {file}: {error}"))
    }

    pub fn shared_library(&self, name: &str) -> PathBuf {
        self.lib_dir.join(format!("lib{name}{}", env::consts::DLL_SUFFIX))
    }
}

fn llvm_config(argument: &str) -> Result<String> {
    let output = Command::new("sh")
        .args([FINDER, argument])
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {FINDER}"))?;
    ensure!(output.status.success(), "no usable MLIR was found");
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
