//! Our passes as the C API's *external passes*, for a pass manager that the host owns.
//!
//! An external pass is a set of C callbacks and a pointer to its data. It needs no C++, so Python
//! and melior programs use this route. It is not registered, so only code can add it to a pipeline.

use std::ffi::c_void;

use mlir_sys::*;

use super::instance::{Entry, Instance};
use crate::Error;
use crate::mlir::Session;
use crate::mlir::text::borrow;

/// The data behind the callbacks. It keeps the options, because MLIR clones a pass for each thread.
struct External {
    entry: &'static Entry,
    values: Vec<String>,
    /// The pass, or the reason that its options are refused, which is reported when it is run.
    instance: Result<Instance, Error>,
}

impl External {
    fn boxed(entry: &'static Entry, values: Vec<String>) -> *mut c_void {
        Box::into_raw(Box::new(Self { entry, instance: entry.instantiate(&values), values })).cast()
    }
}

/// Returns the dialects that the passes make ops of. In the Python library the list is empty,
/// because the bindings do not export these handles, and load every dialect anyway.
pub fn dependent_dialects() -> Vec<MlirDialectHandle> {
    #[cfg(feature = "mlir")]
    // SAFETY: they take nothing, and give static handles.
    return unsafe {
        vec![
            mlirGetDialectHandle__arith__(),
            mlirGetDialectHandle__math__(),
            mlirGetDialectHandle__memref__(),
            mlirGetDialectHandle__scf__(),
            mlirGetDialectHandle__spirv__(),
            mlirGetDialectHandle__vector__(),
        ]
    };
    #[cfg(not(feature = "mlir"))]
    Vec::new()
}

/// Creates an external pass, given one value for each declared option. If the values are refused,
/// the pass reports that when it is run.
pub fn create(entry: &'static Entry, values: Vec<String>) -> MlirPass {
    let callbacks = MlirExternalPassCallbacks {
        construct: Some(ignore),
        destruct: Some(destruct),
        initialize: None,
        clone: Some(clone),
        run: Some(run),
    };
    let (declared, mut dialects) = (&entry.declared, dependent_dialects());
    // SAFETY: the entry's address serves as the pass's type id, and is static and aligned as one
    // must be. The pass takes ownership of the box. Its anchor, the name of the op that it runs on,
    // is left empty because MLIR aborts on a mismatch. `Instance::run` reports one instead.
    unsafe {
        mlirCreateExternalPass(
            mlirTypeIDCreate((&raw const *entry).cast()),
            borrow(declared.name),
            borrow(declared.argument),
            borrow(declared.summary),
            borrow(""),
            dialects.len() as isize,
            dialects.as_mut_ptr(),
            callbacks,
            External::boxed(entry, values),
        )
    }
}

/// Adds a pass to `manager`. Unlike [`create`], it fails at once if the values are refused.
///
/// # Safety
/// The manager must be alive, and no other thread may be using it.
#[cfg(feature = "python")]
pub unsafe fn add(
    manager: MlirOpPassManager,
    entry: &'static Entry,
    values: Vec<String>,
) -> Result<(), Error> {
    entry.instantiate(&values)?;
    // SAFETY: the manager takes the new pass over.
    unsafe { mlirOpPassManagerAddOwnedPass(manager, create(entry, values)) };
    Ok(())
}

extern "C" fn ignore(_: *mut c_void) {}

unsafe extern "C" fn destruct(external: *mut c_void) {
    // SAFETY: it is from `External::boxed`, and MLIR destroys it once.
    drop(unsafe { Box::from_raw(external.cast::<External>()) });
}

unsafe extern "C" fn clone(external: *mut c_void) -> *mut c_void {
    // SAFETY: it is from `External::boxed`, and these two fields never change.
    let (entry, values) =
        unsafe { ((*external.cast::<External>()).entry, &(*external.cast::<External>()).values) };
    External::boxed(entry, values.clone())
}

unsafe extern "C" fn run(op: MlirOperation, pass: MlirExternalPass, external: *mut c_void) {
    // SAFETY: `external` is from `External::boxed`, and the pass manager gives it and the op to
    // this thread alone.
    unsafe {
        let is_done = match &mut (*external.cast::<External>()).instance {
            Ok(instance) => instance.run(op),
            Err(error) => {
                Session::of(op).run::<()>(op, |_, root| Err(root.fail(error.clone()))).is_ok()
            }
        };
        if !is_done {
            mlirExternalPassSignalFailure(pass);
        }
    }
}
