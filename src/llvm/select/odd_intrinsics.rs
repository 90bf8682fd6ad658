//! Selects intrinsics and reductions on integers of odd widths.
//!
//! Most would give the wrong answer on the [carrier](super::odd_integers) as it is, because they
//! depend on where the top bit lies. So the integer is shifted to the top of its carrier, where it
//! overflows and saturates just as the carrier does, and the result is shifted back.
//!
//! ```text
//! llvm.uadd.sat.i24(%a, %b)           u_add_sat(%a << 8, %b << 8) >> 8, in 32 bits
//! ```

use super::conversions::low_bits;
use super::helpers::Helpers;
use super::legality::unsupported_width;
use super::math::Math;
use super::odd_integers::{
    Integer, extend, magnitude_and_sign, odd_binary, odd_comparison, odd_constant, resize_integer,
    wide_product_overflows,
};
use super::operands::Operands;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, TypeKind};
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::Id;
use crate::spirv::words::Opcode::*;

/// Selects a call to the intrinsic `name`, which involves the odd width `bits`.
pub fn odd_call<'m>(
    cx: &mut Operands<'_, 'm>,
    helpers: &mut Helpers,
    call: Instruction<'m>,
    name: &str,
    bits: u32,
) -> Result<Typed> {
    let operands = call.arguments().map(|it| cx.integer(it, bits));
    let operands: Vec<_> = operands.collect::<Result<_>>()?;
    if let ("scmp" | "ucmp", TypeKind::Int(width @ ..=128), &[a, b]) =
        (name, call.value().ty().lane().kind(), &operands[..])
    {
        return odd_three_way_comparison(cx.out, name == "scmp", width, a, b);
    }
    let ty = cx.type_of(call.value())?;
    odd_intrinsic(&mut cx.math(helpers), name, &operands, ty, bits)
}

/// Combines odd integers in order, as `llvm.vector.reduce.NAME` does.
pub fn reduce_odd(math: &mut Math, name: &str, terms: &[Typed], bits: u32) -> Result<Typed> {
    terms[1..].iter().try_fold(terms[0], |sum, &term| {
        odd_intrinsic(math, name, &[sum, term].map(|it| Integer::new(it, bits)), sum.ty, bits)
    })
}

/// Emits `scmp` or `ucmp`, whose result has `width` bits.
fn odd_three_way_comparison(
    out: &mut TypedBuilder,
    is_signed: bool,
    width: u32,
    a: Integer,
    b: Integer,
) -> Result<Typed> {
    let less = (if is_signed { SLessThan } else { ULessThan }, is_signed);
    let (is_less, is_greater) =
        (odd_comparison(out, less, a, b)?, odd_comparison(out, less, b, a)?);
    let byte = out.ty(Kind::Int(8))?;
    let above = out.bool_to_number(is_greater, byte, 1)?;
    let below = out.bool_to_number(is_less, byte, u64::MAX)?;
    let order = out.binary(BitwiseXor, above, below)?;
    resize_integer(out, Integer::new(order, 8), width, true)
}

/// Emits an intrinsic, or the operation that a reduction combines its terms with.
fn odd_intrinsic(
    math: &mut Math,
    name: &str,
    operands: &[Integer],
    ty: Id,
    bits: u32,
) -> Result<Typed> {
    let binaries =
        [("add", IAdd), ("mul", IMul), ("and", BitwiseAnd), ("or", BitwiseOr), ("xor", BitwiseXor)];
    let choices =
        [("umin", ULessThan), ("umax", UGreaterThan), ("smin", SLessThan), ("smax", SGreaterThan)];
    let find =
        |table: &[(&str, _)]| table.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
    match (name, find(&binaries), find(&choices), operands) {
        (_, Some(opcode), _, &[a, b]) => odd_binary(math.out, math.flavour, opcode, [a, b], false),
        (_, _, Some(opcode), &[a, b]) => {
            let is_first = odd_comparison(math.out, (opcode, name.starts_with('s')), a, b)?;
            math.out.select(is_first, a.value, b.value)
        }
        ("expect", .., &[a, _]) => Ok(a.value),
        (
            "sadd.with.overflow" | "uadd.with.overflow" | "ssub.with.overflow"
            | "usub.with.overflow",
            ..,
            &[a, b],
        ) if bits > 64 => {
            let (is_signed, is_sum) = (name.starts_with('s'), name.contains("add."));
            let opcode = if is_sum { IAdd } else { ISub };
            let result =
                Integer::new(odd_binary(math.out, math.flavour, opcode, [a, b], false)?, bits);
            // Without overflow, a sum is less than `a`, and a difference greater, exactly when `b`
            // is negative.
            let less = (if is_signed { SLessThan } else { ULessThan }, is_signed);
            let (low, high) = if is_sum { (result, a) } else { (a, result) };
            let (is_below, zero) =
                (odd_comparison(math.out, less, low, high)?, odd_constant(math.out, 0, bits)?);
            let is_negative = odd_comparison(math.out, less, b, Integer::new(zero, bits))?;
            let has_wrapped = math.out.binary(LogicalNotEqual, is_below, is_negative)?;
            math.out.build_struct(ty, &[result.value, has_wrapped])
        }
        ("smul.with.overflow" | "umul.with.overflow", .., &[a, b]) if bits > 64 => {
            let product = odd_binary(math.out, math.flavour, IMul, [a, b], false)?;
            let has_wrapped =
                wide_product_overflows(math.out, math.flavour, [a, b], name.starts_with('s'))?;
            math.out.build_struct(ty, &[product, has_wrapped])
        }
        ("abs", .., &[a, _]) if bits > 64 => Ok(magnitude_and_sign(math.out, math.flavour, a)?.0),
        _ if bits > 64 => Err(unsupported_width(bits)),
        ("fshl" | "fshr", .., &[high, low, amount]) => {
            let amount = math.out.with_number(UMod, amount.value, bits.into())?;
            let all = math.out.number(ty, bits.into())?;
            let rest = math.out.binary(ISub, all, amount)?;
            let (up, down) = if name == "fshl" { (amount, rest) } else { (rest, amount) };
            let high = math.out.binary(ShiftLeftLogical, high.value, up)?;
            let low = math.out.binary(ShiftRightLogical, low.value, down)?;
            math.out
                .binary(BitwiseOr, high, low)
                .and_then(|emitted| low_bits(math.out, emitted, bits))
        }
        (.., &[first, ref rest @ ..]) => {
            left_aligned_intrinsic(math, name, first, rest.first().copied(), ty)
        }
        _ => Err(unsupported_width(bits)),
    }
}

/// Emits an intrinsic on the carrier, with the integer's bits moved to where the intrinsic needs
/// them. For `ctlz` and `cttz`, a bit just past the integer is set, so that the count cannot exceed
/// its width.
fn left_aligned_intrinsic(
    math: &mut Math,
    name: &str,
    a: Integer,
    b: Option<Integer>,
    ty: Id,
) -> Result<Typed> {
    let spare = u64::from(math.out.bits(a.value.ty) - a.bits);
    let raised = math.out.with_number(ShiftLeftLogical, a.value, spare)?;
    let (operands, shift_back) = match (name, b) {
        ("ctpop", _) => (vec![a.value], 0),
        ("ctlz", _) => (vec![math.out.with_number(BitwiseOr, raised, (1 << spare) - 1)?], 0),
        ("cttz", _) => (vec![math.out.with_number(BitwiseOr, a.value, 1 << a.bits)?], 0),
        ("bitreverse" | "bswap", _) => (vec![raised], 0),
        ("abs", _) => (vec![raised], spare),
        ("smul.with.overflow" | "umul.with.overflow" | "sshl.sat" | "ushl.sat", Some(b)) => {
            (vec![raised, extend(math.out, b, name.starts_with("smul"))?], spare)
        }
        (_, Some(b)) if name.ends_with(".sat") || name.ends_with(".with.overflow") => {
            (vec![raised, math.out.with_number(ShiftLeftLogical, b.value, spare)?], spare)
        }
        _ => return Err(unsupported_width(a.bits)),
    };
    let emitted = math.computation(name, ty, &operands)?;
    if ty == a.value.ty {
        return math.out.with_number(ShiftRightLogical, emitted, shift_back);
    }
    // A `with.overflow` intrinsic returns a struct, and only its first member is shifted back.
    let number = math.out.extract(emitted, &[0])?;
    let number = math.out.with_number(ShiftRightLogical, number, shift_back)?;
    math.out.op(CompositeInsert, ty, &[number.id, emitted.id, 0])
}
