//! Splits a number or a vector into 32-bit words, and joins them again. Only words are moved
//! between the lanes of a subgroup.
//!
//! A shuffle then works for the types that the target lacks too, and needs no
//! `shaderSubgroupExtendedTypes`. A `vector<2xf64>` moves as four words, and an `i8` as one.

use super::emit::with_number;
use crate::kernel::expand::rewriter::{Result, Rewriter, Values};
use crate::mlir::{NewOp, Printed, Type, TypeExt, TypeLike, Value, ops};

/// The most elements that a vector may have. `memory` has the same limit.
const MAX_LANES: i64 = 1024;

/// Refuses a type that cannot be split into words. Call it before [`map_words`] or [`map_scalars`].
pub fn check<'c>(rewriter: &Rewriter<'_, 'c>, ty: Type<'c>) -> Result {
    let (lane, sizes) = ty.lanes().unwrap_or((ty, Vec::new()));
    let count = sizes.into_iter().try_fold(1, i64::checked_mul);
    let is_number =
        lane.is_index() || lane.bit_width().is_some_and(|bits| (1..=64).contains(&bits));
    match is_number && count.is_some_and(|count| count <= MAX_LANES) {
        true => Ok(()),
        false => Err(rewriter.fail(unsupported!(
            "'{}' cannot move between lanes; use numbers of up to 64 bits, in vectors of up to \
             {MAX_LANES}",
            ty.text()
        ))),
    }
}

/// Applies `change` to each word of `value`, and joins the results into a value of the same type.
pub fn map_words<'s, 'c>(
    rewriter: &mut Rewriter<'s, 'c>,
    value: Value<'c>,
    mut change: impl FnMut(&mut Rewriter<'s, 'c>, Value<'c>) -> Value<'c>,
) -> Value<'c> {
    map_scalars(rewriter, value, |rewriter, scalar| {
        let ty = scalar.ty();
        // Only `index` has no width here, and it is one word.
        let Some(bits) = ty.bit_width() else {
            let word = rewriter.op(ops::arith::INDEX_CAST, &[scalar], rewriter.word);
            let word = change(rewriter, word);
            return rewriter.op(ops::arith::INDEX_CAST, &[word], ty);
        };
        let integer = bitcast(rewriter, scalar, rewriter.integer_type(bits));
        let low = resize(rewriter, integer, 32, ops::arith::EXTUI);
        let low = change(rewriter, low);
        let mut whole = resize(rewriter, low, bits, ops::arith::EXTUI);
        if bits > 32 {
            let high = with_number(rewriter, ops::arith::SHRUI, integer, 32);
            let high = resize(rewriter, high, 32, ops::arith::EXTUI);
            let high = change(rewriter, high);
            let high = resize(rewriter, high, bits, ops::arith::EXTUI);
            let high = with_number(rewriter, ops::arith::SHLI, high, 32);
            whole = rewriter.binary(ops::arith::ORI, whole, high);
        }
        bitcast(rewriter, whole, ty)
    })
}

/// Applies `change` to a scalar, or to each scalar of a vector or a complex number.
pub fn map_scalars<'s, 'c>(
    rewriter: &mut Rewriter<'s, 'c>,
    value: Value<'c>,
    mut change: impl FnMut(&mut Rewriter<'s, 'c>, Value<'c>) -> Value<'c>,
) -> Value<'c> {
    let ty = value.ty();
    let Some((lane, sizes)) = ty.lanes() else { return change(rewriter, value) };
    let mut scalars = Values::new();
    for number in 0..sizes.iter().product() {
        let scalar = if ty.is_complex() {
            rewriter.op([ops::complex::RE, ops::complex::IM][number as usize], &[value], lane)
        } else {
            let mut rest = number;
            let mut position = Vec::from_iter(sizes.iter().rev().map(|size| {
                let index = rest % size;
                rest /= size;
                index
            }));
            position.reverse();
            let position = [("static_position", rewriter.context.dense_longs(&position))];
            rewriter
                .insert(
                    NewOp::new(ops::vector::EXTRACT, &[value]).attributes(&position).result(lane),
                )
                .result()
        };
        scalars.push(change(rewriter, scalar));
    }
    rewriter.op(
        if ty.is_complex() { ops::complex::CREATE } else { ops::vector::FROM_ELEMENTS },
        &scalars,
        ty,
    )
}

pub fn bitcast<'c>(rewriter: &mut Rewriter<'_, 'c>, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
    if value.ty() == ty { value } else { rewriter.op(ops::arith::BITCAST, &[value], ty) }
}

/// Truncates or extends an integer to `bits`. `extension` is the op that extends it.
pub fn resize<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    value: Value<'c>,
    bits: u32,
    extension: &'c str,
) -> Value<'c> {
    let ty = rewriter.integer_type(bits);
    match value.ty().bit_width().cmp(&Some(bits)) {
        std::cmp::Ordering::Less => rewriter.op(extension, &[value], ty),
        std::cmp::Ordering::Equal => value,
        std::cmp::Ordering::Greater => rewriter.op(ops::arith::TRUNCI, &[value], ty),
    }
}

/// Truncates or extends a float to the width of `ty`.
pub fn resize_float<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    value: Value<'c>,
    ty: Type<'c>,
) -> Value<'c> {
    match value.ty().bit_width().cmp(&ty.bit_width()) {
        std::cmp::Ordering::Less => rewriter.op(ops::arith::EXTF, &[value], ty),
        std::cmp::Ordering::Equal => value,
        std::cmp::Ordering::Greater => rewriter.op(ops::arith::TRUNCF, &[value], ty),
    }
}
