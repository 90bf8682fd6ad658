//! From a value to its lanes, and from a lane to its words, and back.

use std::rc::Rc;

use super::shape::{Lane, Repr};
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Type, Value, ops};
use crate::passes::emitter::{Int, constant_value};
use crate::passes::slot::{Slot, sign_extend};
use crate::spirv::{Scalar, Signedness};

/// What an op needs above the bits of a narrow integer.
#[derive(Clone, Copy, PartialEq)]
pub enum Reads {
    LowBits,
    Signed,
    Unsigned,
}

impl<'c> Lowering<'_, 'c> {
    pub fn lanes_of(&mut self, value: Value<'c>) -> Result<Rc<[Value<'c>]>> {
        let shape = self.shape(value.ty())?;
        match (shape.native, value.defining_op()) {
            (None, _) => self.expect(self.lanes.get(&value).cloned()),
            (_, Some(op)) if shape.count() > 1 && op.name() == ops::arith::CONSTANT => {
                Ok(self.constant_lanes(op, &shape)?.into())
            }
            _ => Ok(self.split(value, shape.count(), shape.lane.holder).into()),
        }
    }

    /// Makes `lanes` stand for `value` from here on.
    pub fn define(&mut self, value: Value<'c>, lanes: &[Value<'c>]) -> Result<()> {
        match self.shape(value.ty())?.native {
            Some(ty) => value.replace_with(self.emit.join(lanes, ty)),
            None => drop(self.lanes.insert(value, lanes.into())),
        }
        Ok(())
    }

    pub fn split(&self, whole: Value<'c>, count: usize, member: Type<'c>) -> Vec<Value<'c>> {
        self.emit.split(self.context, whole, count, member)
    }

    /// The bits of a lane, the low word first. Above a narrow lane's bits there may be anything,
    /// but above a native integer's there are zeros.
    pub fn words_of(&mut self, value: Value<'c>, lane: Lane<'c>) -> Result<Vec<Int<'c>>> {
        let (word, count) = (self.emit.word, lane.repr.words());
        let bitcast = |value, ty| self.emit.op(ops::spirv::BITCAST, &[value], ty);
        let held = match lane.repr {
            Repr::Index => return Ok(vec![self.index(value)?]),
            Repr::Int(_) | Repr::Wide(_) | Repr::Float(_) | Repr::Native(Scalar::I32) => value,
            Repr::Native(scalar) => match (scalar, super::constants::native_bits(value)) {
                (_, Some(bits)) => return Ok(self.known_words(bits.into(), count)),
                (Scalar::Bool, _) => return Ok(vec![self.emit.bool_to_int(value, word)]),
                (Scalar::Int(8 | 16, _), _) => {
                    self.emit.op(ops::spirv::U_CONVERT, &[value], word.ty)
                }
                (Scalar::Float(16), _) => {
                    bitcast(self.emit.join(&[value, value], self.vector_type(scalar, 2)), word.ty)
                }
                _ => bitcast(value, self.integer_in_words(scalar.bits()).holder),
            },
        };
        let words = self.split(held, count, word.ty).into_iter();
        Ok(words.map(|it| constant_value(it).map_or(word.of(it), |n| word.known(n))).collect())
    }

    /// The reverse of [`Self::words_of`]. A bool is true unless its low byte is zero.
    pub fn lane_from(&mut self, words: &[Int<'c>], lane: Lane<'c>) -> Value<'c> {
        let scalar = match lane.repr {
            Repr::Index => return self.as_index(words[0], lane.holder),
            Repr::Native(scalar) if scalar != Scalar::I32 => scalar,
            _ => return self.join_words(words),
        };
        if let Some(constant) = self.native_constant(words, scalar) {
            return constant;
        }
        if scalar == Scalar::Bool {
            let byte = self.zero_extend(words[0], 8);
            return self.emit.compare(ops::spirv::I_NOT_EQUAL, byte, byte.like(0));
        }
        let whole = [self.join_words(words)];
        match scalar {
            Scalar::Int(8 | 16, Signedness::Signed) => {
                self.emit.op(ops::spirv::S_CONVERT, &whole, lane.holder)
            }
            Scalar::Int(8 | 16, _) => self.emit.op(ops::spirv::U_CONVERT, &whole, lane.holder),
            Scalar::Float(16) => {
                let both = self.emit.op(ops::spirv::BITCAST, &whole, self.vector_type(scalar, 2));
                self.emit.extract(self.context, both, 0, lane.holder)
            }
            _ => self.emit.op(ops::spirv::BITCAST, &whole, lane.holder),
        }
    }

    fn join_words(&mut self, words: &[Int<'c>]) -> Value<'c> {
        let values = Vec::from_iter(words.iter().map(|&word| self.emit.value(word)));
        self.emit.join(&values, self.integer_in_words(32 * words.len() as u32).holder)
    }

    /// An `index` value as a word.
    pub fn index(&mut self, value: Value<'c>) -> Result<Int<'c>> {
        match constant_value(value) {
            Some(number) => self.known_index(number),
            None => Ok(self.emit.word.of(self.emit.op(
                ops::arith::INDEX_CAST,
                &[value],
                self.emit.word.ty,
            ))),
        }
    }

    pub fn known_index(&self, number: impl Into<i128>) -> Result<Int<'c>> {
        let number = number.into();
        let fitted = i32::try_from(number)
            .map_err(|_| self.fail(format_args!("{number} does not fit in a 32-bit index")));
        Ok(self.emit.word.known(fitted?))
    }

    pub fn as_index(&mut self, word: Int<'c>, index: Type<'c>) -> Value<'c> {
        let Some(number) = word.known() else {
            let word = self.emit.value(word);
            return self.emit.op(ops::arith::INDEX_CAST, &[word], index);
        };
        self.emit.arith_constant(index, number)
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
        self.emit.word.of(self.emit.op(ops::spirv::SELECT, &operands, self.emit.word.ty))
    }
}
