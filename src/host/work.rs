//! Running a translation for a caller that wants its errors as text, as the crate, the commands and
//! Python do.
//!
//! Diagnostics are caught rather than shown, and are joined into one [`Error`] in the form that
//! compilers use: `file:line:column: error: message`.

use mlir_sys::{MlirOperation, mlirOperationGetContext};

use crate::Error;
use crate::mlir::{Catcher, Caught, Context, Failure, Op, Session, place_in_source};

/// Verifies `op`, then runs `work` on it. Fails with the errors that were reported, one to a line.
/// `name` is the name of the input file, for locations that lack one.
///
/// # Safety
/// The op and its context must be alive, and no other thread may be working in that context.
pub unsafe fn on_op<T>(
    op: MlirOperation,
    name: Option<&str>,
    work: impl for<'c> FnOnce(&Context<'c>, Op<'c>) -> Result<T, Failure>,
) -> Result<T, Error> {
    // SAFETY: the caller keeps both alive, and `work` starts only once the op is verified.
    let (catcher, outcome) = unsafe {
        let catcher = Catcher::attach(mlirOperationGetContext(op));
        let outcome = Session::of(op).run(op, |context, root| {
            let root = root.into_op();
            context.require_dialects(context.unknown_location(), "spirvane")?;
            // The session hides the ops around `root`. So a nested op is accepted only if it is a
            // symbol table, such as a module, which can be verified without them.
            if root.block().is_some() && !root.is_symbol_table() {
                return Err(root.fail(invalid!("'{}' is not a module; pass one", root.name())));
            }
            root.verify()?;
            work(context, root)
        });
        (catcher, outcome)
    };
    outcome.map_err(|failure| Error::new(failure.kind(), describe_all(&catcher.take(), name)))
}

/// Formats each error as a line.
pub fn describe_all(errors: &[Caught], name: Option<&str>) -> String {
    Vec::from_iter(errors.iter().map(|it| describe(&it.location, "error", &it.message, name)))
        .join("\n")
}

/// Formats `file:line:column: severity: message`, from a location as MLIR prints it.
pub fn describe(location: &str, severity: &str, message: &str, name: Option<&str>) -> String {
    let place = place_in_source(location);
    // MLIR calls the file `-` if the module was parsed from a string.
    let place = match (place.strip_prefix("-:"), name) {
        (Some(position), Some(name)) => format!("{name}:{position}: "),
        _ if !place.is_empty() => format!("{place}: "),
        (_, name) => name.map(|name| format!("{name}: ")).unwrap_or_default(),
    };
    format!("{place}{severity}: {message}")
}
