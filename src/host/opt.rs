//! `mlir-opt`'s main loop with our passes built in.

use std::ffi::{CString, OsString, c_void};
use std::os::unix::ffi::OsStringExt;
use std::process::ExitCode;
use std::ptr;

use mlir_sys::{MlirStringCallback, MlirStringRef};

use super::registry::{contain, register_from_c};
use super::shim;
use crate::mlir::text::bytes;
use crate::spirv::old_spelling;

/// Runs `spirvane opt`. `arguments` starts with the program's name. It takes
/// over LLVM's global options, so a process can call it once.
pub fn opt_main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    // LLVM keeps pointers to the arguments, so they are never freed.
    let mut argv: Vec<_> = arguments
        .into_iter()
        .map(|argument| CString::new(argument.into_vec()).unwrap_or_default().into_raw())
        .collect();
    let count = argv.len() as i32;
    argv.push(ptr::null_mut());
    let argv = argv.leak().as_mut_ptr();
    // SAFETY: `argv` is `count` C strings and a null.
    let status =
        unsafe { shim::spirvaneOptMain(count, argv, Some(register_from_c), Some(upgrade)) };
    ExitCode::from(status as u8)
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
