//! Erasing IR without leaving a handle dangling.
//!
//! Handles are `Copy`, so the compiler cannot tell when the last one to an op is gone. Erasing
//! therefore frees nothing. It takes the op out of its block and cuts its references to the rest of
//! the IR, so that MLIR sees it no more, and puts it in the graveyard:
//!
//! ```text
//! %b = arith.negf %a          live IR:     return %a
//! return %a              =>   graveyard:   %b = "arith.negf"()
//! ```
//!
//! The graveyard also owns each op and block that was made and never inserted. The
//! [`Session`](super::Session) frees them all when its run is over. Until then a stale handle
//! reads a detached op with no operands, and no new op can have its address.

use std::cell::{Cell, RefCell};
use std::ptr;

use mlir_sys::*;
use rustc_hash::FxHashSet;

use super::{Block, Builder, Op, Place, Value};

#[derive(Default)]
pub(super) struct Graveyard<'c> {
    /// Each is in no block, and is listed once.
    ops: RefCell<Vec<Op<'c>>>,
    /// Each op that an [`OwnedOp`](super::OwnedOp) holds. Safe code may forget one instead of
    /// dropping it, and its op must not then stay among the users of live values and blocks.
    lent: RefCell<FxHashSet<Op<'c>>>,
    /// Each block that has been outside all regions. It is ours unless a region has taken it since.
    blocks: RefCell<Vec<Block<'c>>>,
    /// Where erased branches go. The C API cannot remove a successor, and a live block must not
    /// keep a dead predecessor.
    nowhere: Cell<Option<Block<'c>>>,
}

impl<'c> Graveyard<'c> {
    /// # Safety
    /// `op` must be in no block, and the caller must own it.
    #[inline]
    pub unsafe fn take_op(&self, op: Op<'c>) {
        self.cut_references(op);
        self.ops.borrow_mut().push(op);
    }

    /// # Safety
    /// `block` must be in no region, and the caller must own it.
    pub unsafe fn take_block(&self, block: Block<'c>) {
        self.blocks.borrow_mut().push(block);
    }

    /// Notes that an `OwnedOp` holds `op`.
    pub fn lend(&self, op: Op<'c>) {
        self.lent.borrow_mut().insert(op);
    }

    /// Notes that `op` leaves its `OwnedOp`, and returns whether that still held it.
    pub fn end_loan(&self, op: Op<'c>) -> bool {
        self.lent.borrow_mut().remove(&op)
    }

    /// Erases the ops whose owners were forgotten. The work that could use an owner must be over.
    fn take_forgotten_ops(&self) {
        for op in self.lent.take() {
            // SAFETY: an op on loan is in no block, and its owner is gone.
            unsafe { self.take_op(op) }
        }
    }

    /// Takes over what another thread has erased, once that thread's work has returned.
    pub fn merge(&self, other: &Self) {
        other.take_forgotten_ops();
        let ops = other.ops.take();
        if let Some(block) = other.nowhere.take() {
            ops.iter().for_each(|&op| self.cut_references(op));
            other.blocks.borrow_mut().push(block);
        }
        self.ops.borrow_mut().extend(ops);
        self.blocks.borrow_mut().append(&mut other.blocks.borrow_mut());
    }

    #[inline]
    fn cut_references(&self, op: Op<'c>) {
        drop_operands(op);
        // The branches inside the op stay, as they go to blocks that are inside it too.
        // SAFETY: each number is in range.
        unsafe {
            for number in 0..mlirOperationGetNumSuccessors(op.0) {
                mlirOperationSetSuccessor(op.0, number, self.nowhere().0);
            }
        }
    }

    fn nowhere(&self) -> Block<'c> {
        let block = self.nowhere.get().unwrap_or_else(Block::unowned);
        self.nowhere.set(Some(block));
        block
    }

    /// Whether a region may take `block`: it must be in none, and not be where erased branches go.
    pub fn can_give(&self, block: Block<'c>) -> bool {
        block.is_detached() && self.nowhere.get() != Some(block)
    }

    /// Frees everything, and says whether it could. What defines a value that the live IR uses is
    /// leaked instead, so that the host meets invalid IR and not freed memory.
    ///
    /// # Safety
    /// No handle to anything in here may be used again.
    pub unsafe fn free(&self) -> bool {
        self.take_forgotten_ops();
        let mut blocks = FxHashSet::from_iter(self.blocks.take());
        blocks.retain(|block| block.is_detached());
        blocks.iter().flat_map(|block| block.ops()).for_each(|op| self.cut_references(op));

        let mut is_all_freed = true;
        for op in self.ops.take() {
            if defines_used_value(op) {
                is_all_freed = false;
            } else {
                // SAFETY: the op is ours, and nothing uses its values. Nothing outside branches to
                // its blocks, as a branch is always in the region of its successors.
                unsafe { mlirOperationDestroy(op.0) }
            }
        }
        for block in blocks {
            if block.arguments().any(Value::is_used) || block.ops().any(defines_used_value) {
                is_all_freed = false;
            } else {
                // SAFETY: as above.
                unsafe { mlirBlockDestroy(block.0) }
            }
        }
        let is_bare = |it: &Block| it.first_op().is_none() && it.arguments().next().is_none();
        if let Some(block) = self.nowhere.take().filter(|it| is_all_freed && is_bare(it)) {
            // SAFETY: the branches to it have all been freed, and it defines nothing.
            unsafe { mlirBlockDestroy(block.0) }
        }
        is_all_freed
    }
}

/// Removes the operands of `op`, and of all inside it.
#[inline]
fn drop_operands(op: Op) {
    // SAFETY: any op can be given no operands.
    let drop_own = |op: Op| unsafe { mlirOperationSetOperands(op.0, 0, ptr::null()) };
    if op.has_regions() { op.walk().for_each(drop_own) } else { drop_own(op) }
}

#[inline]
fn defines_used_value(op: Op) -> bool {
    let is_used = |op: Op| {
        op.results().any(Value::is_used)
            || op.blocks().flat_map(Block::arguments).any(Value::is_used)
    };
    if op.has_regions() { op.walk().any(is_used) } else { op.results().any(Value::is_used) }
}

impl<'c> Builder<'c> {
    /// Erases an op whose results are unused.
    ///
    /// # Panics
    /// If a result is used, or the op is in no block, as when it has been erased already.
    #[inline]
    pub fn erase(&self, op: Op<'c>) {
        assert!(op.block().is_some(), "an op must be in a block to be erased");
        assert!(!op.results().any(Value::is_used), "an op must be unused to be erased");
        // SAFETY: once it is out of its block, the op is ours.
        unsafe {
            mlirOperationRemoveFromParent(op.0);
            self.graveyard().take_op(op);
        }
    }

    /// Erases ops that may use each other.
    pub fn erase_all(&self, ops: &[Op<'c>]) {
        // A branch keeps its successors until it is erased, as that may yet be refused.
        ops.iter().for_each(|&op| drop_operands(op));
        ops.iter().for_each(|&op| self.erase(op));
    }

    /// Erases blocks of one region, which no other block branches to or takes a value from.
    pub fn erase_blocks(&self, blocks: &[Block<'c>]) {
        let Some(first) = blocks.first() else { return };
        let erased = FxHashSet::from_iter(blocks.iter().copied());
        let entry = first.entry();
        assert!(
            blocks.iter().all(|it| it.entry() == entry),
            "blocks that are erased together must be in one region"
        );
        let kept = entry.and_later().filter(|block| !erased.contains(block));
        let mut targets = kept.flat_map(Block::ops).flat_map(Op::successors);
        assert!(!targets.any(|it| erased.contains(&it)), "no branch may go to an erased block");

        self.erase_all(&Vec::from_iter(blocks.iter().flat_map(|block| block.ops())));
        for &block in blocks {
            assert!(!block.is_detached(), "a block must be in a region to be erased");
            // SAFETY: once it is out of its region, the block is ours.
            unsafe {
                mlirBlockDetach(block.0);
                self.graveyard().take_block(block);
            }
        }
    }

    /// Erases all arguments of a function's entry block. None may be used.
    ///
    /// MLIR would free an argument at once, so the ops move to a new block, and the old one is
    /// erased with its arguments.
    pub fn erase_arguments(&self, entry: Block<'c>) {
        assert!(!entry.arguments().any(Value::is_used), "an argument must be unused to be erased");
        assert!(!entry.is_detached(), "an entry block must be in a region");
        if entry.arguments().next().is_none() {
            return;
        }
        let bare = Block::unowned();
        // SAFETY: the old block is in a region, which takes the new one over.
        unsafe {
            mlirRegionInsertOwnedBlockBefore(mlirBlockGetParentRegion(entry.0), entry.0, bare.0)
        };
        while let Some(op) = entry.first_op() {
            op.move_to(Place::EndOf(bare));
        }
        self.erase_blocks(&[entry]);
    }
}
