//! The one error type of the compilers and translators.
//!
//! An error is sorted by who must act on it, so that a caller can tell a fault in the input that it
//! gave from a feature that spirvane lacks, and fall back on another back end only for the second.
//! It is made where the cause is known, with the macro for its kind. Each layer further out adds
//! the place:
//!
//! ```text
//! unsupported!("SPIR-V has no integer of {bits} bits")
//!     .map_message(|cause| format!("in function @{name}: {cause}"))
//! ```
//!
//! Code that works on MLIR then reports it as a diagnostic, with `Op::fail`.

use std::fmt::{self, Display};

/// Who must act on an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input or an option is malformed, or breaks a rule of its own language. Its author
    /// must correct it.
    Invalid,
    /// The input is valid, but spirvane, the target or the build of MLIR cannot express it.
    Unsupported,
    /// The input is larger or deeper than a limit of spirvane, SPIR-V or the target.
    Limit,
    /// Spirvane has a bug. Please report it.
    Internal,
}

/// Why a call failed. Its text names the place and the cause, with a line for each fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(
    // It is boxed so that a `Result` of an id or a handle still fits in registers.
    Box<(ErrorKind, String)>,
);

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self(Box::new((kind, message.to_string())))
    }

    /// Returns who must act. If there are several faults, it is the kind of the one that ended the
    /// work.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    /// Rewrites the text, usually to add a place or a remedy, and keeps the kind.
    pub(crate) fn map_message(self, rewrite: impl FnOnce(&str) -> String) -> Self {
        Self::new(self.kind(), rewrite(&self.0.1))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

impl std::error::Error for Error {}

/// Formats an error of the kind [`ErrorKind::Invalid`].
macro_rules! invalid {
    ($($format:tt)*) => {
        $crate::Error::new($crate::ErrorKind::Invalid, format_args!($($format)*))
    };
}

/// Formats an error of the kind [`ErrorKind::Unsupported`].
macro_rules! unsupported {
    ($($format:tt)*) => {
        $crate::Error::new($crate::ErrorKind::Unsupported, format_args!($($format)*))
    };
}

/// Formats an error of the kind [`ErrorKind::Limit`].
macro_rules! over_limit {
    ($($format:tt)*) => {
        $crate::Error::new($crate::ErrorKind::Limit, format_args!($($format)*))
    };
}

/// Formats an error of the kind [`ErrorKind::Internal`], and says so in its text.
macro_rules! internal {
    ($($format:tt)*) => {
        $crate::Error::new(
            $crate::ErrorKind::Internal,
            format_args!("internal error in spirvane: {}", format_args!($($format)*)),
        )
    };
}
