//! The builder through which every expansion emits its core ops.
//!
//! A [`Rewriter`] works on one of the user's ops at a time, which it calls the *source*. It inserts
//! new ops before the source and at its location, and records where they came from, so that a later
//! error names the user's op. It also has shorthands for constants, comparisons, branches and
//! loops.

use crate::Error;
use crate::kernel::facts::INDEX_BITS;
use crate::kernel::origins::Origins;
use crate::mlir::{
    Attribute, AttributeExt, Block, Context, Failure, NewOp, Op, Place, Type, TypeExt, TypeLike,
    Value, ops,
};
use crate::passes::emitter::constant_value;
use crate::passes::strided_view::Mixed;
use crate::predicate::IntPredicate;
use crate::spirv::{Scalar, Target};

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// The values that replace an op's results, or None if the op stays.
pub type Expansion<'c> = Result<Option<Values<'c>>>;

pub type Values<'c> = Vec<Value<'c>>;

/// Emits the ops that replace one source op after another.
pub struct Rewriter<'s, 'c> {
    pub context: &'s Context<'c>,
    pub target: &'s Target,
    pub index: Type<'c>,
    /// The width of an `index`, which is greater in host code than in kernels.
    pub index_bits: u32,
    pub bool: Type<'c>,
    /// The type `i32`.
    pub word: Type<'c>,
    /// The op that is being rewritten. New ops have its location, and its name in errors.
    pub source: Op<'c>,
    /// Where the next op is inserted.
    pub place: Place<'c>,
    origins: &'s mut Origins<'c>,
    /// The ops to erase later. Ops that are still to be rewritten may be inside them or use them.
    replaced: Vec<Op<'c>>,
}

impl<'s, 'c> Rewriter<'s, 'c> {
    pub fn new(
        context: &'s Context<'c>,
        module: Op<'c>,
        target: &'s Target,
        origins: &'s mut Origins<'c>,
    ) -> Self {
        Self {
            context,
            target,
            index: context.parse_type("index").expect("MLIR has the type"),
            index_bits: INDEX_BITS,
            bool: context.mlir_type(&Scalar::Bool.into()),
            word: context.mlir_type(&Scalar::I32.into()),
            source: module,
            place: Place::Before(module),
            origins,
            replaced: Vec::new(),
        }
    }

    /// Starts to rewrite `op`.
    pub fn begin(&mut self, op: Op<'c>) {
        (self.source, self.place) = (op, Place::Before(op));
    }

    /// Replaces the source's results with `values`, and marks the source to be erased. It must not
    /// contain another op that has been replaced.
    pub fn replace(&mut self, values: &[Value<'c>]) {
        self.source.results().zip(values).for_each(|(old, &new)| old.replace_with(new));
        self.replaced.push(self.source);
    }

    /// Erases the ops that have been replaced.
    pub fn erase_replaced(&mut self) {
        self.context.builder.erase_all(&std::mem::take(&mut self.replaced));
    }

    /// Reports that the source cannot be compiled.
    pub fn fail(&self, cause: Error) -> Failure {
        self.origins.refuse(self.source, cause)
    }

    /// Unwraps what a verified op always has. An op from another release of MLIR may lack it, and
    /// is then refused.
    pub fn expect<T>(&self, found: Option<T>) -> Result<T> {
        found.ok_or_else(|| self.fail(unsupported!("it is not in a form that spirvane knows")))
    }

    pub fn insert(&mut self, op: NewOp<'_, 'c>) -> Op<'c> {
        let new = self.context.builder.insert(op, self.source.location(), self.place);
        self.origins.record(new, self.source);
        new
    }

    /// Emits an op that has one result and no attributes.
    pub fn op(&mut self, name: &'c str, operands: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
        self.insert(NewOp::new(name, operands).result(ty)).result()
    }

    /// Emits an op whose result has the type of `left`.
    pub fn binary(&mut self, name: &'c str, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.op(name, &[left, right], left.ty())
    }

    /// Emits a [`Self::binary`] op, or its result if the operands are constant indices. Sizes and
    /// offsets then stay static. Folding is done in 64 bits, so a result that is too large for a
    /// kernel's `index` does not wrap, and a later step can refuse it.
    pub fn fold(&mut self, name: &'c str, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let known =
            constant_value(left).zip(constant_value(right)).filter(|_| left.ty() == self.index);
        let folded = known.and_then(|(left, right)| match name {
            ops::arith::ADDI => left.checked_add(right),
            ops::arith::SUBI => left.checked_sub(right),
            ops::arith::MULI => left.checked_mul(right),
            ops::arith::ANDI => Some(left & right),
            ops::arith::SHRSI => left.checked_shr(right.try_into().ok()?),
            ops::arith::MAXSI => Some(left.max(right)),
            ops::arith::MINSI => Some(left.min(right)),
            _ => None,
        });
        match folded {
            Some(number) => self.constant(self.index, number),
            None => self.binary(name, left, right),
        }
    }

    /// Returns a value for each index in `list`, emitting constants for the static ones.
    pub fn mixed(&mut self, list: &[Mixed<'c>]) -> Values<'c> {
        let value = |&entry| match entry {
            Mixed::Static(number) => self.constant(self.index, number),
            Mixed::Dynamic(value) => value,
        };
        list.iter().map(value).collect()
    }

    /// Returns the signless integer type of `bits`, which must be the width of some existing type.
    pub fn integer_type(&self, bits: u32) -> Type<'c> {
        self.context.parse_type(&format!("i{bits}")).expect("MLIR has integers of any type's width")
    }

    /// Emits `number` as an integer or a float of type `ty`, in every lane if that is a vector.
    pub fn constant(&mut self, ty: Type<'c>, number: i64) -> Value<'c> {
        match ty.lane().is_float() {
            true => self.float(ty, number as f64),
            false => self.constant_of(Attribute::integer(ty.lane(), number).splat(ty), ty),
        }
    }

    pub fn float(&mut self, ty: Type<'c>, number: f64) -> Value<'c> {
        self.constant_of(Attribute::float(ty.lane(), number).splat(ty), ty)
    }

    pub fn constant_of(&mut self, value: Attribute<'c>, ty: Type<'c>) -> Value<'c> {
        let value = [("value", value)];
        self.insert(NewOp::new(ops::arith::CONSTANT, &[]).attributes(&value).result(ty)).result()
    }

    pub fn compare(
        &mut self,
        predicate: IntPredicate,
        left: Value<'c>,
        right: Value<'c>,
    ) -> Value<'c> {
        self.comparison(ops::arith::CMPI, predicate as i64, [left, right])
    }

    /// Emits `arith.cmpi` or `arith.cmpf`, with the predicate of this number.
    pub fn comparison(
        &mut self,
        name: &'c str,
        predicate: i64,
        operands: [Value<'c>; 2],
    ) -> Value<'c> {
        let long = self.context.mlir_type(&Scalar::I64.into());
        let predicate = [("predicate", Attribute::integer(long, predicate))];
        let ty = operands[0].ty().with_lane(self.bool);
        self.insert(NewOp::new(name, &operands).attributes(&predicate).result(ty)).result()
    }

    pub fn select(&mut self, condition: Value<'c>, then: Value<'c>, other: Value<'c>) -> Value<'c> {
        self.op(ops::arith::SELECT, &[condition, then, other], then.ty())
    }

    /// Calls `fill` with the insertion point at the end of `block`, and then restores it.
    pub fn within<T>(&mut self, block: Block<'c>, fill: impl FnOnce(&mut Self) -> T) -> T {
        let outside = std::mem::replace(&mut self.place, Place::EndOf(block));
        let filled = fill(self);
        self.place = outside;
        filled
    }

    /// Emits an `scf.if`, and returns its results. `arm` is called with true to fill the first arm
    /// and with false to fill the second, and returns what that arm yields.
    pub fn branch(
        &mut self,
        condition: Value<'c>,
        types: &[Type<'c>],
        mut arm: impl FnMut(&mut Self, bool) -> Values<'c>,
    ) -> Values<'c> {
        let blocks = [(); 2].map(|()| self.context.builder.block(&[], self.source.location()));
        let op =
            self.insert(NewOp::new(ops::scf::IF, &[condition]).regions(&blocks).results(types));
        for (block, is_then) in blocks.into_iter().zip([true, false]) {
            self.fill(block, |this| arm(this, is_then));
        }
        op.results().collect()
    }

    /// Emits an `scf.for` over a lower bound, an upper bound and a step, and returns its results.
    /// `body` takes the counter and the carried values, and returns the next values.
    pub fn repeat(
        &mut self,
        bounds: [Value<'c>; 3],
        initial: &[Value<'c>],
        body: impl FnOnce(&mut Self, Value<'c>, &[Value<'c>]) -> Values<'c>,
    ) -> Values<'c> {
        let types = Vec::from_iter(bounds[2..].iter().chain(initial).map(|value| value.ty()));
        let block = [self.context.builder.block(&types, self.source.location())];
        let operands = [&bounds, initial].concat();
        let op =
            self.insert(NewOp::new(ops::scf::FOR, &operands).regions(&block).results(&types[1..]));
        let arguments = Vec::from_iter(block[0].arguments());
        self.fill(block[0], |this| body(this, arguments[0], &arguments[1..]));
        op.results().collect()
    }

    /// Fills the block of an `scf` op, and yields what `body` returns.
    pub fn fill(&mut self, block: Block<'c>, body: impl FnOnce(&mut Self) -> Values<'c>) {
        self.within(block, |this| {
            let yielded = body(this);
            this.insert(NewOp::new(ops::scf::YIELD, &yielded));
        });
    }

    /// Moves the ops of `block` to the insertion point, with `arguments` in place of the block's
    /// arguments. The terminator stays behind, and its operands are returned.
    pub fn inline(&mut self, block: Block<'c>, arguments: &[Value<'c>]) -> Values<'c> {
        block.arguments().zip(arguments).for_each(|(old, &new)| old.replace_with(new));
        let mut ops = Vec::from_iter(block.ops());
        let terminator = ops.pop();
        ops.into_iter().for_each(|op| op.move_to(self.place));
        terminator.into_iter().flat_map(Op::operands).collect()
    }
}
