//! Integer ops on one lane.
//!
//! An emulated integer may have anything above its bits, so a sum or a product needs no masking.
//! Each op that does look there first extends its operand, the way that it reads it.

use super::lanes::Reads;
use super::scalar::{LaneOp, Operand};
use super::shape::{Lane, Repr};
use super::soft::{Bit, Wide};
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::Value;
use crate::passes::emitter::{Int, constant_value};
use crate::spirv::{Scalar, Signedness};

/// `arith.cmpi`'s predicates are eq, ne, slt, sle, sgt, sge, ult, ule, ugt and uge.
const SIGNED_PREDICATES: std::ops::RangeInclusive<i64> = 2..=5;

/// How `op` reads its integer operand of this number. None if it is no op that we know.
fn reads(op: LaneOp, number: usize) -> Option<Reads> {
    Some(match (op.mnemonic(), number) {
        ("addi" | "subi" | "muli" | "andi" | "ori" | "xori" | "trunci", _) | ("shli", 0) => {
            Reads::LowBits
        }
        ("cmpi", _) if SIGNED_PREDICATES.contains(&op.predicate()) => Reads::Signed,
        ("divsi" | "remsi" | "maxsi" | "minsi" | "mulsi_extended" | "absi" | "ipowi", _)
        | ("extsi" | "index_cast" | "shrsi", 0) => Reads::Signed,
        ("divui" | "remui" | "maxui" | "minui" | "mului_extended" | "addui_extended", _)
        | ("extui" | "index_castui" | "cmpi" | "ctpop" | "ctlz" | "cttz", _)
        | ("shli" | "shrui" | "shrsi", _) => Reads::Unsigned,
        _ => return None,
    })
}

/// Whether `arith` and `math` can count with this lane as it is.
pub(super) fn is_plain(lane: Lane) -> bool {
    matches!(lane.repr, Repr::Index | Repr::Native(Scalar::Int(_, Signedness::Signless)))
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn integer_op(
        &mut self,
        op: LaneOp<'c>,
        operands: &[Operand<'c>],
        results: &[Lane<'c>],
    ) -> Result<Vec<Value<'c>>> {
        let (from, to) = (operands[0].1, results[0]);
        let is_constant = || operands.iter().all(|&(value, _)| constant_value(value).is_some());
        let is_bool = from.repr == Repr::Native(Scalar::Bool);
        let result = match op.mnemonic() {
            "index_cast" | "index_castui" | "extsi" | "extui" | "trunci" => {
                self.resize(operands[0], to, self.expect(reads(op, 0))?)?
            }
            "andi" | "ori" | "xori" if is_bool => self.logic(op, operands),
            // A mask is often made by comparing constants, and then it need not be tested.
            "cmpi" if !is_plain(from) || is_constant() => {
                let (bits, predicate) = (from.repr.bits(), op.predicate());
                self.decide(operands, |it| compare(predicate, bits, it[0], it[1]))?
            }
            _ if is_plain(from) => return Ok(self.native_op(op, operands, results)),
            "divsi" | "divui" | "remsi" | "remui" | "ipowi" if from.repr.words() == 1 => {
                let reads = self.expect(reads(op, 0))?;
                let word = self.native_lane(Scalar::I32);
                let left = (self.resize(operands[0], word, reads)?, word);
                let right = (self.resize(operands[1], word, reads)?, word);
                let result = self.native_op(op, &[left, right], &[word])[0];
                self.resize((result, word), to, Reads::LowBits)?
            }
            _ if reads(op, 0).is_none() => return Err(self.not_emulated()),
            _ => return self.on_bits(operands, results, |it| arithmetic(op, from.repr.bits(), it)),
        };
        Ok(vec![result])
    }

    /// And, or or xor of bools. A constant on one side mostly leaves no op.
    fn logic(&mut self, op: LaneOp<'c>, operands: &[Operand<'c>]) -> Value<'c> {
        let (left, right) = (operands[0].0, operands[1].0);
        for (one, other) in [(left, right), (right, left)] {
            match (op.mnemonic(), constant_value(one)) {
                ("andi", Some(0)) | ("ori", Some(1)) => return one,
                ("andi", Some(1)) | (_, Some(0)) => return other,
                _ => {}
            }
        }
        self.emit.op(op.name, &[left, right], self.emit.bool)
    }

    /// Extends or truncates an integer. A constant must fit if it is to be an index.
    pub fn resize(
        &mut self,
        operand: Operand<'c>,
        to: Lane<'c>,
        reads: Reads,
    ) -> Result<Value<'c>> {
        let (bits, is_signed) = (operand.1.repr.bits(), reads == Reads::Signed);
        let mut constant = None;
        let resized = self.compute(&[operand], to, |it| {
            constant = it[0].known().and_then(|_| it[0].extend(bits, is_signed, 4).known());
            if bits < to.repr.bits() {
                it[0].extend(bits, is_signed, to.repr.words())
            } else {
                it[0]
            }
        })?;
        if let (Some(number), Repr::Index) = (constant, to.repr) {
            self.known_index(number as i128)?;
        }
        Ok(resized)
    }

    /// Any integer, extended or truncated to a word.
    pub fn as_word(&mut self, operand: Operand<'c>, reads: Reads) -> Result<Int<'c>> {
        let word = self.native_lane(Scalar::I32);
        let resized = self.resize(operand, word, reads)?;
        Ok(self.words_of(resized, word)?[0])
    }
}

fn compare<'a>(predicate: i64, bits: u32, left: Wide<'a>, right: Wide<'a>) -> Bit<'a> {
    let is_signed = SIGNED_PREDICATES.contains(&predicate);
    let [a, b] = [left, right].map(|it| it.extend(bits, is_signed, it.length()));
    match predicate {
        0 => a.equals(b),
        1 => !a.equals(b),
        2 | 6 => a.is_less(b, is_signed),
        3 | 7 => !b.is_less(a, is_signed),
        4 | 8 => b.is_less(a, is_signed),
        _ => !a.is_less(b, is_signed),
    }
}

/// The results of `op` on integers of this many bits.
fn arithmetic<'a>(op: LaneOp, bits: u32, operands: &[Wide<'a>]) -> Vec<Wide<'a>> {
    let length = match op.mnemonic() {
        "mului_extended" | "mulsi_extended" => (2 * bits).div_ceil(32) as usize,
        "addui_extended" => (bits + 1).div_ceil(32) as usize,
        _ => operands[0].length(),
    };
    let operand = |number: usize| match (operands.get(number), reads(op, number)) {
        (Some(&it), Some(Reads::LowBits)) => it,
        (Some(it), reads) => it.extend(bits, reads == Some(Reads::Signed), length),
        (None, _) => Wide::constant(0, length),
    };
    let (a, b) = (operand(0), operand(1));
    let with_high_half = |whole: Wide<'a>| vec![whole, whole >> bits];
    vec![match op.mnemonic() {
        "addui_extended" => return with_high_half(a + b),
        "mului_extended" | "mulsi_extended" => return with_high_half(a * b),
        "addi" => a + b,
        "subi" => a - b,
        "muli" => a * b,
        "andi" => a & b,
        "ori" => a | b,
        "xori" => a ^ b,
        "shli" => a << b.low(),
        "shrui" => a >> b.low(),
        "shrsi" => a.shift_right_signed(b.low()),
        "minsi" | "minui" => a.is_less(b, op.mnemonic() == "minsi").pick(a, b),
        "maxsi" | "maxui" => a.is_less(b, op.mnemonic() == "maxsi").pick(b, a),
        "divui" => a.divide(b)[0],
        "remui" => a.divide(b)[1],
        "divsi" => a.divide_signed(b)[0],
        "remsi" => a.divide_signed(b)[1],
        "absi" => a.negate_if(a.is_negative()),
        "ipowi" => a.power(b),
        "ctpop" => a.count_ones().into(),
        "ctlz" => (a.leading_zeros() - (a.width() - bits)).into(),
        "cttz" => a.trailing_mask().extend(bits, false, length).count_ones().into(),
        other => unreachable!("`reads` knows {other}, so it has a case here"),
    }]
}
