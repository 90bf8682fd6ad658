//! The runtime's error type.
//!
//! It is separate from the compiler's error because an application must tell different cases apart:
//! a fault in the program, a device that is out of memory, or one that is lost. An error gets its
//! source location and its subject as it passes up through the interpreter.

use std::fmt::{self, Display};

/// The result of any call to the runtime that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// What kind of failure an [`Error`] is, and so who must act on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A module, a binary or an argument is refused.
    Input,
    /// The program did something that has no meaning, such as an access outside a memref, or one of
    /// its assertions failed.
    Fault,
    /// The device lacks a feature, or the work exceeds one of its limits.
    Unsupported,
    /// There is no such device.
    NoDevice,
    /// The device or the CPU has run out of memory.
    OutOfMemory,
    /// The device has stopped. Every later call on it fails too.
    DeviceLost,
    /// The driver or the validation layer reports any other failure.
    Driver,
    /// Spirvane has a bug.
    Internal,
}

/// Why a call failed. Its text names the cause, and the place in the source if it has one.
#[derive(Clone, Debug)]
pub struct Error(Box<Parts>);

/// The fields of an error, which are boxed to keep a `Result` small.
#[derive(Clone, Debug)]
struct Parts {
    kind: ErrorKind,
    location: String,
    message: String,
}

impl ErrorKind {
    /// Returns an error of this kind.
    pub(crate) fn because(self, message: impl Display) -> Error {
        Error(Box::new(Parts { kind: self, location: String::new(), message: message.to_string() }))
    }
}

impl Error {
    /// Returns what kind of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Returns its place in the source, as `file:line:column`. The file is `-` if the module was
    /// parsed from a string.
    pub fn location(&self) -> Option<&str> {
        Some(&*self.0.location).filter(|it| !it.is_empty())
    }

    /// Returns its text, without the location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Adds a location, unless it has one already, so the innermost is kept.
    pub(crate) fn at(mut self, location: &str) -> Self {
        if self.0.location.is_empty() {
            self.0.location = location.into();
        }
        self
    }

    /// Puts a subject before its text, as in "argument 0" before "must be f32".
    pub(crate) fn about(mut self, subject: impl Display) -> Self {
        self.0.message = format!("{subject} {}", self.0.message);
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.location().map_or(Ok(()), |location| write!(f, "{location}: "))?;
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

/// The runtime's only I/O is what programs print.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        ErrorKind::Input.because(format_args!("cannot print: {error}"))
    }
}
