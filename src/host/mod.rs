//! The doors through which a host reaches the passes.

#![allow(unsafe_code)]

mod compile;
mod layout;
mod opt;
mod plugin;
mod registry;
mod session;

pub use compile::{Compiled, Emit, compile};
pub use layout::layout;
pub use opt::opt_main;
pub use registry::register_passes;

#[allow(non_snake_case, non_upper_case_globals)]
mod shim {
    use mlir_sys::{MlirOperation, MlirStringCallback, MlirStringRef, MlirType};

    include!(concat!(env!("OUT_DIR"), "/shim.rs"));
}
