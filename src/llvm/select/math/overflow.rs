//! The integer intrinsics that report overflow, saturate a shift, or compare three ways. It also
//! has the intrinsics on `i1`, which become logical operations, as SPIR-V has no arithmetic on
//! bools.

use crate::llvm::Result;
use crate::llvm::select::conversions::bool_as_word;
use crate::llvm::select::flavour::Flavour;
use crate::llvm::select::intrinsic_names::unknown_intrinsic;
use crate::spirv::module::{Convention, Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// Emits `llvm.NAME.with.overflow`, and returns the wrapped result and whether it has wrapped.
pub fn with_overflow(
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour,
    name: &str,
    a: Typed,
    b: Typed,
) -> Result<[Typed; 2]> {
    use Opcode::*;
    if out.convention == Convention::Shader && matches!(name, "uadd" | "usub") {
        let opcode = if name == "uadd" { IAddCarry } else { ISubBorrow };
        let ty = out.ty(Kind::Struct([a.ty; 2].into()))?;
        let pair = out.op(opcode, ty, &[a.id, b.id])?;
        let (result, carry) = (out.extract(pair, &[0])?, out.extract(pair, &[1])?);
        return Ok([result, out.test_number(INotEqual, carry, 0)?]);
    }
    let opcode = match name {
        "sadd" | "uadd" => IAdd,
        "ssub" | "usub" => ISub,
        "smul" | "umul" => IMul,
        _ => return Err(unknown_intrinsic(&format!("{name}.with.overflow"))),
    };
    let result = out.binary(opcode, a, b)?;
    let has_wrapped = match name {
        "uadd" => out.test(ULessThan, &[result, a])?,
        "usub" => out.test(ULessThan, &[a, b])?,
        "sadd" | "ssub" => {
            let has_fallen = out.test(SLessThan, &[result, a])?;
            let should_fall =
                out.test_number(if name == "sadd" { SLessThan } else { SGreaterThan }, b, 0)?;
            out.test(LogicalNotEqual, &[has_fallen, should_fall])?
        }
        "umul" => flavour
            .math_like(out, "u_mul_hi", &[a, b])
            .and_then(|high| out.test_number(INotEqual, high, 0))?,
        _ => {
            // A signed product fits if its high half only repeats the sign of its low half.
            let signs =
                out.with_number(ShiftRightArithmetic, result, (out.bits(a.ty) - 1).into())?;
            flavour
                .math_like(out, "s_mul_hi", &[a, b])
                .and_then(|high| out.test(INotEqual, &[high, signs]))?
        }
    };
    Ok([result, has_wrapped])
}

/// Emits `sshl.sat` or `ushl.sat`. The shift has overflowed if shifting back gives another number.
pub fn saturating_shift(
    out: &mut TypedBuilder,
    is_signed: bool,
    value: Typed,
    count: Typed,
) -> Result<Typed> {
    use Opcode::*;
    let shifted = out.binary(ShiftLeftLogical, value, count)?;
    let back = out.binary(
        if is_signed { ShiftRightArithmetic } else { ShiftRightLogical },
        shifted,
        count,
    )?;
    let (fits, last) = (out.test(IEqual, &[back, value])?, u64::from(out.bits(value.ty) - 1));
    // A signed shift saturates to the least number if `value` is negative, and else to the
    // greatest.
    let limit = if is_signed {
        let signs = out.with_number(ShiftRightArithmetic, value, last)?;
        out.with_number(BitwiseXor, signs, (1 << last) - 1)?
    } else {
        out.number(value.ty, u64::MAX)?
    };
    out.select(fits, shifted, limit)
}

/// Emits `scmp` or `ucmp`, which return -1, 0 or 1 as a `ty`.
pub fn three_way_comparison(
    out: &mut TypedBuilder,
    is_signed: bool,
    ty: Id,
    a: Typed,
    b: Typed,
) -> Result<Typed> {
    let (less, truth) =
        if is_signed { (Opcode::SLessThan, u64::MAX) } else { (Opcode::ULessThan, 1) };
    let (a, b) = (bool_as_word(out, a, truth)?, bool_as_word(out, b, truth)?);
    let (is_less, is_greater) = (out.test(less, &[a, b])?, out.test(less, &[b, a])?);
    let above = out.bool_to_number(is_greater, ty, 1)?;
    // NVIDIA's Vulkan driver can fail to compile a select or a difference here.
    if out.convention == Convention::Shader {
        let below = out.bool_to_number(is_less, ty, u64::MAX)?;
        return out.binary(Opcode::BitwiseXor, above, below);
    }
    let minus_one = out.number(ty, u64::MAX)?;
    out.select(is_less, minus_one, above)
}

/// Emits an intrinsic on `i1`, or returns `None` for an unknown name. True is 1 to an unsigned
/// intrinsic, and -1 to a signed one.
pub fn intrinsic_on_bools(
    out: &mut TypedBuilder,
    name: &str,
    ty: Id,
    arguments: &[Typed],
) -> Result<Option<Typed>> {
    use Opcode::*;
    let (a, b) = (arguments[0], arguments[arguments.len().min(2) - 1]);
    let mut and_not =
        |a, b| out.test(LogicalNot, &[b]).and_then(|it| out.binary(LogicalAnd, a, it));
    let emitted = match name {
        "abs" | "ctpop" | "bitreverse" | "fshl" | "sshl.sat" | "ushl.sat" => Ok(a),
        "fshr" => Ok(b),
        "usub.sat" | "ssub.sat" => and_not(a, b),
        "usub.with.overflow" | "ssub.with.overflow" => {
            let members = [and_not(b, a)?, out.binary(LogicalNotEqual, a, b)?];
            out.build_struct(ty, &[members[1], members[0]])
        }
        "ctlz" | "cttz" => out.test(LogicalNot, &[a]),
        "umax" | "smin" | "uadd.sat" | "sadd.sat" => out.binary(LogicalOr, a, b),
        "umin" | "smax" => out.binary(LogicalAnd, a, b),
        "uadd.with.overflow" | "sadd.with.overflow" | "umul.with.overflow"
        | "smul.with.overflow" => {
            let both = out.binary(LogicalAnd, a, b)?;
            let members = match &name[..4] {
                "umul" => [both, out.number(a.ty, 0)?],
                "smul" => [both, both],
                _ => [out.binary(LogicalNotEqual, a, b)?, both],
            };
            out.build_struct(ty, &members)
        }

        _ => return Ok(None),
    };
    emitted.map(Some)
}
