//! An op with no regions, as the files that choose its instructions see it.

use smallvec::SmallVec;

use crate::mlir::{Context, Op};
use crate::spirv::module::{Typed, TypedBuilder};
use crate::spirv::words::Id;

/// A value for each of an op's results.
pub type Results = SmallVec<[Typed; 2]>;

pub struct Instruction<'a, 'c> {
    pub context: &'a Context<'c>,
    pub op: Op<'c>,
    /// Scalars, or vectors of 2 to 4, of types that the target has. An `index` is a 32-bit integer.
    pub operands: &'a [Typed],
    pub result_types: &'a [Id],
    /// Whether every float op is to be taken as `fastmath<fast>`.
    pub fast_math: bool,
}

/// The number that a scalar constant is.
pub fn known(out: &TypedBuilder, value: Typed, is_signed: bool) -> Option<i128> {
    let (bits, unused) = (out.known(value)?, 64 - out.bits(value.ty));
    Some(if is_signed { ((bits << unused) as i64 >> unused).into() } else { bits.into() })
}
