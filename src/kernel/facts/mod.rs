//! Finds the range and the known low bits of each integer in a function. Together they are its
//! [`Fact`].
//!
//! Tiling leaves sizes such as `min(8, n - i)`, and Vulkan allocates only static sizes, so `memory`
//! asks for upper bounds. `optimize` asks for signs, constants and alignments.
//!
//! As in LLVM's `ValueTracking`, a query follows a value's definition backwards, to a limited
//! depth. Each answer is cached. `spirv::facts` has the arithmetic; this folder applies it to
//! MLIR's ops:
//!
//! ```text
//! %t = gpu.thread_id x           0 to 63, in a workgroup of 64
//! %i = arith.muli %t, %c4        0 to 252, and a multiple of 4
//! %j = arith.addi %i, %c1        1 to 253, and 1 more than a multiple of 4
//! ```

mod limits;
mod operators;
mod sources;

use rustc_hash::FxHashMap;

pub use self::limits::{INDEX_BITS, MAX_DEPTH, MAX_SUBGROUP_SIZE, width_of};
pub use self::operators::IntegerOp;
use self::operators::{Test, test_of};
use crate::mlir::{Block, Context, Op, OpKinds, TypeLike, Value, ops};
use crate::passes::emitter::constant_value;
use crate::passes::strided_view::Mixed;
use crate::spirv::facts::{Comparison, Fact, Operation};

/// Answers queries about integers, and caches the answers.
pub struct Facts<'s, 'c> {
    context: &'s Context<'c>,
    kinds: OpKinds<'c, IntegerOp>,
    known: FxHashMap<Value<'c>, Fact>,
    /// The facts of each helper's parameters, joined over the calls that have been noted.
    parameters: FxHashMap<Value<'c>, Fact>,
    /// How deep the current query has gone.
    depth: usize,
    /// Whether the arithmetic of indices is taken not to overflow.
    indices_fit: bool,
}

impl<'s, 'c> Facts<'s, 'c> {
    pub fn new(context: &'s Context<'c>) -> Self {
        Self {
            context,
            kinds: OpKinds::default(),
            known: FxHashMap::default(),
            parameters: FxHashMap::default(),
            depth: 0,
            indices_fit: false,
        }
    }

    /// Makes an analysis for the sizes of allocations. A size means nothing if its arithmetic
    /// overflows, so sums, differences and products of indices are assumed not to.
    pub fn of_sizes(context: &'s Context<'c>) -> Self {
        Self { indices_fit: true, ..Self::new(context) }
    }

    /// Empties the cache, but keeps what is known of parameters.
    pub fn clear(&mut self) {
        /// Clearing takes time in proportion to capacity, so a large table is not kept.
        const KEPT_CAPACITY: usize = 1024;

        self.known.clear();
        self.known.shrink_to(KEPT_CAPACITY);
    }

    /// Does `work` as if `value` had `fact`, and then restores the cache. `dependents` must list
    /// `value` and all that may be computed from it.
    pub fn supposing<T>(
        &mut self,
        value: Value<'c>,
        fact: Fact,
        dependents: &[Value<'c>],
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let saved = Vec::from_iter(dependents.iter().filter_map(|it| self.known.remove_entry(it)));
        self.assume(value, fact);
        let outcome = work(self);
        dependents.iter().for_each(|&it| self.forget(it));
        self.known.extend(saved);
        outcome
    }

    /// Returns what `op` computes, if it is an integer op that this analysis knows.
    pub fn kind(&mut self, op: Op<'c>) -> Option<IntegerOp> {
        self.kinds.of(op)
    }

    /// Returns what is known of `value`, or None if its type has no [width](width_of).
    pub fn of(&mut self, value: Value<'c>) -> Option<Fact> {
        if let Some(&known) = self.known.get(&value) {
            return Some(known);
        }
        let any = Fact::any(width_of(value.ty())?);
        if self.depth == MAX_DEPTH {
            return Some(any);
        }
        self.depth += 1;
        let fact = match value.defining_op() {
            Some(op) => self.of_result(op, value, any.width()),
            None => self.of_argument(value, any),
        };
        self.depth -= 1;
        self.assume(value, fact.unwrap_or(any));
        fact.or(Some(any))
    }

    /// Returns the number that `value` always is, if there is one.
    pub fn constant(&mut self, value: Value<'c>) -> Option<i64> {
        self.of(value)?.known()
    }

    /// Overrides what is known of `value`. Cached facts that were derived from it stay as they are.
    pub fn assume(&mut self, value: Value<'c>, fact: Fact) {
        self.known.insert(value, fact);
    }

    /// Drops the cached fact of `value`, so that the next query works it out again.
    pub fn forget(&mut self, value: Value<'c>) {
        self.known.remove(&value);
    }

    /// Joins the facts of a call's arguments into those of the parameters of the callee's `entry`
    /// block. Every call of a helper must be noted before any query about a value in it.
    pub fn note_call(&mut self, call: Op<'c>, entry: Block<'c>) {
        for (argument, parameter) in call.operands().zip(entry.arguments()) {
            let Some(fact) = self.of(argument) else { continue };
            let all = self.parameters.entry(parameter).or_insert(fact);
            *all = all.join(fact);
        }
    }

    fn of_result(&mut self, op: Op<'c>, result: Value<'c>, width: u32) -> Option<Fact> {
        let Some(kind) = self.kind(op) else {
            return match op.name() {
                ops::scf::IF => self.of_branch(op, result),
                ops::memref::DIM => self.of_dimension(op),
                _ => sources::id_range(self.context, op),
            };
        };
        Some(match kind {
            IntegerOp::Constant => {
                let number = constant_value(result)?;
                let fits = !result.ty().is_index() || i32::try_from(number).is_ok();
                fits.then(|| Fact::exactly(width, number.into()))?
            }
            IntegerOp::Binary(operation) => {
                let (a, b) = (self.of(op.operand(0))?, self.of(op.operand(1))?);
                let wrapped = a.apply(operation, b);
                let is_arithmetic =
                    matches!(operation, Operation::Add | Operation::Sub | Operation::Mul);
                let has_flag =
                    || self.context.syntax_of(op, "overflowFlags").words().any(|it| it == "nsw");
                // A result that may wrap has lost its range, unless it is promised not to overflow.
                let is_exact = !wrapped.is_non_negative()
                    && (self.indices_fit && is_arithmetic && result.ty().is_index() || has_flag());
                if is_exact { a.apply_no_wrap(operation, b) } else { wrapped }
            }
            IntegerOp::Compare(predicate) => {
                let Test { comparison, operands: [a, b], is_negated } = test_of(op, predicate)?;
                let holds = self.of(a)?.compare(comparison, self.of(b)?)?;
                Fact::exactly(1, (holds != is_negated).into())
            }
            IntegerOp::Select => self.of_select(op)?,
            IntegerOp::Resize { is_signed } => self.of(op.operand(0))?.resize(width, is_signed),
            IntegerOp::Not => {
                self.of(op.operand(0))?.apply(Operation::Xor, Fact::exactly(width, -1))
            }
            IntegerOp::BitField { is_signed } => {
                let count = self.of(op.operand(2))?.amount().filter(|&it| it > 0 && it < width)?;
                Fact::any(count).resize(width, is_signed)
            }
        })
    }

    /// Returns the fact of a `memref.dim`, which is never negative.
    fn of_dimension(&mut self, op: Op<'c>) -> Option<Fact> {
        let dimension = usize::try_from(constant_value(op.operand(1))?).ok()?;
        let size = sources::dimension_size(self.context, op.operand(0), dimension);
        let size = size.and_then(|size| match size {
            Mixed::Static(size) => {
                Some(Fact::exactly(INDEX_BITS, i32::try_from(size).ok()?.into()))
            }
            Mixed::Dynamic(size) => self.of(size),
        });
        let (size, zero) = (size.unwrap_or(Fact::any(INDEX_BITS)), Fact::exactly(INDEX_BITS, 0));
        Some(size.apply(Operation::Max { is_signed: true }, zero))
    }

    fn of_select(&mut self, op: Op<'c>) -> Option<Fact> {
        let (condition, arms) = (op.operand(0), [op.operand(1), op.operand(2)]);
        if let Some(truth) = self.constant(condition) {
            return self.of(arms[usize::from(truth == 0)]);
        }
        let (then, otherwise) = (self.of(arms[0])?, self.of(arms[1])?);
        let test = condition.defining_op().and_then(|test| match self.kind(test)? {
            IntegerOp::Compare(predicate) => test_of(test, predicate),
            _ => None,
        });
        // `a < b ? a : b` is a minimum, and so is `a >= b ? b : a`.
        Some(match test {
            Some(Test { comparison: Comparison::Less { is_signed }, operands, is_negated })
                if operands == if is_negated { [arms[1], arms[0]] } else { arms } =>
            {
                then.apply(Operation::Min { is_signed }, otherwise)
            }
            _ => then.join(otherwise),
        })
    }

    /// Joins what the two arms of an `scf.if` yield for `result`.
    fn of_branch(&mut self, op: Op<'c>, result: Value<'c>) -> Option<Fact> {
        let number = op.results().take(MAX_DEPTH).position(|it| it == result)?;
        let mut yielded = op.blocks().map(|arm| self.of(arm.terminator()?.operand(number)));
        Some(yielded.next()??.join(yielded.next()??))
    }

    /// Returns the fact of a block's argument: a loop's counter, a carried value that moves by a
    /// step in each iteration, or a helper's parameter. `any` is the fact that says nothing.
    fn of_argument(&mut self, value: Value<'c>, any: Fact) -> Option<Fact> {
        let block = value.argument_of()?;
        let op = block.parent()?;
        let number = || block.arguments().take(MAX_DEPTH).position(|it| it == value);
        // For a carried value, these are its initial value and what the body yields for it. The
        // operands of `scf.for` start with two bounds and a step, and its arguments with a counter.
        let (first, next) = match op.name() {
            ops::scf::FOR if number()? == 0 => {
                let [start, end, step] = [0, 1, 2].map(|number| self.of(op.operand(number)));
                let is_signed = op.attribute("unsignedCmp").is_none();
                return Some(if is_signed {
                    start?.counter(end?, step?)
                } else {
                    start?.stepped(step?)
                });
            }
            ops::scf::FOR => {
                (op.operand(number()? + 2), block.terminator()?.operand(number()? - 1))
            }
            ops::scf::WHILE if op.blocks().next() == Some(block) => {
                (op.operand(number()?), op.blocks().last()?.terminator()?.operand(number()?))
            }
            ops::scf::WHILE => return self.of(forwarded_value(value)?),
            _ => return self.parameters.get(&value).copied(),
        };
        // The step may depend on the value itself, so a cached fact must end that recursion.
        self.assume(value, any);
        let addition = next.defining_op()?;
        let is_own = |it: &Value<'c>| forwarded_value(*it).unwrap_or(*it) == value;
        let step = match (self.kind(addition)?, &Vec::from_iter(addition.operands())[..]) {
            (IntegerOp::Binary(Operation::Add | Operation::Sub), [own, step]) if is_own(own) => {
                *step
            }
            (IntegerOp::Binary(Operation::Add), [step, own]) if is_own(own) => *step,
            _ => return None,
        };
        Some(self.of(first)?.stepped(self.of(step)?))
    }
}

/// Returns what `scf.condition` passes for `argument`, if that belongs to the second region of an
/// `scf.while`.
fn forwarded_value(argument: Value) -> Option<Value> {
    let block = argument.argument_of()?;
    let before = block.parent().filter(|op| op.name() == ops::scf::WHILE)?.blocks().next()?;
    let number = block.arguments().take(MAX_DEPTH).position(|it| it == argument)?;
    Some(before.terminator().filter(|_| before != block)?.operand(number + 1))
}
