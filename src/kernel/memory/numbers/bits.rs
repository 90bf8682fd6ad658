//! Runs the software routines of [`soft`](crate::kernel::memory::soft) on lanes.
//!
//! Those routines know nothing of MLIR: they compute with words, and ask a [`Sink`] for each
//! instruction that they cannot fold. This file converts lanes to such words and back, and is the
//! sink that emits the instructions as ops. An i64 sum on a target without Int64 is:
//!
//! ```text
//! compute_lane(cx, &[a, b], lane, |it| it[0] + it[1])
//!
//! %low = IAdd %a0, %b0      %carry = Select (ULessThan %low, %b0), 1, 0
//! %high = IAdd (IAdd %a1, %b1), %carry
//! ```

use std::cell::RefCell;

use super::lane_op::Operand;
use super::words::{lane_from_words, words_of};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::shape::{Lane, Repr};
use crate::kernel::memory::soft::{Bit, Sink, Term, Wide, Word};
use crate::mlir::{NewOp, Place, Type, Value, ops};
use crate::passes::emitter::Int;
use crate::spirv::Scalar;

/// Returns the lanes whose bits `routine` computes from those of the operands.
pub fn compute_lanes<'c>(
    cx: &mut Cursor<'_, 'c>,
    operands: &[Operand<'c>],
    results: &[Lane<'c>],
    routine: impl for<'a> FnOnce(&[Wide<'a>]) -> Vec<Wide<'a>>,
) -> Result<Vec<Value<'c>>> {
    let sink = OpSink::new(cx);
    let outputs = routine(&sink.take(operands)?);
    Ok(outputs.into_iter().zip(results).map(|(bits, &lane)| sink.lane(bits, lane)).collect())
}

/// Returns the one lane whose bits `routine` computes from those of the operands.
pub fn compute_lane<'c>(
    cx: &mut Cursor<'_, 'c>,
    operands: &[Operand<'c>],
    result: Lane<'c>,
    routine: impl for<'a> FnOnce(&[Wide<'a>]) -> Wide<'a>,
) -> Result<Value<'c>> {
    Ok(compute_lanes(cx, operands, &[result], |bits| vec![routine(bits)])?[0])
}

/// Returns the bool that `routine` computes from the bits of the operands.
pub fn compute_bool<'c>(
    cx: &mut Cursor<'_, 'c>,
    operands: &[Operand<'c>],
    routine: impl for<'a> FnOnce(&[Wide<'a>]) -> Bit<'a>,
) -> Result<Value<'c>> {
    let sink = OpSink::new(cx);
    Ok(sink.value(routine(&sink.take(operands)?).term()))
}

/// Reinterprets `lanes` as lanes of another width. Both lists are one stream of bits, with no gaps
/// and the first lane lowest.
pub fn bitcast_lanes<'c>(
    cx: &mut Cursor<'_, 'c>,
    lanes: &[Value<'c>],
    from: Lane<'c>,
    to: Lane<'c>,
) -> Result<Vec<Value<'c>>> {
    let (from_bits, to_bits) = (from.repr.bits(), to.repr.bits());
    let operands = Vec::from_iter(lanes.iter().map(|&value| (value, from)));
    let count = lanes.len() as u32 * from_bits / to_bits;
    compute_lanes(cx, &operands, &vec![to; count as usize], |sources| {
        let cut = |start: u32| {
            let mut whole = Wide::constant(0, to.repr.words());
            let mut filled = 0;
            while filled < to_bits {
                let (source, skipped) =
                    ((start + filled) / from_bits, (start + filled) % from_bits);
                let (piece, width) = (sources[source as usize] >> skipped, from_bits - skipped);
                // The bits above a source lane are unspecified, so they are cleared unless this is
                // the last piece, whose excess bits fall outside the result.
                let piece = match filled + width < to_bits {
                    true => piece.extend(width, false, whole.length()),
                    false => piece.resize(whole.length()),
                };
                whole = whole | (piece << filled);
                filled += width;
            }
            whole
        };
        (0..count).map(|number| cut(number * to_bits)).collect()
    })
}

/// Emits the instructions of one routine as ops. Every word of the routine holds a shared reference
/// to it, so its state is in `RefCell`s.
struct OpSink<'l, 's, 'c> {
    cx: RefCell<&'l mut Cursor<'s, 'c>>,
    /// The value for each number that a [`Term::Computed`] has.
    values: RefCell<Vec<Value<'c>>>,
    word: Type<'c>,
}

impl<'l, 's, 'c> OpSink<'l, 's, 'c> {
    fn new(cx: &'l mut Cursor<'s, 'c>) -> Self {
        Self { word: cx.emit.word.ty, cx: cx.into(), values: RefCell::default() }
    }

    /// Converts each operand to the words that a routine takes.
    fn take(&self, operands: &[Operand<'c>]) -> Result<Vec<Wide<'_>>> {
        let word = |int: Int<'c>| match int.known() {
            Some(number) => Word::Known(number as u32),
            None => Word::Computed(self, self.term(self.cx.borrow_mut().emit.value(int))),
        };
        let bits = |&(value, lane): &Operand<'c>| {
            let words = words_of(&mut self.cx.borrow_mut(), value, lane)?;
            Ok(words.into_iter().map(word).collect())
        };
        operands.iter().map(bits).collect()
    }

    /// Converts a routine's result to a lane.
    fn lane(&self, bits: Wide, lane: Lane<'c>) -> Value<'c> {
        if lane.repr == Repr::Native(Scalar::Bool) {
            return self.value(bits.bit(0).term());
        }
        let ty = self.cx.borrow().emit.word;
        let int = |word: &Word| {
            word.known().map_or_else(|| ty.of(self.value(word.term())), |n| ty.known(n))
        };
        let words = Vec::from_iter(bits.resize(lane.repr.words()).words().iter().map(int));
        lane_from_words(&mut self.cx.borrow_mut(), &words, lane)
    }

    /// Numbers `value`, so that a routine can refer to it.
    fn term(&self, value: Value<'c>) -> Term {
        let mut values = self.values.borrow_mut();
        values.push(value);
        Term::Computed(values.len() - 1)
    }

    /// Returns the value of `term`, and emits it if it is a constant.
    fn value(&self, term: Term) -> Value<'c> {
        let mut cx = self.cx.borrow_mut();
        match term {
            Term::Word(number) => {
                let known = cx.emit.word.known(number);
                cx.emit.value(known)
            }
            Term::Bit(truth) => cx.bool_constant(truth),
            Term::Computed(number) => self.values.borrow()[number],
        }
    }

    fn values(&self, terms: &[Term]) -> Vec<Value<'c>> {
        terms.iter().map(|&term| self.value(term)).collect()
    }

    fn insert(&self, op: NewOp<'_, 'c>) -> Vec<Term> {
        self.cx.borrow().emit.insert(op).results().map(|result| self.term(result)).collect()
    }
}

impl Sink for OpSink<'_, '_, '_> {
    fn word(&self, name: &'static str, operands: &[Term]) -> Term {
        self.insert(NewOp::new(name, &self.values(operands)).result(self.word))[0]
    }

    fn bit(&self, name: &'static str, operands: &[Term]) -> Term {
        let bool = self.cx.borrow().emit.bool;
        self.insert(NewOp::new(name, &self.values(operands)).result(bool))[0]
    }

    fn leading_zeros(&self, word: Term) -> Term {
        // FindUMsb returns -1 for zero, which makes this 32.
        self.word(
            ops::spirv::I_SUB,
            &[Term::Word(31), self.word(ops::spirv::GL_FIND_U_MSB, &[word])],
        )
    }

    fn full_product(&self, left: Term, right: Term) -> [Term; 2] {
        let operands = self.values(&[left, right]);
        let halves =
            self.insert(NewOp::new(ops::arith::MULUI_EXTENDED, &operands).results(&[self.word; 2]));
        [halves[0], halves[1]]
    }

    fn repeat(
        &self,
        count: Term,
        first: &[Term],
        body: &dyn Fn(&[Term]) -> Vec<Term>,
    ) -> Vec<Term> {
        let operands = self.values(&[&[Term::Word(0), count, Term::Word(1)], first].concat());
        let types = vec![self.word; 1 + first.len()];
        let block = self.cx.borrow().emit.new_block(&types);
        let last = self
            .insert(NewOp::new(ops::scf::FOR, &operands).regions(&[block]).results(&types[1..]));

        let outside = self.cx.borrow_mut().emit.move_to(Place::EndOf(block));
        let next = body(&Vec::from_iter(block.arguments().skip(1).map(|it| self.term(it))));
        self.insert(NewOp::new(ops::scf::YIELD, &self.values(&next)));
        self.cx.borrow_mut().emit.move_to(outside);
        last
    }
}
