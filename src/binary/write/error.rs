//! How the writer reports an error.
//!
//! The code that finds a fault often does not know which op it is working for: a type, say, is
//! declared for whichever op uses it first. So it returns a plain [`Error`], and the caller that
//! knows the op turns that into a diagnostic with [`Blame::at`].

use crate::Error;
use crate::mlir::{Failure, Op};

/// The result of writing something, with an error that has not been reported yet.
pub type WriteResult<T = ()> = Result<T, Error>;

/// Attributes an error to an op.
pub trait Blame<T> {
    /// Reports the error, if there is one, as the reason why `op` cannot be serialized.
    fn at(self, op: Op) -> Result<T, Failure>;
}

impl<T, E: Into<Error>> Blame<T> for Result<T, E> {
    fn at(self, op: Op) -> Result<T, Failure> {
        self.map_err(|error| {
            op.fail(
                error.into().map_message(|it| format!("cannot serialize '{}': {it}", op.name())),
            )
        })
    }
}
