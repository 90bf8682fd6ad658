//! Reporting errors and remarks as MLIR diagnostics, and catching them.
//!
//! [`Op::fail`] reports an [`Error`] and returns a [`Failure`], which proves that the user has been
//! told. A [`Catcher`] collects diagnostics instead of showing them, for a caller that wants text or
//! that is only trying something out.

use std::ffi::{CStr, c_void};
use std::fmt::Display;
use std::sync::Mutex;
use std::thread::{self, ThreadId};

use mlir_sys::*;

use super::shim::SHIM;
use super::{Context, Location, Op, Printed, no_shim, text};
use crate::{Error, ErrorKind};

/// An [`Error`] that has been reported to the user as a diagnostic. Only its kind is left.
#[derive(Clone, Copy, Debug)]
pub struct Failure(ErrorKind);

impl Failure {
    /// For work that fails because of an earlier error of this kind.
    pub fn already_reported(kind: ErrorKind) -> Self {
        Self(kind)
    }

    /// For a call into MLIR that reports its own errors, which are taken to be of this kind.
    pub(super) fn unless(has_succeeded: bool, kind: ErrorKind) -> Result<(), Self> {
        has_succeeded.then_some(()).ok_or(Self(kind))
    }

    pub fn kind(&self) -> ErrorKind {
        self.0
    }
}

/// The message as a C string that lives as long as the context.
///
/// MLIR 19 does not copy the text of `mlirEmitError`, and a parallel pass manager keeps each
/// diagnostic until all its threads are done. So the text is interned, as an identifier.
fn interned<'c>(location: Location<'c>, message: impl Display) -> &'c CStr {
    let message = message.to_string().replace('\0', "\\00") + "\0";
    // SAFETY: an identifier's text is a copy, which lives as long as the location's context.
    let bytes = unsafe {
        let context = mlirLocationGetContext(location.0);
        text::bytes(mlirIdentifierStr(mlirIdentifierGet(context, text::borrow(&message))))
    };
    CStr::from_bytes_with_nul(bytes).expect("the text has one zero byte, at its end")
}

fn emit(location: Location, error: Error) -> Failure {
    // SAFETY: the message is a C string that outlives the diagnostic.
    unsafe { mlirEmitError(location.0, interned(location, &error).as_ptr()) };
    Failure(error.kind())
}

impl Op<'_> {
    /// Reports an error at this op.
    pub fn fail(self, error: impl Into<Error>) -> Failure {
        emit(self.location(), error.into())
    }

    pub fn remark(self, message: impl Display) {
        emit_remark(self.location(), message);
    }
}

fn emit_remark(location: Location, message: impl Display) {
    let message = interned(location, message);
    match SHIM {
        // SAFETY: the message is a C string that outlives the call.
        Some(shim) => unsafe { (shim.emit_remark)(location.0, message.as_ptr()) },
        None => no_shim::emit_remark(location, message),
    }
}

/// An error diagnostic that a [`Catcher`] has collected.
#[derive(Default)]
pub struct Caught {
    pub location: String,
    pub message: String,
}

/// While it lives, the errors that this thread reports go to it rather than to the user, and this
/// thread's warnings and remarks are dropped. MLIR's parallel passes report on their caller's thread.
pub struct Catcher {
    context: MlirContext,
    handler: MlirDiagnosticHandlerID,
    inbox: Box<Inbox>,
}

struct Inbox {
    /// A handler is called for the whole context, where other threads may be running other passes.
    thread: ThreadId,
    errors: Mutex<Vec<Caught>>,
}

impl Catcher {
    /// # Safety
    /// The context must outlive it.
    pub unsafe fn attach(context: MlirContext) -> Self {
        let inbox = Box::new(Inbox { thread: thread::current().id(), errors: Mutex::default() });
        let data = (&raw const *inbox).cast_mut().cast();
        // SAFETY: the handler is detached before the inbox is dropped.
        let handler =
            unsafe { mlirContextAttachDiagnosticHandler(context, Some(catch), data, None) };
        Self { context, handler, inbox }
    }

    /// Returns the errors that were caught since the last call.
    pub fn take(&self) -> Vec<Caught> {
        self.inbox.errors.lock().map(|mut errors| std::mem::take(&mut *errors)).unwrap_or_default()
    }
}

impl Drop for Catcher {
    fn drop(&mut self) {
        // SAFETY: the context outlives us.
        unsafe { mlirContextDetachDiagnosticHandler(self.context, self.handler) }
    }
}

unsafe extern "C" fn catch(diagnostic: MlirDiagnostic, inbox: *mut c_void) -> MlirLogicalResult {
    // SAFETY: `inbox` is a catcher's, and `collect` gives a callback with its matching data.
    unsafe {
        let inbox = &*inbox.cast::<Inbox>();
        if inbox.thread != thread::current().id() {
            return MlirLogicalResult { value: 0 };
        }
        if mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticSeverity_MlirDiagnosticError
            && let Ok(mut errors) = inbox.errors.lock()
        {
            let location = mlirDiagnosticGetLocation(diagnostic);
            errors.push(Caught {
                location: Location::from_raw(location).text(),
                message: text::collect(|write, data| mlirDiagnosticPrint(diagnostic, write, data)),
            });
        }
    }
    MlirLogicalResult { value: 1 }
}

impl<'c> Context<'c> {
    pub fn fail(&self, location: Location<'c>, error: impl Into<Error>) -> Failure {
        emit(location, error.into())
    }

    pub fn remark(&self, location: Location<'c>, message: impl Display) {
        emit_remark(location, message);
    }

    /// Runs `work`, and returns the errors that it reports rather than showing them.
    pub fn quietly<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Caught>) {
        // SAFETY: the context outlives this call.
        let catcher = unsafe { Catcher::attach(self.to_raw()) };
        (work(), catcher.take())
    }
}
