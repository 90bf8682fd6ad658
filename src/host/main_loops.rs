//! The main loops of `mlir-opt` and `mlir-translate`, with our passes and translations.
//!
//! Each takes a `main`'s arguments and says whether it succeeded. It takes over
//! LLVM's global options, so a process can call one of them, once.

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;

use mlir_sys::*;

use super::registry::spirvaneRegisterPasses;
use super::shim;
use crate::binary::{self, ReadOptions, WriteOptions};
use crate::byte_order_mark;
use crate::mlir::text::{self, bytes};
use crate::mlir::{OwnedOp, Session, contain};
use crate::spirv::old_spelling;

/// Runs `spirvane opt`.
pub fn opt_main(arguments: Vec<OsString>) -> bool {
    run_main(arguments, |count, argv| {
        // SAFETY: `argv` is `count` C strings and a null.
        unsafe {
            shim::spirvaneOptMain(
                count,
                argv,
                Some(spirvaneRegisterPasses),
                Some(check),
                Some(upgrade),
            )
        }
    })
}

/// Runs `spirvane translate`.
pub fn translate_main(arguments: Vec<OsString>) -> bool {
    let translations =
        shim::SpirvaneTranslations { serialize: Some(serialize), deserialize: Some(deserialize) };
    // SAFETY: `argv` is `count` C strings and a null.
    run_main(arguments, |count, argv| unsafe {
        shim::spirvaneTranslateMain(count, argv, Some(check), translations)
    })
}

/// Calls a C `main`. LLVM takes the arguments as mutable, but only reads them.
fn run_main(arguments: Vec<OsString>, main: impl FnOnce(c_int, *mut *mut c_char) -> c_int) -> bool {
    let strings = Vec::from_iter(
        arguments.into_iter().map(|it| CString::new(it.into_vec()).unwrap_or_default()),
    );
    let pointers = strings.iter().map(|string| string.as_ptr().cast_mut());
    let mut argv = Vec::from_iter(pointers.chain([std::ptr::null_mut()]));
    // SAFETY: the text is static.
    unsafe {
        shim::spirvaneSetVersion(text::borrow(concat!("spirvane ", env!("CARGO_PKG_VERSION"))))
    };
    main(strings.len() as c_int, argv.as_mut_ptr()) == 0
}

/// Refuses an input that starts with a byte order mark, and prints why. Returns whether the input
/// may be parsed.
unsafe extern "C" fn check(input: MlirStringRef, name: MlirStringRef) -> bool {
    // SAFETY: both outlive this call.
    let (input, name) = unsafe { (bytes(input), String::from_utf8_lossy(bytes(name))) };
    let report = |cause: &crate::Error| _ = writeln!(io::stderr(), "{name}:1:1: error: {cause}");
    byte_order_mark::refuse(input).inspect_err(report).is_ok()
}

/// Replaces an input that uses an older spelling of the dialect with its current one.
unsafe extern "C" fn upgrade(input: MlirStringRef, replace: MlirStringCallback, data: *mut c_void) {
    // SAFETY: the input lives until `replace` is called.
    let input = unsafe { bytes(input) };
    if let (Ok(Some(text)), Some(replace)) = (contain(|| old_spelling::upgrade(input)), replace) {
        let text = MlirStringRef { data: text.as_ptr().cast(), length: text.len() };
        // SAFETY: the callback comes with its data, and copies the text.
        unsafe { replace(text, data) };
    }
}

/// Passes the binary of a `spirv.module` to `write`. After an error, which is reported as a
/// diagnostic, it does not call `write`.
unsafe extern "C" fn serialize(
    op: MlirOperation,
    debug_lines: bool,
    write: MlirStringCallback,
    data: *mut c_void,
) {
    // SAFETY: the shim gives a verified op, which outlives this call.
    let written = unsafe {
        let options = WriteOptions { debug_lines };
        Session::of(op).run(op, |context, root| binary::serialize(context, root.into_op(), options))
    };
    let (Ok(bytes), Some(write)) = (written, write) else { return };
    // SAFETY: the callback comes with its data, and copies the bytes.
    unsafe { write(MlirStringRef { data: bytes.as_ptr().cast(), length: bytes.len() }, data) };
}

/// Returns the `spirv.module` of a binary for the caller to own, or null after reporting an error.
unsafe extern "C" fn deserialize(
    context: MlirContext,
    input: MlirStringRef,
    name: MlirStringRef,
    structurize: bool,
) -> MlirOperation {
    // SAFETY: the shim has loaded the dialect, and all three outlive this call.
    let (mut session, input, name) =
        unsafe { (Session::new(context), text::bytes(input), text::bytes(name)) };
    let options = ReadOptions { name: &String::from_utf8_lossy(name), structurize };
    let read = session
        .create(|context| binary::deserialize(context, input, options).map(OwnedOp::into_raw));
    read.unwrap_or(MlirOperation { ptr: std::ptr::null_mut() })
}
