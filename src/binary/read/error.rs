//! The reader's errors, by who must act on them.
//!
//! Every error names the instruction at fault. One made by [`Instruction::fail`] says that the
//! binary is malformed. The two functions here are for a binary that may be valid, and that we
//! cannot read.

use std::fmt::Display;

use crate::spirv::words::{Instruction, ReadError};

pub type ReadResult<T = ()> = Result<T, ReadError>;

/// Returns the error for an instruction that MLIR's `spirv` dialect cannot represent.
#[cold]
pub fn not_in_dialect(source: Instruction, cause: impl Display) -> ReadError {
    source.error(unsupported!("{cause}"))
}

/// Returns the error for an instruction that exceeds one of our limits on size or depth.
#[cold]
pub fn past_limit(source: Instruction, cause: impl Display) -> ReadError {
    source.error(over_limit!("{cause}"))
}
