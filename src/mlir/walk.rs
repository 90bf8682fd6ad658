//! Visiting nested ops in pre-order.
//!
//! The walk keeps its own stack, so no depth of nesting overflows the thread's. It is lazy: a caller
//! that changes the IR collects the ops first.

use super::Op;

impl<'c> Op<'c> {
    /// This op and all inside it, each before those that it contains.
    pub fn walk(self) -> impl Iterator<Item = Op<'c>> {
        self.walk_into(|_| true)
    }

    /// As [`Self::walk`], but goes inside only the ops that `enters` accepts.
    pub fn walk_into(self, mut enters: impl FnMut(Op<'c>) -> bool) -> impl Iterator<Item = Op<'c>> {
        // The ops at which to go on in each unfinished block, innermost last.
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let op = pending.pop()?;
            if op != self {
                pending.extend(op.next());
            }
            if op.has_regions() && op.blocks().next().is_some() && enters(op) {
                let outer = pending.len();
                pending.extend(op.blocks().filter_map(|block| block.first_op()));
                pending[outer..].reverse();
            }
            Some(op)
        })
    }

    /// The first op that `test` accepts, in post-order, which is the order of upstream's walks.
    pub fn find_innermost(self, mut test: impl FnMut(Op<'c>) -> bool) -> Option<Op<'c>> {
        let mut matches = self.walk().filter(|&op| test(op));
        let mut found = matches.next()?;
        for op in matches {
            if !op.ancestors().any(|outer| outer == found) {
                break;
            }
            found = op;
        }
        Some(found)
    }
}
