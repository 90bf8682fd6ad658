//! Why a call failed.

use std::fmt::{self, Display};

/// Of a call that may fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Who must act.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A module, a binary or an argument is refused.
    Input,
    /// The program did what has no meaning, such as an access outside a memref, or an assertion failed.
    Fault,
    /// The device lacks a feature, or a limit of its is passed.
    Unsupported,
    /// There is no such device.
    NoDevice,
    /// The device or the host has no room.
    OutOfMemory,
    /// The device has stopped. Every later call on it fails too.
    DeviceLost,
    /// The driver or the validation layer reports any other failure.
    Driver,
}

/// Its text names the cause, and the place in the source if it has one.
#[derive(Clone, Debug)]
pub struct Error(Box<Parts>);

#[derive(Clone, Debug)]
struct Parts {
    kind: ErrorKind,
    location: String,
    message: String,
}

impl ErrorKind {
    pub(crate) fn because(self, message: impl Display) -> Error {
        Error(Box::new(Parts { kind: self, location: String::new(), message: message.to_string() }))
    }
}

impl Error {
    /// Who must act.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// As `file:line:column`. The file is `-` if the module was parsed from a string.
    pub fn location(&self) -> Option<&str> {
        Some(&*self.0.location).filter(|it| !it.is_empty())
    }

    /// Its text, without the location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The innermost location is kept.
    pub(crate) fn at(mut self, location: &str) -> Self {
        if self.0.location.is_empty() {
            self.0.location = location.into();
        }
        self
    }

    /// Starts its text with what it is about.
    pub(crate) fn of(mut self, subject: impl Display) -> Self {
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

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        ErrorKind::Input.because(format_args!("cannot print: {error}"))
    }
}
