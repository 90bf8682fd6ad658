use super::values::ValueMap;
use crate::Error;
use crate::mlir::{Block, Failure, Op};
use crate::spirv::module::TypedBuilder;

/// Why selecting stopped.
pub enum Stop {
    /// The op at hand is to blame, and the user has not been told yet.
    Refused(Error),
    Reported(Failure),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(cause: E) -> Self {
        Self::Refused(cause.into())
    }
}

pub type Result<T = (), E = Stop> = std::result::Result<T, E>;

pub trait Walk<'w, 'c: 'w> {
    fn out(&mut self) -> &mut TypedBuilder;

    fn values(&mut self) -> ValueMap<'_, 'w, 'c>;

    fn op(&mut self, op: Op<'c>) -> Result<(), Failure>;

    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T;

    fn blame(&self, op: Op<'c>, stop: Stop) -> Failure;

    /// Writes all but the terminator, and gives that.
    fn block(&mut self, block: Block<'c>) -> Result<Op<'c>> {
        let mut op = block.first_op().ok_or_else(|| invalid!("it has an empty block"))?;
        while let Some(next) = op.next() {
            self.op(op).map_err(Stop::Reported)?;
            op = next;
        }
        Ok(op)
    }
}
