//! Selects the integer ops of `arith`, and those that only move bits, such as `select` and
//! `bitcast`.
//!
//! Most are one instruction. The rest are where SPIR-V differs from MLIR: an `i1` is a boolean,
//! with instructions of its own, and an [`index`] has only 32 bits.
//!
//! ```text
//! arith.andi %a, %b : i32          OpBitwiseAnd %uint %a %b
//! arith.andi %a, %b : i1           OpLogicalAnd %bool %a %b
//! arith.extui %a : i1 to i32       OpSelect %uint %a %uint_1 %uint_0
//! ```

mod index;
mod kind;

use smallvec::smallvec;

pub use self::kind::Kind;
use super::instruction::{Instruction, Results, known};
use crate::mlir::{AttributeExt, TypeExt, TypeLike};
use crate::predicate::IntPredicate;
use crate::spirv::module::{self, Result, Typed, TypedBuilder, ids};
use crate::spirv::shader::glsl;
use crate::spirv::words::Id;
use crate::spirv::words::Opcode::{self, *};

/// Returns the instruction for `arith.cmpi`. Bools can only be compared for equality.
fn comparison(predicate: IntPredicate, on_bools: bool) -> Option<Opcode> {
    Some(match predicate {
        IntPredicate::Eq if on_bools => LogicalEqual,
        IntPredicate::Ne if on_bools => LogicalNotEqual,
        _ if on_bools => return None,
        IntPredicate::Eq => IEqual,
        IntPredicate::Ne => INotEqual,
        IntPredicate::Slt => SLessThan,
        IntPredicate::Sle => SLessThanEqual,
        IntPredicate::Sgt => SGreaterThan,
        IntPredicate::Sge => SGreaterThanEqual,
        IntPredicate::Ult => ULessThan,
        IntPredicate::Ule => ULessThanEqual,
        IntPredicate::Ugt => UGreaterThan,
        IntPredicate::Uge => UGreaterThanEqual,
    })
}

pub fn select(out: &mut TypedBuilder, kind: Kind, inst: &Instruction) -> Result<Results> {
    if inst.op.result().ty().is_index()
        && let Some(value) = index::select(out, kind, inst.operands)?
    {
        return Ok(smallvec![value]);
    }
    let ty = inst.result_types[0];
    let is_bool = |out: &TypedBuilder, ty| out.lane_kind(ty) == module::Kind::Bool;
    let value = match (kind, inst.operands) {
        (Kind::Constant, _) => constant(out, inst),
        (Kind::Poison, _) => out.constant(Undef, ty, &[]),
        (Kind::Binary(opcode), &[left, right]) => out.binary(opcode, left, right),
        (Kind::Bitwise(bitwise, logical), &[left, right]) => {
            out.binary(if is_bool(out, ty) { logical } else { bitwise }, left, right)
        }
        (Kind::Extremum(op), operands) => glsl::apply(out, op, operands),
        (Kind::SignedRemainder, &[left, right]) => signed_remainder(out, left, right),
        (Kind::Compare, operands) => {
            let predicate = inst.op.integer("predicate").and_then(IntPredicate::from_repr);
            let opcode = predicate.and_then(|it| comparison(it, is_bool(out, operands[0].ty)));
            let opcode = opcode.ok_or_else(|| unsupported!("SPIR-V has no such comparison"))?;
            out.op(opcode, ty, &ids(operands))
        }
        (Kind::Choose, &[condition, then, otherwise]) => choose(out, condition, then, otherwise),
        (Kind::Resize { is_signed }, &[value]) => resize(out, value, is_signed, inst),
        (Kind::Reinterpret, &[value]) => out.cast(value, ty),
        (Kind::AddWithCarry, &[left, right]) => {
            let sum = out.binary(IAdd, left, right)?;
            return Ok(smallvec![sum, out.test(ULessThan, &[sum, left])?]);
        }
        (Kind::WideMultiply { is_signed }, &[left, right]) => {
            return wide_multiply(out, left, right, is_signed);
        }
        _ => Err(unsupported!("it has the wrong number of operands")),
    }?;
    Ok(smallvec![value])
}

fn constant(out: &mut TypedBuilder, inst: &Instruction) -> Result<Typed> {
    let (ty, value) = (inst.result_types[0], inst.op.attribute("value"));
    let unknown = || unsupported!("its value must be a number or `dense<...>`");
    match value.and_then(AttributeExt::to_integer) {
        Some(number) if inst.op.result().ty().is_index() => {
            return index::constant(out, number.into());
        }
        Some(number) => return out.number(ty, number as u64),
        None => {}
    }
    match value.and_then(AttributeExt::to_bits).ok_or_else(unknown)?[..] {
        [only] => out.number(ty, only),
        ref each => {
            let lane = out.lanes(ty).0;
            let lanes = each.iter().map(|&bits| out.number(lane, bits));
            let lanes = lanes.collect::<Result<Vec<_>>>()?;
            out.constant(ConstantComposite, ty, &ids(&lanes))
        }
    }
}

/// Writes `arith.remsi`. `OpSRem` is undefined for the least integer and -1, where the division
/// overflows, so a divisor of -1 is replaced by 1, which gives the same remainder.
fn signed_remainder(out: &mut TypedBuilder, left: Typed, right: Typed) -> Result<Typed> {
    if known(out, right, true).is_some_and(|divisor| divisor != -1) {
        return out.binary(SRem, left, right);
    }
    let (is_minus_one, one) = (out.test_number(IEqual, right, u64::MAX)?, out.number(right.ty, 1)?);
    let divisor = out.select(is_minus_one, one, right)?;
    out.binary(SRem, left, divisor)
}

/// Writes `arith.select`, as a branch and a phi if `OpSelect` cannot take the type.
fn choose(
    out: &mut TypedBuilder,
    condition: Typed,
    then: Typed,
    otherwise: Typed,
) -> Result<Typed> {
    use module::Kind::{Bool, Float, Int};
    let is_by_lane = out.lanes(condition.ty).0 != condition.ty;
    if is_by_lane || matches!(out.lane_kind(then.ty), Bool | Int(_) | Float(_)) {
        // One condition for all lanes would need SPIR-V 1.4.
        let condition = if is_by_lane { condition } else { out.splat(condition, then.ty)? };
        return out.op(Select, then.ty, &ids(&[condition, then, otherwise]));
    }
    // Selecting an aggregate needs SPIR-V 1.4 too, and no version selects a cooperative matrix.
    let (header, [arm, merge]) = (out.label, [(); 2].map(|()| out.module.new_id()));
    out.statement(SelectionMerge, &[merge, 0])?;
    out.statement(BranchConditional, &[condition.id, arm, merge])?;
    out.start_block(arm)?;
    out.statement(Branch, &[merge])?;
    out.start_block(merge)?;
    out.op(Phi, then.ty, &[then.id, arm, otherwise.id, header])
}

/// Writes an extension, a truncation or an index cast. It is folded if `value` is a scalar
/// constant.
fn resize(
    out: &mut TypedBuilder,
    value: Typed,
    is_signed: bool,
    inst: &Instruction,
) -> Result<Typed> {
    let (ty, result) = (inst.result_types[0], inst.op.result().ty());
    if !inst.op.operand(0).ty().is_vector()
        && let Some(number) = known(out, value, is_signed)
    {
        return match result.lane().is_index() {
            true => index::constant(out, number),
            false => out.number(ty, number as u64),
        };
    }
    match (out.bits(value.ty), out.bits(ty)) {
        (1, _) => out.bool_to_number(value, ty, if is_signed { u64::MAX } else { 1 }),
        (_, 1) => {
            let low = out.with_number(BitwiseAnd, value, 1)?;
            out.test_number(INotEqual, low, 0)
        }
        (from, to) => out.resize(value, to, is_signed && from < to),
    }
}

/// Writes a full product, and returns its low half and its high half.
fn wide_multiply(
    out: &mut TypedBuilder,
    left: Typed,
    right: Typed,
    is_signed: bool,
) -> Result<Results> {
    let bits = out.bits(left.ty);
    if bits < 32 {
        let (left, right) = (out.resize(left, 32, is_signed)?, out.resize(right, 32, is_signed)?);
        let product = out.binary(IMul, left, right)?;
        let high = out.with_number(ShiftRightLogical, product, bits.into())?;
        return Ok(smallvec![out.resize(product, bits, false)?, out.resize(high, bits, false)?]);
    }
    let pair: Id = out.ty(module::Kind::Struct([left.ty; 2].into()))?;
    let opcode = if is_signed { SMulExtended } else { UMulExtended };
    let halves = out.op(opcode, pair, &[left.id, right.id])?;
    Ok(smallvec![out.extract(halves, &[0])?, out.extract(halves, &[1])?])
}
