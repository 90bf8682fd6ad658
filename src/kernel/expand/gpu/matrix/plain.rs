//! Loads, stores and multiplies matrices as arrays and loops, for a target that has no cooperative
//! matrix for them.
//!
//! Elements are numbered row by row. An accumulator is divided among the lanes of a subgroup: of
//! `n` lanes, lane `l` has elements `l`, `l + n` and so on. Every lane has the whole of both
//! factors. So a product needs no exchange between lanes, and each element of a result is stored
//! once, by the lane that loaded it.
//!
//! ```text
//! %d = gpu.subgroup_mma_compute %a, %b, %c
//!
//! =>  for each (row, column) that this lane has, in a slot {
//!       d[slot] = c[slot] + Σ a[row, k] * b[k, column]
//!     }
//! ```

use super::storage::{Storage, Variable};
use super::types::{Matrix, Role};
use crate::kernel::expand::gpu::emit::{up_to, with_number, word};
use crate::kernel::expand::gpu::plan::Plan;
use crate::kernel::expand::rewriter::{Result, Rewriter, Values};
use crate::mlir::{MemRef, NewOp, Printed, Type, TypeExt, TypeParts, Value, ops};
use crate::spirv::Scalar;

/// A matrix in memory.
struct Tile<'c> {
    /// A memref of the matrix's element type.
    memref: Value<'c>,
    /// The indices of the matrix's first element.
    corner: Values<'c>,
    /// How many elements apart its rows and its columns are.
    strides: [u32; 2],
}

/// Emits this invocation's lane, and the number of lanes that share a matrix.
pub fn lane_and_count<'c>(rewriter: &mut Rewriter<'_, 'c>, plan: &Plan<'c>) -> [Value<'c>; 2] {
    let both = plan.emit(rewriter, &[rewriter.word; 2], |rewriter, group| {
        vec![group.lane(rewriter), group.filled(rewriter)]
    });
    [both[0], both[1]]
}

/// Emits a loop over this invocation's elements. `body` takes a slot and its element's number.
pub fn each_element<'s, 'c>(
    rewriter: &mut Rewriter<'s, 'c>,
    plan: &Plan<'c>,
    matrix: Matrix,
    body: impl FnOnce(&mut Rewriter<'s, 'c>, Value<'c>, Value<'c>),
) {
    let (zero, count) = (word(rewriter, 0), word(rewriter, matrix.count()));
    let [first, step] = if matrix.role == Role::C {
        lane_and_count(rewriter, plan)
    } else {
        [zero, word(rewriter, 1)]
    };
    rewriter.repeat([first, count, step], &[zero], |rewriter, element, slot| {
        body(rewriter, slot[0], element);
        vec![with_number(rewriter, ops::arith::ADDI, slot[0], 1)]
    });
}

pub fn load<'c>(
    storage: &mut Storage<'c>,
    rewriter: &mut Rewriter<'_, 'c>,
    plan: &Plan<'c>,
) -> Result<Value<'c>> {
    let variable = storage.new_variable(rewriter, rewriter.source.result());
    let tile = Tile::of(rewriter, variable.matrix, 0)?;
    each_element(rewriter, plan, variable.matrix, |rewriter, slot, element| {
        let operands = tile.operands(rewriter, variable.matrix, element);
        let ty = rewriter.context.mlir_type(&variable.matrix.signless().into());
        let value = rewriter.op(ops::memref::LOAD, &operands, ty);
        variable.set(rewriter, slot, value);
    });
    Ok(storage.finish(rewriter, variable))
}

pub fn store<'c>(
    storage: &mut Storage<'c>,
    rewriter: &mut Rewriter<'_, 'c>,
    plan: &Plan<'c>,
) -> Result {
    let variable = storage.variable_of(rewriter, rewriter.source.operand(0));
    let tile = Tile::of(rewriter, variable.matrix, 1)?;
    each_element(rewriter, plan, variable.matrix, |rewriter, slot, element| {
        let operands =
            [vec![variable.get(rewriter, slot)], tile.operands(rewriter, variable.matrix, element)]
                .concat();
        rewriter.insert(NewOp::new(ops::memref::STORE, &operands));
    });
    Ok(())
}

/// Expands `gpu.subgroup_mma_compute`. An f16 accumulator is summed in f32, and rounded once.
pub fn multiply<'c>(
    storage: &mut Storage<'c>,
    rewriter: &mut Rewriter<'_, 'c>,
    plan: &Plan<'c>,
) -> Result<Value<'c>> {
    let op = rewriter.source;
    let [a, b, c] = [0, 1, 2].map(|number| storage.variable_of(rewriter, op.operand(number)));
    let is_float = |variable: Variable| matches!(variable.slot, Scalar::Float(_));
    if [a, b].map(is_float) != [is_float(c); 2] {
        return Err(rewriter.fail(invalid!("its matrices must all hold floats, or all integers")));
    }
    let [times, plus] = if is_float(c) {
        [ops::arith::MULF, ops::arith::ADDF]
    } else {
        [ops::arith::MULI, ops::arith::ADDI]
    };
    let variable = storage.new_variable(rewriter, op.result());
    each_element(rewriter, plan, variable.matrix, |rewriter, slot, element| {
        let [row, column] = row_and_column(rewriter, variable.matrix, element);
        let row_start = with_number(rewriter, ops::arith::MULI, row, a.matrix.columns);
        let (start, depth) = (c.get_wide(rewriter, slot), word(rewriter, a.matrix.columns));
        let depth = up_to(rewriter, depth);
        let sum = rewriter.repeat(depth, &[start], |rewriter, k, sum| {
            let rows_above = with_number(rewriter, ops::arith::MULI, k, b.matrix.columns);
            let slots = [
                rewriter.binary(ops::arith::ADDI, row_start, k),
                rewriter.binary(ops::arith::ADDI, rows_above, column),
            ];
            let [left, right] = [(a, slots[0]), (b, slots[1])].map(|(factor, slot)| {
                let value = factor.get_wide(rewriter, slot);
                factor.as_type(rewriter, value, c.slot)
            });
            let product = rewriter.binary(times, left, right);
            vec![rewriter.binary(plus, sum[0], product)]
        });
        variable.set(rewriter, slot, sum[0]);
    });
    Ok(storage.finish(rewriter, variable))
}

fn row_and_column<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    matrix: Matrix,
    element: Value<'c>,
) -> [Value<'c>; 2] {
    [ops::arith::DIVUI, ops::arith::REMUI]
        .map(|name| with_number(rewriter, name, element, matrix.columns))
}

impl<'c> Tile<'c> {
    /// Returns the tile that the source op loads or stores. `operand` is the position of its
    /// memref.
    fn of(rewriter: &mut Rewriter<'_, 'c>, matrix: Matrix, operand: usize) -> Result<Self> {
        let op = rewriter.source;
        let (mut memref, mut corner) =
            (op.operand(operand), Vec::from_iter(op.operands_from(operand + 1)));
        let TypeParts::MemRef { element: stored, .. } = memref.ty().parts() else {
            return rewriter.expect(None);
        };
        let rank = MemRef::read(rewriter.context, memref.ty()).map(|it| it.sizes.len());
        if rank != Some(corner.len()) || corner.is_empty() {
            return Err(rewriter.fail(invalid!(
                "it needs an index for each dimension of its memref, and at least one"
            )));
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
        let fits = |leading: &u64| {
            leading.is_multiple_of(element_bytes)
                && leading / element_bytes < i32::MAX as u64 / longest
        };
        let Some(leading) = leading.filter(fits) else {
            return Err(rewriter.fail(unsupported!(
                "its leadDimension must be a whole number of elements that a 32-bit index reaches"
            )));
        };
        let mut strides = [(leading / element_bytes) as u32, 1];
        if op.attribute("transpose").is_some() {
            strides.reverse();
        }
        let element = rewriter.context.mlir_type(&matrix.signless().into());
        if stored != element {
            memref = retype(rewriter, memref, &corner, bytes, element);
            corner = vec![rewriter.constant(rewriter.index, 0)];
        }
        Ok(Self { memref, corner, strides })
    }

    /// Returns the memref and the indices of one element. The last index may run past its
    /// dimension, since `leadDimension` need not be the memref's own stride.
    fn operands(
        &self,
        rewriter: &mut Rewriter<'_, 'c>,
        matrix: Matrix,
        element: Value<'c>,
    ) -> Values<'c> {
        let [row, column] = row_and_column(rewriter, matrix, element);
        let down = with_number(rewriter, ops::arith::MULI, row, self.strides[0]);
        let across = with_number(rewriter, ops::arith::MULI, column, self.strides[1]);
        let distance = rewriter.binary(ops::arith::ADDI, down, across);
        let distance = rewriter.op(ops::arith::INDEX_CAST, &[distance], rewriter.index);
        let mut operands = [&[self.memref][..], &self.corner].concat();
        let last = operands.len() - 1;
        operands[last] = rewriter.binary(ops::arith::ADDI, operands[last], distance);
        operands
    }
}

/// Emits a view of the memory from `memref[corner]` on, as elements of another type. `bytes` is the
/// size of the memref's own element. MLIR allows a `memref.view` only of a memref of bytes, but
/// `memory`, which comes next, lowers one of any buffer.
fn retype<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    memref: Value<'c>,
    corner: &[Value<'c>],
    bytes: u64,
    element: Type<'c>,
) -> Value<'c> {
    let TypeParts::MemRef { element: stored, .. } = memref.ty().parts() else { return memref };
    // The results are the base buffer, the offset, the sizes and the strides.
    let mut types = vec![rewriter.index; 2 + 2 * corner.len()];
    types[0] = stored.memref_of();
    let metadata = rewriter
        .insert(NewOp::new(ops::memref::EXTRACT_STRIDED_METADATA, &[memref]).results(&types));
    let metadata = Vec::from_iter(metadata.results());
    let mut position = metadata[1];
    for (&index, &stride) in corner.iter().zip(&metadata[2 + corner.len()..]) {
        let distance = rewriter.binary(ops::arith::MULI, index, stride);
        position = rewriter.binary(ops::arith::ADDI, position, distance);
    }
    let (bytes, length) = (
        rewriter.constant(rewriter.index, bytes as i64),
        rewriter.constant(rewriter.index, i32::MAX.into()),
    );
    let shift = rewriter.binary(ops::arith::MULI, position, bytes);
    let ty = rewriter
        .context
        .parse_type(&format!("memref<?x{}>", element.text()))
        .expect("a memref can hold a number");
    rewriter.op(ops::memref::VIEW, &[metadata[0], shift, length], ty)
}
