//! Lowers integer ops on one lane.
//!
//! An emulated integer is in the low bits of one or more words, and the bits above it are
//! unspecified. So a sum or a product needs no masking, and only an op whose result depends on the
//! high bits extends its operands first:
//!
//! ```text
//! arith.addi %a, %b : i4       IAdd %a, %b
//! arith.divui %a, %b : i4      divui (BitwiseAnd %a, 15), (BitwiseAnd %b, 15)
//! ```

use super::bits::{compute_bool, compute_lane, compute_lanes};
use super::lane_op::{LaneOp, Operand, native_op, not_emulated};
use super::words::{ExtendKind, words_of};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::shape::{Lane, Repr};
use crate::kernel::memory::soft::{Bit, Wide};
use crate::mlir::Value;
use crate::mlir::ops::{arith, math};
use crate::passes::emitter::{Int, constant_value};
use crate::predicate::IntPredicate;
use crate::spirv::{Scalar, Signedness};

/// Returns how `op` needs its operand of this number extended, or None if it has no emulation.
fn extend_kind(op: LaneOp, number: usize) -> Option<ExtendKind> {
    Some(match op.name {
        arith::SHLI | arith::SHRSI | arith::SHRUI if number == 1 => ExtendKind::Zero,
        arith::CMPI if op.int_predicate().is_signed() => ExtendKind::Sign,

        arith::ADDI | arith::SUBI | arith::MULI | arith::SHLI | arith::TRUNCI => ExtendKind::Any,
        arith::ANDI | arith::ORI | arith::XORI => ExtendKind::Any,

        arith::DIVSI | arith::REMSI | arith::MAXSI | arith::MINSI => ExtendKind::Sign,
        arith::EXTSI | arith::INDEX_CAST | arith::SHRSI => ExtendKind::Sign,
        arith::MULSI_EXTENDED | math::ABSI | math::IPOWI => ExtendKind::Sign,

        arith::DIVUI | arith::REMUI | arith::MAXUI | arith::MINUI => ExtendKind::Zero,
        arith::EXTUI | arith::INDEX_CASTUI | arith::SHRUI | arith::CMPI => ExtendKind::Zero,
        arith::MULUI_EXTENDED | arith::ADDUI_EXTENDED => ExtendKind::Zero,
        math::CTPOP | math::CTLZ | math::CTTZ => ExtendKind::Zero,
        _ => return None,
    })
}

/// Whether this lane is an integer that `arith` and `math` can compute with as it is.
pub fn is_native_integer(lane: Lane) -> bool {
    matches!(lane.repr, Repr::Index | Repr::Native(Scalar::Int(_, Signedness::Signless)))
}

/// Emits an op whose operands and results are all integers.
pub fn integer_op<'c>(
    cx: &mut Cursor<'_, 'c>,
    op: LaneOp<'c>,
    operands: &[Operand<'c>],
    results: &[Lane<'c>],
) -> Result<Vec<Value<'c>>> {
    let (from, to) = (operands[0].1, results[0]);
    let is_constant = || operands.iter().all(|&(value, _)| constant_value(value).is_some());
    let is_bool = from.repr == Repr::Native(Scalar::Bool);
    let result = match op.name {
        arith::INDEX_CAST | arith::INDEX_CASTUI | arith::EXTSI | arith::EXTUI | arith::TRUNCI => {
            resize(cx, operands[0], to, cx.expect(extend_kind(op, 0))?)?
        }
        arith::ANDI | arith::ORI | arith::XORI if is_bool => logical_op(cx, op, operands),
        // Comparisons of constants are folded, so that a mask made from them needs no branch.
        arith::CMPI if !is_native_integer(from) || is_constant() => {
            let (bits, predicate) = (from.repr.bits(), op.int_predicate());
            compute_bool(cx, operands, |it| compare(predicate, bits, it[0], it[1]))?
        }
        _ if is_native_integer(from) => return Ok(native_op(cx, op, operands, results)),
        arith::DIVSI | arith::DIVUI | arith::REMSI | arith::REMUI | math::IPOWI
            if from.repr.words() == 1 =>
        {
            let kind = cx.expect(extend_kind(op, 0))?;
            let word = cx.shapes.native_lane(Scalar::I32);
            let left = (resize(cx, operands[0], word, kind)?, word);
            let right = (resize(cx, operands[1], word, kind)?, word);
            let result = native_op(cx, op, &[left, right], &[word])[0];
            resize(cx, (result, word), to, ExtendKind::Any)?
        }
        _ if extend_kind(op, 0).is_none() => return Err(not_emulated(cx)),
        _ => {
            return compute_lanes(cx, operands, results, |it| arithmetic(op, from.repr.bits(), it));
        }
    };
    Ok(vec![result])
}

/// Emits an and, or or xor of bools. With a constant operand it usually needs no op.
fn logical_op<'c>(cx: &Cursor<'_, 'c>, op: LaneOp<'c>, operands: &[Operand<'c>]) -> Value<'c> {
    let (left, right) = (operands[0].0, operands[1].0);
    for (one, other) in [(left, right), (right, left)] {
        match (op.name, constant_value(one)) {
            (arith::ANDI, Some(0)) | (arith::ORI, Some(1)) => return one,
            (arith::ANDI, Some(1)) | (_, Some(0)) => return other,
            _ => {}
        }
    }
    cx.emit.op(op.name, &[left, right], cx.emit.bool)
}

/// Extends or truncates an integer. It fails if a constant becomes an `index` that it does not fit.
pub fn resize<'c>(
    cx: &mut Cursor<'_, 'c>,
    operand: Operand<'c>,
    to: Lane<'c>,
    kind: ExtendKind,
) -> Result<Value<'c>> {
    let (bits, is_signed) = (operand.1.repr.bits(), kind == ExtendKind::Sign);
    let mut constant = None;
    let resized = compute_lane(cx, &[operand], to, |it| {
        constant = it[0].known().and_then(|_| it[0].extend(bits, is_signed, 4).known());
        if bits < to.repr.bits() { it[0].extend(bits, is_signed, to.repr.words()) } else { it[0] }
    })?;
    if let (Some(number), Repr::Index) = (constant, to.repr) {
        cx.known_index(number as i128)?;
    }
    Ok(resized)
}

/// Extends or truncates any integer to a word.
pub fn resize_to_word<'c>(
    cx: &mut Cursor<'_, 'c>,
    operand: Operand<'c>,
    kind: ExtendKind,
) -> Result<Int<'c>> {
    let word = cx.shapes.native_lane(Scalar::I32);
    let resized = resize(cx, operand, word, kind)?;
    Ok(words_of(cx, resized, word)?[0])
}

/// Computes `arith.cmpi` on integers of this many bits.
fn compare<'a>(predicate: IntPredicate, bits: u32, left: Wide<'a>, right: Wide<'a>) -> Bit<'a> {
    let is_signed = predicate.is_signed();
    let [a, b] = [left, right].map(|it| it.extend(bits, is_signed, it.length()));
    a.compare(predicate.relation(), b, is_signed)
}

/// Computes the results of `op` on integers of this many bits.
fn arithmetic<'a>(op: LaneOp, bits: u32, operands: &[Wide<'a>]) -> Vec<Wide<'a>> {
    let length = match op.name {
        arith::MULUI_EXTENDED | arith::MULSI_EXTENDED => (2 * bits).div_ceil(32) as usize,
        arith::ADDUI_EXTENDED => (bits + 1).div_ceil(32) as usize,
        _ => operands[0].length(),
    };
    let operand = |number: usize| match (operands.get(number), extend_kind(op, number)) {
        (Some(&it), Some(ExtendKind::Any)) => it,
        (Some(it), kind) => it.extend(bits, kind == Some(ExtendKind::Sign), length),
        (None, _) => Wide::constant(0, length),
    };
    let (a, b) = (operand(0), operand(1));
    let with_high_half = |whole: Wide<'a>| vec![whole, whole >> bits];
    vec![match op.name {
        arith::ADDUI_EXTENDED => return with_high_half(a + b),
        arith::MULUI_EXTENDED | arith::MULSI_EXTENDED => return with_high_half(a * b),
        arith::ADDI => a + b,
        arith::SUBI => a - b,
        arith::MULI => a * b,
        arith::ANDI => a & b,
        arith::ORI => a | b,
        arith::XORI => a ^ b,
        arith::SHLI => a << b.low(),
        arith::SHRUI => a >> b.low(),
        arith::SHRSI => a.shift_right_signed(b.low()),
        arith::MINSI | arith::MINUI => a.is_less(b, op.name == arith::MINSI).pick(a, b),
        arith::MAXSI | arith::MAXUI => a.is_less(b, op.name == arith::MAXSI).pick(b, a),
        arith::DIVUI => a.divide(b)[0],
        arith::REMUI => a.divide(b)[1],
        arith::DIVSI => a.divide_signed(b)[0],
        arith::REMSI => a.divide_signed(b)[1],
        math::ABSI => a.negate_if(a.is_negative()),
        math::IPOWI => a.power(b),
        math::CTPOP => a.count_ones().into(),
        math::CTLZ => (a.leading_zeros() - (a.width() - bits)).into(),
        math::CTTZ => a.trailing_mask().extend(bits, false, length).count_ones().into(),
        other => unreachable!("`extend_kind` knows {other}, so it has a case here"),
    }]
}
