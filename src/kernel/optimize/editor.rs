//! The edits that folding, unrolling and unswitching make to a function.
//!
//! Code that is inlined or copied is simplified at once, since its operands may have become
//! constants:
//!
//! ```text
//! inline { %j = arith.addi %i, %k; load a[%j] } with %k = 0    =>    load a[%i]
//! ```
//!
//! The editor also keeps two kinds of constant apart. A *source constant* is a value that was
//! constant before optimisation. Index arithmetic on those is left for instruction selection to
//! fold, which refuses a result that does not fit in 32 bits. A constant that the optimiser
//! derives, such as the counter of an unrolled loop, stands for a number that was computed at run
//! time. So arithmetic on it must wrap, and is folded here.

use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::Effects;
use super::loops::LoopAnalysis;
use super::sums::Sums;
use crate::kernel::facts::Facts;
use crate::mlir::{
    Attribute, AttributeExt, Block, Context, NewOp, Op, Place, Type, TypeLike, Value, ops,
};

/// Changes one function, and keeps the analyses of it at hand.
pub struct Editor<'a, 's, 'c> {
    pub context: &'s Context<'c>,
    pub effects: &'a mut Effects<'s, 'c>,
    pub facts: &'a mut Facts<'s, 'c>,
    /// The values that are constant in the source, and so must not be folded here.
    pub source_constants: FxHashSet<Value<'c>>,
    sums: Sums<'c>,
    function: Op<'c>,
    /// The constants that have been made at the function's start.
    constants: FxHashMap<(Type<'c>, i64), Value<'c>>,
    /// Simplifies one op. It is passed in because simplifying a loop inlines code in its turn.
    simplifier: fn(&mut Self, Op<'c>),
}

impl<'a, 's, 'c> Editor<'a, 's, 'c> {
    pub fn new(
        context: &'s Context<'c>,
        effects: &'a mut Effects<'s, 'c>,
        facts: &'a mut Facts<'s, 'c>,
        function: Op<'c>,
        simplifier: fn(&mut Self, Op<'c>),
    ) -> Self {
        let (source_constants, sums, constants) = Default::default();
        Self { context, effects, facts, source_constants, sums, function, constants, simplifier }
    }

    pub fn loops(&mut self) -> LoopAnalysis<'_, 's, 'c> {
        LoopAnalysis { effects: self.effects, facts: self.facts, sums: &mut self.sums }
    }

    /// Simplifies `op`, which may erase it.
    pub fn simplify(&mut self, op: Op<'c>) {
        (self.simplifier)(self, op);
    }

    /// Moves the ops of `block` to `place`, with `arguments` in place of the block's arguments, and
    /// simplifies them there. The terminator stays behind, and its operands are returned.
    pub fn inline(
        &mut self,
        block: Block<'c>,
        arguments: &[Value<'c>],
        place: Place<'c>,
    ) -> Vec<Value<'c>> {
        block.arguments().zip(arguments).for_each(|(old, &new)| self.substitute(old, new));
        let mut ops = Vec::from_iter(block.ops());
        let terminator = ops.pop();
        ops.iter().for_each(|op| op.move_to(place));
        ops.into_iter().for_each(|op| self.simplify(op));
        terminator.into_iter().flat_map(Op::operands).collect()
    }

    /// Replaces the results of `op` with `values`, and erases it.
    pub fn replace(&mut self, op: Op<'c>, values: &[Value<'c>]) {
        op.results().zip(values).for_each(|(old, &new)| self.substitute(old, new));
        self.context.builder.erase_all(&[op]);
    }

    /// Returns a constant at the start of the function, where it is not copied with any loop.
    pub fn constant(&mut self, ty: Type<'c>, number: i64) -> Value<'c> {
        *self.constants.entry((ty, number)).or_insert_with(|| {
            let name = if ty.is_index() { ops::arith::CONSTANT } else { ops::spirv::CONSTANT };
            let value = [("value", Attribute::integer(ty, number))];
            let start =
                Place::StartOf(self.function.blocks().next().expect("the function has ops"));
            let constant = NewOp::new(name, &[]).attributes(&value).result(ty);
            self.context.builder.insert(constant, self.function.location(), start).result()
        })
    }

    /// Inserts an op before `next`. Its result has the type of its first operand.
    pub fn insert_before(&self, next: Op<'c>, name: &'c str, operands: &[Value<'c>]) -> Value<'c> {
        let new = NewOp::new(name, operands).result(operands[0].ty());
        self.context.builder.insert(new, next.location(), Place::Before(next)).result()
    }

    /// Inserts a binary op before `next`. Returns its result, or a constant if that is known.
    pub fn insert_folded(
        &mut self,
        next: Op<'c>,
        name: &'c str,
        operands: [Value<'c>; 2],
    ) -> Value<'c> {
        let result = self.insert_before(next, name, &operands);
        self.facts.constant(result).map_or(result, |number| self.constant(result.ty(), number))
    }

    /// Replaces the uses of `old` with `new`. If `new` is a source constant, they get a derived
    /// constant of the same value instead, because they computed with it at run time and may wrap.
    fn substitute(&mut self, old: Value<'c>, new: Value<'c>) {
        let number =
            self.source_constants.contains(&new).then(|| self.facts.constant(new)).flatten();
        old.replace_with(number.map_or(new, |number| self.constant(new.ty(), number)));
    }
}
