//! Folds the integer ops and the branches that the facts decide.
//!
//! ```text
//! %r = arith.remsi %thread, %c3              %r = arith.remui %thread, %c3
//! %n = arith.cmpi slt, %r, %c0
//! %m = arith.select %n, %raised, %r
//! ```
//!
//! Arithmetic on the *source's constant* indices is left to `select`, which refuses a result that does
//! not fit. A constant that is found here stands for a number computed at run time, which wraps.

use super::Optimizer;
use super::accesses::{Effect, Kind};
use crate::kernel::facts::{IntegerOp, width_of};
use crate::kernel::memory::calls::is_call;
use crate::kernel::memory::{dominance_order, erase_unused};
use crate::mlir::{Attribute, AttributeExt, Block, NewOp, Op, Place, Type, TypeLike, Value, ops};
use crate::passes::emitter::extracted_index;
use crate::spirv::facts::{Fact, Operation};

impl<'c> Optimizer<'_, 'c> {
    pub(super) fn simplify_function(&mut self, function: Op<'c>) {
        if !matches!(function.name(), ops::gpu::FUNC | ops::func::FUNC) {
            return;
        }
        self.function = function;
        self.constants = Default::default();
        self.source_constants = Default::default();
        dominance_order(function).into_iter().for_each(|block| self.simplify_block(block));
        self.erase_unused_in(function);
    }

    fn simplify_block(&mut self, block: Block<'c>) {
        Vec::from_iter(block.ops()).into_iter().for_each(|op| self.simplify(op));
    }

    /// It may erase `op`.
    pub(super) fn simplify(&mut self, op: Op<'c>) {
        let simpler = match self.facts.kind(op) {
            Some(kind) => self.simpler_integer(op, kind),
            None => match op.name() {
                ops::gpu::BLOCK_DIM => return self.source_constants.extend([op.result()]),
                ops::spirv::COMPOSITE_EXTRACT => constructed_member(op),
                ops::scf::IF => return self.simplify_branch(op),
                ops::scf::WHILE | ops::scf::EXECUTE_REGION => {
                    return dominance_order(op).into_iter().for_each(|it| self.simplify_block(it));
                }
                ops::scf::FOR => {
                    op.blocks().for_each(|body| self.simplify_block(body));
                    return self.unroll(op);
                }
                _ => None,
            },
        };
        if let Some(value) = simpler {
            self.replace(op, &[value]);
        }
    }

    fn simpler_integer(&mut self, op: Op<'c>, kind: IntegerOp) -> Option<Value<'c>> {
        let (result, is_constant) = (op.result(), matches!(kind, IntegerOp::Constant));
        width_of(result.ty())?;
        if is_constant
            || result.ty().is_index() && op.operands().all(|it| self.source_constants.contains(&it))
        {
            self.keep_source_constant(op, kind);
            return None;
        }
        if let Some(number) = self.facts.constant(result) {
            return Some(self.constant(result.ty(), number));
        }
        match kind {
            IntegerOp::Select => {
                Some(op.operand(1 + usize::from(self.facts.constant(op.operand(0))? == 0)))
            }
            IntegerOp::Binary(operation) => self.simpler_binary(op, operation),
            _ => None,
        }
    }

    fn keep_source_constant(&mut self, op: Op<'c>, kind: IntegerOp) {
        self.source_constants.insert(op.result());
        // An op that `select` will refuse must keep its users.
        if let IntegerOp::Binary(operation) = kind
            && let Some((a, b)) = self.facts.of(op.operand(0)).zip(self.facts.of(op.operand(1)))
            && a.fold(operation, b).is_none_or(|exact| i32::try_from(exact).is_err())
        {
            self.facts.assume(op.result(), Fact::any(a.width()));
        }
    }

    fn simpler_binary(&mut self, op: Op<'c>, operation: Operation) -> Option<Value<'c>> {
        use Operation::*;
        let (left, right, ty) = (op.operand(0), op.operand(1), op.result().ty());
        let (a, b) = (self.facts.of(left)?, self.facts.of(right)?);
        let commutes = matches!(operation, Add | Mul | And | Or | Xor | Min { .. } | Max { .. });
        let power = b.known().filter(|&it| it > 0 && it.count_ones() == 1);
        let (name, right) = match (operation, power) {
            _ if a.survives(operation, b) => return Some(left).filter(|it| it.ty() == ty),
            _ if commutes && b.survives(operation, a) => {
                return Some(right).filter(|it| it.ty() == ty);
            }
            // Such a shift has no defined result, and `select` refuses one whose distance is constant.
            (ShiftLeft, _) if b.known().is_some_and(|it| !(0..a.width().into()).contains(&it)) => {
                return (!self.source_constants.contains(&right)).then(|| self.constant(ty, 0));
            }
            (ShiftRight { is_signed: true }, _) => return self.signed_field(op, b.amount()?),
            _ if op.dialect() != "arith" => return None,
            (Div { is_signed } | Rem { is_signed }, _)
                if is_signed && !(a.is_natural() && b.is_natural()) =>
            {
                return None;
            }
            (Div { .. }, Some(power)) => {
                (ops::arith::SHRUI, self.constant(ty, power.ilog2().into()))
            }
            (Rem { .. }, Some(power)) => (ops::arith::ANDI, self.constant(ty, power - 1)),
            (Div { is_signed: true }, _) => (ops::arith::DIVUI, right),
            (Rem { is_signed: true }, _) => (ops::arith::REMUI, right),
            _ => return None,
        };
        Some(self.insert_before(op, name, &[left, right]))
    }

    /// `op` is an arithmetic shift, which may be extending the sign of a field of a word.
    fn signed_field(&mut self, op: Op<'c>, spare: u32) -> Option<Value<'c>> {
        let raise =
            op.operand(0).defining_op().filter(|it| it.name() == ops::spirv::SHIFT_LEFT_LOGICAL)?;
        let field = raise
            .operand(0)
            .defining_op()
            .filter(|it| it.name() == ops::spirv::BIT_FIELD_U_EXTRACT)?;
        let (spare, width) = (i64::from(spare), i64::from(width_of(op.result().ty())?));
        let is_extension = self.facts.constant(raise.operand(1))? == spare
            && self.facts.constant(field.operand(2))? == width - spare
            && field.result().ty() == op.result().ty();
        is_extension.then(|| {
            self.insert_before(
                op,
                ops::spirv::BIT_FIELD_S_EXTRACT,
                &Vec::from_iter(field.operands()),
            )
        })
    }

    fn simplify_branch(&mut self, op: Op<'c>) {
        let taken = self.facts.constant(op.operand(0)).map(|truth| usize::from(truth == 0));
        let arms = [0, 1].map(|number| op.blocks().nth(number));
        match taken.filter(|&taken| arms[1 - taken].is_none_or(|arm| self.may_drop(arm))) {
            Some(taken) => {
                let results = arms[taken].map(|arm| self.inline(arm, &[], Place::Before(op)));
                self.replace(op, &results.unwrap_or_default());
            }
            None => op.blocks().for_each(|arm| self.simplify_block(arm)),
        }
    }

    /// Whether the module [needs](super::needs) the same of a device without `block`.
    fn may_drop(&mut self, block: Block<'c>) -> bool {
        block.ops().flat_map(Op::walk).all(|op| match self.effect(op) {
            Effect::Access(access) => {
                matches!(access.kind, Kind::Load | Kind::Store | Kind::StoreBits)
            }
            Effect::Fence => false,
            _ => !is_call(op),
        }) && !block.ops().any(|op| self.has_matrices(op))
    }

    /// Moves the ops of `block` to `place`, and simplifies them there. Gives what it yields.
    pub(super) fn inline(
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

    pub(super) fn replace(&mut self, op: Op<'c>, values: &[Value<'c>]) {
        op.results().zip(values).for_each(|(old, &new)| self.substitute(old, new));
        self.erase(op);
    }

    fn substitute(&mut self, old: Value<'c>, new: Value<'c>) {
        let number =
            self.source_constants.contains(&new).then(|| self.facts.constant(new)).flatten();
        old.replace_with(number.map_or(new, |number| self.constant(new.ty(), number)));
    }

    pub(super) fn erase(&mut self, op: Op<'c>) {
        for value in values_of(op) {
            self.facts.forget(value);
            self.sums.forget(value);
            self.source_constants.remove(&value);
        }
        self.context.builder.erase_all(&[op]);
    }

    pub(super) fn erase_unused_in(&mut self, op: Op<'c>) {
        erase_unused(self.context, op, &mut self.removable, |value| {
            self.facts.forget(value);
            self.sums.forget(value);
            self.source_constants.remove(&value);
        });
    }

    /// It is at the start of the function, so it is not copied with a loop.
    pub(super) fn constant(&mut self, ty: Type<'c>, number: i64) -> Value<'c> {
        *self.constants.entry((ty, number)).or_insert_with(|| {
            let name = if ty.is_index() { ops::arith::CONSTANT } else { ops::spirv::CONSTANT };
            let value = [("value", Attribute::integer(ty, number))];
            let start =
                Place::StartOf(self.function.blocks().next().expect("the function has ops"));
            let constant = NewOp::new(name, &[]).attributes(&value).result(ty);
            self.context.builder.insert(constant, self.function.location(), start).result()
        })
    }

    /// An op whose result has the type of its first operand.
    pub(super) fn insert_before(
        &self,
        next: Op<'c>,
        name: &'c str,
        operands: &[Value<'c>],
    ) -> Value<'c> {
        let new = NewOp::new(name, operands).result(operands[0].ty());
        self.context.builder.insert(new, next.location(), Place::Before(next)).result()
    }
}

/// Those that `op` and the ops in it define.
pub fn values_of(op: Op) -> impl Iterator<Item = Value> {
    op.walk().flat_map(|op| op.results().chain(op.blocks().flat_map(Block::arguments)))
}

/// What a `spirv.CompositeExtract` gives, if its operand is made of such members.
fn constructed_member(op: Op) -> Option<Value> {
    let whole =
        op.operand(0).defining_op().filter(|it| it.name() == ops::spirv::COMPOSITE_CONSTRUCT)?;
    // A cooperative matrix is made of one number, and a vector may be made of shorter vectors.
    let has_members = whole.operand_count() > 1
        && !(op.operand(0).ty().is_vector() && whole.operands().any(|it| it.ty().is_vector()));
    whole.operands_from(extracted_index(op)?).next().filter(|_| has_members)
}
