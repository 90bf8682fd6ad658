//! Runs the routines of [`soft`](super::soft) on lanes, with their instructions as ops.

use std::cell::RefCell;

use super::scalar::Operand;
use super::shape::{Lane, Repr};
use super::soft::{Bit, Sink, Term, Wide, Word};
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{NewOp, Place, Type, Value, ops};
use crate::passes::emitter::Int;
use crate::spirv::Scalar;

impl<'c> Lowering<'_, 'c> {
    /// Lanes whose bits `routine` makes from those of the operands.
    pub(super) fn on_bits(
        &mut self,
        operands: &[Operand<'c>],
        results: &[Lane<'c>],
        routine: impl for<'a> FnOnce(&[Wide<'a>]) -> Vec<Wide<'a>>,
    ) -> Result<Vec<Value<'c>>> {
        let code = Code::new(self);
        let outputs = routine(&code.take(operands)?);
        Ok(outputs.into_iter().zip(results).map(|(bits, &lane)| code.lane(bits, lane)).collect())
    }

    /// [`Self::on_bits`], for one result.
    pub(super) fn compute(
        &mut self,
        operands: &[Operand<'c>],
        result: Lane<'c>,
        routine: impl for<'a> FnOnce(&[Wide<'a>]) -> Wide<'a>,
    ) -> Result<Value<'c>> {
        Ok(self.on_bits(operands, &[result], |bits| vec![routine(bits)])?[0])
    }

    /// The bool that `routine` makes from the bits of the operands.
    pub(super) fn decide(
        &mut self,
        operands: &[Operand<'c>],
        routine: impl for<'a> FnOnce(&[Wide<'a>]) -> Bit<'a>,
    ) -> Result<Value<'c>> {
        let code = Code::new(self);
        Ok(code.value(routine(&code.take(operands)?).term()))
    }

    /// Cuts the bits of `lanes`, with no gaps and the first lowest, into lanes of another width.
    pub fn recut(
        &mut self,
        lanes: &[Value<'c>],
        from: Lane<'c>,
        to: Lane<'c>,
    ) -> Result<Vec<Value<'c>>> {
        let (from_bits, to_bits) = (from.repr.bits(), to.repr.bits());
        let operands = Vec::from_iter(lanes.iter().map(|&value| (value, from)));
        let count = lanes.len() as u32 * from_bits / to_bits;
        self.on_bits(&operands, &vec![to; count as usize], |sources| {
            let cut = |start: u32| {
                let mut whole = Wide::constant(0, to.repr.words());
                let mut filled = 0;
                while filled < to_bits {
                    let (source, skipped) =
                        ((start + filled) / from_bits, (start + filled) % from_bits);
                    let (piece, width) = (sources[source as usize] >> skipped, from_bits - skipped);
                    // Only the last piece may keep what is above it.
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
}

/// The ops of one routine. Its words share this, so it changes only through cells.
struct Code<'l, 's, 'c> {
    lowering: RefCell<&'l mut Lowering<'s, 'c>>,
    /// By the numbers in [`Term::Computed`].
    values: RefCell<Vec<Value<'c>>>,
    word: Type<'c>,
}

impl<'l, 's, 'c> Code<'l, 's, 'c> {
    fn new(lowering: &'l mut Lowering<'s, 'c>) -> Self {
        Self { word: lowering.emit.word.ty, lowering: lowering.into(), values: RefCell::default() }
    }

    fn take(&self, operands: &[Operand<'c>]) -> Result<Vec<Wide<'_>>> {
        let word = |int: Int<'c>| match int.known() {
            Some(number) => Word::Known(number as u32),
            None => Word::Computed(self, self.term(self.lowering.borrow_mut().emit.value(int))),
        };
        let bits = |&(value, lane): &Operand<'c>| {
            let words = self.lowering.borrow_mut().words_of(value, lane)?;
            Ok(words.into_iter().map(word).collect())
        };
        operands.iter().map(bits).collect()
    }

    fn lane(&self, bits: Wide, lane: Lane<'c>) -> Value<'c> {
        if lane.repr == Repr::Native(Scalar::Bool) {
            return self.value(bits.bit(0).term());
        }
        let ty = self.lowering.borrow().emit.word;
        let int = |word: &Word| {
            word.known().map_or_else(|| ty.of(self.value(word.term())), |n| ty.known(n))
        };
        let words = Vec::from_iter(bits.resize(lane.repr.words()).words().iter().map(int));
        self.lowering.borrow_mut().lane_from(&words, lane)
    }

    fn term(&self, value: Value<'c>) -> Term {
        let mut values = self.values.borrow_mut();
        values.push(value);
        Term::Computed(values.len() - 1)
    }

    fn value(&self, term: Term) -> Value<'c> {
        let mut lowering = self.lowering.borrow_mut();
        match term {
            Term::Word(number) => {
                let known = lowering.emit.word.known(number);
                lowering.emit.value(known)
            }
            Term::Bit(truth) => lowering.truth(truth),
            Term::Computed(number) => self.values.borrow()[number],
        }
    }

    fn values(&self, terms: &[Term]) -> Vec<Value<'c>> {
        terms.iter().map(|&term| self.value(term)).collect()
    }

    fn insert(&self, op: NewOp<'_, 'c>) -> Vec<Term> {
        self.lowering.borrow().emit.insert(op).results().map(|result| self.term(result)).collect()
    }
}

impl Sink for Code<'_, '_, '_> {
    fn word(&self, name: &'static str, operands: &[Term]) -> Term {
        self.insert(NewOp::new(name, &self.values(operands)).result(self.word))[0]
    }

    fn bit(&self, name: &'static str, operands: &[Term]) -> Term {
        let bool = self.lowering.borrow().emit.bool;
        self.insert(NewOp::new(name, &self.values(operands)).result(bool))[0]
    }

    fn leading_zeros(&self, word: Term) -> Term {
        // The top bit of zero is at -1.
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
        let block = self.lowering.borrow().emit.new_block(&types);
        let last = self
            .insert(NewOp::new(ops::scf::FOR, &operands).regions(&[block]).results(&types[1..]));

        let outside = self.lowering.borrow_mut().emit.move_to(Place::EndOf(block));
        let next = body(&Vec::from_iter(block.arguments().skip(1).map(|it| self.term(it))));
        self.insert(NewOp::new(ops::scf::YIELD, &self.values(&next)));
        self.lowering.borrow_mut().emit.move_to(outside);
        last
    }
}
