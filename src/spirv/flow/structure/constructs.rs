//! Writes the labels, guards, merge instructions and branches of a [`Structure`], so that the
//! kernel compiler and `llc` need only write their own instructions.
//!
//! A front end visits the nodes in order. For each it starts a block at the node's label, and then
//! calls `enter`, writes the instructions, and calls `leave`, `branch` and `declare_merge` before
//! it writes the terminator. A guarded block is reached through a variable that holds its number.
//! If block 2 is guarded, these methods yield:
//!
//! ```text
//! an edge to it   OpStore %pending %two                          leave
//!                 OpBranch %guard                                branch
//! its guard       %next = OpLoad %uint %pending                  branch
//!                 %is_next = OpIEqual %bool %next %two           branch
//!                 OpSelectionMerge %after None                   declare_merge
//!                 OpBranchConditional %is_next %block_2 %after   branch
//! the block       OpStore %pending %zero                         enter
//! ```

use khronos::{LoopControl, SelectionControl};

use super::graph::{Exit, Merge, Node, Structure};
use crate::spirv::module::{Result, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// The source's hints to the driver about flattening a selection or unrolling a loop.
#[derive(Clone, Copy)]
pub struct Hints {
    pub selection: SelectionControl,
    pub unrolling: LoopControl,
    /// The factor by which to unroll a loop partially.
    pub partial_count: Option<u32>,
}

impl Default for Hints {
    fn default() -> Self {
        Self {
            selection: SelectionControl::NONE,
            unrolling: LoopControl::NONE,
            partial_count: None,
        }
    }
}

/// The ids with which one function's structure is written.
pub struct Constructs {
    /// The label of each node.
    pub labels: Vec<Id>,
    /// The variable with the number of the guarded block that is next. No edge leads to block 0,
    /// so that stands for none.
    pending: Option<Typed>,
}

impl Constructs {
    /// Allocates the labels. `pending` is a 32-bit variable that starts as zero, which only a plan
    /// with guards needs.
    pub fn new(out: &mut TypedBuilder, plan: &Structure, pending: Option<Typed>) -> Self {
        let mut labels = vec![0; plan.nodes.len()];
        plan.order.iter().for_each(|&node| labels[node] = out.module.new_id());
        Self { labels, pending }
    }

    /// Clears the guard variable if the node's block is guarded. Call it before the node's
    /// instructions.
    pub fn enter(&self, out: &mut TypedBuilder, plan: &Structure, node: &Node) -> Result {
        let is_guarded = node.block.is_some_and(|block| plan.is_guarded[block]);
        if is_guarded { self.set_pending(out, 0) } else { Ok(()) }
    }

    /// Sets the guard variable if the node has an edge to a guarded block. Call it after the node's
    /// instructions.
    pub fn leave(&self, out: &mut TypedBuilder, node: &Node) -> Result {
        node.pending.map_or(Ok(()), |block| self.set_pending(out, block))
    }

    fn pending(&self) -> Typed {
        self.pending.expect("only a structure with guards has pending edges")
    }

    fn set_pending(&self, out: &mut TypedBuilder, block: usize) -> Result {
        let number = out.word(block as u32)?;
        out.statement(Opcode::Store, &[self.pending().id, number.id])
    }

    /// Emits any test that the node's terminator needs, and returns that terminator without
    /// emitting it. Returns `None` if the node ends with its block's own terminator.
    pub fn branch(
        &self,
        out: &mut TypedBuilder,
        node: &Node,
    ) -> Result<Option<(Opcode, Vec<u32>)>> {
        Ok(Some(match node.exit {
            Exit::Own(_) => return Ok(None),
            Exit::Unreachable => (Opcode::Unreachable, Vec::new()),
            Exit::Jump(next) => (Opcode::Branch, vec![self.labels[next]]),
            Exit::IfPending(block, [then, otherwise]) => {
                let pending = out.load(self.pending())?;
                let is_next = out.test_number(Opcode::IEqual, pending, block as u64)?;
                let operands = vec![is_next.id, self.labels[then], self.labels[otherwise]];
                (Opcode::BranchConditional, operands)
            }
        }))
    }

    /// Returns the label for each successor of the block's own terminator.
    pub fn targets(&self, node: &Node) -> Vec<Id> {
        node.exit.targets().iter().map(|&target| self.labels[target]).collect()
    }

    /// Emits the node's `OpSelectionMerge` or `OpLoopMerge`, if it has one. That must come
    /// immediately before the terminator.
    pub fn declare_merge(&self, out: &mut TypedBuilder, node: &Node, hints: Hints) -> Result {
        match node.merge {
            None => Ok(()),
            Some(Merge::Selection(merge)) => {
                out.statement(Opcode::SelectionMerge, &[self.labels[merge], hints.selection.bits()])
            }
            Some(Merge::Loop { merge, continue_target, .. }) => {
                let mut control = hints.unrolling;
                // `PartialCount` needs SPIR-V 1.4, and gives way to any other hint.
                let count = hints.partial_count.filter(|_| control.is_empty() && out.may_use(4));
                control.set(LoopControl::PARTIAL_COUNT, count.is_some());
                let head = [self.labels[merge], self.labels[continue_target], control.bits()];
                out.statement(Opcode::LoopMerge, &[&head, count.as_slice()].concat())
            }
        }
    }
}
