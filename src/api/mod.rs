//! The crate's public interface.
//!
//! Each file wraps one part of the library in types of its own. No inner type is exposed, so the
//! inner ones can change without breaking users.

pub mod layout;
#[cfg(feature = "mlir")]
pub mod modules;
#[cfg(feature = "mlir")]
pub mod pass;
#[cfg(all(feature = "mlir", feature = "runtime"))]
mod run;
pub mod words;
