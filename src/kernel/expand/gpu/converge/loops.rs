//! Converges a loop, so that it goes on while any invocation of the workgroup is active in it.
//!
//! Invocations may need different numbers of iterations, but all must reach the barriers in the
//! body. So they vote before each iteration, and one that has finished keeps its values:
//!
//! ```text
//! for i in 0..n { s = body(i, s) }    =>    while all_reduce or (on = active && i < n) {
//!                                             s = on ? body(i, s) : s
//!                                             i = on ? i + 1 : i
//!                                           }
//! ```

use super::masking::{choose, placeholder};
use crate::kernel::expand::gpu::emit::enum_case;
use crate::kernel::expand::rewriter::{Rewriter, Values};
use crate::mlir::{Block, NewOp, Value, ops};
use crate::passes::emitter::constant_value;
use crate::predicate::IntPredicate;

/// A function that inlines a block with the given arguments, and returns what the block yields. Its
/// last parameter is the flag that says whether the invocation is active.
pub type Splice<'f, 's, 'c> =
    dyn Fn(&mut Rewriter<'s, 'c>, Block<'c>, &[Value<'c>], Value<'c>) -> Values<'c> + 'f;

/// Converges the source op, an `scf.for`. A signed loop with constant bounds needs no vote, as all
/// invocations run the same iterations.
pub fn predicate_for<'s, 'c>(
    rewriter: &mut Rewriter<'s, 'c>,
    body: Block<'c>,
    active: Value<'c>,
    splice: &Splice<'_, 's, 'c>,
) -> Values<'c> {
    let op = rewriter.source;
    let bounds @ [start, end, step] = [0, 1, 2].map(|number| op.operand(number));
    let initial = Vec::from_iter(op.operands_from(3));
    let is_signed = op.attribute("unsignedCmp").is_none();
    if is_signed && bounds.iter().all(|&bound| constant_value(bound).is_some()) {
        return rewriter.repeat(bounds, &initial, |rewriter, counter, carried| {
            splice(rewriter, body, &[&[counter], carried].concat(), active)
        });
    }
    let less = if is_signed { IntPredicate::Slt } else { IntPredicate::Ult };
    let mut state = while_any(
        rewriter,
        &[&[start], &initial[..]].concat(),
        |rewriter, state| {
            let has_more = rewriter.compare(less, state[0], end);
            (rewriter.binary(ops::arith::ANDI, active, has_more), state.to_vec())
        },
        |rewriter, active, state| {
            let mut next = vec![rewriter.binary(ops::arith::ADDI, state[0], step)];
            next.extend(splice(rewriter, body, state, active));
            choose(rewriter, active, &next, state)
        },
    );
    state.split_off(1)
}

/// Converges the source op, an `scf.while`. The new loop carries whether the invocation is still in
/// it, its results so far, and then the arguments of the first region.
pub fn predicate_while<'s, 'c>(
    rewriter: &mut Rewriter<'s, 'c>,
    [before, after]: [Block<'c>; 2],
    active: Value<'c>,
    splice: &Splice<'_, 's, 'c>,
) -> Values<'c> {
    let op = rewriter.source;
    let mut initial = vec![active];
    initial.extend(op.results().map(|result| placeholder(rewriter, result.ty())));
    let count = initial.len();
    initial.extend(op.operands());
    while_any(
        rewriter,
        &initial,
        |rewriter, state| {
            let passed = splice(rewriter, before, &state[count..], state[0]);
            let results = choose(rewriter, state[0], &passed[1..], &state[1..count]);
            (rewriter.binary(ops::arith::ANDI, state[0], passed[0]), results)
        },
        |rewriter, active, results| {
            [&[active], results, &splice(rewriter, after, results, active)].concat()
        },
    )
}

/// Emits an `scf.while` that goes on while any invocation of the workgroup is active. `test`
/// returns whether this one is, and the values that go to `body` or out of the loop.
fn while_any<'s, 'c>(
    rewriter: &mut Rewriter<'s, 'c>,
    initial: &[Value<'c>],
    test: impl FnOnce(&mut Rewriter<'s, 'c>, &[Value<'c>]) -> (Value<'c>, Values<'c>),
    body: impl FnOnce(&mut Rewriter<'s, 'c>, Value<'c>, &[Value<'c>]) -> Values<'c>,
) -> Values<'c> {
    let types_of = |values: &[Value<'c>]| Vec::from_iter(values.iter().map(|value| value.ty()));
    let before = rewriter.context.builder.block(&types_of(initial), rewriter.source.location());
    let types = rewriter.within(before, |rewriter| {
        let (active, passed) = test(rewriter, &Vec::from_iter(before.arguments()));
        let (operands, or) = ([active], [("op", enum_case(rewriter, "all_reduce_op", "or"))]);
        let any = NewOp::new(ops::gpu::ALL_REDUCE, &operands).attributes(&or).empty_region();
        let any = rewriter.insert(any.result(rewriter.bool)).result();
        let operands = [&[any, active], &passed[..]].concat();
        rewriter.insert(NewOp::new(ops::scf::CONDITION, &operands));
        types_of(&operands[1..])
    });
    let blocks = [before, rewriter.context.builder.block(&types, rewriter.source.location())];
    let repeat =
        rewriter.insert(NewOp::new(ops::scf::WHILE, initial).regions(&blocks).results(&types));
    let arguments = Vec::from_iter(blocks[1].arguments());
    rewriter.fill(blocks[1], |rewriter| body(rewriter, arguments[0], &arguments[1..]));
    repeat.results().skip(1).collect()
}
