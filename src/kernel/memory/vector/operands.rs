//! Reads the shapes and the attributes of vector ops as plain numbers.
//!
//! The other files of this folder compute positions in lists of lanes, so they want `usize`s.

use std::rc::Rc;

use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::numbers::LaneMap;
use crate::mlir::{Attribute, AttributeExt, Op, Value};

/// The lanes of a vector, in row-major order.
pub type Lanes<'c> = Vec<Value<'c>>;

/// Returns the size of each dimension of `value`. A scalar has none.
pub fn sizes_of<'c>(cx: &mut Cursor<'_, 'c>, value: Value<'c>) -> Result<Vec<usize>> {
    Ok(cx.shape(value.ty())?.sizes.iter().map(|&size| size as usize).collect())
}

/// Returns the lanes of `value`, and the size of each of its dimensions.
pub fn lanes_and_sizes<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    value: Value<'c>,
) -> Result<(Rc<[Value<'c>]>, Vec<usize>)> {
    Ok((lane_map.lanes_of(cx, value)?, sizes_of(cx, value)?))
}

/// Reads an attribute that lists sizes, offsets or dimensions. MLIR releases differ in which kind
/// of array it is. A negative entry stands for poison, so it is read as zero.
pub fn list_attribute<'c>(cx: &Cursor<'_, 'c>, op: Op<'c>, name: &str) -> Result<Vec<usize>> {
    let list = cx.expect(op.attribute(name))?;
    let numbers = list.to_integers();
    let numbers =
        numbers.or_else(|| list.elements().into_iter().map(Attribute::to_integer).collect());
    Ok(cx.expect(numbers)?.into_iter().map(|number| number.max(0) as usize).collect())
}

/// Reads an attribute that is a size, a dimension or a flag.
pub fn number_attribute<'c>(cx: &Cursor<'_, 'c>, op: Op<'c>, name: &str) -> Result<usize> {
    cx.expect(op.integer(name).and_then(|number| number.try_into().ok()))
}
