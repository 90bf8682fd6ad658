//! `mlir-opt`'s main loop with our passes built in.

use std::ffi::{OsString, c_void};
use std::process::ExitCode;

use mlir_sys::{MlirStringCallback, MlirStringRef};

use super::registry::{contain, register_from_c};
use super::{run_main, shim};
use crate::mlir::text::bytes;
use crate::spirv::old_spelling;

/// Runs `spirvane opt`. `arguments` starts with the program's name. It takes
/// over LLVM's global options, so a process can call it once.
pub fn opt_main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    // SAFETY: `run_main` gives a `main`'s arguments.
    run_main(arguments, |count, argv| unsafe {
        shim::spirvaneOptMain(count, argv, Some(register_from_c), Some(upgrade))
    })
}

unsafe extern "C" fn upgrade(input: MlirStringRef, replace: MlirStringCallback, data: *mut c_void) {
    // SAFETY: the input lives until `replace` is called.
    let input = unsafe { bytes(input) };
    if let (Ok(Some(text)), Some(replace)) = (contain(|| old_spelling::upgrade(input)), replace) {
        let text = MlirStringRef { data: text.as_ptr().cast(), length: text.len() };
        // SAFETY: the callback comes with its data, and copies the text.
        unsafe { replace(text, data) };
    }
}
