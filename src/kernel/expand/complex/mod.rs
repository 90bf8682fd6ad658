//! Expands the `complex` dialect as arithmetic on the real and imaginary parts.
//!
//! SPIR-V has no complex numbers. Each op takes its operands apart, applies a formula from
//! [`functions`], and puts the result together. `memory` later keeps the two parts as separate
//! values, so only the arithmetic costs instructions.
//!
//! ```text
//! %z = complex.add %x, %y    =>    %re = arith.addf (complex.re %x), (complex.re %y)
//!                                  %im = arith.addf (complex.im %x), (complex.im %y)
//!                                  %z = complex.create %re, %im
//! ```

mod functions;
mod real;

use std::cell::RefCell;

use self::functions::Complex;
use self::real::{Condition, Formula, Real};
use super::arith::convert;
use super::rewriter::{Expansion, Rewriter, Values};
use crate::mlir::{Type, TypeExt, TypeLike, Value, op_kinds, ops};
use crate::predicate::{FloatPredicate, IntPredicate};
use crate::spirv::Scalar;

op_kinds! {
    pub enum Kind {
        Abs = ops::complex::ABS,
        Add = ops::complex::ADD,
        Angle = ops::complex::ANGLE,
        Atan2 = ops::complex::ATAN2,
        Bitcast = ops::complex::BITCAST,
        Conj = ops::complex::CONJ,
        Cos = ops::complex::COS,
        Div = ops::complex::DIV,
        Eq = ops::complex::EQ,
        Exp = ops::complex::EXP,
        Expm1 = ops::complex::EXPM1,
        Log = ops::complex::LOG,
        Log1p = ops::complex::LOG1P,
        Mul = ops::complex::MUL,
        Neg = ops::complex::NEG,
        Neq = ops::complex::NEQ,
        Pow = ops::complex::POW,
        Powi = ops::complex::POWI,
        Rsqrt = ops::complex::RSQRT,
        Sign = ops::complex::SIGN,
        Sin = ops::complex::SIN,
        Sqrt = ops::complex::SQRT,
        Sub = ops::complex::SUB,
        Tan = ops::complex::TAN,
        Tanh = ops::complex::TANH,
    }
}

pub fn expand<'c>(rewriter: &mut Rewriter<'_, 'c>, kind: Kind) -> Expansion<'c> {
    use Kind::*;
    let (op, result) = (rewriter.source, rewriter.source.result().ty());
    if kind == Bitcast {
        return Ok(Some(vec![bitcast(rewriter, op.operand(0), result)]));
    }
    // Only these formulas run in the op's own type and with its fast-math flags. The others run in
    // at least f32, as a narrow float lacks the range or the digits for their steps. They also drop
    // the flags, as they make NaNs and infinities on purpose.
    let is_direct = matches!(kind, Add | Sub | Mul | Neg | Conj | Eq | Neq);
    let lane = op.operand(0).ty().lane();
    let single = rewriter.context.mlir_type(&Scalar::Float(32).into());
    let ty = if is_direct || lane.bit_width() >= Some(32) { lane } else { single };
    let mut parts = Vec::new();
    for operand in op.operands().filter(|operand| operand.ty().is_complex()) {
        parts.extend(split(rewriter, operand).map(|part| convert(rewriter, part, ty)));
    }
    let values = match kind {
        Powi => integer_power(rewriter, &parts, op.operand(1)),
        _ => {
            let fast_math = op.attribute("fastmath").filter(|_| is_direct);
            evaluate(&Formula { rewriter: RefCell::new(rewriter), ty, fast_math }, kind, &parts)
        }
    };
    let values =
        Vec::from_iter(values.into_iter().map(|part| convert(rewriter, part, result.lane())));
    Ok(Some(if result.is_complex() {
        vec![rewriter.op(ops::complex::CREATE, &values, result)]
    } else {
        values
    }))
}

fn split<'c>(rewriter: &mut Rewriter<'_, 'c>, number: Value<'c>) -> [Value<'c>; 2] {
    [ops::complex::RE, ops::complex::IM]
        .map(|name| rewriter.op(name, &[number], number.ty().lane()))
}

/// Returns the complex number whose parts are the first two of `parts`.
fn from_parts<'f, 'c>(formula: &'f Formula<'_, '_, 'c>, parts: &[Value<'c>]) -> Complex<'f, 'c> {
    Complex { re: Real(formula, parts[0]), im: Real(formula, parts[1]) }
}

/// Emits the formula for `kind`. It takes the parts of each operand, and returns those of the
/// result.
fn evaluate<'c>(formula: &Formula<'_, '_, 'c>, kind: Kind, parts: &[Value<'c>]) -> Values<'c> {
    // For an op of one operand, `w` is the same as `z` and is not used.
    let (z, w) = (from_parts(formula, parts), from_parts(formula, &parts[parts.len() - 2..]));
    let Complex { re, im } = match kind {
        Kind::Abs => return vec![z.abs().1],
        Kind::Angle => return vec![z.angle().1],
        Kind::Eq => return vec![(z.re.is(w.re) & z.im.is(w.im)).1],
        Kind::Neq => {
            return vec![
                (z.re.test(FloatPredicate::Une, w.re) | z.im.test(FloatPredicate::Une, w.im)).1,
            ];
        }
        Kind::Add => z.plus(w),
        Kind::Sub => z.minus(w),
        Kind::Mul => z.times(w),
        Kind::Div => z.over(w),
        Kind::Neg => z.negated(),
        Kind::Conj => z.conj(),
        Kind::Sign => z.sign(),
        Kind::Exp => z.exp(),
        Kind::Expm1 => z.exp_m1(),
        Kind::Log => z.ln(),
        Kind::Log1p => z.ln_1p(),
        Kind::Sqrt => z.sqrt(),
        Kind::Rsqrt => z.rsqrt(),
        Kind::Pow => z.pow(w),
        Kind::Sin => z.sin(),
        Kind::Cos => z.cos(),
        Kind::Tan => z.tan(),
        Kind::Tanh => z.tanh(),
        Kind::Atan2 => z.atan2(w),
        Kind::Bitcast | Kind::Powi => z,
    };
    vec![re.1, im.1]
}

/// Emits `complex.powi` by repeated squaring, which is exact wherever the products are.
fn integer_power<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    base: &[Value<'c>],
    exponent: Value<'c>,
) -> Values<'c> {
    let (ty, integer) = (base[0].ty(), exponent.ty());
    let (zero, one) = (rewriter.constant(integer, 0), rewriter.constant(integer, 1));
    let is_negative = rewriter.compare(IntPredicate::Slt, exponent, zero);
    let count = rewriter.op(ops::math::ABSI, &[exponent], integer);
    let unit = [rewriter.float(ty, 1.0), rewriter.float(ty, 0.0)];
    let base = rewriter.branch(is_negative, &[ty, ty], |rewriter, is_negative| match is_negative {
        true => {
            let formula = Formula { rewriter: RefCell::new(rewriter), ty, fast_math: None };
            evaluate(&formula, Kind::Div, &[&unit, base].concat())
        }
        false => base.to_vec(),
    });
    let bounds = [0, integer.bit_width().unwrap_or(32).into(), 1]
        .map(|it| rewriter.constant(rewriter.index, it));
    // The loop carries the product's two parts, the square's two, and the exponent's remaining
    // bits.
    let last =
        rewriter.repeat(bounds, &[&unit, &base[..], &[count]].concat(), |rewriter, _, carried| {
            let low_bit = rewriter.binary(ops::arith::ANDI, carried[4], one);
            let is_odd = rewriter.compare(IntPredicate::Ne, low_bit, zero);
            let count = rewriter.binary(ops::arith::SHRUI, carried[4], one);
            let formula = Formula { rewriter: RefCell::new(rewriter), ty, fast_math: None };
            let (product, square) =
                (from_parts(&formula, carried), from_parts(&formula, &carried[2..]));
            let product = product.or_where(Condition(&formula, is_odd), product.times(square));
            let square = square.times(square);
            vec![product.re.1, product.im.1, square.re.1, square.im.1, count]
        });
    last[..2].to_vec()
}

/// Emits `complex.bitcast`. The real part is the low half of the bits.
fn bitcast<'c>(rewriter: &mut Rewriter<'_, 'c>, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let cast = |rewriter: &mut Rewriter<'_, 'c>, value: Value<'c>, ty| match value.ty() == ty {
        true => value,
        false => rewriter.op(ops::arith::BITCAST, &[value], ty),
    };
    if value.ty() == ty || !(value.ty().is_complex() || ty.is_complex()) {
        return cast(rewriter, value, ty);
    }
    let complex = if ty.is_complex() { ty } else { value.ty() };
    let bits = complex.lane().bit_width().unwrap_or(32);
    let (half, whole) = (rewriter.integer_type(bits), rewriter.integer_type(2 * bits));
    let shift = rewriter.constant(whole, bits.into());
    let joined = match value.ty().is_complex() {
        true => {
            let [low, high] = split(rewriter, value).map(|part| {
                let part = cast(rewriter, part, half);
                rewriter.op(ops::arith::EXTUI, &[part], whole)
            });
            let high = rewriter.binary(ops::arith::SHLI, high, shift);
            rewriter.binary(ops::arith::ORI, high, low)
        }
        false => cast(rewriter, value, whole),
    };
    if !ty.is_complex() {
        return cast(rewriter, joined, ty);
    }
    let parts = [joined, rewriter.binary(ops::arith::SHRUI, joined, shift)].map(|part| {
        let part = rewriter.op(ops::arith::TRUNCI, &[part], half);
        cast(rewriter, part, ty.lane())
    });
    rewriter.op(ops::complex::CREATE, &parts, ty)
}
