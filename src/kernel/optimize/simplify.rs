//! Simplifies a function in one pass, so that its accesses end up side by side in straight-line
//! code.
//!
//! Each op is visited after those that define its operands. Integer ops are [folded](super::fold),
//! branches whose conditions are known are inlined, and loops are [unrolled](super::unroll) from
//! the inside out. In a workgroup of 64:
//!
//! ```text
//! %in_bounds = arith.cmpi slt, %thread, %c64
//! scf.if %in_bounds { store a[%thread] }        =>    store a[%thread]
//! ```

use super::accesses::Kind;
use super::editor::Editor;
use super::effects::{Effect, Effects};
use super::fold::{constructed_member, simpler_integer};
use super::unroll::unroll;
use crate::kernel::facts::Facts;
use crate::kernel::memory::calls::is_call;
use crate::kernel::queries::dominance_order;
use crate::mlir::{Block, Context, Op, Place, ops};

/// Simplifies `function` if it is a `gpu.func` or a `func.func`. Any other, such as a `spirv.func`
/// that the user wrote, is left as it is.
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

/// Simplifies `op` and the ops in it, which may erase it.
fn simplify<'c>(editor: &mut Editor<'_, '_, 'c>, op: Op<'c>) {
    let simpler = match editor.facts.kind(op) {
        Some(kind) => simpler_integer(editor, op, kind),
        None => match op.name() {
            // Instruction selection makes a known workgroup size a constant even at `-O0`, so it
            // counts as a constant of the source.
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

/// Returns whether `block` can be erased without changing what the module needs of a device, which
/// must be the same at every level of optimisation. An atomic, a cooperative matrix, a call or an
/// unknown op may be the only reason for some capability.
fn may_drop<'c>(editor: &mut Editor<'_, '_, 'c>, block: Block<'c>) -> bool {
    block.ops().flat_map(Op::walk).all(|op| match editor.effects.of(op) {
        Effect::Access(access) => {
            matches!(access.kind, Kind::Load | Kind::Store | Kind::StoreBits)
        }
        Effect::Fence => false,
        _ => !is_call(op),
    }) && !block.ops().any(|op| editor.effects.has_matrices(op))
}
