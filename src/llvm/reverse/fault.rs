//! Errors that do not yet name their instruction.
//!
//! Every message of this folder starts with the instruction that could not be translated. Code
//! that finds a cause returns a [`Fault`], and the loop over instructions adds the place with
//! [`Fault::at`]. So no helper has to be told which instruction it works for.

use std::fmt::Display;

use crate::Error;
use crate::spirv::words::{Instruction, ReadError};

pub type Result<T = ()> = std::result::Result<T, Fault>;

/// Why one instruction cannot be translated.
pub enum Fault {
    /// Its words cannot be decoded. The reader's message names the place already.
    Malformed(ReadError),
    /// A cause with no place.
    Cause(Error),
}

impl Fault {
    /// Returns the finished error, which names `instruction`.
    pub fn at(self, instruction: Instruction) -> Error {
        match self {
            Self::Malformed(error) => error.into(),
            Self::Cause(error) => error.map_message(|cause| format!("{instruction}: {cause}")),
        }
    }
}

impl From<ReadError> for Fault {
    fn from(error: ReadError) -> Self {
        Self::Malformed(error)
    }
}

/// The instruction breaks a rule of SPIR-V, or of its OpenCL environment.
pub fn invalid(cause: impl Display) -> Fault {
    Fault::Cause(invalid!("{cause}"))
}

/// The instruction may be valid, but has no translation.
pub fn unsupported(cause: impl Display) -> Fault {
    Fault::Cause(unsupported!("{cause}"))
}

/// The instruction has a translation, but not with operands such as these.
pub fn unsupported_operands() -> Fault {
    unsupported("spirvane has no LLVM IR for it with these operands")
}

/// A type or a constant is too large or too deep.
pub fn over_limit(cause: impl Display) -> Fault {
    Fault::Cause(over_limit!("{cause}"))
}
