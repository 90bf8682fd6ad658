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

use super::accesses::Kind;
use super::editor::Editor;
use super::effects::{Effect, Effects};
use super::fold::{constructed_member, simpler_integer};
use super::unroll::unroll;
use crate::kernel::facts::Facts;
use crate::kernel::memory::calls::is_call;
use crate::kernel::memory::dominance_order;
use crate::mlir::{Block, Context, Op, Place, ops};

pub fn simplify_function<'s, 'c>(
    context: &'s Context<'c>,
    effects: &mut Effects<'s, 'c>,
    facts: &mut Facts<'s, 'c>,
    function: Op<'c>,
) {
    if !matches!(function.name(), ops::gpu::FUNC | ops::func::FUNC) {
        return;
    }
    let mut editor = Editor::new(context, effects, facts, function, simplify);
    dominance_order(function).into_iter().for_each(|block| simplify_block(&mut editor, block));
    effects.erase_unused_in(function);
}

fn simplify_block<'c>(editor: &mut Editor<'_, '_, 'c>, block: Block<'c>) {
    Vec::from_iter(block.ops()).into_iter().for_each(|op| simplify(editor, op));
}

/// It may erase `op`.
fn simplify<'c>(editor: &mut Editor<'_, '_, 'c>, op: Op<'c>) {
    let simpler = match editor.facts.kind(op) {
        Some(kind) => simpler_integer(editor, op, kind),
        None => match op.name() {
            ops::gpu::BLOCK_DIM => return editor.source_constants.extend([op.result()]),
            ops::spirv::COMPOSITE_EXTRACT => constructed_member(op),
            ops::scf::IF => return simplify_branch(editor, op),
            ops::scf::WHILE | ops::scf::EXECUTE_REGION => {
                return dominance_order(op).into_iter().for_each(|it| simplify_block(editor, it));
            }
            ops::scf::FOR => {
                op.blocks().for_each(|body| simplify_block(editor, body));
                return unroll(editor, op);
            }
            _ => None,
        },
    };
    if let Some(value) = simpler {
        editor.replace(op, &[value]);
    }
}

fn simplify_branch<'c>(editor: &mut Editor<'_, '_, 'c>, op: Op<'c>) {
    let taken = editor.facts.constant(op.operand(0)).map(|truth| usize::from(truth == 0));
    let arms = [0, 1].map(|number| op.blocks().nth(number));
    match taken.filter(|&taken| arms[1 - taken].is_none_or(|arm| may_drop(editor, arm))) {
        Some(taken) => {
            let results = arms[taken].map(|arm| editor.inline(arm, &[], Place::Before(op)));
            editor.replace(op, &results.unwrap_or_default());
        }
        None => op.blocks().for_each(|arm| simplify_block(editor, arm)),
    }
}

/// Whether the module [needs](super::needs) the same of a device without `block`.
fn may_drop<'c>(editor: &mut Editor<'_, '_, 'c>, block: Block<'c>) -> bool {
    block.ops().flat_map(Op::walk).all(|op| match editor.effects.of(op) {
        Effect::Access(access) => {
            matches!(access.kind, Kind::Load | Kind::Store | Kind::StoreBits)
        }
        Effect::Fence => false,
        _ => !is_call(op),
    }) && !block.ops().any(|op| editor.effects.has_matrices(op))
}
