//! Makes a version of a short loop without its guards, which can then be unrolled.
//!
//! Tiled code often checks its bounds in each iteration, and those branches keep the accesses
//! apart. If the loop computes a guard's condition from only the counter and values from outside
//! the loop, the condition can be tested for all iterations beforehand:
//!
//! ```text
//! for k in 0..8 {                     if i < n and ... and i + 7 < n {
//!   if i + k < n { body }       =>      for k in 0..8 { body }
//! }                                   } else { the loop as it was }
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::Editor;
use super::loops::{MAX_FACTOR, MAX_OPS, counter};
use crate::mlir::{Block, NewOp, Op, Place, Value, ops};

/// Unswitches `op`, an `scf.for` that cannot be unrolled as it is, if accesses would then merge.
pub fn unswitch<'c>(editor: &mut Editor<'_, '_, 'c>, op: Op<'c>, step: i64) {
    let Some(trips) = editor.loops().trips(op).filter(|trips| (2..=MAX_FACTOR).contains(trips))
    else {
        return;
    };
    let fixed = editor.loops().ops_fixed_by(op, Some(counter(op)));
    let conditions = FxHashSet::from_iter(fixed.iter().flat_map(|op| op.results()));
    let is_guard = |op: &Op<'c>| op.name() == ops::scf::IF && conditions.contains(&op.operand(0));
    let unguarded = op.children().flat_map(|inner| match is_guard(&inner) {
        true => Vec::from_iter(first_block(inner).ops()),
        false => vec![inner],
    });
    // Measure the loop as it would be if each guard were replaced by its `then` arm.
    let mut accesses = Vec::new();
    if editor.loops().flat_size(unguarded, &mut accesses).is_none_or(|size| size * trips > MAX_OPS)
        || editor.effects.has_matrices(op)
        || editor.loops().factor(op, step, accesses) == 1
    {
        return;
    }

    let guards = Vec::from_iter(op.children().filter(is_guard).map(|it| it.operand(0)));
    let iterations = (0..trips as i64).map(|n| evaluate(editor, op, n * step, &fixed, &guards));
    let mut all = iterations.flatten().collect::<Vec<_>>().into_iter();
    let Some(first) = all.next() else { return };
    let condition = all.fold(first, |a, b| editor.insert_before(op, ops::arith::ANDI, &[a, b]));

    let plain = copy_under(editor, op, condition);
    for (inner, original) in Vec::from_iter(plain.children().zip(op.children())) {
        if is_guard(&original) {
            let results = editor.inline(first_block(inner), &[], Place::Before(inner));
            editor.replace(inner, &results);
        }
    }
    editor.simplify(plain);
}

/// Copies `ops` from the body of the loop `op` to before it, with its counter advanced by `moved`.
/// Returns the copies of the values `wanted`.
fn evaluate<'c>(
    editor: &mut Editor<'_, '_, 'c>,
    op: Op<'c>,
    moved: i64,
    ops: &[Op<'c>],
    wanted: &[Value<'c>],
) -> Vec<Value<'c>> {
    let moved = editor.constant(op.operand(0).ty(), moved);
    let now = editor.insert_folded(op, ops::arith::ADDI, [op.operand(0), moved]);
    let mut copies = FxHashMap::from_iter([(counter(op), now)]);
    for &inner in ops {
        let copy = inner.clone_to(Place::Before(op));
        for (number, operand) in inner.operands().enumerate() {
            copies.get(&operand).inspect(|&&new| copy.set_operand(number, new));
        }
        copies.extend(inner.results().zip(copy.results()));
    }
    wanted.iter().map(|value| copies[value]).collect()
}

/// Makes `op` the `else` arm of a new branch, and returns its copy in the other arm.
fn copy_under<'c>(editor: &mut Editor<'_, '_, 'c>, op: Op<'c>, condition: Value<'c>) -> Op<'c> {
    let insert =
        |new: NewOp<'_, 'c>, place| editor.context.builder.insert(new, op.location(), place);
    let types = Vec::from_iter(op.results().map(Value::ty));
    let arms = [(); 2].map(|()| editor.context.builder.block(&[], op.location()));
    let branch = insert(
        NewOp::new(ops::scf::IF, &[condition]).regions(&arms).results(&types),
        Place::Before(op),
    );
    op.results().zip(branch.results()).for_each(|(old, new)| old.replace_with(new));
    op.move_to(Place::EndOf(arms[1]));
    let copy = op.clone_to(Place::EndOf(arms[0]));
    for version in [copy, op] {
        insert(
            NewOp::new(ops::scf::YIELD, &Vec::from_iter(version.results())),
            Place::After(version),
        );
    }
    copy
}

fn first_block(op: Op) -> Block {
    op.blocks().next().expect("a branch has a first arm")
}
