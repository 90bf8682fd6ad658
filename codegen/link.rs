//! Compiles the C++ shim, and tells cargo what to link.
//!
//! The crate, the plugin and the program link to the installed MLIR. The Python library links to
//! none: its references to the C API stay undefined until the package loads it against a user's
//! bindings.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::llvm::Llvm;

/// The layers that have C++, in `src/LAYER/shim`, and the files of each.
const SHIMS: [(&str, &[&str]); 2] = [
    ("mlir", &["ops.cpp", "threads.cpp", "types.cpp"]),
    ("host", &["opt.cpp", "passes.cpp", "translate.cpp"]),
];

/// Returns a long `soname` for the Python library, which reserves room in its string table. The
/// package (`_host.py`) overwrites it with the path of the bindings' library, and turns it into a
/// dependency.
fn placeholder() -> String {
    "@".repeat(1024)
}

/// Generates the Rust declarations for each `shim.h`.
pub fn bind_shims(llvm: &Llvm, out: &Path) -> Result<()> {
    for (layer, _) in SHIMS {
        println!("cargo::rerun-if-changed=src/{layer}/shim");
        bindgen::builder()
            .header(format!("src/{layer}/shim/shim.h"))
            .clang_arg(format!("-I{}", llvm.include_dir))
            .allowlist_item("[sS]pirvane.*")
            .allowlist_recursively(false)
            .prepend_enum_name(false)
            .generate()?
            .write_to_file(out.join(format!("{layer}_shim.rs")))?;
    }
    Ok(())
}

/// Compiles the shim, and links to the installed MLIR.
pub fn to_installed_mlir(llvm: &Llvm, out: &Path) -> Result<()> {
    let compiler = || {
        let mut build = cc::Build::new();
        build
            .cpp(true)
            .debug(false)
            .flags(["-isystem", &llvm.include_dir])
            .flags(llvm.cxx_flags.split_whitespace());
        build
    };
    let sources = SHIMS.iter().flat_map(|(layer, files)| {
        files.iter().map(move |file| format!("src/{layer}/shim/{file}"))
    });
    compiler().files(sources).try_compile("spirvane_shim")?;
    // Only the plugin gets the check of its host, and `initfirst` makes that run before the
    // initializers of the libraries that the plugin loads.
    for object in compiler().file("src/host/shim/release_check.cpp").try_compile_intermediates()? {
        println!("cargo::rustc-link-arg-cdylib={}", object.display());
    }
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,initfirst");
    // MLIR's pass registry points into the plugin, so the plugin must stay loaded when LLVM closes
    // it at exit.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", llvm.lib_dir.display());
    if llvm.shared_library("MLIR-C").exists() {
        return Ok(());
    }
    let mut archives = Vec::new();
    for entry in fs::read_dir(&llvm.lib_dir)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with("libMLIRCAPI") && name.ends_with(".a") {
            archives.push(format!("\"{}\"", entry.path().display()));
        }
    }
    ensure!(
        !archives.is_empty(),
        "{} has neither libMLIR-C nor libMLIRCAPI*.a; install libmlir-22-dev",
        llvm.lib_dir.display()
    );
    archives.sort();
    stand_for_c_api(&format!("GROUP({} -lMLIR -lLLVM -lstdc++)\n", archives.join(" ")), out)
}

/// Leaves the C API undefined, and room for the name of the library that has it.
pub fn to_placeholder(out: &Path) -> Result<()> {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,{}", placeholder());
    stand_for_c_api("/* Nothing. */\n", out)
}

/// Writes a linker script named `libMLIR-C.so`. mlir-sys links `-lMLIR-C`, but Debian ships the C
/// API only as archives, and the Python library must link to none.
fn stand_for_c_api(script: &str, out: &Path) -> Result<()> {
    fs::write(out.join("libMLIR-C.so"), script)?;
    println!("cargo::rustc-link-search=native={}", out.display());
    Ok(())
}
