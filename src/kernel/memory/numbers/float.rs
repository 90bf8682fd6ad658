//! Float ops on one lane.
//!
//! A narrow float is computed in f32 and rounded back. f32 has at least twice its bits and two
//! more, and with that margin rounding a sum, product, quotient or root twice is rounding it once.
//! Conversions, and ops that only look at the encoding, are done on bits, so they need no Float64.

use super::integer::is_plain;
use super::lanes::Reads;
use super::scalar::{LaneOp, Operand};
use super::shape::{Lane, Repr};
use super::soft::{self, Format, Rounding, Wide};
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{AttributeExt, Value, ops};
use crate::spirv::Scalar;

/// The ops of `arith` whose value is the same in a wider type. So is that of every op of `math`
/// that is not done on bits.
const WIDENED: [&str; 10] =
    ["addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf", "maxnumf", "minnumf", "cmpf"];

impl<'c> Lowering<'_, 'c> {
    pub(super) fn float_op(
        &mut self,
        op: LaneOp<'c>,
        operands: &[Operand<'c>],
        results: &[Lane<'c>],
    ) -> Result<Vec<Value<'c>>> {
        let (first, to) = (operands[0], results[0]);
        let result = match (op.mnemonic(), first.1.repr) {
            ("extf" | "truncf" | "convertf", _) => self.convert_float(op, first, to)?,
            ("sitofp" | "uitofp", _) => self.integer_to_float(op, first, to)?,
            ("fptosi" | "fptoui", _) => self.float_to_integer(op, first, to)?,
            ("cmpf", Repr::Float(Format::F64)) => {
                self.decide(operands, |it| Format::F64.compare(op.predicate(), it[0], it[1]))?
            }
            ("isnan", Repr::Float(format)) => self.decide(operands, |it| format.is_nan(it[0]))?,
            ("isinf", Repr::Float(format)) => {
                self.decide(operands, |it| format.is_infinite(it[0]))?
            }
            ("isfinite", Repr::Float(format)) => {
                self.decide(operands, |it| format.is_finite(it[0]))?
            }
            ("isnormal", Repr::Float(format)) => {
                self.decide(operands, |it| format.is_normal(it[0]))?
            }
            ("negf" | "absf" | "copysign", Repr::Float(format)) => {
                self.compute(operands, to, |it| {
                    let sign = match op.mnemonic() {
                        "negf" => it[0] ^ it[0].like(format.sign()),
                        "absf" => it[0].like(0),
                        _ => it[1],
                    };
                    format.copy_sign(it[0], sign)
                })?
            }
            (_, Repr::Float(Format::F64)) => return self.fold_double(op, operands),
            (name, Repr::Float(_)) if op.name.starts_with("arith.") && !WIDENED.contains(&name) => {
                return Err(self.not_emulated());
            }
            _ => return self.float_arithmetic(op, operands, results),
        };
        Ok(vec![result])
    }

    fn float_arithmetic(
        &mut self,
        op: LaneOp<'c>,
        operands: &[Operand<'c>],
        results: &[Lane<'c>],
    ) -> Result<Vec<Value<'c>>> {
        let operands = operands.iter().map(|&it| self.widened(it)).collect::<Result<Vec<_>>>()?;
        let lanes = results.iter().map(|&it| self.computed_in(it)).collect::<Result<Vec<_>>>()?;
        let values = match (op.mnemonic(), results[0].repr) {
            ("fpowi", _) if !is_plain(operands[1].1) => {
                vec![self.power(op, operands[0], operands[1])?]
            }
            ("fma", Repr::Float(format)) if op.rounding.is_none() && !self.may_contract(op) => {
                vec![self.fma_to_odd([operands[0], operands[1], operands[2]], format)?]
            }
            _ => self.native_op(op, &operands, &lanes),
        };
        let round = |(value, &to): (Operand<'c>, &Lane<'c>)| self.convert_float(op, value, to);
        values.into_iter().zip(lanes).zip(results).map(round).collect()
    }

    /// The target's type in which to compute with `lane`.
    fn computed_in(&self, lane: Lane<'c>) -> Result<Lane<'c>> {
        match lane.repr {
            Repr::Float(Format::F64) => Err(self.needs_float64()),
            Repr::Float(_) => Ok(self.native_lane(Scalar::Float(32))),
            _ => Ok(lane),
        }
    }

    /// An emulated float as an f32, and anything else as it is. Arithmetic takes either form, so
    /// a lane with many uses need only be widened once.
    pub fn widened(&mut self, operand: Operand<'c>) -> Result<Operand<'c>> {
        let lane = self.computed_in(operand.1)?;
        Ok((self.convert_float(LaneOp::named(ops::arith::EXTF), operand, lane)?, lane))
    }

    /// Widens or narrows, whichever it takes, with the flags and the rounding mode of `op`.
    fn convert_float(
        &mut self,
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
                true => LaneOp { name: ops::arith::EXTF, rounding: None, ..op },
                false => LaneOp { name: ops::arith::TRUNCF, ..op },
            };
            return Ok(self.native_op(op, &[operand], &[to])[0]);
        }
        let (source, format) = self.expect(from.repr.format().zip(to.repr.format()))?;
        let rounding = match op.rounding {
            Some(mode) => self.expect(mode.to_integer().and_then(Rounding::from_repr))?,
            // A block's scale is the exponent of its greatest number, in `arith-expand` too.
            None if format == Format::SCALE => Rounding::TowardZero,
            None => Rounding::NearestEven,
        };
        if let Some(converted) = self.convert_half(operand, to, rounding)? {
            return Ok(converted);
        }
        self.compute(&[operand], to, |it| soft::convert(it[0], source, format, rounding))
    }

    fn integer_to_float(
        &mut self,
        op: LaneOp<'c>,
        operand: Operand<'c>,
        to: Lane<'c>,
    ) -> Result<Value<'c>> {
        let (from, is_signed) = (operand.1, op.mnemonic() == "sitofp");
        let (bits, format) = (from.repr.bits(), self.expect(to.repr.format())?);
        // Mesa takes the conversion of a sign-extended bool for a negation, which gives -0.
        if bits == 1 && to.repr.is_in_words() {
            let encoded = |number| soft::from_integer(Wide::constant(number, 1), is_signed, format);
            let one = if is_signed { u32::MAX.into() } else { 1 };
            return self.compute(&[operand], to, |it| it[0].bit(0).pick(encoded(one), encoded(0)));
        }
        // f32 is exact to 24 bits, and past that a format of less range has overflowed anyway.
        let rounds_once = match to.repr {
            Repr::Float(format) => {
                format != Format::F64 && (bits <= 24 || !format.has_range_of_f32())
            }
            _ => true,
        };
        if !rounds_once || !is_plain(from) && bits > 32 {
            return self.compute(&[operand], to, |it| {
                soft::from_integer(it[0].extend(bits, is_signed, it[0].length()), is_signed, format)
            });
        }
        let operand =
            self.as_plain(operand, if is_signed { Reads::Signed } else { Reads::Unsigned })?;
        let lane = self.computed_in(to)?;
        let number = self.native_op(op, &[operand], &[lane])[0];
        self.convert_float(op, (number, lane), to)
    }

    fn float_to_integer(
        &mut self,
        op: LaneOp<'c>,
        operand: Operand<'c>,
        to: Lane<'c>,
    ) -> Result<Value<'c>> {
        if operand.1.repr == Repr::Float(Format::F64) || matches!(to.repr, Repr::Wide(_)) {
            let format = self.expect(operand.1.repr.format())?;
            return self
                .compute(&[operand], to, |it| soft::to_integer(it[0], format, to.repr.words()));
        }
        let operand = self.widened(operand)?;
        if is_plain(to) {
            return Ok(self.native_op(op, &[operand], &[to])[0]);
        }
        let word = self.native_lane(Scalar::I32);
        let integer = self.native_op(op, &[operand], &[word])[0];
        self.resize((integer, word), to, Reads::LowBits)
    }

    /// An integer of up to 32 bits, or a native one, in a form that `arith` can count with.
    fn as_plain(&mut self, operand: Operand<'c>, reads: Reads) -> Result<Operand<'c>> {
        let word = self.native_lane(Scalar::I32);
        Ok(if is_plain(operand.1) { operand } else { (self.resize(operand, word, reads)?, word) })
    }

    /// `math.fpowi`, with an exponent that the target lacks the type of. A wide one is taken in
    /// digits of 30 bits, each with its sign: x^(a + b·2³⁰) is x^a · (x^2³⁰)^b.
    fn power(
        &mut self,
        op: LaneOp<'c>,
        mut base: Operand<'c>,
        exponent: Operand<'c>,
    ) -> Result<Value<'c>> {
        const DIGIT: u32 = 30;
        let (lane, bits) = (base.1, exponent.1.repr.bits());
        if bits <= 32 {
            let exponent = self.as_plain(exponent, Reads::Signed)?;
            return Ok(self.native_op(op, &[base, exponent], &[lane])[0]);
        }
        let word = self.native_lane(Scalar::I32);
        let digits =
            self.on_bits(&[exponent], &vec![word; bits.div_ceil(DIGIT) as usize], |it| {
                let whole = it[0].extend(bits, true, it[0].length());
                let is_negative = whole.is_negative();
                let magnitude = whole.negate_if(is_negative);
                let count = magnitude.known().map_or(bits, |known| (known | 1).ilog2() + 1);
                let digit = |place| {
                    Wide::from((magnitude >> place).low().low_bits(DIGIT)).negate_if(is_negative)
                };
                (0..count).step_by(DIGIT as usize).map(digit).collect()
            })?;
        let mut power = self.native_op(op, &[base, (digits[0], word)], &[lane])[0];
        for &digit in &digits[1..] {
            // These may well overflow, so the user's flags do not hold for them.
            let radix = self.lane_with_bits(1 << DIGIT, word);
            base.0 = self.emit.op(ops::math::FPOWI, &[base.0, radix], lane.holder);
            let factor = self.emit.op(ops::math::FPOWI, &[base.0, digit], lane.holder);
            power = self.emit.op(ops::arith::MULF, &[power, factor], lane.holder);
        }
        Ok(power)
    }

    fn may_contract(&self, op: LaneOp<'c>) -> bool {
        let allows =
            |flags| self.context.syntax(flags).words().any(|it| matches!(it, "contract" | "fast"));
        op.fastmath.is_some_and(allows)
    }

    /// `a * b + c` for narrow floats in f32, rounded to odd so that narrowing it rounds once.
    /// The product is exact, and Knuth's two-sum finds what the addition lost.
    fn fma_to_odd(&mut self, [a, b, c]: [Operand<'c>; 3], format: Format) -> Result<Value<'c>> {
        let lane = a.1;
        let binary = |name, left, right| self.emit.op(name, &[left, right], lane.holder);
        let product = binary(ops::arith::MULF, a.0, b.0);
        let sum = binary(ops::arith::ADDF, product, c.0);
        let c_part = binary(ops::arith::SUBF, sum, product);
        let product_part = binary(ops::arith::SUBF, sum, c_part);
        let product_lost = binary(ops::arith::SUBF, product, product_part);
        let lost = binary(ops::arith::ADDF, product_lost, binary(ops::arith::SUBF, c.0, c_part));
        // The product alone may overflow. Then `lost` is NaN, and a finite result is exact.
        let sum = match format.has_range_of_f32() {
            true => self.emit.op(ops::math::FMA, &[a.0, b.0, c.0], lane.holder),
            false => sum,
        };
        self.compute(&[(sum, lane), (lost, lane)], lane, |it| {
            let (sum, lost) = (it[0], it[1]);
            let is_inexact = Format::F32.is_finite(lost) & !Format::F32.magnitude(lost).is_zero();
            let toward_zero = sum - ((sum ^ lost) >> 31);
            is_inexact.pick(toward_zero | sum.like(1), sum)
        })
    }
}
