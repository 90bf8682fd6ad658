//! Converts MLIR's types and constants to the plain data that a program has for them.
//!
//! Only the types that can lie in a buffer have such a form. For any other these functions return
//! `None`, and the caller decides whether that is an error.

use crate::Error;
use crate::kernel::{constant_lanes, layout_of};
use crate::mlir::{Attribute, Context, MemRef, Printed, Type, TypeExt, TypeLike, TypeParts};
use crate::program::code::Shaped;
use crate::program::element::{Element, Lane};
use crate::reflection::Layout;

/// Converts the type of a number, a complex number or a vector of fixed size.
pub fn element_of(ty: Type) -> Option<Element> {
    if ty.is_index() { Some(Lane::Index.into()) } else { ty.text().parse().ok() }
}

/// Converts the type of a number of at most 64 bits.
pub fn lane_of(ty: Type) -> Option<Lane> {
    element_of(ty)?.as_number()
}

/// Converts the type of a ranked, strided memref whose elements [`element_of`] takes.
pub fn shaped_of<'c>(context: &Context<'c>, ty: Type<'c>) -> Option<Shaped> {
    let (MemRef { sizes, strided, .. }, TypeParts::MemRef { element, .. }) =
        (layout_of(context, ty)?, ty.parts())
    else {
        return None;
    };
    let strided = strided?;
    let layout = (!strided.is_implied)
        .then_some(Layout { offset: strided.offset, strides: strided.strides });
    Some(Shaped { element: element_of(element)?, sizes, layout })
}

/// Returns the bytes that a buffer has for the constant `value`, which has `count` elements of the
/// type `ty`. For a splat it returns only a short pattern, which the caller repeats.
pub fn constant_bytes<'c>(
    context: &Context<'c>,
    value: Attribute<'c>,
    ty: Type<'c>,
    count: usize,
) -> Result<Vec<u8>, Error> {
    let element =
        element_of(ty).ok_or_else(|| unsupported!("a program cannot hold its elements"))?;
    let (lane, lanes) = (element.lane, element.lanes() as usize);
    let given = constant_lanes(context, value, ty.lane(), count.saturating_mul(lanes))?;
    let (pitch, size) = (u64::from(lane.stored_bits()), element.bits());
    // With no packing and no padding, MLIR's bytes are the buffer's.
    if u64::from(lane.bits()) == pitch
        && 8 * given.lane_size as u64 == pitch
        && size == pitch * lanes as u64
    {
        return Ok(given.bytes);
    }
    if lane.bits() > 64 {
        return Err(unsupported!("a constant in host code has at most 64 bits, or else 128"));
    }
    if let Some(index) = given
        .iter()
        .map(|it| it as i64)
        .find(|&it| lane == Lane::Index && i32::try_from(it).is_err())
    {
        return Err(over_limit!(
            "the index {index} does not fit in the 32 bits that it has in memory; use i64"
        ));
    }
    // A splat is repeated up to four times, so that even elements of 2 bits fill a whole byte.
    let elements = (given.bytes.len() / given.lane_size).div_ceil(lanes).max(count.min(4)) as u64;
    let mut bytes = vec![0; (elements * size).div_ceil(8) as usize];
    let places = (0..elements)
        .flat_map(|element| (0..lanes as u64).map(move |number| element * size + number * pitch));
    places
        .zip(given.iter().cycle())
        .for_each(|(bit, number)| lane.store(&mut bytes, bit, lane.wrap(number as u64)));
    Ok(bytes)
}
