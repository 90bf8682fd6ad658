//! Finds the loops whose `!llvm.loop` metadata says how to unroll them, so that an `OpLoopMerge`
//! can pass that on.
//!
//! A kernel needs no structured control flow, and unrolling is only a hint. So a loop that
//! `OpLoopMerge` cannot describe, such as one that shares its exit with another, goes without.

use khronos::LoopControl;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::ir::{Block, Value};

/// The operands of a loop's `OpLoopMerge`.
#[derive(Clone, Copy)]
pub struct Loop<'m> {
    pub exit: Block<'m>,
    pub latch: Block<'m>,
    pub control: LoopControl,
    /// How many times to unroll it.
    pub count: Option<u32>,
}

/// Returns the loop control and unroll count that one property of `!llvm.loop` asks for, or `None`
/// if the property is not one of these hints.
pub fn unrolling(property: Value) -> Option<(LoopControl, Option<u32>)> {
    let operands = property.node_operands();
    Some(match operands.first()?.string().strip_prefix(b"llvm.loop.unroll.")? {
        b"disable" => (LoopControl::DONT_UNROLL, None),
        b"enable" => (LoopControl::UNROLL, None),
        b"count" => (LoopControl::NONE, Some(operands.get(1)?.word()?)),
        // SPIR-V has no full unrolling, and this is how Khronos's translator spells it.
        b"full" => (LoopControl::UNROLL, Some(1)),
        _ => return None,
    })
}

/// Returns each loop that has a hint, by its header. `order` has each block after its dominators.
pub fn hinted_loops<'m>(order: &[Block<'m>]) -> FxHashMap<Block<'m>, Loop<'m>> {
    let (mut loops, mut seen, mut exits) =
        (FxHashMap::default(), FxHashSet::default(), FxHashSet::default());
    for &latch in order {
        seen.insert(latch);
        let properties = latch.terminator().metadata(c"llvm.loop").map(Value::node_operands);
        let Some((control, count)) = properties.into_iter().flatten().find_map(unrolling) else {
            continue;
        };
        // The exit is a successor of the latch or the header that comes later in the order.
        let leaving = |block: Block<'m>| block.successors().find(|next| !seen.contains(next));
        if let Some(header) = latch.successors().filter(|next| seen.contains(next)).last()
            && !loops.contains_key(&header)
            && let Some(exit) = leaving(latch).or_else(|| leaving(header))
            && exits.insert(exit)
        {
            loops.insert(header, Loop { exit, latch, control, count });
        }
    }
    loops
}
