//! Sums of products: contractions, outer products and fused multiply-adds.
//!
//! All walk a box, and at each point combine the product of two lanes into a third. A matrix
//! product walks `[i, j, k]`, and its operands have the dimensions `[i, k]`, `[k, j]` and `[i, j]`.

use super::grid::{map_dimensions, projected};
use super::masks::Guard;
use super::reduce::Combiner;
use super::{Lanes, Mask};
use crate::kernel::memory::numbers::{Lane, LaneOp, Operand, Reads};
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{AttributeExt, NewOp, Op, Value, ops};

/// How many points a contraction's box may have. Each is an op, or several.
const MAX_PRODUCTS: usize = 1 << 17;

struct Space {
    sizes: Vec<usize>,
    /// The dimensions of the left operand, the right one and the result.
    dimensions: [Vec<usize>; 3],
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn lower_fma(&mut self, op: Op<'c>) -> Result<()> {
        let fma = self.multiply_add();
        let Some(ty) = self.shape(op.result().ty())?.native else {
            return self.lower_elementwise(op, fma);
        };
        let (operands, flags) =
            (Vec::from_iter(op.operands()), [("fastmath", self.expect(fma.fastmath)?)]);
        let new = self.emit.insert(NewOp::new(fma.name, &operands).attributes(&flags).result(ty));
        op.result().replace_with(new.result());
        Ok(())
    }

    /// The device's own multiply-add, which may or may not round the product.
    fn multiply_add(&self) -> LaneOp<'c> {
        let fastmath = self.context.parse_attribute("#arith.fastmath<contract>");
        LaneOp { fastmath, ..LaneOp::named(ops::math::FMA) }
    }

    pub(super) fn contract(&mut self, op: Op<'c>, mask: Mask<'_, 'c>) -> Result<Lanes<'c>> {
        let mut sizes = vec![1; self.expect(op.attribute("iterator_types"))?.elements().len()];
        let mut dimensions = [const { Vec::new() }; 3];
        let maps = self.expect(op.attribute("indexing_maps"))?.elements();
        for ((own, map), operand) in dimensions.iter_mut().zip(maps).zip(op.operands()) {
            *own = self.expect(map_dimensions(map).and_then(|all| all.into_iter().collect()))?;
            for (&dimension, size) in own.iter().zip(self.sizes(operand)?) {
                sizes[dimension] = sizes[dimension].max(size);
            }
        }
        self.sum_products(op, &Space { sizes, dimensions }, mask)
    }

    pub(super) fn outer_product(&mut self, op: Op<'c>, mask: Mask<'_, 'c>) -> Result<Lanes<'c>> {
        let sizes = self.sizes(op.result())?;
        // The right operand may be a scalar.
        let dimensions = [0..1, 1..sizes.len(), 0..sizes.len()].map(Vec::from_iter);
        self.sum_products(op, &Space { sizes, dimensions }, mask)
    }

    /// Of matrices in column-major order. MLIR 22 has dropped the op.
    pub(super) fn matrix_multiply(&mut self, op: Op<'c>) -> Result<Lanes<'c>> {
        let sizes = ["lhs_rows", "rhs_columns", "lhs_columns"].map(|name| self.number(op, name));
        let sizes = sizes.into_iter().collect::<Result<_>>()?;
        self.sum_products(
            op,
            &Space { sizes, dimensions: [vec![2, 0], vec![1, 2], vec![1, 0]] },
            &[],
        )
    }

    /// The operands of `op` are the two factors, and perhaps an accumulator.
    fn sum_products(&mut self, op: Op<'c>, space: &Space, mask: Mask<'_, 'c>) -> Result<Lanes<'c>> {
        self.check_space(op, space)?;
        let how = self.combiner(op)?;
        let (multiply, fma) = (
            how.with(ops::arith::MULF, ops::arith::MULI),
            Combiner { op: self.multiply_add(), ..how },
        );
        let left = self.promoted(op.operand(0), how.lane)?;
        let right = self.promoted(op.operand(1), how.lane)?;
        let mut totals = match op.operands().nth(2) {
            Some(accumulator) => self.lanes_of(accumulator)?.iter().copied().map(Some).collect(),
            None => vec![None; self.shape(op.result().ty())?.count()],
        };

        let [lefts, rights, sums] =
            space.dimensions.each_ref().map(|own| projected(&space.sizes, own));
        for (point, at) in sums.into_iter().enumerate() {
            let (a, b, guard) = (left[lefts[point]], right[rights[point]], Guard::at(mask, point));
            let Some(total) = totals[at] else {
                totals[at] = Some(self.combine(multiply, &[a, b])?);
                continue;
            };
            let new = match (guard, how.op.name) {
                (Guard::Never, _) => continue,
                (_, ops::arith::ADDF) => self.combine(fma, &[a, b, (total, how.lane)])?,
                _ => {
                    let product = self.combine(multiply, &[a, b])?;
                    self.combine(how, &[(total, how.lane), (product, how.lane)])?
                }
            };
            totals[at] = Some(self.select_if(guard, new, total, how.lane)?);
        }
        self.expect(totals.into_iter().collect())
    }

    fn check_space(&mut self, op: Op<'c>, space: &Space) -> Result<()> {
        let volume = |sizes: &mut dyn Iterator<Item = usize>| sizes.fold(1, usize::saturating_mul);
        let products = volume(&mut space.sizes.iter().copied());
        if products > MAX_PRODUCTS {
            return Err(self.fail(format_args!(
                "it has {products} products, past the limit of {MAX_PRODUCTS}; tile it with a loop"
            )));
        }
        for (own, value) in space.dimensions.iter().zip([op.operand(0), op.operand(1), op.result()])
        {
            let count = volume(&mut own.iter().map(|&dimension| space.sizes[dimension]));
            if count != self.shape(value.ty())?.count() {
                return Err(
                    self.fail("its operands disagree on the size of a dimension; correct them")
                );
            }
        }
        Ok(())
    }

    /// The lanes of a factor, converted to the result's type first, as MLIR says.
    fn promoted(&mut self, factor: Value<'c>, to: Lane<'c>) -> Result<Vec<Operand<'c>>> {
        let (lanes, from) = (self.lanes_of(factor)?, self.shape(factor.ty())?.lane);
        let promote = |&value: &Value<'c>| {
            let promoted = match (from.repr.format(), to.repr.format()) {
                _ if from == to => value,
                (None, None) => self.resize((value, from), to, Reads::Signed)?,
                (None, Some(_)) => {
                    self.scalar_op(ops::arith::SITOFP, None, &[(value, from)], to)?
                }
                (Some(_), Some(_)) => {
                    self.scalar_op(ops::arith::EXTF, None, &[(value, from)], to)?
                }
                (Some(_), None) => {
                    return Err(
                        self.fail("it sums floats into integers; convert the operands first")
                    );
                }
            };
            self.widened((promoted, to))
        };
        lanes.iter().map(promote).collect()
    }
}
