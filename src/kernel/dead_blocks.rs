//! Erases the blocks that no branch reaches, before the driver lowers a module.
//!
//! Every later step relies on meeting a definition before its uses. But MLIR checks no dominance in
//! such a block, so it allows even `%x = arith.addi %x, %x`.

use rustc_hash::FxHashSet;

use crate::mlir::{Context, Op, ops};

/// Erases the unreachable blocks of each function and `scf.execute_region` in `module`.
pub fn erase_dead_blocks<'c>(context: &Context<'c>, module: Op<'c>) {
    // The constructs of `spirv` are skipped, as a merge block must stay even if nothing reaches it.
    let has_graph = |op: &Op| {
        op.blocks().nth(1).is_some() && (op.is_function() || op.name() == ops::scf::EXECUTE_REGION)
    };
    // Inner ops come first, so that none is visited after a dead block around it is erased.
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
