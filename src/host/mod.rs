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
mod python;
#[cfg(feature = "registry")]
mod registry;
mod work;

#[cfg(feature = "registry")]
#[allow(non_snake_case, non_upper_case_globals)]
mod shim {
    use mlir_sys::{MlirContext, MlirOperation, MlirStringCallback, MlirStringRef, MlirType};

    include!(concat!(env!("OUT_DIR"), "/shim.rs"));
}

#[cfg(feature = "registry")]
const TYPE_HOOKS: Option<crate::mlir::TypeHooks> = Some(crate::mlir::TypeHooks {
    part: shim::spirvaneTypePart,
    with_parts: shim::spirvaneTypeWithParts,
    is_container: shim::spirvaneTypeIsContainer,
});
#[cfg(not(feature = "registry"))]
const TYPE_HOOKS: Option<crate::mlir::TypeHooks> = None;
