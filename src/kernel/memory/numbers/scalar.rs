//! Arithmetic on one lane whose type the target may lack.
//!
//! Upstream's patterns compute such integers in 32 bits but never mask them, so
//! they are given only types that the target has. A narrow integer is extended
//! the way that its user reads it. A narrow float is computed in f32 and rounded back.

use super::lanes::{Lane, Repr};
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Attribute, AttributeExt, NewOp, Value};
use crate::passes::emitter::{Binary, Int};
use crate::passes::slot::{Slot, sign_extend};
use crate::spirv::Scalar;

/// `arith.cmpi`'s predicates slt, sle, sgt and sge.
const SIGNED_PREDICATES: std::ops::RangeInclusive<i64> = 2..=5;

pub type Operand<'c> = (Value<'c>, Lane<'c>);

#[derive(Clone, Copy, PartialEq)]
pub enum Reads {
    LowBits,
    Signed,
    Unsigned,
}

/// How an op reads its integer operand of this number.
fn reads(name: &str, number: usize, predicate: Option<Attribute>) -> Option<Reads> {
    Some(match (name.split_once('.')?.1, number) {
        ("addi" | "subi" | "muli" | "andi" | "ori" | "xori" | "trunci", _) | ("shli", 0) => {
            Reads::LowBits
        }
        ("cmpi", _) if SIGNED_PREDICATES.contains(&predicate?.to_integer()?) => Reads::Signed,
        (
            "divsi" | "remsi" | "ceildivsi" | "floordivsi" | "maxsi" | "minsi" | "sitofp" | "extsi",
            _,
        )
        | ("index_cast" | "absi" | "ipowi" | "fpowi", _)
        | ("shrsi", 0) => Reads::Signed,
        (
            "divui" | "remui" | "ceildivui" | "maxui" | "minui" | "uitofp" | "extui"
            | "index_castui",
            _,
        )
        | ("cmpi" | "ctpop" | "shli" | "shrui" | "shrsi", _) => Reads::Unsigned,
        _ => return None,
    })
}

/// Whether this op, given i1, treats it as a number. SPIR-V's bools have only logic.
pub fn counts_with_bools(name: &str, predicate: Option<Attribute>) -> bool {
    match name {
        "arith.andi" | "arith.ori" | "arith.xori" | "arith.extui" | "arith.extsi"
        | "arith.uitofp" => false,
        "arith.cmpi" => predicate.and_then(Attribute::to_integer) > Some(1),
        _ => name.starts_with("arith.") && reads(name, 0, predicate).is_some(),
    }
}

impl<'c> Lowering<'_, 'c> {
    pub fn scalar_op(
        &mut self,
        name: &'c str,
        predicate: Option<Attribute<'c>>,
        operands: &[Operand<'c>],
        result: Lane<'c>,
    ) -> Result<Value<'c>> {
        let (first, from) = self.expect(operands.first().copied())?;

        match name {
            "arith.select" => {
                // Before SPIR-V 1.4 a vector needs a condition for each lane.
                let width = if matches!(result.repr, Repr::Pair(_)) { 2 } else { 1 };
                let condition = self.join(&[first; 2][..width], self.vector_type(Scalar::Bool, 2));
                return Ok(self.emit.op(
                    name,
                    &[condition, operands[1].0, operands[2].0],
                    result.holder,
                ));
            }
            "arith.bitcast" => {
                let words = self.words_of(first, from)?;
                return Ok(self.lane_from(&words, result));
            }
            "arith.extsi" | "arith.extui" | "arith.trunci" | "arith.index_cast"
            | "arith.index_castui" => {
                let reads = self.expect(reads(name, 0, None))?;
                return self.resize(first, from, result, reads);
            }
            _ => {}
        }

        if from.repr == Repr::Native(Scalar::Bool) && counts_with_bools(name, predicate) {
            return self.on_one_bit_integers(name, predicate, operands, result);
        }

        let mut widened = Vec::new();
        for (number, &(value, lane)) in operands.iter().enumerate() {
            widened.push(match lane.repr {
                Repr::Int(bits) => {
                    let remedy = || {
                        self.fail(format_args!(
                            "it is not emulated for {bits}-bit integers; extend them first"
                        ))
                    };
                    let reads = reads(name, number, predicate).ok_or_else(remedy)?;
                    let extended = self.extend(self.emit.word.of(value), bits, reads);
                    self.emit.value(extended)
                }
                Repr::Float(format) => {
                    self.computed_in(lane).map(|_| self.decode(value, format))?
                }
                _ => self.computed_in(lane).map(|_| value)?,
            });
        }
        let (from, to) = (self.computed_in(from)?, self.computed_in(result)?);
        let name = match (name, from.repr.bits().cmp(&to.repr.bits())) {
            ("arith.extf" | "arith.truncf", std::cmp::Ordering::Equal) => None,
            ("arith.extf" | "arith.truncf", std::cmp::Ordering::Less) => Some("arith.extf"),
            ("arith.extf", _) => Some("arith.truncf"),
            _ => Some(name),
        };
        let attributes = Vec::from_iter(predicate.map(|predicate| ("predicate", predicate)));
        let value = name.map_or(widened[0], |name| {
            self.emit
                .insert(NewOp::new(name, &widened).attributes(&attributes).result(to.holder))
                .result()
        });
        Ok(match result.repr {
            Repr::Float(format) => self.encode(value, format),
            _ => value,
        })
    }

    fn on_one_bit_integers(
        &mut self,
        name: &'c str,
        predicate: Option<Attribute<'c>>,
        operands: &[Operand<'c>],
        result: Lane<'c>,
    ) -> Result<Value<'c>> {
        let (word, bit) = (self.emit.word, Lane { repr: Repr::Int(1), holder: self.emit.word.ty });
        let bits = operands.iter().map(|&(value, _)| {
            let number = self.emit.bool_to_int(value, word);
            (self.emit.value(number), bit)
        });
        let bits = Vec::from_iter(bits);
        if predicate.is_some() || result.repr != Repr::Native(Scalar::Bool) {
            return self.scalar_op(name, predicate, &bits, result);
        }
        let number = self.scalar_op(name, None, &bits, bit)?;
        self.resize(number, bit, result, Reads::LowBits)
    }

    /// The target's type in which to compute with `lane`.
    fn computed_in(&self, lane: Lane<'c>) -> Result<Lane<'c>> {
        match lane.repr {
            Repr::Int(_) => Ok(self.native_lane(Scalar::I32)),
            Repr::Float(format) if format.converts() => Ok(self.native_lane(Scalar::Float(32))),
            Repr::Float(_) => {
                Err(self.fail("this float type can only be moved; bitcast it to an integer"))
            }
            Repr::Pair(scalar) => {
                let capability = if scalar == Scalar::Float(64) { "Float64" } else { "Int64" };
                Err(self.fail(format_args!("computing with {scalar} needs the capability {capability}; add it to the target")))
            }
            Repr::Native(_) | Repr::Index => Ok(lane),
        }
    }

    /// Extends or truncates an integer.
    fn resize(
        &mut self,
        value: Value<'c>,
        from: Lane<'c>,
        to: Lane<'c>,
        reads: Reads,
    ) -> Result<Value<'c>> {
        let (mut words, from_bits, to_bits) =
            (self.words_of(value, from)?, from.repr.bits(), to.repr.bits());
        if from_bits < to_bits.min(32) {
            words[0] = self.extend(words[0], from_bits, reads);
        }
        let low = words[0];
        if to_bits == 1 {
            words[0] = self.zero_extend(low, 1);
        }
        if from_bits < to_bits && to_bits == 64 {
            let signs = (reads == Reads::Signed)
                .then(|| self.emit.binary(Binary::ShiftRightArithmetic, low, low.like(31)));
            words.push(signs.unwrap_or(low.like(0)));
        }
        Ok(self.lane_from(&words[..to_bits.div_ceil(32) as usize], to))
    }

    pub fn extend(&mut self, word: Int<'c>, bits: u32, reads: Reads) -> Int<'c> {
        match reads {
            Reads::LowBits => word,
            Reads::Signed => sign_extend(&mut self.emit, word, bits),
            Reads::Unsigned => self.zero_extend(word, bits),
        }
    }

    pub fn zero_extend(&mut self, word: Int<'c>, bits: u32) -> Int<'c> {
        match bits {
            32.. => word,
            _ => Slot { shift: word.like(0), bits }.mask(&mut self.emit, word),
        }
    }

    pub fn choose(&mut self, condition: Value<'c>, then: Int<'c>, otherwise: Int<'c>) -> Int<'c> {
        if then.known().is_some() && then.known() == otherwise.known() {
            return then;
        }
        let operands = [condition, self.emit.value(then), self.emit.value(otherwise)];
        self.emit.word.of(self.emit.op("spirv.Select", &operands, self.emit.word.ty))
    }
}
