//! Expands the matrix ops that take elements one at a time: constants, elementwise arithmetic, and
//! extracting or inserting one element.
//!
//! Each works on the *slots* in which an invocation holds its elements (see
//! [`storage`](super::storage)), so the same code serves cooperative and plain matrices:
//!
//! ```text
//! %c = gpu.subgroup_mma_elementwise addf %a, %b
//!
//! =>  for %slot { c[%slot] = a[%slot] + b[%slot] }
//! ```

use super::plain::{each_element, lane_and_count};
use super::storage::{Storage, Variable};
use super::types::{Representation, Role};
use crate::kernel::expand::gpu::emit::{up_to, with_number};
use crate::kernel::expand::gpu::plan::Plan;
use crate::kernel::expand::gpu::words::{bitcast, map_words};
use crate::kernel::expand::rewriter::{Result, Rewriter, Values};
use crate::mlir::{Attribute, AttributeExt, NewOp, Value, ops};
use crate::spirv::Scalar;

/// Returns the `arith` op for a kind of `gpu.subgroup_mma_elementwise`, and how many matrices it
/// takes.
fn elementwise_op(kind: &str) -> Option<(&'static str, usize)> {
    Some(match kind {
        "addf" => (ops::arith::ADDF, 2),
        "subf" => (ops::arith::SUBF, 2),
        "mulf" => (ops::arith::MULF, 2),
        "divf" => (ops::arith::DIVF, 2),
        "maxf" => (ops::arith::MAXIMUMF, 2),
        "minf" => (ops::arith::MINIMUMF, 2),
        "addi" => (ops::arith::ADDI, 2),
        "subi" => (ops::arith::SUBI, 2),
        "muli" => (ops::arith::MULI, 2),
        "divs" => (ops::arith::DIVSI, 2),
        "divu" => (ops::arith::DIVUI, 2),
        "negatef" => (ops::arith::NEGF, 1),
        "negates" => (ops::arith::SUBI, 1),
        "extf" => (ops::arith::EXTF, 1),
        "truncf" => (ops::arith::TRUNCF, 1),
        _ => return None,
    })
}

/// Emits a loop over the slots in which this invocation has elements of the source op's result.
fn each_slot<'s, 'c>(
    storage: &Storage<'c>,
    rewriter: &mut Rewriter<'s, 'c>,
    plan: &Plan<'c>,
    body: impl FnOnce(&mut Rewriter<'s, 'c>, Value<'c>),
) {
    let result = rewriter.source.result();
    if storage.representation == Representation::Plain {
        return each_element(rewriter, plan, storage.values[&result], |rewriter, slot, _| {
            body(rewriter, slot)
        });
    }
    let ty = [("cooperative_matrix_type", Attribute::of_type(result.ty()))];
    let length = NewOp::new(ops::spirv::KHR_COOPERATIVE_MATRIX_LENGTH, &[]).attributes(&ty);
    let length = rewriter.insert(length.result(rewriter.word)).result();
    let slots = up_to(rewriter, length);
    rewriter.repeat(slots, &[], |rewriter, slot, _| {
        body(rewriter, slot);
        Values::new()
    });
}

/// Expands `gpu.subgroup_mma_constant_matrix`.
pub fn fill<'c>(
    storage: &mut Storage<'c>,
    rewriter: &mut Rewriter<'_, 'c>,
    plan: &Plan<'c>,
) -> Value<'c> {
    let variable = storage.new_variable(rewriter, rewriter.source.result());
    let element = variable.element_from(rewriter, rewriter.source.operand(0));
    each_slot(storage, rewriter, plan, |rewriter, slot| variable.set(rewriter, slot, element));
    storage.finish(rewriter, variable)
}

/// Expands `gpu.subgroup_mma_elementwise` as a loop of `arith` ops, so that it treats NaNs and
/// rounding as those ops do. Drivers unroll the loop.
pub fn elementwise<'c>(
    storage: &mut Storage<'c>,
    rewriter: &mut Rewriter<'_, 'c>,
    plan: &Plan<'c>,
) -> Result<Value<'c>> {
    let op = rewriter.source;
    let (name, arity) =
        rewriter.expect(elementwise_op(rewriter.context.syntax_of(op, "opType").keyword()))?;
    use ops::arith::{ADDI, DIVSI, DIVUI, EXTF, MULI, SUBI, TRUNCF};
    let converts = matches!(name, EXTF | TRUNCF);
    let takes_floats = !matches!(name, ADDI | SUBI | MULI | DIVSI | DIVUI);
    let result = storage.values[&op.result()];
    let suits = |operand| {
        let matrix = storage.values[&operand];
        let is_float = |element| matches!(element, Scalar::Float(_));
        (matrix.rows, matrix.columns, matrix.role) == (result.rows, result.columns, result.role)
            && [matrix.element, result.element].map(is_float) == [takes_floats; 2]
            && converts == (matrix.signless() != result.signless())
    };
    if op.operand_count() != arity || !op.operands().all(suits) {
        return Err(rewriter.fail(invalid!(
            "it needs {arity} of the result's shape and role, with elements that '{name}' takes"
        )));
    }
    // Cooperative matrices of two types may number their slots differently, so a conversion must
    // take the whole matrix.
    if converts && storage.representation == Representation::Cooperative {
        return Ok(rewriter.op(ops::spirv::F_CONVERT, &[op.operand(0)], op.result().ty()));
    }
    let sources =
        Vec::from_iter(op.operands().map(|operand| storage.variable_of(rewriter, operand)));
    let variable = storage.new_variable(rewriter, op.result());
    each_slot(storage, rewriter, plan, |rewriter, slot| {
        let mut operands = Vec::from_iter(sources.iter().map(|source| source.get(rewriter, slot)));
        let ty = operands[0].ty();
        if (name, arity) == (ops::arith::SUBI, 1) {
            operands.insert(0, rewriter.constant(ty, 0));
        }
        let element = if converts { operands[0] } else { rewriter.op(name, &operands, ty) };
        variable.set(rewriter, slot, element);
    });
    Ok(storage.finish(rewriter, variable))
}

/// Emits the slot that the source op's index names. `operand` is the position of that index.
fn indexed_slot<'c>(
    storage: &Storage<'c>,
    rewriter: &mut Rewriter<'_, 'c>,
    plan: &Plan<'c>,
    variable: Variable<'c>,
    operand: usize,
) -> Result<Value<'c>> {
    if rewriter.source.operand_count() != operand + 1 {
        return Err(rewriter.fail(invalid!("an invocation's elements are numbered by one index")));
    }
    let mut slot =
        rewriter.op(ops::arith::INDEX_CAST, &[rewriter.source.operand(operand)], rewriter.word);
    if storage.representation == Representation::Cooperative {
        return Ok(slot);
    }
    // A lane holds all of a plain factor, but the index counts only the elements that would be its
    // share of an accumulator.
    if variable.matrix.role != Role::C {
        let [lane, lanes] = lane_and_count(rewriter, plan);
        let earlier = rewriter.binary(ops::arith::MULI, slot, lanes);
        slot = rewriter.binary(ops::arith::ADDI, earlier, lane);
    }
    Ok(with_number(rewriter, ops::arith::MINUI, slot, storage.plain_length(variable.matrix) - 1))
}

/// Expands `gpu.subgroup_mma_extract_thread_local`.
pub fn extract<'c>(
    storage: &mut Storage<'c>,
    rewriter: &mut Rewriter<'_, 'c>,
    plan: &Plan<'c>,
) -> Result<Value<'c>> {
    let variable = storage.variable_of(rewriter, rewriter.source.operand(0));
    let slot = indexed_slot(storage, rewriter, plan, variable, 1)?;
    let element = variable.get(rewriter, slot);
    Ok(bitcast(rewriter, element, rewriter.source.result().ty()))
}

/// Expands `gpu.subgroup_mma_insert_thread_local`.
pub fn insert<'c>(
    storage: &mut Storage<'c>,
    rewriter: &mut Rewriter<'_, 'c>,
    plan: &Plan<'c>,
) -> Result<Value<'c>> {
    if rewriter.source.operand(1).ty() != rewriter.source.result().ty() {
        return Err(rewriter.fail(invalid!("its result must have the type of its matrix")));
    }
    let variable = storage.copy_of(rewriter, rewriter.source.operand(1));
    let slot = indexed_slot(storage, rewriter, plan, variable, 2)?;
    let element = variable.element_from(rewriter, rewriter.source.operand(0));
    if storage.representation == Representation::Cooperative || variable.matrix.role == Role::C {
        variable.set(rewriter, slot, element);
        return Ok(storage.finish(rewriter, variable));
    }
    // Every lane has all of this matrix, so each must learn what the others insert.
    plan.emit(rewriter, &[], |rewriter, group| {
        let (size, filled) = (group.size(rewriter), group.filled(rewriter));
        let lanes = up_to(rewriter, size);
        rewriter.repeat(lanes, &[], |rewriter, lane, _| {
            let last = with_number(rewriter, ops::arith::SUBI, filled, 1);
            let lane = rewriter.binary(ops::arith::MINUI, lane, last);
            let slot = group.read(rewriter, slot, lane);
            let element =
                map_words(rewriter, element, |rewriter, word| group.read(rewriter, word, lane));
            variable.set(rewriter, slot, element);
            Values::new()
        })
    });
    Ok(storage.finish(rewriter, variable))
}
