//! The entry point that `mlir-opt --load-pass-plugin` looks for. It is Rust
//! because a cdylib exports no C++ symbol.

use std::ffi::c_char;

use super::registry::register_from_c;

const PLUGIN_API_VERSION: u32 = 1;

/// `mlir::PassPluginLibraryInfo`.
#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: extern "C" fn(),
}

#[unsafe(no_mangle)]
extern "C" fn mlirGetPassPluginInfo() -> PluginInfo {
    PluginInfo {
        api_version: PLUGIN_API_VERSION,
        name: c"spirvane".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register: register_from_c,
    }
}
