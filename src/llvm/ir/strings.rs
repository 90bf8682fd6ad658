//! Passes text to and from LLVM's C API: messages that the caller must free, strings that come with
//! a length, and the names of attributes.

use std::ffi::{CStr, c_char};

use llvm_sys::core::{LLVMDisposeMessage, LLVMGetEnumAttributeKindForName};

/// Copies a message, without the white space around it, and frees it.
///
/// # Safety
/// `message` must be null, or a message of LLVM's that nobody else frees.
pub(super) unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: it is a C string, and is copied before it is freed.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().trim().to_owned();
        LLVMDisposeMessage(message);
        text
    }
}

/// Returns the bytes from a getter that returns a pointer and stores a length.
///
/// # Safety
/// `get` must return a pointer to as many bytes as it stores, which live for `'m`.
pub(super) unsafe fn counted<'m>(get: impl FnOnce(&mut usize) -> *const c_char) -> &'m [u8] {
    let mut length = 0;
    let first = get(&mut length);
    // SAFETY: the caller promises it.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first.cast(), length) } }
}

/// Returns LLVM's number for an attribute's name, or zero if it has no such attribute.
pub(super) fn attribute_kind(name: &str) -> u32 {
    // SAFETY: it reads only so many bytes.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

/// Whether LLVM has an attribute of this name.
pub fn is_attribute(name: &str) -> bool {
    attribute_kind(name) != 0
}
