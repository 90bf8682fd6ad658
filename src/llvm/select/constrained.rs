//! The intrinsics that name a rounding mode: `llvm.experimental.constrained.*` and
//! `llvm.fptrunc.round`.
//!
//! OpenCL's arithmetic always rounds to nearest and raises no exceptions, so these are the plain
//! operations. Only a conversion has a choice, through the `FPRoundingMode` decoration. Any other
//! request for another mode is refused.

use khronos::{Decoration, FPRoundingMode};

use super::conversions::bool_as_word;
use super::helpers::Helpers;
use super::operands::Operands;
use crate::llvm::Result;
use crate::llvm::ir::Instruction;
use crate::spirv::module::{Typed, ids};
use crate::spirv::text::opcode_named;
use crate::spirv::words::Opcode::*;
use crate::spirv::words::{Id, Opcode};

const CONVERSIONS: [(&str, Opcode); 7] = [
    ("fpext", FConvert),
    ("fptosi", ConvertFToS),
    ("fptoui", ConvertFToU),
    ("fptrunc", FConvert),
    ("fptrunc.round", FConvert),
    ("sitofp", ConvertSToF),
    ("uitofp", ConvertUToF),
];

const ARITHMETIC: [(&str, Opcode); 5] =
    [("fadd", FAdd), ("fsub", FSub), ("fmul", FMul), ("fdiv", FDiv), ("frem", FRem)];

const ROUNDINGS: [(&[u8], FPRoundingMode); 4] = [
    (b"round.tonearest", FPRoundingMode::RTE),
    (b"round.towardzero", FPRoundingMode::RTZ),
    (b"round.upward", FPRoundingMode::RTP),
    (b"round.downward", FPRoundingMode::RTN),
];

/// Returns the opcode for the name of an `fcmp` predicate, such as `olt`.
fn comparison(predicate: &[u8]) -> Option<Opcode> {
    // The first letter says ordered or unordered, except in `ord` and `uno`, which are whole names.
    let relation = match predicate.get(1..)? {
        b"rd" => return Some(Ordered),
        b"no" => return Some(Unordered),
        b"eq" => "Equal",
        b"ne" => "NotEqual",
        b"gt" => "GreaterThan",
        b"ge" => "GreaterThanEqual",
        b"lt" => "LessThan",
        _ => "LessThanEqual",
    };
    opcode_named(&format!("F{}{relation}", if predicate[0] == b'o' { "Ord" } else { "Unord" }))
}

/// Selects one of these intrinsics, which returns a `ty`. `name` is without
/// `experimental.constrained.`.
pub fn select_constrained<'m>(
    cx: &mut Operands<'_, 'm>,
    helpers: &mut Helpers,
    call: Instruction<'m>,
    name: &str,
    ty: Id,
) -> Result<Typed> {
    let (values, strings): (Vec<_>, Vec<_>) =
        call.arguments().partition(|it| it.string().is_empty());
    let values: Vec<_> = values.into_iter().map(|it| cx.operand(it)).collect::<Result<_>>()?;
    // The first string is a rounding mode, a predicate, or how to treat exceptions.
    let named = strings.first().map_or(&[][..], |it| it.string());
    let rounding = ROUNDINGS.iter().find(|it| it.0 == named).map(|it| it.1);
    let find = |table: &[(&str, Opcode)]| table.iter().find(|it| it.0 == name).map(|it| it.1);
    let is_conversion = find(&CONVERSIONS).is_some();
    if named == b"round.tonearestaway"
        || !is_conversion && rounding.is_some_and(|it| it != FPRoundingMode::RTE)
    {
        return Err(unsupported!("core SPIR-V cannot round llvm.{name} in that way"));
    }
    let compared = || comparison(named).filter(|_| name.starts_with("fcmp"));
    let opcode = find(&CONVERSIONS).or(find(&ARITHMETIC)).or_else(compared);
    let Some(opcode) = opcode.filter(|_| !values.is_empty()) else {
        return cx.math(helpers).computation(name, ty, &values);
    };
    if opcode == FConvert && values[0].ty == ty {
        return Ok(values[0]);
    }
    let operands =
        [bool_as_word(cx.out, values[0], if opcode == ConvertSToF { u64::MAX } else { 1 })?];
    let emitted = cx.out.op(opcode, ty, &ids(&[&operands, &values[1..]].concat()))?;
    if let Some(mode) = rounding.filter(|_| is_conversion) {
        cx.out.decorate(emitted.id, Decoration::FPRoundingMode, &[mode as u32])?;
    }
    Ok(emitted)
}
