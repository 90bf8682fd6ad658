//! Emitting a remark through the C API, which can emit only errors.
//!
//! The remark is emitted as an error. A handler of ours, which MLIR calls before the user's, lowers
//! its severity and passes it on.

use std::ffi::{CStr, c_void};
use std::thread::{self, ThreadId};

use mlir_sys::*;

use crate::mlir::Location;

/// The start of `mlir::Diagnostic`.
#[repr(C)]
struct Diagnostic {
    location: MlirLocation,
    severity: u32,
}

/// The cases of `mlir::DiagnosticSeverity`, which the C API numbers otherwise.
const ERROR: u32 = 2;
const REMARK: u32 = 3;

pub fn emit_remark(location: Location, message: &CStr) {
    let mut sender = thread::current().id();
    // SAFETY: the handler is detached before its data is dropped.
    unsafe {
        let (context, data) = (mlirLocationGetContext(location.0), (&raw mut sender).cast());
        let handler = mlirContextAttachDiagnosticHandler(context, Some(demote), data, None);
        mlirEmitError(location.0, message.as_ptr());
        mlirContextDetachDiagnosticHandler(context, handler);
    }
}

/// Passes each diagnostic on, but drops a remark of ours that it cannot keep from being an error.
unsafe extern "C" fn demote(diagnostic: MlirDiagnostic, sender: *mut c_void) -> MlirLogicalResult {
    // SAFETY: a handler may change its diagnostic, which is larger than the two fields. The second
    // is written only if both have the values that they should.
    unsafe {
        if *sender.cast::<ThreadId>() != thread::current().id() {
            return MlirLogicalResult { value: 0 };
        }
        let (location, start) =
            (mlirDiagnosticGetLocation(diagnostic), diagnostic.ptr.cast::<Diagnostic>());
        if (*start).location.ptr == location.ptr && (*start).severity == ERROR {
            (*start).severity = REMARK;
        }
        let is_remark =
            mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticSeverity_MlirDiagnosticRemark;
        MlirLogicalResult { value: (!is_remark).into() }
    }
}
