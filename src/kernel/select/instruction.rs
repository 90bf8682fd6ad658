//! An op with no regions, as the files that choose its instructions see it.
//!
//! The selector has already found the ids of its operands and of its results' types. So those files
//! need only this and the builder, and know nothing of the walk.

use smallvec::SmallVec;

use crate::mlir::{Context, Op};
use crate::spirv::module::{Typed, TypedBuilder};
use crate::spirv::words::Id;

/// A value for each of an op's results.
pub type Results = SmallVec<[Typed; 2]>;

/// An op to select instructions for.
pub struct Instruction<'a, 'c> {
    pub context: &'a Context<'c>,
    pub op: Op<'c>,
    /// The operands, whose types the target has. So a vector has 2 to 4 lanes, and an `index` is a
    /// 32-bit integer.
    pub operands: &'a [Typed],
    pub result_types: &'a [Id],
    /// Whether every float op is to be taken as `fastmath<fast>`.
    pub fast_math: bool,
}

/// Returns the number that `value` is, if it is a scalar integer constant. Its bits are
/// sign-extended if `is_signed`, and otherwise zero-extended.
pub fn known(out: &TypedBuilder, value: Typed, is_signed: bool) -> Option<i128> {
    let (bits, unused) = (out.known(value)?, 64 - out.bits(value.ty));
    Some(if is_signed { ((bits << unused) as i64 >> unused).into() } else { bits.into() })
}
