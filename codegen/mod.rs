//! The build script's work: it finds MLIR, generates Rust from TableGen, and compiles the C++.
//!
//! MLIR describes its ops, enums and passes in TableGen, but generates only C++ from that, and its
//! C API exposes little of it. Copies written by hand would drift from the installed MLIR. So each
//! generator here reads the TableGen records, and writes Rust to `OUT_DIR` for the crate to
//! include:
//!
//! ```text
//! def SPIRV_IAddOp : ...<"IAdd", ...>     pub const I_ADD: &str = "spirv.IAdd";
//!                                         OpInfo { name: "spirv.IAdd", code: Code::Core(128), .. }
//! ```
//!
//! | Source | Generator | Included by |
//! |---|---|---|
//! | `td/Passes.td` | [`passes`], [`builders`] | `src/passes`, `src/api/pass.rs` |
//! | MLIR's `SPIRVOps.td` | [`dialect`] | `src/spirv/availability.rs` |
//! | MLIR's `SPIRVOps.td` | [`grammar`] | `src/spirv/grammar.rs` |
//! | MLIR's files for each dialect | [`op_names`] | `src/mlir/ops.rs` |

mod builders;
mod dialect;
mod grammar;
mod link;
mod llvm;
mod op_names;
mod passes;

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};

use self::llvm::Llvm;

/// Writes every generated file, and tells cargo what to link.
pub fn build() -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").context("cargo sets OUT_DIR")?);
    let llvm = Llvm::find()?;

    println!("cargo::rerun-if-changed=td");
    let ours = llvm.read_tablegen("td/Passes.td")?;
    fs::write(out.join("passes.rs"), passes::generate(&ours)?)?;
    fs::write(out.join("builders.rs"), builders::generate(&ours)?)?;
    let ops =
        llvm.read_tablegen(&format!("{}/mlir/Dialect/SPIRV/IR/SPIRVOps.td", llvm.include_dir))?;
    fs::write(out.join("dialect.rs"), dialect::generate(&ops)?)?;
    fs::write(out.join("grammar.rs"), grammar::generate(&ops)?)?;

    let mut names = op_names::generate(&ops)?;
    for file in op_names::FILES {
        let records = llvm.read_tablegen(&format!("{}/mlir/{file}", llvm.include_dir))?;
        names += &op_names::generate(&records)?;
    }
    fs::write(out.join("op_names.rs"), names)?;

    link::bind_shims(&llvm, &out)?;
    if cfg!(feature = "mlir") {
        link::to_installed_mlir(&llvm, &out)?;
    } else if cfg!(feature = "python") {
        link::to_placeholder(&out)?;
    }
    Ok(())
}
