//! Unrolls the loops whose iterations touch neighbouring bytes, so that their accesses can merge.
//! Any other loop is left to the driver, unless only our facts show that it is short.
//!
//! ```text
//! for k in 0..n { sum += a[k] }        for k in 0..n - n % 4 step 4 { sum += a[k]; ... sum += a[k + 3] }
//!                                      for k in n - n % 4..n { sum += a[k] }
//! ```

use rustc_hash::FxHashSet;

use super::Optimizer;
use super::accesses::{Access, Effect, Kind};
use super::simplify::values_of;
use crate::kernel::facts::IntegerOp;
use crate::kernel::memory::Removable;
use crate::mlir::{Block, NewOp, Op, Place, TypeLike, Value, ops};
use crate::spirv::facts::{Fact, Operation, WIDEST};

/// How many ops an unrolled loop may have.
pub const MAX_OPS: usize = 2048;
/// A loop that runs at most so many times is unrolled whole, as is any such loop inside it.
const FEW_TRIPS: usize = 16;
/// A driver cannot count the trips of `for i in thread..1024 step 256`. If there are at most so many,
/// it is unrolled here though nothing merges, so that its loads are issued together.
const HIDDEN_TRIPS: usize = 4;
/// So many of the narrowest elements fill a piece.
pub const MAX_FACTOR: usize = 64;

impl<'c> Optimizer<'_, 'c> {
    /// The body of the `scf.for` has been simplified.
    pub(super) fn unroll(&mut self, op: Op<'c>) {
        let Some(step) = self.step(op).filter(|_| op.walk().nth(MAX_OPS).is_none()) else { return };
        self.erase_unused_in(op);
        let mut accesses = Vec::new();
        let Some(size) = self.flat_size(op.children(), &mut accesses) else {
            return self.unswitch(op, step);
        };
        let has_accesses = !accesses.is_empty();
        let (wanted, affordable) = (self.factor(op, step, accesses), MAX_OPS / size);
        let is_constant =
            [0, 1].into_iter().all(|bound| self.facts.constant(op.operand(bound)).is_some());
        let whole = match wanted {
            1 if is_constant || !has_accesses => 0,
            1 => HIDDEN_TRIPS,
            _ => wanted.max(FEW_TRIPS),
        };
        match self.trips(op) {
            Some(0) => {}
            Some(trips) if trips <= whole.min(affordable) => self.unroll_whole(op, trips),
            trips if wanted.min(affordable) > 1 => {
                self.unroll_by(op, wanted.min(1 << affordable.ilog2()), step, trips)
            }
            _ => {}
        }
    }

    /// None unless it is a constant, and small enough that its multiples fit in any counter.
    fn step(&mut self, op: Op<'c>) -> Option<i64> {
        let step = self.facts.constant(op.operand(2)).filter(|step| (1..1 << 20).contains(step));
        step.filter(|_| op.name() == ops::scf::FOR && op.attribute("unsignedCmp").is_none())
    }

    pub(super) fn trips(&mut self, op: Op<'c>) -> Option<usize> {
        let (step, start, end) = (self.step(op)?, op.operand(0), op.operand(1));
        let trips = self.facts.of(start)?.trips(self.facts.of(end)?, step).or_else(|| {
            // An index does not pass the greatest integer on its way to the end of a loop.
            let [first, last] = [start, end].map(|bound| self.sums.of(&mut self.facts, bound));
            let span = last.plus(&first, -1)?.to_constant().filter(|_| start.ty().is_index())?;
            Some(u128::try_from(span).ok()?.div_ceil(step as u128))
        });
        trips?.try_into().ok()
    }

    /// The ops in an iteration, once the loops in it are unrolled. None if a branch, a long loop or
    /// a fence would still keep the accesses of two iterations apart.
    pub(super) fn flat_size(
        &mut self,
        body: impl Iterator<Item = Op<'c>>,
        accesses: &mut Vec<Access<'c>>,
    ) -> Option<usize> {
        let mut size = 0_usize;
        for inner in body {
            let own = match self.effect(inner) {
                Effect::Pure | Effect::Private => 1,
                Effect::Access(access) if self.joins_runs(access) => {
                    accesses.push(access);
                    1
                }
                Effect::Structured if !self.has_effects(inner) => inner.walk().count(),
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

    /// The most iterations for which some access stays within one window, as a power of two.
    pub(super) fn factor(&mut self, op: Op<'c>, step: i64, mut accesses: Vec<Access<'c>>) -> usize {
        let invariant = FxHashSet::from_iter(self.ops_fixed_by(op, None));
        accesses.retain(|access| {
            !invariant.contains(&access.chain())
                && matches!(access.kind, Kind::Load | Kind::Store | Kind::StoreBits)
                && self.memory.arrays[access.array].widest > 0
        });
        if accesses.is_empty() {
            return 1;
        }
        let (Some(start), counter) = (self.facts.of(op.operand(0)), counter(op)) else { return 1 };
        let known = |number: i64| Fact::exactly(start.width(), number.into());
        let first = start.stepped(known(2 * MAX_FACTOR as i64 * step));
        let dependents = Vec::from_iter(values_of(op));
        let mut windows_at = |iteration: usize, accesses: &[Access<'c>]| {
            let moved = iteration as i64 * step;
            let fact = first.apply(Operation::Add, known(moved));
            self.facts.supposing(counter, fact, &dependents, |facts| {
                self.sums.supposing(counter, moved as i32, &dependents, |sums| {
                    let window = |access: &Access<'c>| {
                        let array = &self.memory.arrays[access.array];
                        let cells = array.widest.clamp(array.cell_bytes, WIDEST) / array.cell_bytes;
                        let phase = facts.of(access.index()).map_or(0, |it| it.residue(cells).1);
                        sums.of(facts, access.index()).offset(-(phase as i32))
                    };
                    Vec::from_iter(accesses.iter().map(window))
                })
            })
        };

        // An access that never leaves its window does not depend on the counter.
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

    fn unroll_whole(&mut self, op: Op<'c>, trips: usize) {
        let carried = Vec::from_iter(op.operands_from(3));
        let results = self.copy_body(op, trips, op.operand(0), carried, op);
        self.replace(op, &results);
    }

    /// `op` itself stays, for the iterations that are left over.
    fn unroll_by(&mut self, op: Op<'c>, factor: usize, step: i64, trips: Option<usize>) {
        let (start, ty) = (op.operand(0), op.operand(0).ty());
        let long_step = self.constant(ty, factor as i64 * step);
        let middle = match trips {
            Some(trips) => {
                let span =
                    self.constant(ty, (((trips - trips % factor) as i64 * step) as i32).into());
                self.simplified(op, ops::arith::ADDI, [start, span])
            }
            None => {
                let end = self.simplified(op, ops::arith::MAXSI, [op.operand(1), start]);
                let span = self.simplified(op, ops::arith::SUBI, [end, start]);
                let rest = self.simplified(op, ops::arith::REMUI, [span, long_step]);
                self.simplified(op, ops::arith::SUBI, [end, rest])
            }
        };
        let operands =
            Vec::from_iter([start, middle, long_step].into_iter().chain(op.operands_from(3)));
        let types = Vec::from_iter(operands[2..].iter().map(|value| value.ty()));
        let body = [self.context.builder.block(&types, op.location())];
        let insert = |new, place| self.context.builder.insert(new, op.location(), place);
        let main = insert(
            NewOp::new(ops::scf::FOR, &operands).regions(&body).results(&types[1..]),
            Place::Before(op),
        );
        let carried = Vec::from_iter(body[0].arguments().skip(1));
        let terminator = insert(NewOp::new(ops::scf::YIELD, &carried), Place::EndOf(body[0]));
        // Until the body is filled in, the carried values would seem never to change.
        for &value in &carried {
            let any = self.facts.of(value).map(|fact| Fact::any(fact.width()));
            any.inspect(|&any| self.facts.assume(value, any));
        }
        let next = self.copy_body(op, factor, counter(main), carried.clone(), terminator);
        next.into_iter()
            .enumerate()
            .for_each(|(number, value)| terminator.set_operand(number, value));
        carried.into_iter().for_each(|value| self.facts.forget(value));

        if trips.is_some_and(|trips| trips % factor == 0) {
            return self.replace(op, &Vec::from_iter(main.results()));
        }
        op.set_operand(0, middle);
        main.results().zip(3..).for_each(|(result, number)| op.set_operand(number, result));
    }

    /// Puts `count` iterations of `op` before `next`, and gives what the last yields.
    fn copy_body(
        &mut self,
        op: Op<'c>,
        count: usize,
        first: Value<'c>,
        mut carried: Vec<Value<'c>>,
        next: Op<'c>,
    ) -> Vec<Value<'c>> {
        let outside = if next == op { op } else { next.parent().expect("it is in the new loop") };
        for inner in Vec::from_iter(op.children().filter(|inner| inner.name() == ops::scf::FOR)) {
            if let Some(trips) = self.has_effects(inner).then(|| self.trips(inner)).flatten() {
                self.unroll_whole(inner, trips);
            }
        }
        self.ops_fixed_by(op, None)
            .into_iter()
            .for_each(|inner| inner.move_to(Place::Before(outside)));
        let step = self.step(op).expect("only a loop of constant step is unrolled");
        for iteration in 0..count as i64 {
            let moved = self.constant(first.ty(), iteration * step);
            carried.insert(0, self.simplified(next, ops::arith::ADDI, [first, moved]));
            let copy = op.clone_to(Place::Before(next));
            let body = copy.blocks().next().expect("a loop has a body");
            carried = self.inline(body, &carried, Place::Before(copy));
            self.erase(copy);
        }
        carried
    }

    /// The ops of a loop's body that could be computed before it, given only its `counter`. With
    /// none, they are the invariant ones.
    pub(super) fn ops_fixed_by(&mut self, op: Op<'c>, counter: Option<Value<'c>>) -> Vec<Op<'c>> {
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
                _ => self.removable.of(inner) == Some(Removable::Always),
            };
            if is_safe && inner.operands().all(is_outside) {
                ops.push(inner);
                seen.insert(inner);
            }
        }
        ops
    }

    /// The result of a new op, or a constant if it is one.
    pub(super) fn simplified(
        &mut self,
        next: Op<'c>,
        name: &'c str,
        operands: [Value<'c>; 2],
    ) -> Value<'c> {
        let result = self.insert_before(next, name, &operands);
        self.facts.constant(result).map_or(result, |number| self.constant(result.ty(), number))
    }
}

pub fn counter(op: Op) -> Value {
    op.blocks().flat_map(Block::arguments).next().expect("a loop has a counter")
}
