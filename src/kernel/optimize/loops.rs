//! Measures an `scf.for`, to decide whether unrolling it would let accesses merge, and by how much.
//!
//! A *window* is an aligned span of up to 16 bytes, which one access could move. The analysis
//! supposes that the counter has moved by 1, 2, 4 and more steps, and sees when each access leaves
//! its window. For cells of 4 bytes:
//!
//! ```text
//! for k in 0..n { a[k] }          leaves its window after 4 iterations: the factor is 4
//! for k in 0..n { a[k * 64] }     leaves it at once: the factor is 1
//! ```
//!
//! Nothing here changes the IR.

use rustc_hash::FxHashSet;

use super::accesses::{Access, Kind};
use super::effects::{Effect, Effects};
use super::sums::Sums;
use crate::kernel::facts::{Facts, IntegerOp};
use crate::mlir::{Block, Op, TypeLike, Value, ops};
use crate::spirv::facts::{Fact, MAX_ACCESS_BYTES, Operation};

/// How many ops an unrolled loop may have.
pub const MAX_OPS: usize = 2048;

/// A loop that runs at most this many times is unrolled whole, as is any such loop inside it.
pub const FEW_TRIPS: usize = 16;

/// The greatest factor to unroll by. This many of the narrowest elements fill a window.
pub const MAX_FACTOR: usize = 64;

/// Answers questions about the loops of one function.
pub struct LoopAnalysis<'a, 's, 'c> {
    pub effects: &'a mut Effects<'s, 'c>,
    pub facts: &'a mut Facts<'s, 'c>,
    pub sums: &'a mut Sums<'c>,
}

impl<'c> LoopAnalysis<'_, '_, 'c> {
    /// Returns the step of a signed `scf.for`, if it is a positive constant that is small enough
    /// for its multiples to fit in any counter.
    pub fn step(&mut self, op: Op<'c>) -> Option<i64> {
        let step = self.facts.constant(op.operand(2)).filter(|step| (1..1 << 20).contains(step));
        step.filter(|_| op.name() == ops::scf::FOR && op.attribute("unsignedCmp").is_none())
    }

    /// Returns the loop's trip count, if it is known.
    pub fn trips(&mut self, op: Op<'c>) -> Option<usize> {
        let (step, start, end) = (self.step(op)?, op.operand(0), op.operand(1));
        let trips = self.facts.of(start)?.trips(self.facts.of(end)?, step).or_else(|| {
            // Unknown bounds may still be a constant distance apart, as in `i..i + 4`. That gives
            // the trip count only if the addition does not overflow, which is assumed of an `index`
            // but not of other integers.
            let [first, last] = [start, end].map(|bound| self.sums.of(self.facts, bound));
            let span = last.plus(&first, -1)?.to_constant().filter(|_| start.ty().is_index())?;
            Some(u128::try_from(span).ok()?.div_ceil(step as u128))
        });
        trips?.try_into().ok()
    }

    /// Returns how many ops an iteration has once the loops in it are unrolled, and adds its
    /// accesses to `accesses`. Returns `None` if that is more than [`MAX_OPS`], or if a branch, a
    /// long loop or a fence would still keep the accesses of two iterations apart.
    pub fn flat_size(
        &mut self,
        body: impl Iterator<Item = Op<'c>>,
        accesses: &mut Vec<Access<'c>>,
    ) -> Option<usize> {
        let mut size = 0_usize;
        for inner in body {
            let own = match self.effects.of(inner) {
                Effect::Pure | Effect::Private => 1,
                Effect::Access(access) if self.effects.joins_runs(access) => {
                    accesses.push(access);
                    1
                }
                Effect::Structured if !self.effects.has_effects(inner) => inner.walk().count(),
                Effect::Structured if inner.name() == ops::scf::FOR => {
                    let trips =
                        self.trips(inner).filter(|trips| (1..=FEW_TRIPS).contains(trips))?;
                    self.flat_size(inner.children(), accesses)? * trips
                }
                _ => return None,
            };
            size = Some(size + own).filter(|&size| size <= MAX_OPS)?;
        }
        Some(size)
    }

    /// Returns the factor to unroll the loop `op` by: the most iterations for which one of
    /// `accesses` stays within a window before it moves on, as a power of two. It is 1 if no access
    /// steps through neighbouring cells.
    pub fn factor(&mut self, op: Op<'c>, step: i64, mut accesses: Vec<Access<'c>>) -> usize {
        let invariant = FxHashSet::from_iter(self.ops_fixed_by(op, None));
        accesses.retain(|access| {
            !invariant.contains(&access.chain())
                && matches!(access.kind, Kind::Load | Kind::Store | Kind::StoreBits)
                && self.effects.arrays[access.array].widest > 0
        });
        if accesses.is_empty() {
            return 1;
        }
        let (Some(start), counter) = (self.facts.of(op.operand(0)), counter(op)) else { return 1 };
        let known = |number: i64| Fact::exactly(start.width(), number.into());
        // Measure from an iteration whose number is a multiple of every factor. There the counter
        // has the low bits of its start, and nothing else is known of it.
        let first = start.stepped(known(2 * MAX_FACTOR as i64 * step));
        let dependents = Vec::from_iter(values_of(op));
        // This returns the index of the first cell of each access's window, in the given iteration.
        let mut windows_at = |iteration: usize, accesses: &[Access<'c>]| {
            let moved = iteration as i64 * step;
            let fact = first.apply(Operation::Add, known(moved));
            self.facts.supposing(counter, fact, &dependents, |facts| {
                self.sums.supposing(counter, moved as i32, &dependents, |sums| {
                    let window = |access: &Access<'c>| {
                        let array = &self.effects.arrays[access.array];
                        let cells = array.widest.clamp(array.cell_bytes, MAX_ACCESS_BYTES)
                            / array.cell_bytes;
                        let phase = facts.of(access.index()).map_or(0, |it| it.residue(cells).1);
                        sums.of(facts, access.index()).offset(-(phase as i32))
                    };
                    Vec::from_iter(accesses.iter().map(window))
                })
            })
        };

        // Double the distance, and drop each access once it has left its first window. The last
        // distance at which any leaves is the factor. An access that never leaves does not count.
        let (mut firsts, mut factor, mut iteration) = (windows_at(0, &accesses), 1, 1);
        while !accesses.is_empty() && iteration <= MAX_FACTOR {
            let (windows, count) = (windows_at(iteration, &accesses), accesses.len());
            let all = accesses.into_iter().zip(firsts).zip(windows);
            (accesses, firsts) =
                all.filter(|((_, first), now)| first == now).map(|it| it.0).unzip();
            if accesses.len() < count {
                factor = iteration;
            }
            iteration *= 2;
        }
        factor
    }

    /// Returns the ops of a loop's body that could be computed before the loop, given the value of
    /// its `counter`. With no counter, those are the loop-invariant ops.
    pub fn ops_fixed_by(&mut self, op: Op<'c>, counter: Option<Value<'c>>) -> Vec<Op<'c>> {
        let (body, mut ops, mut seen) = (op.blocks().next(), Vec::new(), FxHashSet::default());
        for inner in op.children() {
            let is_outside = |value: Value<'c>| match value.defining_op() {
                Some(source) => source.block() != body || seen.contains(&source),
                None => value.argument_of() != body || Some(value) == counter,
            };
            // The loop may not run at all, and a division by zero has undefined behaviour.
            let is_safe = match self.facts.kind(inner) {
                Some(IntegerOp::Binary(Operation::Div { .. } | Operation::Rem { .. })) => {
                    self.facts.of(inner.operand(1)).is_some_and(|divisor| divisor.least > 0)
                }
                _ if matches!(
                    inner.name(),
                    ops::spirv::S_DIV | ops::spirv::S_REM | ops::spirv::S_MOD
                ) =>
                {
                    false
                }
                // Each iteration has a variable of its own.
                _ if inner.name() == ops::spirv::VARIABLE => false,
                _ => self.effects.is_removable(inner),
            };
            if is_safe && inner.operands().all(is_outside) {
                ops.push(inner);
                seen.insert(inner);
            }
        }
        ops
    }
}

/// Returns the induction variable of an `scf.for`.
pub fn counter(op: Op) -> Value {
    op.blocks().flat_map(Block::arguments).next().expect("a loop has a counter")
}

/// Returns the values that `op` and the ops in it define.
fn values_of(op: Op) -> impl Iterator<Item = Value> {
    op.walk().flat_map(|op| op.results().chain(op.blocks().flat_map(Block::arguments)))
}
