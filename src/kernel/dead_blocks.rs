//! Erases the blocks that no branch reaches.
//!
//! MLIR checks no dominance there, so a value may be defined by itself, as in
//! `%x = arith.addi %x, %x`. Every later step counts on meeting a definition before its uses.

use rustc_hash::FxHashSet;

use crate::mlir::{Context, Op, ops};

pub fn erase_dead_blocks<'c>(context: &Context<'c>, module: Op<'c>) {
    // The merge block of a `spirv` construct must stay, even if nothing reaches it.
    let has_graph = |op: &Op| {
        op.blocks().nth(1).is_some() && (op.is_function() || op.name() == ops::scf::EXECUTE_REGION)
    };
    // Backwards, so that an op is done before a dead block around it goes.
    for op in Vec::from_iter(module.walk().filter(has_graph)).into_iter().rev() {
        let (mut reached, mut pending) = (FxHashSet::default(), Vec::from_iter(op.blocks().next()));
        while let Some(block) = pending.pop() {
            if reached.insert(block) {
                pending.extend(block.terminator().into_iter().flat_map(Op::successors));
            }
        }
        context
            .builder
            .erase_blocks(&Vec::from_iter(op.blocks().filter(|block| !reached.contains(block))));
    }
}
