//! Unrolls the loops whose iterations touch neighbouring bytes, so that their accesses can merge.
//!
//! Any other loop is left for the Vulkan driver to unroll, unless it is short and its bounds are
//! not constants, so that the driver cannot tell. [`loops`](super::loops) finds the factor to
//! unroll by.
//!
//! ```text
//! for k in 0..n { sum += a[k] }
//!
//! =>  for k in 0..n - n % 4 step 4 { sum += a[k]; ... sum += a[k + 3] }
//!     for k in n - n % 4..n { sum += a[k] }
//! ```

use super::editor::Editor;
use super::loops::{FEW_TRIPS, MAX_OPS, counter};
use super::unswitch::unswitch;
use crate::mlir::{NewOp, Op, Place, Value, ops};
use crate::spirv::facts::Fact;

/// The most trips for which a loop is unrolled whole even though no accesses will merge. This is
/// for a loop such as `for i in thread..1024 step 256`, whose trips a driver cannot count.
/// Unrolling it lets its loads be issued together.
const HIDDEN_TRIPS: usize = 4;

/// Unrolls the `scf.for` `op`, whole or in part, if that pays. Its body has been simplified
/// already.
pub fn unroll<'c>(editor: &mut Editor<'_, '_, 'c>, op: Op<'c>) {
    let Some(step) = editor.loops().step(op).filter(|_| op.walk().nth(MAX_OPS).is_none()) else {
        return;
    };
    editor.effects.erase_unused_in(op);
    let mut accesses = Vec::new();
    let Some(size) = editor.loops().flat_size(op.children(), &mut accesses) else {
        return unswitch(editor, op, step);
    };
    let has_accesses = !accesses.is_empty();
    let (wanted, affordable) = (editor.loops().factor(op, step, accesses), MAX_OPS / size);
    let is_constant =
        [0, 1].into_iter().all(|bound| editor.facts.constant(op.operand(bound)).is_some());
    // A loop of at most this many trips is unrolled whole.
    let whole_limit = match wanted {
        1 if is_constant || !has_accesses => 0,
        1 => HIDDEN_TRIPS,
        _ => wanted.max(FEW_TRIPS),
    };
    match editor.loops().trips(op) {
        Some(0) => {}
        Some(trips) if trips <= whole_limit.min(affordable) => unroll_whole(editor, op, trips),
        trips if wanted.min(affordable) > 1 => {
            unroll_by(editor, op, wanted.min(1 << affordable.ilog2()), step, trips)
        }
        _ => {}
    }
}

fn unroll_whole<'c>(editor: &mut Editor<'_, '_, 'c>, op: Op<'c>, trips: usize) {
    let carried = Vec::from_iter(op.operands_from(3));
    let results = copy_body(editor, op, trips, op.operand(0), carried, op);
    editor.replace(op, &results);
}

/// Emits a loop that does `factor` iterations of `op` at a time. `op` itself stays as the remainder
/// loop, unless no iterations are left over.
fn unroll_by<'c>(
    editor: &mut Editor<'_, '_, 'c>,
    op: Op<'c>,
    factor: usize,
    step: i64,
    trips: Option<usize>,
) {
    let (start, ty) = (op.operand(0), op.operand(0).ty());
    let long_step = editor.constant(ty, factor as i64 * step);
    // This is the value of the counter at which the unrolled loop ends and the remainder starts.
    let middle = match trips {
        Some(trips) => {
            let span =
                editor.constant(ty, (((trips - trips % factor) as i64 * step) as i32).into());
            editor.insert_folded(op, ops::arith::ADDI, [start, span])
        }
        None => {
            let end = editor.insert_folded(op, ops::arith::MAXSI, [op.operand(1), start]);
            let span = editor.insert_folded(op, ops::arith::SUBI, [end, start]);
            let rest = editor.insert_folded(op, ops::arith::REMUI, [span, long_step]);
            editor.insert_folded(op, ops::arith::SUBI, [end, rest])
        }
    };
    let operands =
        Vec::from_iter([start, middle, long_step].into_iter().chain(op.operands_from(3)));
    let types = Vec::from_iter(operands[2..].iter().map(|value| value.ty()));
    let body = [editor.context.builder.block(&types, op.location())];
    let insert = |new, place| editor.context.builder.insert(new, op.location(), place);
    let main = insert(
        NewOp::new(ops::scf::FOR, &operands).regions(&body).results(&types[1..]),
        Place::Before(op),
    );
    let carried = Vec::from_iter(body[0].arguments().skip(1));
    let terminator = insert(NewOp::new(ops::scf::YIELD, &carried), Place::EndOf(body[0]));
    // For now the loop yields its own arguments, so the analysis would conclude that they keep
    // their initial values. Treat them as unknown until the body is filled in.
    for &value in &carried {
        let any = editor.facts.of(value).map(|fact| Fact::any(fact.width()));
        any.inspect(|&any| editor.facts.assume(value, any));
    }
    let next = copy_body(editor, op, factor, counter(main), carried.clone(), terminator);
    next.into_iter().enumerate().for_each(|(number, value)| terminator.set_operand(number, value));
    carried.into_iter().for_each(|value| editor.facts.forget(value));

    if trips.is_some_and(|trips| trips % factor == 0) {
        return editor.replace(op, &Vec::from_iter(main.results()));
    }
    op.set_operand(0, middle);
    main.results().zip(3..).for_each(|(result, number)| op.set_operand(number, result));
}

/// Inserts `count` iterations of `op` before `next`, with the counter starting at `first`. Returns
/// what the last one yields. Inner loops are unrolled and invariant ops are hoisted first.
fn copy_body<'c>(
    editor: &mut Editor<'_, '_, 'c>,
    op: Op<'c>,
    count: usize,
    first: Value<'c>,
    mut carried: Vec<Value<'c>>,
    next: Op<'c>,
) -> Vec<Value<'c>> {
    let outside = if next == op { op } else { next.parent().expect("it is in the new loop") };
    for inner in Vec::from_iter(op.children().filter(|inner| inner.name() == ops::scf::FOR)) {
        if let Some(trips) =
            editor.effects.has_effects(inner).then(|| editor.loops().trips(inner)).flatten()
        {
            unroll_whole(editor, inner, trips);
        }
    }
    editor
        .loops()
        .ops_fixed_by(op, None)
        .into_iter()
        .for_each(|inner| inner.move_to(Place::Before(outside)));
    let step = editor.loops().step(op).expect("only a loop of constant step is unrolled");
    for iteration in 0..count as i64 {
        let moved = editor.constant(first.ty(), iteration * step);
        carried.insert(0, editor.insert_folded(next, ops::arith::ADDI, [first, moved]));
        // Only an op can be cloned, so clone the whole loop, take its body and erase the rest.
        let copy = op.clone_to(Place::Before(next));
        let body = copy.blocks().next().expect("a loop has a body");
        carried = editor.inline(body, &carried, Place::Before(copy));
        editor.context.builder.erase_all(&[copy]);
    }
    carried
}
