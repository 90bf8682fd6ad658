//! Runs our code for a caller that must get a message, rather than a panic or a diagnostic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use mlir_sys::{MlirOperation, mlirOperationGetContext};

use crate::mlir::{Caught, Context, Failure, Op, UnparsableType, place_in_source};

/// Turns a panic, which must not unwind into C++ or Python, into a message.
pub fn contain<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        if let Some(refusal) = panic.downcast_ref::<UnparsableType>() {
            return refusal.to_string();
        }
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        format!("internal error in spirvane: {}", text.unwrap_or("a panic"))
    })
}

/// Verifies `op` first. Fails with the errors that were reported, one to a line. `name` is the
/// input's, if MLIR does not know it.
///
/// # Safety
/// The op and its context must be alive, and no other thread may be working in that.
pub unsafe fn on_op<T>(
    op: MlirOperation,
    name: Option<&str>,
    work: impl for<'c> FnOnce(&Context<'c>, Op<'c>) -> Result<T, Failure>,
) -> Result<T, String> {
    // SAFETY: the caller keeps both alive.
    let (context, root) =
        unsafe { (Context::from_raw(mlirOperationGetContext(op)), Op::from_raw(op)) };
    let checked_work = || {
        context.require_dialects(context.unknown_location(), "spirvane")?;
        root.verify()?;
        work(&context, root)
    };
    let (outcome, errors) = context.quietly(|| contain(checked_work));
    outcome?.map_err(|_| describe_all(&errors, name))
}

pub fn describe_all(errors: &[Caught], name: Option<&str>) -> String {
    Vec::from_iter(errors.iter().map(|it| describe(&it.location, "error", &it.message, name)))
        .join("\n")
}

/// `file:line:column: severity: message`. `location` is as MLIR prints one.
pub fn describe(location: &str, severity: &str, message: &str, name: Option<&str>) -> String {
    let place = place_in_source(location);
    let place = match (place.strip_prefix("-:"), name) {
        (Some(position), Some(name)) => format!("{name}:{position}: "),
        _ if !place.is_empty() => format!("{place}: "),
        (_, name) => name.map(|name| format!("{name}: ")).unwrap_or_default(),
    };
    format!("{place}{severity}: {message}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_a_message() {
        let outcome = super::contain(|| panic!("broken {}", 1 + 1));
        assert_eq!(outcome, Err::<(), _>("internal error in spirvane: broken 2".into()));
    }
}
