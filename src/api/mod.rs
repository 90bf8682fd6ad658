//! The crate's interface. It lends no inner type, so those stay free to change.

pub mod layout;
#[cfg(feature = "mlir")]
pub mod modules;
#[cfg(feature = "mlir")]
pub mod pass;
#[cfg(all(feature = "mlir", feature = "runtime"))]
pub mod run;
pub mod words;
