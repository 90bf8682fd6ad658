//! Refuses memory that outlives the iteration or the call that allocates it.
//!
//! Every execution of an allocation gets the same variable, because Vulkan allocates nothing at run
//! time. That is right as long as no two of its results are alive at once, which they would be here:
//!
//! ```text
//! ^loop(%previous: memref<1xi32>):
//!   %new = memref.alloca()
//!   memref.store %x, %new[%c0]         it would overwrite %previous too
//!   cf.br ^loop(%new)
//! ```

use rustc_hash::FxHashMap;

use super::access::Memrefs;
use super::cursor::{Cursor, Result};
use crate::kernel::queries::is_memref;
use crate::mlir::{Block, Op, ops};
use crate::spirv::flow::Dominators;

/// Checks terminators. It keeps the dominator tree of each op whose branches it has looked at.
#[derive(Default)]
pub struct Escapes<'c>(FxHashMap<Op<'c>, DominatorTree<'c>>);

/// The dominator tree of an op's blocks, and the number that each block has in it.
struct DominatorTree<'c>(Dominators, FxHashMap<Block<'c>, usize>);

impl<'c> DominatorTree<'c> {
    fn of(op: Op<'c>) -> Self {
        let numbers = FxHashMap::from_iter(op.blocks().zip(0..));
        let successors = |block: Block<'c>| {
            let blocks = block.terminator().into_iter().flat_map(Op::successors);
            Vec::from_iter(blocks.map(|it| numbers[&it]))
        };
        Self(Dominators::new(&Vec::from_iter(op.blocks().map(successors))), numbers)
    }

    fn dominates(&self, a: Block<'c>, b: Block<'c>) -> bool {
        self.1.get(&a).zip(self.1.get(&b)).is_some_and(|(&a, &b)| self.0.dominates(a, b))
    }
}

impl<'c> Escapes<'c> {
    /// Fails if `op` is a terminator that carries a memref out of the loop body or the function that
    /// allocates it.
    pub fn check(&mut self, cx: &Cursor<'_, 'c>, memrefs: &Memrefs<'c>, op: Op<'c>) -> Result<()> {
        let Some(scope) = op.parent().filter(|_| op.next().is_none()) else { return Ok(()) };
        for memref in op.operands().filter(|it| is_memref(it.ty())) {
            let view = memrefs.view(cx, memref)?;
            let variables = memrefs.variables.candidates(cx, memref, &view);
            let mut allocations = variables.iter().filter_map(|variable| variable.allocation);
            if allocations.any(|allocation| self.leaves(op, scope, allocation)) {
                return Err(cx.fail(unsupported!(
                    "memory that is allocated in a loop or function cannot leave it; allocate it \
                     outside"
                )));
            }
        }
        Ok(())
    }

    /// Whether `allocation` can run again after `terminator`, which is directly in `scope`, has
    /// passed its memory on.
    fn leaves(&mut self, terminator: Op<'c>, scope: Op<'c>, allocation: Op<'c>) -> bool {
        let outermost = allocation.ancestors().find(|op| op.parent() == Some(scope));
        let Some((block, from)) = outermost.and_then(Op::block).zip(terminator.block()) else {
            return false;
        };
        if terminator.successors().next().is_none() {
            return scope.is_function() || matches!(scope.name(), ops::scf::FOR | ops::scf::WHILE);
        }
        // A back edge goes to a block that dominates it, which is the header of its loop.
        let tree = self.0.entry(scope).or_insert_with(|| DominatorTree::of(scope));
        terminator.successors().any(|header| {
            header.arguments().any(|it| is_memref(it.ty()))
                && tree.dominates(header, from)
                && tree.dominates(header, block)
        })
    }
}
