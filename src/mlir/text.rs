//! Passing strings to and from the C API.
//!
//! melior's own conversions panic on empty or non-UTF-8 text, and input may have either.

use std::ffi::c_void;
use std::slice;

use mlir_sys::{MlirStringCallback, MlirStringRef};

/// Lends `text` to the C API, for a call that copies it or only reads it.
pub fn borrow(text: &str) -> MlirStringRef {
    melior::StringRef::new(text).to_raw()
}

/// # Safety
/// `raw` must stay alive for `'a`.
pub unsafe fn bytes<'a>(raw: MlirStringRef) -> &'a [u8] {
    if raw.length == 0 {
        return &[];
    }
    // SAFETY: MLIR gives a pointer to `length` bytes, which the caller keeps alive.
    unsafe { slice::from_raw_parts(raw.data.cast(), raw.length) }
}

/// Collects what one of the C API's printers writes.
pub fn collect(print: impl FnOnce(MlirStringCallback, *mut c_void)) -> String {
    String::from_utf8_lossy(&collect_bytes(print)).into_owned()
}

/// As [`collect`], for text that need not be UTF-8.
pub fn collect_bytes(print: impl FnOnce(MlirStringCallback, *mut c_void)) -> Vec<u8> {
    unsafe extern "C" fn append(piece: MlirStringRef, buffer: *mut c_void) {
        // SAFETY: `buffer` is the vector below, and `piece` lives for this call.
        unsafe { (*buffer.cast::<Vec<u8>>()).extend_from_slice(bytes(piece)) }
    }
    let mut buffer = Vec::<u8>::new();
    print(Some(append), (&raw mut buffer).cast());
    buffer
}
