//! Replacements for the shim, in the Python library, which has no C++ of its own.
//!
//! Three things are beyond the C API: seeing the parts of a SPIR-V type ([`parts`]), making the
//! types that MLIR's parser refuses ([`containers`]), and emitting a remark ([`remark`]). Each
//! reaches into the host's own symbols or memory, checks first what it assumes of them, and does
//! without if the check fails:
//!
//! ```text
//! What is asked for                   How it is done                          If the check fails
//! the parts of ptr<f32, Private>      f32 is read from the type's storage     it has no parts
//! ptr<vector<8xf32>, Private>         C++'s PointerType::get is called        it cannot be made
//! a remark                            an error's severity is overwritten      it is dropped
//! ```

mod containers;
mod parts;
mod remark;

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;

pub use containers::container;
pub use parts::{attribute_parts, type_parts};
pub use remark::emit_remark;

/// The address of a symbol in the host's own libraries, or null. Another MLIR may be in the process.
fn host_symbol(name: &CStr) -> *mut c_void {
    let mut library = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: the description is read only once it is filled in, and its library is already loaded.
    unsafe {
        if libc::dladdr(mlir_sys::mlirTypePrint as *const c_void, library.as_mut_ptr()) == 0 {
            return std::ptr::null_mut();
        }
        let handle =
            libc::dlopen(library.assume_init().dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if handle.is_null() { handle } else { libc::dlsym(handle, name.as_ptr()) }
    }
}

/// A function that only some hosts have. Whoever calls it answers for its signature.
macro_rules! host_function {
    ($name:literal: fn($($parameter:ty),*) -> $result:ty) => {{
        type Function = unsafe extern "C" fn($($parameter),*) -> $result;
        static FOUND: std::sync::LazyLock<Option<Function>> = std::sync::LazyLock::new(|| {
            let address = super::host_symbol($name);
            // SAFETY: a function's address is a function pointer, and null is None.
            unsafe { std::mem::transmute::<*mut std::ffi::c_void, Option<Function>>(address) }
        });
        *FOUND
    }};
}
use host_function;
