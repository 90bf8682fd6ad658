//! The integer ops of `arith`, and those that only move bits, whatever they mean.

use khronos::GlslStd450Op;
use smallvec::smallvec;

use super::index;
use super::instruction::{Instruction, Results};
use crate::mlir::{AttributeExt, TypeExt, TypeLike, ops};
use crate::spirv::module::{self, Result, Typed, TypedBuilder, ids};
use crate::spirv::shader::glsl;
use crate::spirv::words::Id;
use crate::spirv::words::Opcode::{self, *};

/// By the numbers of `arith.cmpi`'s predicates.
const COMPARISONS: [Opcode; 10] = [
    IEqual,
    INotEqual,
    SLessThan,
    SLessThanEqual,
    SGreaterThan,
    SGreaterThanEqual,
    ULessThan,
    ULessThanEqual,
    UGreaterThan,
    UGreaterThanEqual,
];

#[derive(Clone, Copy)]
pub enum Kind {
    Constant,
    Poison,
    Binary(Opcode),
    /// With the instruction for `i1`.
    Bitwise(Opcode, Opcode),
    Extremum(GlslStd450Op),
    SignedRemainder,
    Compare,
    Choose,
    Resize {
        is_signed: bool,
    },
    Reinterpret,
    AddWithCarry,
    WideMultiply {
        is_signed: bool,
    },
}

impl std::str::FromStr for Kind {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Ok(match name {
            ops::arith::CONSTANT => Self::Constant,
            ops::ub::POISON => Self::Poison,
            ops::arith::ADDI => Self::Binary(IAdd),
            ops::arith::SUBI => Self::Binary(ISub),
            ops::arith::MULI => Self::Binary(IMul),
            ops::arith::DIVSI => Self::Binary(SDiv),
            ops::arith::DIVUI => Self::Binary(UDiv),
            ops::arith::REMUI => Self::Binary(UMod),
            ops::arith::REMSI => Self::SignedRemainder,
            ops::arith::SHLI => Self::Binary(ShiftLeftLogical),
            ops::arith::SHRSI => Self::Binary(ShiftRightArithmetic),
            ops::arith::SHRUI => Self::Binary(ShiftRightLogical),
            ops::arith::ANDI => Self::Bitwise(BitwiseAnd, LogicalAnd),
            ops::arith::ORI => Self::Bitwise(BitwiseOr, LogicalOr),
            ops::arith::XORI => Self::Bitwise(BitwiseXor, LogicalNotEqual),
            ops::arith::MAXSI => Self::Extremum(GlslStd450Op::SMax),
            ops::arith::MAXUI => Self::Extremum(GlslStd450Op::UMax),
            ops::arith::MINSI => Self::Extremum(GlslStd450Op::SMin),
            ops::arith::MINUI => Self::Extremum(GlslStd450Op::UMin),
            ops::arith::CMPI => Self::Compare,
            ops::arith::SELECT => Self::Choose,
            ops::arith::EXTSI | ops::arith::INDEX_CAST => Self::Resize { is_signed: true },
            ops::arith::EXTUI | ops::arith::INDEX_CASTUI | ops::arith::TRUNCI => {
                Self::Resize { is_signed: false }
            }
            ops::arith::BITCAST => Self::Reinterpret,
            ops::arith::ADDUI_EXTENDED => Self::AddWithCarry,
            ops::arith::MULSI_EXTENDED => Self::WideMultiply { is_signed: true },
            ops::arith::MULUI_EXTENDED => Self::WideMultiply { is_signed: false },
            _ => return Err(strum::ParseError::VariantNotFound),
        })
    }
}

pub fn select(out: &mut TypedBuilder, kind: Kind, it: &Instruction) -> Result<Results> {
    if it.op.result().ty().is_index()
        && let Some(value) = index::select(out, kind, it.operands)?
    {
        return Ok(smallvec![value]);
    }
    let ty = it.result_types[0];
    let is_bool = |out: &TypedBuilder, ty| out.lane_kind(ty) == module::Kind::Bool;
    let value = match (kind, it.operands) {
        (Kind::Constant, _) => constant(out, it),
        (Kind::Poison, _) => out.constant(Undef, ty, &[]),
        (Kind::Binary(opcode), &[left, right]) => out.binary(opcode, left, right),
        (Kind::Bitwise(bitwise, logical), &[left, right]) => {
            out.binary(if is_bool(out, ty) { logical } else { bitwise }, left, right)
        }
        (Kind::Extremum(op), operands) => glsl::apply(out, op, operands),
        (Kind::SignedRemainder, &[left, right]) => signed_remainder(out, left, right),
        (Kind::Compare, operands) => {
            let known = if is_bool(out, operands[0].ty) {
                &[LogicalEqual, LogicalNotEqual][..]
            } else {
                &COMPARISONS
            };
            let opcode = it.op.integer("predicate").and_then(|number| known.get(number as usize));
            let opcode = *opcode.ok_or_else(|| untyped!("SPIR-V has no such comparison"))?;
            out.op(opcode, ty, &ids(operands))
        }
        (Kind::Choose, &[condition, then, otherwise]) => choose(out, condition, then, otherwise),
        (Kind::Resize { is_signed }, &[value]) => resize(out, value, is_signed, it),
        (Kind::Reinterpret, &[value]) => out.cast(value, ty),
        (Kind::AddWithCarry, &[left, right]) => {
            let sum = out.binary(IAdd, left, right)?;
            return Ok(smallvec![sum, out.test(ULessThan, &[sum, left])?]);
        }
        (Kind::WideMultiply { is_signed }, &[left, right]) => {
            return wide_multiply(out, left, right, is_signed);
        }
        _ => Err(untyped!("it has the wrong number of operands")),
    }?;
    Ok(smallvec![value])
}

fn constant(out: &mut TypedBuilder, it: &Instruction) -> Result<Typed> {
    let (ty, value) = (it.result_types[0], it.op.attribute("value"));
    let unknown = || untyped!("its value must be a number or `dense<...>`");
    match value.and_then(AttributeExt::to_integer) {
        Some(number) if it.op.result().ty().is_index() => {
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

/// The number that a scalar constant is.
pub fn known(out: &TypedBuilder, value: Typed, is_signed: bool) -> Option<i128> {
    let (bits, unused) = (out.known(value)?, 64 - out.bits(value.ty));
    Some(if is_signed { ((bits << unused) as i64 >> unused).into() } else { bits.into() })
}

/// The remainder is found by dividing, which overflows for the least integer and -1. A divisor of
/// 1 gives the same remainder.
fn signed_remainder(out: &mut TypedBuilder, left: Typed, right: Typed) -> Result<Typed> {
    if known(out, right, true).is_some_and(|divisor| divisor != -1) {
        return out.binary(SRem, left, right);
    }
    let (is_minus_one, one) = (out.test_number(IEqual, right, u64::MAX)?, out.number(right.ty, 1)?);
    let divisor = out.select(is_minus_one, one, right)?;
    out.binary(SRem, left, divisor)
}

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
    // So would an aggregate, and a cooperative matrix cannot be selected in any version.
    let (header, [arm, merge]) = (out.label, [(); 2].map(|()| out.module.new_id()));
    out.statement(SelectionMerge, &[merge, 0])?;
    out.statement(BranchConditional, &[condition.id, arm, merge])?;
    out.start_block(arm)?;
    out.statement(Branch, &[merge])?;
    out.start_block(merge)?;
    out.op(Phi, then.ty, &[then.id, arm, otherwise.id, header])
}

fn resize(
    out: &mut TypedBuilder,
    value: Typed,
    is_signed: bool,
    it: &Instruction,
) -> Result<Typed> {
    let (ty, result) = (it.result_types[0], it.op.result().ty());
    if !it.op.operand(0).ty().is_vector()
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

/// The low half of the product, and the high half.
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
