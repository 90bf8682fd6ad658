//! Lowers sums of products: contractions, outer products and fused multiply-adds.
//!
//! Each walks an iteration space, and at each point combines the product of two lanes into a third.
//! A matrix product walks `[i, j, k]`, and its operands have the dimensions `[i, k]`, `[k, j]` and
//! `[i, j]`:
//!
//! ```text
//! for each i, j, k:       c[i, j] = math.fma a[i, k], b[k, j], c[i, j]
//! ```
//!
//! The loops run at compile time, so the code has one op for each point.

use super::grid::{map_dimensions, projected};
use super::masks::{Guard, Mask, select_if};
use super::operands::{Lanes, number_attribute, sizes_of};
use super::reduce::{Combiner, combine, combiner_of};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::numbers::{
    ExtendKind, LaneMap, LaneOp, Operand, apply_named, lower_elementwise, resize, widen_float,
};
use crate::kernel::memory::shape::Lane;
use crate::mlir::{AttributeExt, NewOp, Op, Value, ops};

/// How many points an iteration space may have. Each is an op, or several.
const MAX_PRODUCTS: usize = 1 << 17;

/// The iteration space of a contraction.
struct Space {
    sizes: Vec<usize>,
    /// The dimensions of the space that index the left operand, the right one and the result.
    dimensions: [Vec<usize>; 3],
}

/// Lowers `vector.fma`. A vector that the target has takes one op for all its lanes.
pub fn lower_fma<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &mut LaneMap<'c>,
    op: Op<'c>,
) -> Result<()> {
    let fma = multiply_add(cx);
    let Some(ty) = cx.shape(op.result().ty())?.native else {
        return lower_elementwise(cx, lane_map, op, fma);
    };
    let (operands, flags) =
        (Vec::from_iter(op.operands()), [("fastmath", cx.expect(fma.fastmath)?)]);
    let new = cx.emit.insert(NewOp::new(fma.name, &operands).attributes(&flags).result(ty));
    op.result().replace_with(new.result());
    Ok(())
}

/// Returns the device's own multiply-add, which may or may not round the product.
fn multiply_add<'c>(cx: &Cursor<'_, 'c>) -> LaneOp<'c> {
    let fastmath = cx.context.parse_attribute("#arith.fastmath<contract>");
    LaneOp { fastmath, ..LaneOp::named(ops::math::FMA) }
}

pub fn contract<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
    mask: Mask<'_, 'c>,
) -> Result<Lanes<'c>> {
    let mut sizes = vec![1; cx.expect(op.attribute("iterator_types"))?.elements().len()];
    let mut dimensions = [const { Vec::new() }; 3];
    let maps = cx.expect(op.attribute("indexing_maps"))?.elements();
    for ((own, map), operand) in dimensions.iter_mut().zip(maps).zip(op.operands()) {
        *own = cx.expect(map_dimensions(map).and_then(|all| all.into_iter().collect()))?;
        for (&dimension, size) in own.iter().zip(sizes_of(cx, operand)?) {
            sizes[dimension] = sizes[dimension].max(size);
        }
    }
    sum_products(cx, lane_map, op, &Space { sizes, dimensions }, mask)
}

pub fn outer_product<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
    mask: Mask<'_, 'c>,
) -> Result<Lanes<'c>> {
    let sizes = sizes_of(cx, op.result())?;
    // The right operand may be a scalar.
    let dimensions = [0..1, 1..sizes.len(), 0..sizes.len()].map(Vec::from_iter);
    sum_products(cx, lane_map, op, &Space { sizes, dimensions }, mask)
}

/// Lowers `vector.matrix_multiply`, whose matrices are in column-major order.
pub fn matrix_multiply<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
) -> Result<Lanes<'c>> {
    let sizes =
        ["lhs_rows", "rhs_columns", "lhs_columns"].map(|name| number_attribute(cx, op, name));
    let sizes = sizes.into_iter().collect::<Result<_>>()?;
    sum_products(
        cx,
        lane_map,
        op,
        &Space { sizes, dimensions: [vec![2, 0], vec![1, 2], vec![1, 0]] },
        &[],
    )
}

/// Walks `space`, and returns the lanes of the result. The operands of `op` are the two factors,
/// and perhaps an accumulator.
fn sum_products<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    op: Op<'c>,
    space: &Space,
    mask: Mask<'_, 'c>,
) -> Result<Lanes<'c>> {
    check_space(cx, op, space)?;
    let how = combiner_of(cx, op)?;
    let (multiply, fma) =
        (how.with(ops::arith::MULF, ops::arith::MULI), Combiner { op: multiply_add(cx), ..how });
    let left = promote_factor(cx, lane_map, op.operand(0), how.lane)?;
    let right = promote_factor(cx, lane_map, op.operand(1), how.lane)?;
    let mut totals = match op.operands().nth(2) {
        Some(accumulator) => {
            lane_map.lanes_of(cx, accumulator)?.iter().copied().map(Some).collect()
        }
        None => vec![None; cx.shape(op.result().ty())?.count()],
    };

    let [lefts, rights, sums] = space.dimensions.each_ref().map(|own| projected(&space.sizes, own));
    for (point, at) in sums.into_iter().enumerate() {
        let (a, b, guard) = (left[lefts[point]], right[rights[point]], Guard::at(mask, point));
        let Some(total) = totals[at] else {
            totals[at] = Some(combine(cx, multiply, &[a, b])?);
            continue;
        };
        let new = match (guard, how.op.name) {
            (Guard::Never, _) => continue,
            (_, ops::arith::ADDF) => combine(cx, fma, &[a, b, (total, how.lane)])?,
            _ => {
                let product = combine(cx, multiply, &[a, b])?;
                combine(cx, how, &[(total, how.lane), (product, how.lane)])?
            }
        };
        totals[at] = Some(select_if(cx, guard, new, total, how.lane)?);
    }
    cx.expect(totals.into_iter().collect())
}

/// Fails if `space` is too large, or does not match the operands and the result of `op`.
fn check_space<'c>(cx: &mut Cursor<'_, 'c>, op: Op<'c>, space: &Space) -> Result<()> {
    let volume = |sizes: &mut dyn Iterator<Item = usize>| sizes.fold(1, usize::saturating_mul);
    let products = volume(&mut space.sizes.iter().copied());
    if products > MAX_PRODUCTS {
        return Err(cx.fail(over_limit!(
            "it has {products} products, past the limit of {MAX_PRODUCTS}; tile it with \
             a loop"
        )));
    }
    for (own, value) in space.dimensions.iter().zip([op.operand(0), op.operand(1), op.result()]) {
        let count = volume(&mut own.iter().map(|&dimension| space.sizes[dimension]));
        if count != cx.shape(value.ty())?.count() {
            return Err(
                cx.fail(invalid!("its operands disagree on the size of a dimension; correct them"))
            );
        }
    }
    Ok(())
}

/// Returns the lanes of a factor, converted to the result's type as `vector.contract` defines. An
/// emulated float is then widened to f32, so that this is not repeated for each product.
fn promote_factor<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    factor: Value<'c>,
    to: Lane<'c>,
) -> Result<Vec<Operand<'c>>> {
    let (lanes, from) = (lane_map.lanes_of(cx, factor)?, cx.shape(factor.ty())?.lane);
    let promote = |&value: &Value<'c>| {
        let promoted = match (from.repr.format(), to.repr.format()) {
            _ if from == to => value,
            (None, None) => resize(cx, (value, from), to, ExtendKind::Sign)?,
            (None, Some(_)) => apply_named(cx, ops::arith::SITOFP, &[(value, from)], to)?,
            (Some(_), Some(_)) => apply_named(cx, ops::arith::EXTF, &[(value, from)], to)?,
            (Some(_), None) => {
                return Err(cx.fail(unsupported!(
                    "it sums floats into integers; convert the operands first"
                )));
            }
        };
        widen_float(cx, (promoted, to))
    };
    lanes.iter().map(promote).collect()
}
