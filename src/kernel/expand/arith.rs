//! Expands the ops of `arith` that simpler ones define: divisions that round up or down, and scaled
//! conversions. It also turns the `llvm` dialect's undefined numbers into zeros, and unrealized
//! casts that only change signedness into bitcasts.
//!
//! ```text
//! %q = arith.floordivsi %a, %c3 : index    =>    %t = arith.divsi %a, %c3
//!                                                %r = arith.remsi %a, %c3
//!                                                %q = %r < 0 ? %t - 1 : %t
//! ```
//!
//! The `affine`, `index` and `complex` dialects are expanded with the same divisions and
//! conversions.

use super::rewriter::{Expansion, Result, Rewriter};
use crate::mlir::{NewOp, Type, TypeExt, TypeLike, Value, op_kinds, ops};
use crate::passes::emitter::constant_value;
use crate::predicate::IntPredicate::{Ne, Sgt, Slt};
use crate::spirv;

op_kinds! {
    pub enum Kind {
        SignedCeiling = ops::arith::CEILDIVSI,
        UnsignedCeiling = ops::arith::CEILDIVUI,
        Floor = ops::arith::FLOORDIVSI,
        ScaleUp = ops::arith::SCALING_EXTF,
        ScaleDown = ops::arith::SCALING_TRUNCF,
        Undefined = ops::other::LLVM_UNDEF | ops::other::LLVM_POISON,
        Cast = ops::builtin::UNREALIZED_CONVERSION_CAST,
    }
}

/// Which way a quotient is rounded.
#[derive(Clone, Copy, PartialEq)]
pub enum QuotientRounding {
    Down,
    Up,
    UnsignedUp,
}

pub fn expand<'c>(rewriter: &mut Rewriter<'_, 'c>, kind: Kind) -> Expansion<'c> {
    let op = rewriter.source;
    let [result] = Vec::from_iter(op.results())[..] else { return Ok(None) };
    let ty = result.ty();
    let value = match (kind, &Vec::from_iter(op.operands())[..]) {
        (Kind::SignedCeiling, &[left, right]) => {
            divide(rewriter, QuotientRounding::Up, left, right)
        }
        (Kind::UnsignedCeiling, &[left, right]) => {
            divide(rewriter, QuotientRounding::UnsignedUp, left, right)
        }
        (Kind::Floor, &[left, right]) => divide(rewriter, QuotientRounding::Down, left, right),
        (Kind::ScaleUp, &[input, scale]) => {
            let (input, scale) = (convert(rewriter, input, ty), power_of_two(rewriter, scale, ty)?);
            float_op(rewriter, ops::arith::MULF, &[input, scale], ty)
        }
        (Kind::ScaleDown, &[input, scale]) => {
            let scale = power_of_two(rewriter, scale, input.ty())?;
            let scaled = float_op(rewriter, ops::arith::DIVF, &[input, scale], input.ty());
            float_op(rewriter, ops::arith::TRUNCF, &[scaled], ty)
        }
        (Kind::Undefined, _) if ty.lane().bit_width().is_some() => rewriter.constant(ty, 0),
        // Front ends that have signed and unsigned types reach `arith` by such casts.
        (Kind::Cast, &[value]) if signless(rewriter, value.ty()) == signless(rewriter, ty) => {
            change_signedness(rewriter, value, ty)
        }
        _ => return Ok(None),
    };
    Ok(Some(vec![value]))
}

/// Emits a division that rounds up or down. It corrects the truncated quotient by one where the
/// remainder calls for it, so no step can overflow.
pub fn divide<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    rounding: QuotientRounding,
    left: Value<'c>,
    right: Value<'c>,
) -> Value<'c> {
    let ty = left.ty();
    let divisor = constant_value(right).filter(|&divisor| divisor > 0 && ty.bit_width() != Some(1));
    if let Some(shift) = divisor.and_then(exact_log2).filter(|_| rounding == QuotientRounding::Down)
    {
        let shift = rewriter.constant(ty, shift);
        return rewriter.fold(ops::arith::SHRSI, left, shift);
    }
    let name = if rounding == QuotientRounding::UnsignedUp {
        ops::arith::DIVUI
    } else {
        ops::arith::DIVSI
    };
    let quotient = rewriter.binary(name, left, right);
    // The optimiser can tell the sign of `arith.remsi` from that of its dividend, so that op is
    // used for an index and a positive constant divisor. On a wide type it would cost a second
    // division, so in all other cases the remainder is `left - quotient * right`.
    let remainder =
        if divisor.is_some() && ty.is_index() && rounding != QuotientRounding::UnsignedUp {
            rewriter.binary(ops::arith::REMSI, left, right)
        } else {
            let whole = rewriter.binary(ops::arith::MULI, quotient, right);
            rewriter.binary(ops::arith::SUBI, left, whole)
        };
    let (zero, one) = (rewriter.constant(ty, 0), rewriter.constant(ty, 1));
    let is_off = match (rounding, divisor) {
        (QuotientRounding::UnsignedUp, _) => rewriter.compare(Ne, remainder, zero),
        (QuotientRounding::Down, Some(_)) => rewriter.compare(Slt, remainder, zero),
        (QuotientRounding::Up, Some(_)) => rewriter.compare(Sgt, remainder, zero),
        (_, None) => {
            // The fraction that truncation dropped has the sign of `remainder / right`.
            let above = rewriter.compare(Sgt, remainder, zero);
            let below = rewriter.compare(Slt, remainder, zero);
            let is_negative = rewriter.compare(Slt, right, zero);
            match rounding {
                QuotientRounding::Down => rewriter.select(is_negative, above, below),
                _ => rewriter.select(is_negative, below, above),
            }
        }
    };
    let step = if rounding == QuotientRounding::Down { ops::arith::SUBI } else { ops::arith::ADDI };
    let next = rewriter.binary(step, quotient, one);
    rewriter.select(is_off, next, quotient)
}

/// Emits the remainder that is never negative. `right` must be positive.
pub fn modulo<'c>(rewriter: &mut Rewriter<'_, 'c>, left: Value<'c>, right: Value<'c>) -> Value<'c> {
    if let Some(shift) = constant_value(right).and_then(exact_log2) {
        let mask = rewriter.constant(left.ty(), (1 << shift) - 1);
        return rewriter.fold(ops::arith::ANDI, left, mask);
    }
    let (remainder, zero) =
        (rewriter.binary(ops::arith::REMSI, left, right), rewriter.constant(left.ty(), 0));
    let is_negative = rewriter.compare(Slt, remainder, zero);
    let raised = rewriter.binary(ops::arith::ADDI, remainder, right);
    rewriter.select(is_negative, raised, remainder)
}

/// Returns the logarithm of a power of two that fits in an `index`. A shift by any more would be
/// undefined.
fn exact_log2(number: i64) -> Option<i64> {
    let number = i32::try_from(number).ok().filter(|number| *number > 0)?;
    (number.count_ones() == 1).then(|| number.ilog2().into())
}

/// Emits a float op with the source op's fast-math flags, and for a truncation its rounding mode.
fn float_op<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    name: &'c str,
    operands: &[Value<'c>],
    ty: Type<'c>,
) -> Value<'c> {
    let kept = ["fastmath", "roundingmode"].into_iter().take(if name == ops::arith::TRUNCF {
        2
    } else {
        1
    });
    let attributes =
        Vec::from_iter(kept.filter_map(|key| Some((key, rewriter.source.attribute(key)?))));
    rewriter.insert(NewOp::new(name, operands).attributes(&attributes).result(ty)).result()
}

/// Converts from any float type to any other. Two formats of one width go through f32.
pub fn convert<'c>(rewriter: &mut Rewriter<'_, 'c>, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
    match value.ty().lane().bit_width().cmp(&ty.lane().bit_width()) {
        _ if value.ty() == ty => value,
        std::cmp::Ordering::Less => rewriter.op(ops::arith::EXTF, &[value], ty),
        std::cmp::Ordering::Greater => rewriter.op(ops::arith::TRUNCF, &[value], ty),
        std::cmp::Ordering::Equal => {
            let single = rewriter.context.mlir_type(&spirv::Scalar::Float(32).into());
            let wide = rewriter.op(ops::arith::EXTF, &[value], ty.with_lane(single));
            rewriter.op(ops::arith::TRUNCF, &[wide], ty)
        }
    }
}

/// Converts `scale` to `ty` by way of `f8E8M0FNU`, as the scaling ops use only its exponent.
fn power_of_two<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    scale: Value<'c>,
    ty: Type<'c>,
) -> Result<Value<'c>> {
    let exponent = rewriter.expect(rewriter.context.parse_type("f8E8M0FNU"))?;
    let exponent = convert(rewriter, scale, scale.ty().with_lane(exponent));
    Ok(convert(rewriter, exponent, ty))
}

/// Returns `i8` for `si8` or `ui8`, and so on, in vectors too. Any other type stays as it is.
pub fn signless<'c>(rewriter: &Rewriter<'_, 'c>, ty: Type<'c>) -> Type<'c> {
    let bits = ty.lane().bit_width().filter(|_| ty.lane().is_integer() && !ty.is_complex());
    bits.map_or(ty, |bits| ty.with_lane(rewriter.integer_type(bits)))
}

/// Casts `value` to `ty`, which differs from its type in signedness at most.
pub fn change_signedness<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    value: Value<'c>,
    ty: Type<'c>,
) -> Value<'c> {
    let is_native = |ty: &spirv::Type| {
        matches!(ty, spirv::Type::Scalar(_) | spirv::Type::Vector(_, 2..=4))
            && rewriter.target.allows_value(ty)
    };
    match rewriter.context.spirv_type(ty) {
        _ if value.ty() == ty => value,
        Ok(native) if is_native(&native) => rewriter.op(ops::spirv::BITCAST, &[value], ty),
        // `arith.bitcast` is not valid on signed or unsigned types. But the target lacks this type,
        // so `memory` removes the op when it emulates the type.
        _ => rewriter.op(ops::arith::BITCAST, &[value], ty),
    }
}
