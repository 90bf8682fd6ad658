//! The doors through which a host reaches the passes.

#![allow(unsafe_code)]

mod compile;
mod layout;
mod opt;
mod plugin;
mod registry;
mod session;
mod translate;

use std::ffi::{CString, OsString, c_char, c_int};
use std::os::unix::ffi::OsStringExt;
use std::process::ExitCode;

pub use compile::{Compiled, Emit, compile};
pub use layout::layout;
pub use opt::opt_main;
pub use registry::register_passes;
pub use translate::translate_main;

#[allow(non_snake_case, non_upper_case_globals)]
mod shim {
    use mlir_sys::{MlirContext, MlirOperation, MlirStringCallback, MlirStringRef, MlirType};

    include!(concat!(env!("OUT_DIR"), "/shim.rs"));
}

/// Calls one of LLVM's main loops with a count, and that many C strings and a null.
fn run_main(
    arguments: impl IntoIterator<Item = OsString>,
    main: impl FnOnce(c_int, *mut *mut c_char) -> c_int,
) -> ExitCode {
    // LLVM keeps pointers to the arguments, so they are never freed.
    let strings = arguments
        .into_iter()
        .map(|argument| CString::new(argument.into_vec()).unwrap_or_default().into_raw());
    let argv = Vec::from_iter(strings.chain([std::ptr::null_mut()])).leak();
    ExitCode::from(main(argv.len() as c_int - 1, argv.as_mut_ptr()) as u8)
}
