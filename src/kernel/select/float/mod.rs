//! Selects the float ops of `arith`, and all of `math`.
//!
//! This file reads an op's attributes, and [`crate::spirv::shader`] writes what it computes.
//! Without fast-math flags an op means what IEEE 754 says, which is more than Vulkan promises by
//! default. So an op is kept from being fused, and its entry point asks for the float [`modes`]:
//!
//! ```text
//! %s = arith.addf %a, %b : f32    =>    OpDecorate %s NoContraction
//!                                       %s = OpFAdd %float %a %b
//! ```

mod modes;

use std::str::FromStr;

pub use self::modes::{StatedModes, declare_modes, note_widths};
use super::instruction::{Instruction, Results};
use crate::mlir::{Op, OpKinds, Type, TypeExt, TypeLike, Value, ops};
use crate::predicate::FloatPredicate;
use crate::spirv::module::{Result, Typed, TypedBuilder};
use crate::spirv::shader::convert::{self, Rounding};
use crate::spirv::shader::{self, Flags, Function};
use crate::spirv::words::Opcode::{self, *};

/// How a float op is written.
#[derive(Clone, Copy)]
pub enum Kind {
    Arithmetic(Opcode),
    Compare,
    Resize,
    FromInteger {
        is_signed: bool,
    },
    ToInteger {
        is_signed: bool,
    },
    SinCos,
    /// A function of the shader library, which has the same name as the op.
    Function(Function),
}

impl FromStr for Kind {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Ok(match name {
            ops::arith::ADDF => Self::Arithmetic(FAdd),
            ops::arith::SUBF => Self::Arithmetic(FSub),
            ops::arith::MULF => Self::Arithmetic(FMul),
            ops::arith::DIVF => Self::Arithmetic(FDiv),
            ops::arith::NEGF => Self::Arithmetic(FNegate),
            ops::arith::CMPF => Self::Compare,
            ops::arith::EXTF | ops::arith::TRUNCF => Self::Resize,
            ops::arith::SITOFP => Self::FromInteger { is_signed: true },
            ops::arith::UITOFP => Self::FromInteger { is_signed: false },
            ops::arith::FPTOSI => Self::ToInteger { is_signed: true },
            ops::arith::FPTOUI => Self::ToInteger { is_signed: false },
            ops::math::SINCOS => Self::SinCos,
            _ => match name.split_once('.') {
                Some(("arith" | "math", function)) => Self::Function(function.parse()?),
                _ => return Err(strum::ParseError::VariantNotFound),
            },
        })
    }
}

/// Recognises float ops before selection, for the optimiser's survey.
#[derive(Default)]
pub struct FloatOps<'c>(OpKinds<'c, Kind>);

impl<'c> FloatOps<'c> {
    /// Returns the widths of a float op's first operand and result, which each get execution
    /// [`modes`]. A width is None if that value is no float, and both are for any other op.
    pub fn widths(&mut self, op: Op<'c>) -> [Option<u32>; 2] {
        let width = |value: Value| Some(value.ty().lane()).filter(Type::is_float)?.bit_width();
        self.0.of(op).map_or([None; 2], |_| [op.operand(0), op.result()].map(width))
    }
}

pub fn select(out: &mut TypedBuilder, kind: Kind, inst: &Instruction) -> Result<Results> {
    let (first, ty) = (inst.operands[0], inst.result_types[0]);
    modes::note_widths(out, [first.ty, ty]);
    let result = match kind {
        Kind::Arithmetic(opcode) => arithmetic(out, opcode, inst),
        Kind::Compare => compare(out, inst),
        Kind::Resize => convert::float_to_float(out, first, ty, rounding(inst.op)?),
        Kind::FromInteger { is_signed } => convert::integer_to_float(out, first, ty, is_signed),
        Kind::ToInteger { is_signed } => {
            convert::exact_float_to_integer(out, first, ty, is_signed, flags(inst, inst.op))
        }
        Kind::Function(function) => function.apply(out, flags(inst, inst.op), inst.operands),
        Kind::SinCos => {
            let apply =
                |function: Function| function.apply(out, flags(inst, inst.op), inst.operands);
            return [Function::Sin, Function::Cos].into_iter().map(apply).collect();
        }
    }?;
    Ok([result][..].into())
}

/// Returns the fast-math flags of `op`, which is the instruction's own op or a neighbour.
fn flags<'c>(inst: &Instruction<'_, 'c>, op: Op<'c>) -> Flags {
    if inst.fast_math {
        return Flags::FAST;
    }
    let syntax = inst.context.syntax_of(op, "fastmath");
    let has = |flag| syntax.words().any(|word| word == flag || word == "fast");
    Flags {
        may_regroup: has("reassoc"),
        may_fuse: has("contract"),
        may_approximate: has("afn"),
        may_use_reciprocal: has("arcp"),
        has_no_nans: has("nnan"),
        ignores_sign_of_zero: has("nsz"),
    }
}

/// Writes a basic operation. A product and a sum may fuse only if both have the flag `contract`.
fn arithmetic<'c>(
    out: &mut TypedBuilder,
    opcode: Opcode,
    inst: &Instruction<'_, 'c>,
) -> Result<Typed> {
    let is_constant = |value: Value| value.defining_op().is_some_and(|op| op.operand_count() == 0);
    let are_constant = [0, 1].map(|index| inst.op.operands().nth(index).is_some_and(is_constant));
    let fuses = |other: Op<'c>, names: &[&str]| {
        names.contains(&other.name()) && flags(inst, other).may_fuse
    };
    let is_fusible = || match opcode {
        FMul => {
            let uses = inst.op.result().uses();
            uses.into_iter().any(|(user, _)| fuses(user, &[ops::arith::ADDF, ops::arith::SUBF]))
        }
        FAdd | FSub => {
            let mut sources = inst.op.operands().filter_map(|operand| operand.defining_op());
            sources.any(|source| fuses(source, &[ops::arith::MULF]))
        }
        _ => false,
    };
    shader::arithmetic(out, opcode, flags(inst, inst.op), inst.operands, are_constant, is_fusible)
}

/// Writes `arith.cmpf`.
fn compare(out: &mut TypedBuilder, inst: &Instruction) -> Result<Typed> {
    let opcode = match inst.op.integer("predicate").and_then(FloatPredicate::from_repr) {
        Some(FloatPredicate::False) => return out.number(inst.result_types[0], 0),
        Some(FloatPredicate::Oeq) => FOrdEqual,
        Some(FloatPredicate::Ogt) => FOrdGreaterThan,
        Some(FloatPredicate::Oge) => FOrdGreaterThanEqual,
        Some(FloatPredicate::Olt) => FOrdLessThan,
        Some(FloatPredicate::Ole) => FOrdLessThanEqual,
        Some(FloatPredicate::One) => FOrdNotEqual,
        Some(FloatPredicate::Ord) => Ordered,
        Some(FloatPredicate::Ueq) => FUnordEqual,
        Some(FloatPredicate::Ugt) => FUnordGreaterThan,
        Some(FloatPredicate::Uge) => FUnordGreaterThanEqual,
        Some(FloatPredicate::Ult) => FUnordLessThan,
        Some(FloatPredicate::Ule) => FUnordLessThanEqual,
        Some(FloatPredicate::Une) => FUnordNotEqual,
        Some(FloatPredicate::Uno) => Unordered,
        Some(FloatPredicate::True) => return out.number(inst.result_types[0], 1),
        None => return Err(unsupported!("spirvane does not know its predicate")),
    };
    shader::compare(out, opcode, inst.operands[0], inst.operands[1])
}

fn rounding(op: Op) -> Result<Rounding> {
    Ok(match op.integer("roundingmode") {
        None | Some(0) => Rounding::NearestEven,
        Some(1) => Rounding::Downward,
        Some(2) => Rounding::Upward,
        Some(3) => Rounding::TowardZero,
        Some(4) => Rounding::NearestAway,
        _ => return Err(unsupported!("spirvane does not know its rounding mode")),
    })
}
