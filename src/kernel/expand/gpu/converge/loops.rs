//! Loops that go on while any invocation of the workgroup is active in them.

use super::{Converger, choose, placeholder};
use crate::kernel::expand::gpu::enum_case;
use crate::kernel::expand::rewriter::{IntPredicate, Rewriter, Values};
use crate::mlir::{Block, NewOp, Value, ops};
use crate::passes::emitter::constant_value;

impl<'c> Converger<'_, 'c> {
    pub(super) fn predicate_for(
        &self,
        r: &mut Rewriter<'_, 'c>,
        body: Block<'c>,
        active: Value<'c>,
    ) -> Values<'c> {
        let op = r.source;
        let bounds @ [start, end, step] = [0, 1, 2].map(|number| op.operand(number));
        let initial = Vec::from_iter(op.operands_from(3));
        let is_signed = op.attribute("unsignedCmp").is_none();
        if is_signed && bounds.iter().all(|&bound| constant_value(bound).is_some()) {
            return r.repeat(bounds, &initial, |r, counter, carried| {
                self.splice(r, body, &[&[counter], carried].concat(), active)
            });
        }
        let less = if is_signed { IntPredicate::Slt } else { IntPredicate::Ult };
        let mut state = while_any(
            r,
            &[&[start], &initial[..]].concat(),
            |r, state| {
                let has_more = r.compare(less, state[0], end);
                (r.binary(ops::arith::ANDI, active, has_more), state.to_vec())
            },
            |r, active, state| {
                let mut next = vec![r.binary(ops::arith::ADDI, state[0], step)];
                next.extend(self.splice(r, body, state, active));
                choose(r, active, &next, state)
            },
        );
        state.split_off(1)
    }

    /// The state is whether the invocation is still in the loop, its results so far, and then the
    /// arguments of the first region.
    pub(super) fn predicate_while(
        &self,
        r: &mut Rewriter<'_, 'c>,
        [before, after]: [Block<'c>; 2],
        active: Value<'c>,
    ) -> Values<'c> {
        let op = r.source;
        let mut initial = vec![active];
        initial.extend(op.results().map(|result| placeholder(r, result.ty())));
        let count = initial.len();
        initial.extend(op.operands());
        while_any(
            r,
            &initial,
            |r, state| {
                let passed = self.splice(r, before, &state[count..], state[0]);
                let results = choose(r, state[0], &passed[1..], &state[1..count]);
                (r.binary(ops::arith::ANDI, state[0], passed[0]), results)
            },
            |r, active, results| {
                [&[active], results, &self.splice(r, after, results, active)].concat()
            },
        )
    }
}

/// An `scf.while` that goes on while `test` says that any invocation of the workgroup is active.
/// That also gives the values that go to `body`, and out of the loop.
fn while_any<'s, 'c>(
    r: &mut Rewriter<'s, 'c>,
    initial: &[Value<'c>],
    test: impl FnOnce(&mut Rewriter<'s, 'c>, &[Value<'c>]) -> (Value<'c>, Values<'c>),
    body: impl FnOnce(&mut Rewriter<'s, 'c>, Value<'c>, &[Value<'c>]) -> Values<'c>,
) -> Values<'c> {
    let types_of = |values: &[Value<'c>]| Vec::from_iter(values.iter().map(|value| value.ty()));
    let before = r.context.builder.block(&types_of(initial), r.source.location());
    let types = r.within(before, |r| {
        let (active, passed) = test(r, &Vec::from_iter(before.arguments()));
        let (operands, or) = ([active], [("op", enum_case(r, "all_reduce_op", "or"))]);
        let any = NewOp::new(ops::gpu::ALL_REDUCE, &operands).attributes(&or).empty_region();
        let any = r.insert(any.result(r.bool)).result();
        let operands = [&[any, active], &passed[..]].concat();
        r.insert(NewOp::new(ops::scf::CONDITION, &operands));
        types_of(&operands[1..])
    });
    let blocks = [before, r.context.builder.block(&types, r.source.location())];
    let repeat = r.insert(NewOp::new(ops::scf::WHILE, initial).regions(&blocks).results(&types));
    let arguments = Vec::from_iter(blocks[1].arguments());
    r.fill(blocks[1], |r| body(r, arguments[0], &arguments[1..]));
    repeat.results().skip(1).collect()
}
