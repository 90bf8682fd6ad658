//! Folds one integer op, or reduces its strength, where the ranges of its operands allow.
//!
//! `kernel::expand` writes each op for the worst case, such as a negative dividend. Most indices
//! come from ids and counters, which are never negative, and what is left after folding is simple
//! enough for the distances between accesses to show:
//!
//! ```text
//! %r = arith.remsi %thread, %c3               %r = arith.remui %thread, %c3
//! %n = arith.cmpi slt, %r, %c0          =>    (%n is false)
//! %m = arith.select %n, %raised, %r           (%m is %r)
//! ```

use super::editor::Editor;
use crate::kernel::facts::{IntegerOp, width_of};
use crate::mlir::{Op, TypeLike, Value, ops};
use crate::passes::emitter::extracted_index;
use crate::spirv::facts::{Fact, Operation};

/// Returns a simpler value to replace the result of `op`, if there is one.
pub fn simpler_integer<'c>(
    editor: &mut Editor<'_, '_, 'c>,
    op: Op<'c>,
    kind: IntegerOp,
) -> Option<Value<'c>> {
    let (result, is_constant) = (op.result(), matches!(kind, IntegerOp::Constant));
    width_of(result.ty())?;
    if is_constant
        || result.ty().is_index() && op.operands().all(|it| editor.source_constants.contains(&it))
    {
        keep_source_constant(editor, op, kind);
        return None;
    }
    if let Some(number) = editor.facts.constant(result) {
        return Some(editor.constant(result.ty(), number));
    }
    match kind {
        IntegerOp::Select => {
            Some(op.operand(1 + usize::from(editor.facts.constant(op.operand(0))? == 0)))
        }
        IntegerOp::Binary(operation) => simpler_binary(editor, op, operation),
        _ => None,
    }
}

/// Marks the result of `op` as constant in the source, which leaves it for instruction selection to
/// fold.
fn keep_source_constant<'c>(editor: &mut Editor<'_, '_, 'c>, op: Op<'c>, kind: IntegerOp) {
    editor.source_constants.insert(op.result());
    // Instruction selection reports a result that does not fit in 32 bits. Treat such a result as
    // unknown, or its users would be folded away and the error would be lost.
    if let IntegerOp::Binary(operation) = kind
        && let Some((a, b)) = editor.facts.of(op.operand(0)).zip(editor.facts.of(op.operand(1)))
        && a.fold(operation, b).is_none_or(|exact| i32::try_from(exact).is_err())
    {
        editor.facts.assume(op.result(), Fact::any(a.width()));
    }
}

/// Drops an op that leaves an operand unchanged, or makes a division unsigned or a shift.
fn simpler_binary<'c>(
    editor: &mut Editor<'_, '_, 'c>,
    op: Op<'c>,
    operation: Operation,
) -> Option<Value<'c>> {
    use Operation::*;
    let (left, right, ty) = (op.operand(0), op.operand(1), op.result().ty());
    let (a, b) = (editor.facts.of(left)?, editor.facts.of(right)?);
    let commutes = matches!(operation, Add | Mul | And | Or | Xor | Min { .. } | Max { .. });
    let power = b.known().filter(|&it| it > 0 && it.count_ones() == 1);
    let (name, right) = match (operation, power) {
        _ if a.is_unchanged_by(operation, b) => return Some(left).filter(|it| it.ty() == ty),
        _ if commutes && b.is_unchanged_by(operation, a) => {
            return Some(right).filter(|it| it.ty() == ty);
        }
        // A shift by an amount out of range has no defined result. Instruction selection refuses a
        // constant amount of that kind, so use 0 unless the source itself had the constant.
        (ShiftLeft, _) if b.known().is_some_and(|it| !(0..a.width().into()).contains(&it)) => {
            return (!editor.source_constants.contains(&right)).then(|| editor.constant(ty, 0));
        }
        (ShiftRight { is_signed: true }, _) => return signed_field(editor, op, b.amount()?),
        _ if op.dialect() != "arith" => return None,
        (Div { is_signed } | Rem { is_signed }, _)
            if is_signed && !(a.is_non_negative() && b.is_non_negative()) =>
        {
            return None;
        }
        (Div { .. }, Some(power)) => (ops::arith::SHRUI, editor.constant(ty, power.ilog2().into())),
        (Rem { .. }, Some(power)) => (ops::arith::ANDI, editor.constant(ty, power - 1)),
        (Div { is_signed: true }, _) => (ops::arith::DIVUI, right),
        (Rem { is_signed: true }, _) => (ops::arith::REMUI, right),
        _ => return None,
    };
    Some(editor.insert_before(op, name, &[left, right]))
}

/// Recognises an unsigned bit field that is shifted left and then right by `spare` bits, to extend
/// its sign, and extracts it as a signed field instead. `op` is the right shift.
fn signed_field<'c>(editor: &mut Editor<'_, '_, 'c>, op: Op<'c>, spare: u32) -> Option<Value<'c>> {
    let raise =
        op.operand(0).defining_op().filter(|it| it.name() == ops::spirv::SHIFT_LEFT_LOGICAL)?;
    let field =
        raise.operand(0).defining_op().filter(|it| it.name() == ops::spirv::BIT_FIELD_U_EXTRACT)?;
    let (spare, width) = (i64::from(spare), i64::from(width_of(op.result().ty())?));
    let is_extension = editor.facts.constant(raise.operand(1))? == spare
        && editor.facts.constant(field.operand(2))? == width - spare
        && field.result().ty() == op.result().ty();
    is_extension.then(|| {
        editor.insert_before(op, ops::spirv::BIT_FIELD_S_EXTRACT, &Vec::from_iter(field.operands()))
    })
}

/// Returns the member that a `spirv.CompositeExtract` takes, if its operand was just constructed.
pub fn constructed_member(op: Op) -> Option<Value> {
    let whole =
        op.operand(0).defining_op().filter(|it| it.name() == ops::spirv::COMPOSITE_CONSTRUCT)?;
    // The operands are not always the members: a cooperative matrix is constructed from one number,
    // and a vector may be constructed from shorter vectors.
    let has_members = whole.operand_count() > 1
        && !(op.operand(0).ty().is_vector() && whole.operands().any(|it| it.ty().is_vector()));
    whole.operands_from(extracted_index(op)?).next().filter(|_| has_members)
}
