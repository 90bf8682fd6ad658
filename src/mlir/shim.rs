//! The functions of the C++ in `shim/`, which do what MLIR's C API cannot do or does slowly.
//!
//! C++ works only with the release of MLIR that it was compiled for, so the Python library has none.
//! [`SHIM`] is then None, and each caller takes a slower way through the C API or
//! [`no_shim`](super::no_shim).

use std::ffi::{c_char, c_void};

use mlir_sys::*;

/// `shim/shim.h` says what each does.
#[derive(Clone, Copy)]
pub struct Shim {
    pub type_part: unsafe extern "C" fn(MlirType, usize) -> MlirType,
    pub type_is_container: unsafe extern "C" fn(MlirType, *mut MlirStringRef) -> bool,
    pub type_with_parts: unsafe extern "C" fn(MlirType, *const MlirType) -> MlirType,
    pub visit_parts: unsafe extern "C" fn(MlirType, MlirAttribute, Option<Visit>, *mut c_void),
    pub op_name: unsafe extern "C" fn(MlirContext, MlirStringRef) -> *const c_void,
    pub op_create: unsafe extern "C" fn(
        MlirContext,
        *const c_void,
        *const MlirOperationState,
    ) -> MlirOperation,
    pub op_insert_before: unsafe extern "C" fn(MlirOperation, MlirOperation) -> bool,
    pub op_set_inherent: unsafe extern "C" fn(MlirOperation, MlirStringRef, MlirAttribute),
    pub op_attributes: unsafe extern "C" fn(MlirOperation, bool) -> MlirAttribute,
    pub op_set_attributes: unsafe extern "C" fn(MlirOperation, MlirAttribute),
    pub emit_remark: unsafe extern "C" fn(MlirLocation, *const c_char),
    pub run_on_threads: unsafe extern "C" fn(MlirContext, usize, Option<Work>, *const c_void),
}

type Visit = unsafe extern "C" fn(MlirType, MlirAttribute, *mut c_void);
type Work = unsafe extern "C" fn(*const c_void);

#[cfg(feature = "registry")]
include!(concat!(env!("OUT_DIR"), "/mlir_shim.rs"));

#[cfg(feature = "registry")]
pub const SHIM: Option<Shim> = Some(Shim {
    type_part: spirvaneTypePart,
    type_is_container: spirvaneTypeIsContainer,
    type_with_parts: spirvaneTypeWithParts,
    visit_parts: spirvaneVisitParts,
    op_name: spirvaneOpName,
    op_create: spirvaneOpCreate,
    op_insert_before: spirvaneOpInsertBefore,
    op_set_inherent: spirvaneOpSetInherent,
    op_attributes: spirvaneOpAttributes,
    op_set_attributes: spirvaneOpSetAttributes,
    emit_remark: spirvaneEmitRemark,
    run_on_threads: spirvaneRunOnThreads,
});

#[cfg(not(feature = "registry"))]
pub const SHIM: Option<Shim> = None;
