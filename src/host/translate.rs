//! `mlir-translate`'s main loop with our translations.

use std::ffi::{OsString, c_void};
use std::process::ExitCode;

use mlir_sys::*;

use super::registry::{TYPE_HOOKS, contain};
use super::{run_main, shim};
use crate::binary::{self, ReadOptions, WriteOptions};
use crate::mlir::{Context, Op, OwnedOp, text};

/// Runs `spirvane translate`. `arguments` starts with the program's name. It takes
/// over LLVM's global options, so a process can call it once.
pub fn translate_main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let translations =
        shim::SpirvaneTranslations { serialize: Some(serialize), deserialize: Some(deserialize) };
    // SAFETY: `run_main` gives a `main`'s arguments.
    run_main(arguments, |count, argv| unsafe {
        shim::spirvaneTranslateMain(count, argv, translations)
    })
}

unsafe extern "C" fn serialize(
    op: MlirOperation,
    debug_lines: bool,
    write: MlirStringCallback,
    data: *mut c_void,
) -> bool {
    // SAFETY: the shim gives a verified op, which outlives this call.
    let (context, root) =
        unsafe { (Context::from_raw(mlirOperationGetContext(op), TYPE_HOOKS), Op::from_raw(op)) };
    let written = contain(|| binary::serialize(&context, root, WriteOptions { debug_lines }));
    let (Ok(bytes), Some(write)) =
        (written.unwrap_or_else(|message| Err(root.fail(message))), write)
    else {
        return false;
    };
    // SAFETY: the callback comes with its data, and copies the bytes.
    unsafe { write(MlirStringRef { data: bytes.as_ptr().cast(), length: bytes.len() }, data) };
    true
}

unsafe extern "C" fn deserialize(
    context: MlirContext,
    input: MlirStringRef,
    name: MlirStringRef,
    structurize: bool,
) -> MlirOperation {
    // SAFETY: the shim has loaded the dialect, and all three outlive this call.
    let (context, input, name) =
        unsafe { (Context::from_raw(context, TYPE_HOOKS), text::bytes(input), text::bytes(name)) };
    let options = ReadOptions { name: &String::from_utf8_lossy(name), structurize };
    let read = contain(|| binary::deserialize(&context, input, options));
    let read =
        read.unwrap_or_else(|message| Err(context.fail(context.unknown_location(), message)));
    read.map_or(MlirOperation { ptr: std::ptr::null_mut() }, OwnedOp::into_raw)
}
