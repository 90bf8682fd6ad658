//! Puts the passes into MLIR's global registry, so that flags and textual pipelines can name them.
//!
//! The C API cannot register a pass that has options. So each pass is described to the C++ shim as
//! plain data with three callbacks, and the shim makes an `mlir::Pass` that calls them. This is
//! also where `mlir-opt --load-pass-plugin` enters the library.

use std::ffi::c_void;
use std::sync::Once;
use std::{ptr, slice};

use mlir_sys::{MlirOperation, MlirStringCallback, MlirStringRef};

use super::instance::{Entry, Instance, PASSES};
use super::shim;
use crate::mlir::text::{borrow, bytes};
use crate::passes::OptionKind;

/// Registers our passes, in place of upstream's of the same names. If upstream's are registered at
/// all, that must happen first. `cmake/include/spirvane.h` declares this function.
#[unsafe(no_mangle)]
pub extern "C" fn spirvaneRegisterPasses() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| PASSES.iter().for_each(register));
}

/// The layout of `mlir::PassPluginLibraryInfo`.
#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const std::ffi::c_char,
    version: *const std::ffi::c_char,
    register: extern "C" fn(),
}

/// The entry point that `mlir-opt --load-pass-plugin` looks for. It is written in Rust because a
/// cdylib exports no C++ symbol. The static library exports it under another name, so that a user's
/// own plugin can define `mlirGetPassPluginInfo`. CMake's plugin adds that name as an alias.
#[cfg_attr(feature = "mlir", unsafe(export_name = "mlirGetPassPluginInfo"))]
#[cfg_attr(not(feature = "mlir"), unsafe(export_name = "spirvanePluginInfo"))]
extern "C" fn plugin_info() -> PluginInfo {
    PluginInfo {
        api_version: 1,
        name: c"spirvane".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register: spirvaneRegisterPasses,
    }
}

/// Describes one pass to the shim, which registers it.
fn register(entry: &'static Entry) {
    let declared = &entry.declared;
    let options = Vec::from_iter(declared.options.iter().map(|option| shim::SpirvaneOption {
        argument: borrow(option.argument),
        help: borrow(option.help),
        defaultValue: borrow(option.default),
        kind: match option.kind {
            OptionKind::Bool => shim::SpirvaneOptionBool,
            OptionKind::Int => shim::SpirvaneOptionInt,
            OptionKind::Text => shim::SpirvaneOptionText,
        },
    }));
    let pass = shim::SpirvanePass {
        name: borrow(declared.name),
        argument: borrow(declared.argument),
        summary: borrow(declared.summary),
        anchor: borrow(declared.anchor.unwrap_or_default()),
        options: options.as_ptr(),
        optionCount: declared.options.len(),
        entry: (&raw const *entry).cast(),
        create: Some(create),
        run: Some(run),
        destroy: Some(destroy),
    };
    // SAFETY: the shim copies the description and its options, whose strings are static.
    unsafe { shim::spirvaneRegisterPass(&pass) }
}

/// Returns a new [`Instance`] with these option values, or reports why they are refused and returns
/// null.
unsafe extern "C" fn create(
    entry: *const c_void,
    values: *const MlirStringRef,
    report: MlirStringCallback,
    report_data: *mut c_void,
) -> *mut c_void {
    // SAFETY: it is the entry that was registered.
    let entry = unsafe { &*entry.cast::<Entry>() };
    let values: Vec<_> = match entry.declared.options.len() {
        0 => Vec::new(),
        // SAFETY: the shim gives one string for each option, alive for this call.
        count => unsafe {
            let values = slice::from_raw_parts(values, count).iter();
            values.map(|&value| String::from_utf8_lossy(bytes(value)).into_owned()).collect()
        },
    };
    match entry.instantiate(&values) {
        Ok(instance) => Box::into_raw(Box::new(instance)).cast(),
        Err(error) => {
            if let Some(report) = report {
                // SAFETY: the callback comes with its data, and copies the message.
                unsafe { report(borrow(&error.to_string()), report_data) };
            }
            ptr::null_mut()
        }
    }
}

unsafe extern "C" fn run(instance: *mut c_void, op: MlirOperation) -> bool {
    // SAFETY: the instance is from `create`, and the pass manager gives it and the op to this
    // thread alone.
    unsafe { (*instance.cast::<Instance>()).run(op) }
}

unsafe extern "C" fn destroy(instance: *mut c_void) {
    // SAFETY: the instance is from `create`, and the shim destroys it once.
    drop(unsafe { Box::from_raw(instance.cast::<Instance>()) });
}
