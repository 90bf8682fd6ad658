//! Writes each index as a [`Sum`]: a constant plus multiples of unknown *terms*.
//!
//! Two indices with the same terms are a constant distance apart, however they were computed. Ops
//! that compute the same from the same sums get the same term.
//!
//! ```text
//! (t + 1) * 4        4t + 4
//! (t << 2) | 3       4t + 3
//! ```
//!
//! A division, a remainder, a right shift or a bitwise op makes a new term. The known low bits of
//! its left operand are first moved out of that term where possible, so that neighbouring indices
//! still share it. If `x` is a multiple of 4, then `(x + 3) / 8` is `x / 8`, and `(x + 3) % 8` is
//! `x % 8 + 3`.

use rustc_hash::FxHashMap;

use crate::kernel::facts::{Facts, INDEX_BITS, IntegerOp, MAX_DEPTH, width_of};
use crate::kernel::memory::ASSUMED;
use crate::mlir::{Attribute, Op, Value, ops};
use crate::spirv::facts::{Fact, Operation, Sum};

/// A part of an index that is not linear in other parts.
#[derive(PartialEq, Eq, Hash)]
enum Term<'c> {
    Value(Value<'c>),
    /// An id such as `gpu.thread_id x`, by its op's name and dimension.
    Id(&'c str, Option<Attribute<'c>>),
    Binary(Operation, [Sum; 2]),
}

/// Finds the sums of one function's integers, and caches them.
#[derive(Default)]
pub struct Sums<'c> {
    /// The number of each term.
    terms: FxHashMap<Term<'c>, u32>,

    known: FxHashMap<Value<'c>, Sum>,
    /// How deep the current query has gone.
    depth: usize,
}

impl<'c> Sums<'c> {
    /// Does `work` as if `counter` were greater by `moved`. `dependents` must list `counter` and
    /// all that may be computed from it.
    pub fn supposing<T>(
        &mut self,
        counter: Value<'c>,
        moved: i32,
        dependents: &[Value<'c>],
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let clear = |this: &mut Self| dependents.iter().for_each(|it| drop(this.known.remove(it)));
        clear(self);
        let sum = self.term(Term::Value(counter)).offset(moved);
        self.known.insert(counter, sum);
        let outcome = work(self);
        clear(self);
        outcome
    }

    /// Returns the sum for the low 32 bits of `value`, which must have at least that many.
    pub fn of(&mut self, facts: &mut Facts<'_, 'c>, value: Value<'c>) -> Sum {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        if let Some(number) = facts.constant(value) {
            return Sum::known(number as i32);
        }
        self.depth += 1;
        let op = value.defining_op().filter(|_| self.depth <= MAX_DEPTH);
        let sum = op.and_then(|op| self.of_result(facts, op));
        self.depth -= 1;
        let sum = sum.unwrap_or_else(|| self.term(Term::Value(value)));
        self.known.insert(value, sum.clone());
        sum
    }

    fn term(&mut self, term: Term<'c>) -> Sum {
        let next = self.terms.len() as u32 + 1;
        Sum::term(*self.terms.entry(term).or_insert(next))
    }

    fn of_result(&mut self, facts: &mut Facts<'_, 'c>, op: Op<'c>) -> Option<Sum> {
        let operation = match (facts.kind(op), op.name()) {
            (Some(IntegerOp::Resize { .. }), _) if width_of(op.operand(0).ty())? >= INDEX_BITS => {
                return Some(self.of(facts, op.operand(0)));
            }
            (Some(IntegerOp::Binary(operation)), _) => operation,
            (
                _,
                name @ (ops::gpu::THREAD_ID
                | ops::gpu::BLOCK_ID
                | ops::gpu::GLOBAL_ID
                | ops::gpu::LANE_ID
                | ops::gpu::SUBGROUP_ID),
            ) => {
                return Some(self.term(Term::Id(name, op.attribute("dimension"))));
            }
            _ => return None,
        };
        let (left, right) = (facts.of(op.operand(0))?, facts.of(op.operand(1))?);
        if right.width() < INDEX_BITS {
            return None;
        }
        let [a, b] = [0, 1].map(|number| self.of(facts, op.operand(number)));
        let scaled = |sum: &Sum, factor| Sum::default().plus(sum, factor);
        match (operation, a.to_constant(), b.to_constant()) {
            (Operation::Add, ..) => a.plus(&b, 1),
            (Operation::Sub, ..) => a.plus(&b, -1),
            (Operation::Mul, _, Some(factor)) => scaled(&a, factor),
            (Operation::Mul, Some(factor), _) => scaled(&b, factor),
            (Operation::ShiftLeft, ..) if right.amount().is_some_and(|it| it < INDEX_BITS) => {
                scaled(&a, 1 << right.amount()?)
            }
            // This mask only records a promised alignment, and does not change the value.
            (Operation::And, ..) if op.attribute(ASSUMED).is_some() => Some(a),
            // A sum has only the low 32 bits of `a`, and the ops below may depend on the rest.
            _ if left.width() > INDEX_BITS => None,
            // Write `a % b` as `a - a / b * b`, which holds for either sign of `a`. An index that
            // is split into a quotient and a remainder, and then recombined, gets the sum of `a`.
            (Operation::Rem { is_signed: true }, _, Some(divisor)) => {
                let quotient = Term::Binary(Operation::Div { is_signed: true }, [a.clone(), b]);
                a.plus(&self.term(quotient), divisor.wrapping_neg())
            }
            _ => {
                let (rest, added) = split(operation, left, right).unwrap_or_default();
                Some(self.term(Term::Binary(operation, [a.offset(-rest), b])).offset(added))
            }
        }
    }
}

/// Returns some `rest` and `added` for which `a op b` is `((a - rest) op b) + added`. That moves
/// the known low bits of `a` out of the term, and into the sum's constant. Returns `None` if
/// `operation` has no such rule, or its rule needs a constant `b`.
fn split(operation: Operation, a: Fact, b: Fact) -> Option<(i32, i32)> {
    const MOST: u32 = 1 << 30;
    let (modulus, rest) = a.residue(MOST);
    // These bits are below the lowest set bit of `b`, so they cannot change a quotient.
    let below_divisor = (rest % (1 << b.low_zeros().min(MOST.ilog2()))) as i32;
    let rest = rest as i32;
    Some(match operation {
        Operation::ShiftRight { .. } => (rest, rest >> b.amount()?),
        Operation::Div { is_signed: false } => (below_divisor, 0),
        Operation::Rem { is_signed: false } => (below_divisor, below_divisor),
        Operation::And => (rest, rest & b.known()? as i32),
        // The known bits of `a` are taken out, and come back combined with those of the constant.
        Operation::Or | Operation::Xor => {
            let (bits, own) = (b.known()? as i32, (modulus - 1) as i32);
            let low = if operation == Operation::Or { rest | bits } else { rest ^ bits };
            (rest, (low & own) - (bits & own))
        }
        _ => return None,
    })
}
