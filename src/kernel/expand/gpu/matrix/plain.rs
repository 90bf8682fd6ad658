//! Matrices as arrays and loops, for a target that has no cooperative matrix for them.
//!
//! Elements are numbered row by row. The lanes of a subgroup share out an accumulator: of `n`
//! lanes, lane `l` has elements `l`, `l + n` and so on. Every lane has all of the two factors. So
//! a product needs no exchange between lanes, and each element of a result is stored once, by the
//! lane that loaded it.

use super::types::{Matrix, Role};
use super::{Home, Matrices};
use crate::kernel::expand::Result;
use crate::kernel::expand::gpu::group::{up_to, with_number, word};
use crate::kernel::expand::gpu::plan::Plan;
use crate::kernel::expand::rewriter::{Rewriter, Values};
use crate::mlir::{NewOp, Printed, Type, TypeExt, TypeParts, Value, ops};
use crate::spirv::Scalar;

/// A matrix in memory.
struct Tile<'c> {
    /// A memref of the matrix's element, and the indices of its first one.
    memref: Value<'c>,
    corner: Values<'c>,
    /// How many elements apart its rows and its columns are.
    strides: [u32; 2],
}

impl<'c> Matrices<'c> {
    pub(super) fn plain_length(&self, matrix: Matrix) -> u32 {
        matrix.count().div_ceil(if matrix.role == Role::C { self.fewest_lanes } else { 1 })
    }

    /// This invocation's lane, and how many lanes share a matrix with it.
    pub(super) fn share(&self, r: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> [Value<'c>; 2] {
        let both = plan.emit(r, &[r.word; 2], |r, group| vec![group.lane(r), group.filled(r)]);
        [both[0], both[1]]
    }

    /// Emits a loop over this invocation's elements. `body` takes a slot and its element's number.
    pub(super) fn each_element<'s>(
        &self,
        r: &mut Rewriter<'s, 'c>,
        plan: &Plan<'c>,
        matrix: Matrix,
        body: impl FnOnce(&mut Rewriter<'s, 'c>, Value<'c>, Value<'c>),
    ) {
        let (zero, count) = (word(r, 0), word(r, matrix.count()));
        let [first, step] =
            if matrix.role == Role::C { self.share(r, plan) } else { [zero, word(r, 1)] };
        r.repeat([first, count, step], &[zero], |r, element, slot| {
            body(r, slot[0], element);
            vec![with_number(r, ops::arith::ADDI, slot[0], 1)]
        });
    }

    pub(super) fn load(&mut self, r: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> Result<Value<'c>> {
        let home = self.new_home(r, r.source.result());
        let tile = Tile::of(r, home.matrix, 0)?;
        self.each_element(r, plan, home.matrix, |r, slot, element| {
            let operands = tile.operands(r, home.matrix, element);
            let ty = r.context.mlir_type(&home.matrix.signless().into());
            let value = r.op(ops::memref::LOAD, &operands, ty);
            home.set(r, slot, value);
        });
        Ok(self.finish(r, home))
    }

    pub(super) fn store(&mut self, r: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> Result {
        let home = self.home_of(r, r.source.operand(0));
        let tile = Tile::of(r, home.matrix, 1)?;
        self.each_element(r, plan, home.matrix, |r, slot, element| {
            let operands =
                [vec![home.get(r, slot)], tile.operands(r, home.matrix, element)].concat();
            r.insert(NewOp::new(ops::memref::STORE, &operands));
        });
        Ok(())
    }

    /// An f16 accumulator is summed in f32, and rounded once.
    pub(super) fn multiply(
        &mut self,
        r: &mut Rewriter<'_, 'c>,
        plan: &Plan<'c>,
    ) -> Result<Value<'c>> {
        let op = r.source;
        let [a, b, c] = [0, 1, 2].map(|number| self.home_of(r, op.operand(number)));
        let is_float = |home: Home| matches!(home.slot, Scalar::Float(_));
        if [a, b].map(is_float) != [is_float(c); 2] {
            return Err(r.fail("its matrices must all hold floats, or all integers"));
        }
        let [times, plus] = if is_float(c) {
            [ops::arith::MULF, ops::arith::ADDF]
        } else {
            [ops::arith::MULI, ops::arith::ADDI]
        };
        let home = self.new_home(r, op.result());
        self.each_element(r, plan, home.matrix, |r, slot, element| {
            let [row, column] = row_and_column(r, home.matrix, element);
            let row_start = with_number(r, ops::arith::MULI, row, a.matrix.columns);
            let (start, depth) = (c.get_wide(r, slot), word(r, a.matrix.columns));
            let depth = up_to(r, depth);
            let sum = r.repeat(depth, &[start], |r, k, sum| {
                let rows_above = with_number(r, ops::arith::MULI, k, b.matrix.columns);
                let slots = [
                    r.binary(ops::arith::ADDI, row_start, k),
                    r.binary(ops::arith::ADDI, rows_above, column),
                ];
                let [left, right] = [(a, slots[0]), (b, slots[1])].map(|(factor, slot)| {
                    let value = factor.get_wide(r, slot);
                    factor.as_type(r, value, c.slot)
                });
                let product = r.binary(times, left, right);
                vec![r.binary(plus, sum[0], product)]
            });
            home.set(r, slot, sum[0]);
        });
        Ok(self.finish(r, home))
    }
}

fn row_and_column<'c>(
    r: &mut Rewriter<'_, 'c>,
    matrix: Matrix,
    element: Value<'c>,
) -> [Value<'c>; 2] {
    [ops::arith::DIVUI, ops::arith::REMUI].map(|name| with_number(r, name, element, matrix.columns))
}

impl<'c> Tile<'c> {
    /// What the source loads or stores. `operand` is the number of its memref.
    fn of(r: &mut Rewriter<'_, 'c>, matrix: Matrix, operand: usize) -> Result<Self> {
        let op = r.source;
        let (mut memref, mut corner) =
            (op.operand(operand), Vec::from_iter(op.operands_from(operand + 1)));
        let TypeParts::MemRef { element: stored, .. } = memref.ty().parts() else {
            return r.expect(None);
        };
        let rank = crate::mlir::MemRef::read(r.context, memref.ty()).map(|it| it.sizes.len());
        if rank != Some(corner.len()) || corner.is_empty() {
            return Err(
                r.fail("it needs an index for each dimension of its memref, and at least one")
            );
        }
        // `leadDimension` counts the memref's elements, which may be vectors, or of another type.
        let (lane, lanes) = stored.lanes().unwrap_or((stored, vec![1]));
        let bytes =
            (lanes[0] as u64).next_power_of_two() * u64::from(lane.bit_width().unwrap_or(0) / 8);
        let element_bytes = u64::from(matrix.element.bytes());
        let leading = op
            .integer("leadDimension")
            .and_then(|leading| u64::try_from(leading).ok()?.checked_mul(bytes));
        let longest = u64::from(matrix.rows.max(matrix.columns));
        let leading = leading
            .filter(|leading| leading % element_bytes == 0 && leading / element_bytes < i32::MAX as u64 / longest)
            .ok_or_else(|| r.fail("its leadDimension must be a whole number of elements that a 32-bit index reaches"))?;
        let mut strides = [(leading / element_bytes) as u32, 1];
        if op.attribute("transpose").is_some() {
            strides.reverse();
        }
        let element = r.context.mlir_type(&matrix.signless().into());
        if stored != element {
            memref = retype(r, memref, &corner, bytes, element);
            corner = vec![r.constant(r.index, 0)];
        }
        Ok(Self { memref, corner, strides })
    }

    /// The memref and the indices of one element. The last index may run past its dimension, since
    /// `leadDimension` need not be the memref's own stride.
    fn operands(&self, r: &mut Rewriter<'_, 'c>, matrix: Matrix, element: Value<'c>) -> Values<'c> {
        let [row, column] = row_and_column(r, matrix, element);
        let down = with_number(r, ops::arith::MULI, row, self.strides[0]);
        let across = with_number(r, ops::arith::MULI, column, self.strides[1]);
        let distance = r.binary(ops::arith::ADDI, down, across);
        let distance = r.op(ops::arith::INDEX_CAST, &[distance], r.index);
        let mut operands = [&[self.memref][..], &self.corner].concat();
        let last = operands.len() - 1;
        operands[last] = r.binary(ops::arith::ADDI, operands[last], distance);
        operands
    }
}

/// The memory from `memref[corner]` on, as elements of another type. `bytes` is the size of its own.
/// MLIR's `memref.view` takes only bytes, but `memory`, which comes next, takes any buffer.
fn retype<'c>(
    r: &mut Rewriter<'_, 'c>,
    memref: Value<'c>,
    corner: &[Value<'c>],
    bytes: u64,
    element: Type<'c>,
) -> Value<'c> {
    let TypeParts::MemRef { element: stored, .. } = memref.ty().parts() else { return memref };
    let mut types = vec![r.index; 2 + 2 * corner.len()];
    types[0] = stored.memref_of();
    let metadata =
        r.insert(NewOp::new(ops::memref::EXTRACT_STRIDED_METADATA, &[memref]).results(&types));
    let metadata = Vec::from_iter(metadata.results());
    let mut position = metadata[1];
    for (&index, &stride) in corner.iter().zip(&metadata[2 + corner.len()..]) {
        let distance = r.binary(ops::arith::MULI, index, stride);
        position = r.binary(ops::arith::ADDI, position, distance);
    }
    let (bytes, length) = (r.constant(r.index, bytes as i64), r.constant(r.index, i32::MAX.into()));
    let shift = r.binary(ops::arith::MULI, position, bytes);
    let ty = r
        .context
        .parse_type(&format!("memref<?x{}>", element.text()))
        .expect("a memref can hold a number");
    r.op(ops::memref::VIEW, &[metadata[0], shift, length], ty)
}
