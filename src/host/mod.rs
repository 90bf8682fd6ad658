//! The doors through which a host reaches the passes and translations.
//!
//! The plugin and the program register passes through the C++ shim. Python and melior
//! programs get external passes, which need only the C API.

#![allow(unsafe_code)]

#[cfg(feature = "mlir")]
pub mod commands;
mod external;
mod instance;
#[cfg(feature = "mlir")]
mod main_loops;
#[cfg(feature = "python")]
mod pipeline;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "registry")]
mod registry;
mod work;

#[cfg(feature = "registry")]
#[allow(non_snake_case, non_upper_case_globals)]
mod shim {
    use mlir_sys::{MlirContext, MlirOperation, MlirStringCallback, MlirStringRef};

    include!(concat!(env!("OUT_DIR"), "/host_shim.rs"));
}
