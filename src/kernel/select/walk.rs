//! The interface through which the code for loops and branches calls back into the selector.
//!
//! Selection is recursive: a loop has a block, whose ops may be loops. The selector owns that
//! recursion, and the files for `scf` ops and for graphs of blocks see only the trait [`Walk`].

use super::values::ValueMap;
use crate::Error;
use crate::mlir::{Block, Failure, Op};
use crate::spirv::module::TypedBuilder;

/// Why the writing of an op stopped.
pub enum Stop {
    /// The op at hand is to blame, and the user has not been told yet.
    Refused(Error),
    /// An error has been reported already, perhaps at another op.
    Reported(Failure),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(cause: E) -> Self {
        Self::Refused(cause.into())
    }
}

pub type Result<T = (), E = Stop> = std::result::Result<T, E>;

/// A walk through one function, which writes each op as it comes to it.
pub trait Walk<'w, 'c: 'w> {
    /// Returns the builder that instructions are written to.
    fn out(&mut self) -> &mut TypedBuilder;

    /// Returns the map from MLIR's values and types to ids.
    fn values(&mut self) -> ValueMap<'_, 'w, 'c>;

    /// Writes `op` and all that is in it. If an op with no regions is refused, the error is
    /// reported and recorded, but this returns `Ok` so that the walk goes on.
    fn op(&mut self, op: Op<'c>) -> Result<(), Failure>;

    /// Calls `write` for code that may not run, or does not dominate what follows it. Later code
    /// will not reuse its instructions.
    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T;

    /// Reports `stop` as an error at `op`, unless it has been reported.
    fn blame(&self, op: Op<'c>, stop: Stop) -> Failure;

    /// Writes all ops of `block` but its terminator, and returns that.
    fn block(&mut self, block: Block<'c>) -> Result<Op<'c>> {
        let mut op = block.first_op().ok_or_else(|| invalid!("it has an empty block"))?;
        while let Some(next) = op.next() {
            self.op(op).map_err(Stop::Reported)?;
            op = next;
        }
        Ok(op)
    }
}
