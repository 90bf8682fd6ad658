//! Refuses memory that reaches the next iteration of the loop that allocates it, or leaves its call.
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
    /// Fails if `op` is a terminator that carries a memref into the next iteration of the loop that
    /// allocates it, or out of the function that does.
    pub fn check(&mut self, cx: &Cursor<'_, 'c>, memrefs: &Memrefs<'c>, op: Op<'c>) -> Result<()> {
        let Some(scope) = op.parent().filter(|_| op.next().is_none()) else { return Ok(()) };
        // A branch's last operands are the arguments of its successors, in order.
        let targets =
            Vec::from_iter(op.successors().flat_map(|to| to.arguments().map(move |_| to)));
        let first = op.operand_count().saturating_sub(targets.len());
        for (number, memref) in op.operands().enumerate().filter(|it| is_memref(it.1.ty())) {
            let target = number.checked_sub(first).map(|at| targets[at]);
            // What the target already holds has been checked on the edge that brought it there.
            if target.is_some() && memref.argument_of() == target {
                continue;
            }
            let view = memrefs.view(cx, memref)?;
            let variables = memrefs.variables.candidates(cx, memref, &view);
            let mut allocations = variables.iter().filter_map(|variable| variable.allocation);
            if allocations.any(|allocation| self.leaves(op, target, scope, allocation)) {
                return Err(cx.fail(unsupported!(
                    "memory cannot be passed to the next iteration of the loop that allocates it, or \
                     returned from the function that does; allocate it outside"
                )));
            }
        }
        Ok(())
    }

    /// Whether `allocation` can run again after `terminator`, which is directly in `scope`, has
    /// passed its memory on. A branch passes it to `target`.
    fn leaves(
        &mut self,
        terminator: Op<'c>,
        target: Option<Block<'c>>,
        scope: Op<'c>,
        allocation: Op<'c>,
    ) -> bool {
        let outermost = allocation.ancestors().find(|op| op.parent() == Some(scope));
        let Some((block, from)) = outermost.and_then(Op::block).zip(terminator.block()) else {
            return false;
        };
        let Some(header) = target else {
            // An `scf.condition` stays in its iteration, or ends the loop.
            let repeats = matches!(scope.name(), ops::scf::FOR | ops::scf::WHILE);
            return scope.is_function() || repeats && terminator.name() != ops::scf::CONDITION;
        };
        // A back edge goes to a block that dominates it, which is the header of its loop.
        let tree = self.0.entry(scope).or_insert_with(|| DominatorTree::of(scope));
        tree.dominates(header, from) && tree.dominates(header, block)
    }
}
