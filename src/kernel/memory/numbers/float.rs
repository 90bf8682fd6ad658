//! Lowers float ops on one lane.
//!
//! A float that is narrower than f32 is computed in f32 and rounded back:
//!
//! ```text
//! arith.addf %a, %b : bf16       narrow(arith.addf widen(%a), widen(%b) : f32)
//! ```
//!
//! That rounds twice, but does no harm. If the narrow significand has p bits, that of f32 has at
//! least 2p + 2, and with that margin a sum, product, quotient or square root comes out as if it
//! were rounded once. Conversions, and the ops that only inspect or change the encoding, are done
//! on bits, so even for f64 they need no Float64.

use super::bits::{compute_bool, compute_lane, compute_lanes};
use super::doubles::{fold_double, needs_float64};
use super::halves::convert_half;
use super::integer::{is_native_integer, resize};
use super::lane_op::{LaneOp, Operand, native_op, not_emulated};
use super::words::{ExtendKind, lane_from_bits};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::shape::{Lane, Repr};
use crate::kernel::memory::soft::{self, Format, Rounding, Wide};
use crate::mlir::ops::{arith, math};
use crate::mlir::{AttributeExt, Value};
use crate::spirv::Scalar;

/// The ops of `arith` that can be computed in a wider type. So can every op of `math` that is not
/// done on bits.
const WIDENED: [&str; 10] = [
    arith::ADDF,
    arith::SUBF,
    arith::MULF,
    arith::DIVF,
    arith::REMF,
    arith::MAXIMUMF,
    arith::MINIMUMF,
    arith::MAXNUMF,
    arith::MINNUMF,
    arith::CMPF,
];

/// Emits an op whose first operand or first result is a float.
pub fn float_op<'c>(
    cx: &mut Cursor<'_, 'c>,
    op: LaneOp<'c>,
    operands: &[Operand<'c>],
    results: &[Lane<'c>],
) -> Result<Vec<Value<'c>>> {
    let (first, to) = (operands[0], results[0]);
    let result = match (op.name, first.1.repr) {
        (arith::EXTF | arith::TRUNCF | crate::mlir::ops::other::ARITH_CONVERTF, _) => {
            convert_float(cx, op, first, to)?
        }
        (arith::SITOFP | arith::UITOFP, _) => integer_to_float(cx, op, first, to)?,
        (arith::FPTOSI | arith::FPTOUI, _) => float_to_integer(cx, op, first, to)?,
        (arith::CMPF, Repr::Float(Format::F64)) => compute_bool(cx, operands, |it| {
            Format::F64.compare(op.float_predicate(), it[0], it[1])
        })?,
        (math::ISNAN, Repr::Float(format)) => {
            compute_bool(cx, operands, |it| format.is_nan(it[0]))?
        }
        (math::ISINF, Repr::Float(format)) => {
            compute_bool(cx, operands, |it| format.is_infinite(it[0]))?
        }
        (math::ISFINITE, Repr::Float(format)) => {
            compute_bool(cx, operands, |it| format.is_finite(it[0]))?
        }
        (math::ISNORMAL, Repr::Float(format)) => {
            compute_bool(cx, operands, |it| format.is_normal(it[0]))?
        }
        (arith::NEGF | math::ABSF | math::COPYSIGN, Repr::Float(format)) => {
            compute_lane(cx, operands, to, |it| {
                let sign = match op.name {
                    arith::NEGF => it[0] ^ it[0].like(format.sign()),
                    math::ABSF => it[0].like(0),
                    _ => it[1],
                };
                format.copy_sign(it[0], sign)
            })?
        }
        (_, Repr::Float(Format::F64)) => return fold_double(cx, op, operands),
        (name, Repr::Float(_)) if name.starts_with("arith.") && !WIDENED.contains(&name) => {
            return Err(not_emulated(cx));
        }
        _ => return float_arithmetic(cx, op, operands, results),
    };
    Ok(vec![result])
}

/// Widens the operands to native floats, emits `op` on those, and rounds its results.
fn float_arithmetic<'c>(
    cx: &mut Cursor<'_, 'c>,
    op: LaneOp<'c>,
    operands: &[Operand<'c>],
    results: &[Lane<'c>],
) -> Result<Vec<Value<'c>>> {
    let operands = operands.iter().map(|&it| widen_float(cx, it)).collect::<Result<Vec<_>>>()?;
    let lanes = results.iter().map(|&it| computation_lane(cx, it)).collect::<Result<Vec<_>>>()?;
    let values = match (op.name, results[0].repr) {
        (math::FPOWI, _) if !is_native_integer(operands[1].1) => {
            vec![integer_power(cx, op, operands[0], operands[1])?]
        }
        (math::FMA, Repr::Float(format)) if op.rounding.is_none() && !may_contract(cx, op) => {
            vec![fma_to_odd(cx, [operands[0], operands[1], operands[2]], format)?]
        }
        _ => native_op(cx, op, &operands, &lanes),
    };
    let round = |(value, &to): (Operand<'c>, &Lane<'c>)| convert_float(cx, op, value, to);
    values.into_iter().zip(lanes).zip(results).map(round).collect()
}

/// Returns the native type in which to compute with `lane`.
fn computation_lane<'c>(cx: &Cursor<'_, 'c>, lane: Lane<'c>) -> Result<Lane<'c>> {
    match lane.repr {
        Repr::Float(Format::F64) => Err(needs_float64(cx)),
        Repr::Float(_) => Ok(cx.shapes.native_lane(Scalar::Float(32))),
        _ => Ok(lane),
    }
}

/// Converts an emulated float to f32, and returns anything else as it is. Arithmetic takes either
/// form, so a lane with many uses need only be widened once.
pub fn widen_float<'c>(cx: &mut Cursor<'_, 'c>, operand: Operand<'c>) -> Result<Operand<'c>> {
    let lane = computation_lane(cx, operand.1)?;
    Ok((convert_float(cx, LaneOp::named(arith::EXTF), operand, lane)?, lane))
}

/// Widens or narrows a float, with the flags and the rounding mode of `op`.
fn convert_float<'c>(
    cx: &mut Cursor<'_, 'c>,
    op: LaneOp<'c>,
    operand: Operand<'c>,
    to: Lane<'c>,
) -> Result<Value<'c>> {
    let (value, from) = operand;
    if from == to {
        return Ok(value);
    }
    if !from.repr.is_in_words() && !to.repr.is_in_words() {
        let op = match from.repr.bits() < to.repr.bits() {
            true => LaneOp { name: arith::EXTF, rounding: None, ..op },
            false => LaneOp { name: arith::TRUNCF, ..op },
        };
        return Ok(native_op(cx, op, &[operand], &[to])[0]);
    }
    let (source, format) = cx.expect(from.repr.format().zip(to.repr.format()))?;
    let rounding = match op.rounding {
        Some(mode) => cx.expect(mode.to_integer().and_then(Rounding::from_repr))?,
        // f8E8M0FNU keeps just the number's exponent, as in upstream's `arith-expand`.
        None if format == Format::SCALE => Rounding::TowardZero,
        None => Rounding::NearestEven,
    };
    if let Some(converted) = convert_half(cx, operand, to, rounding)? {
        return Ok(converted);
    }
    compute_lane(cx, &[operand], to, |it| soft::convert(it[0], source, format, rounding))
}

/// Emits `arith.sitofp` or `arith.uitofp`, so that it rounds only once.
fn integer_to_float<'c>(
    cx: &mut Cursor<'_, 'c>,
    op: LaneOp<'c>,
    operand: Operand<'c>,
    to: Lane<'c>,
) -> Result<Value<'c>> {
    let (from, is_signed) = (operand.1, op.name == arith::SITOFP);
    let (bits, format) = (from.repr.bits(), cx.expect(to.repr.format())?);
    // Select between two constants, because Mesa turns the conversion of a sign-extended bool into
    // a negation, which yields -0 for false.
    if bits == 1 && to.repr.is_in_words() {
        let encoded = |number| soft::from_integer(Wide::constant(number, 1), is_signed, format);
        let one = if is_signed { u32::MAX.into() } else { 1 };
        return compute_lane(cx, &[operand], to, |it| it[0].bit(0).pick(encoded(one), encoded(0)));
    }
    // Going through f32 must not add a rounding. An integer of up to 24 bits is exact in f32, and a
    // larger number overflows any format that has less range than f32.
    let rounds_once = match to.repr {
        Repr::Float(format) => format != Format::F64 && (bits <= 24 || !format.has_range_of_f32()),
        _ => true,
    };
    if !rounds_once || !is_native_integer(from) && bits > 32 {
        return compute_lane(cx, &[operand], to, |it| {
            soft::from_integer(it[0].extend(bits, is_signed, it[0].length()), is_signed, format)
        });
    }
    let operand = to_native_integer(
        cx,
        operand,
        if is_signed { ExtendKind::Sign } else { ExtendKind::Zero },
    )?;
    let lane = computation_lane(cx, to)?;
    let number = native_op(cx, op, &[operand], &[lane])[0];
    convert_float(cx, op, (number, lane), to)
}

/// Emits `arith.fptosi` or `arith.fptoui`.
fn float_to_integer<'c>(
    cx: &mut Cursor<'_, 'c>,
    op: LaneOp<'c>,
    operand: Operand<'c>,
    to: Lane<'c>,
) -> Result<Value<'c>> {
    if operand.1.repr == Repr::Float(Format::F64) || matches!(to.repr, Repr::Wide(_)) {
        let format = cx.expect(operand.1.repr.format())?;
        return compute_lane(cx, &[operand], to, |it| {
            soft::to_integer(it[0], format, to.repr.words())
        });
    }
    let operand = widen_float(cx, operand)?;
    if is_native_integer(to) {
        return Ok(native_op(cx, op, &[operand], &[to])[0]);
    }
    let word = cx.shapes.native_lane(Scalar::I32);
    let integer = native_op(cx, op, &[operand], &[word])[0];
    resize(cx, (integer, word), to, ExtendKind::Any)
}

/// Extends an emulated integer of up to 32 bits to an i32. A native one stays as it is.
fn to_native_integer<'c>(
    cx: &mut Cursor<'_, 'c>,
    operand: Operand<'c>,
    kind: ExtendKind,
) -> Result<Operand<'c>> {
    let word = cx.shapes.native_lane(Scalar::I32);
    Ok(if is_native_integer(operand.1) {
        operand
    } else {
        (resize(cx, operand, word, kind)?, word)
    })
}

/// Emits `math.fpowi`, with an exponent whose type the target lacks. A wide exponent is split into
/// digits of 30 bits, each with its sign: x^(a + b·2³⁰) is x^a · (x^2³⁰)^b.
fn integer_power<'c>(
    cx: &mut Cursor<'_, 'c>,
    op: LaneOp<'c>,
    mut base: Operand<'c>,
    exponent: Operand<'c>,
) -> Result<Value<'c>> {
    const DIGIT: u32 = 30;
    let (lane, bits) = (base.1, exponent.1.repr.bits());
    if bits <= 32 {
        let exponent = to_native_integer(cx, exponent, ExtendKind::Sign)?;
        return Ok(native_op(cx, op, &[base, exponent], &[lane])[0]);
    }
    let word = cx.shapes.native_lane(Scalar::I32);
    let digits =
        compute_lanes(cx, &[exponent], &vec![word; bits.div_ceil(DIGIT) as usize], |it| {
            let whole = it[0].extend(bits, true, it[0].length());
            let is_negative = whole.is_negative();
            let magnitude = whole.negate_if(is_negative);
            // A constant exponent needs only the digits up to its highest set bit.
            let count = magnitude.known().map_or(bits, |known| (known | 1).ilog2() + 1);
            let digit = |place| {
                Wide::from((magnitude >> place).low().low_bits(DIGIT)).negate_if(is_negative)
            };
            (0..count).step_by(DIGIT as usize).map(digit).collect()
        })?;
    let mut power = native_op(cx, op, &[base, (digits[0], word)], &[lane])[0];
    for &digit in &digits[1..] {
        // These may well overflow, so the user's flags do not hold for them.
        let radix = lane_from_bits(cx, 1 << DIGIT, word);
        base.0 = cx.emit.op(math::FPOWI, &[base.0, radix], lane.holder);
        let factor = cx.emit.op(math::FPOWI, &[base.0, digit], lane.holder);
        power = cx.emit.op(arith::MULF, &[power, factor], lane.holder);
    }
    Ok(power)
}

/// Whether the flags of `op` let a multiply-add round more than once.
fn may_contract<'c>(cx: &Cursor<'_, 'c>, op: LaneOp<'c>) -> bool {
    let allows =
        |flags| cx.context.syntax(flags).words().any(|it| matches!(it, "contract" | "fast"));
    op.fastmath.is_some_and(allows)
}

/// Computes `a * b + c` for narrow floats in f32, rounded to odd so that narrowing it rounds once.
/// The product is exact, and Knuth's two-sum finds the rounding error of the addition.
fn fma_to_odd<'c>(
    cx: &mut Cursor<'_, 'c>,
    [a, b, c]: [Operand<'c>; 3],
    format: Format,
) -> Result<Value<'c>> {
    let lane = a.1;
    let binary = |name, left, right| cx.emit.op(name, &[left, right], lane.holder);
    let product = binary(arith::MULF, a.0, b.0);
    let sum = binary(arith::ADDF, product, c.0);
    let c_part = binary(arith::SUBF, sum, product);
    let product_part = binary(arith::SUBF, sum, c_part);
    let product_error = binary(arith::SUBF, product, product_part);
    let error = binary(arith::ADDF, product_error, binary(arith::SUBF, c.0, c_part));
    // With the range of f32, the product alone may overflow, so the sum comes from a real fma.
    // `error` is then NaN, and the sum is taken as it is.
    let sum = match format.has_range_of_f32() {
        true => cx.emit.op(math::FMA, &[a.0, b.0, c.0], lane.holder),
        false => sum,
    };
    compute_lane(cx, &[(sum, lane), (error, lane)], lane, |it| {
        let (sum, error) = (it[0], it[1]);
        let is_inexact = Format::F32.is_finite(error) & !Format::F32.magnitude(error).is_zero();
        // Round to odd: truncate, and set the last bit. If the error has the opposite sign, the sum
        // was rounded away from zero, so the truncated sum is the encoding before it.
        let toward_zero = sum - ((sum ^ error) >> 31);
        is_inexact.pick(toward_zero | sum.like(1), sum)
    })
}
