//! The crate's interface. It lends no inner type, so those stay free to change.

pub mod layout;
#[cfg(feature = "mlir")]
pub mod modules;
#[cfg(feature = "mlir")]
pub mod pass;
#[cfg(all(feature = "mlir", feature = "runtime"))]
pub mod run;
pub mod words;

/// Why a call failed. Its text names the place and the cause, with a line for each fault.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    fn new(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}
