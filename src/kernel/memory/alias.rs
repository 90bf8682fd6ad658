//! Sorts memrefs into groups, such that two in different groups never share a variable.
//!
//! A group's variables all get the same kind of cell, and are the ones that an
//! access must choose among when it learns its variable only at run time.

use rustc_hash::FxHashMap;

use super::is_memref;
use super::view::viewed;
use crate::mlir::{Block, Op, Value, ops};

#[derive(Default)]
pub struct Aliases<'c> {
    /// A union-find forest; a leader has no entry.
    parents: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'c> Aliases<'c> {
    pub fn of(functions: &[Op<'c>]) -> Self {
        let mut aliases = Self::default();
        let by_name: FxHashMap<_, _> =
            functions.iter().map(|&op| (op.string("sym_name"), op)).collect();
        // The first value seen for each global, and for each result of each function.
        let (mut globals, mut returned) = (FxHashMap::default(), FxHashMap::default());
        let mut join_returned =
            |aliases: &mut Self, function: Op<'c>, values: &mut dyn Iterator<Item = Value<'c>>| {
                for (number, value) in values.enumerate() {
                    aliases.join(value, *returned.entry((function, number)).or_insert(value));
                }
            };
        let arguments = |block: Option<Block<'c>>| block.into_iter().flat_map(Block::arguments);

        for &function in functions {
            for op in function.walk().filter(|op| op.value_types().any(is_memref)) {
                let parent = op.parent().unwrap_or(op);
                match (op.name(), parent.name()) {
                    (ops::memref::GET_GLOBAL, _) => {
                        aliases.join(
                            op.result(),
                            *globals.entry(op.string("name")).or_insert(op.result()),
                        );
                    }
                    (ops::func::CALL, _) => {
                        if let Some(&callee) = by_name.get(&op.string("callee")) {
                            aliases.join_ends(op.operands(), arguments(callee.blocks().next()));
                            join_returned(&mut aliases, callee, &mut op.results());
                        }
                    }
                    (ops::func::RETURN | ops::gpu::RETURN, _) => {
                        join_returned(&mut aliases, function, &mut op.operands())
                    }
                    (ops::scf::FOR | ops::scf::WHILE, _) => {
                        aliases.join_ends(op.operands(), arguments(op.blocks().next()));
                        aliases.join_ends(op.results(), arguments(op.blocks().last()));
                    }
                    (ops::scf::YIELD, ops::scf::WHILE) => {
                        aliases.join_ends(op.operands(), parent.operands())
                    }
                    (ops::scf::YIELD | ops::scf::CONDITION, _) => {
                        aliases.join_ends(op.operands(), parent.results())
                    }
                    _ if op.successors().next().is_some() => {
                        aliases
                            .join_ends(op.operands(), op.successors().flat_map(Block::arguments));
                    }
                    (ops::arith::SELECT, _) => {
                        op.operands().for_each(|operand| aliases.join(op.result(), operand))
                    }
                    _ => {
                        for view in op.results() {
                            aliases.join(view, viewed(view).unwrap_or(view));
                        }
                    }
                }
            }
        }
        aliases
    }

    /// The value that stands for `memref`'s group.
    pub fn leader(&mut self, mut memref: Value<'c>) -> Value<'c> {
        while let Some(&parent) = self.parents.get(&memref) {
            if let Some(&grandparent) = self.parents.get(&parent) {
                self.parents.insert(memref, grandparent);
            }
            memref = parent;
        }
        memref
    }

    fn join(&mut self, a: Value<'c>, b: Value<'c>) {
        if is_memref(a.ty()) && is_memref(b.ty()) {
            let (a, b) = (self.leader(a), self.leader(b));
            if a != b {
                self.parents.insert(a, b);
            }
        }
    }

    /// Pairs two lists from their ends, as bounds and conditions come first.
    fn join_ends(
        &mut self,
        a: impl Iterator<Item = Value<'c>>,
        b: impl Iterator<Item = Value<'c>>,
    ) {
        let pairs = Vec::from_iter(a).into_iter().rev().zip(Vec::from_iter(b).into_iter().rev());
        pairs.for_each(|(a, b)| self.join(a, b));
    }
}
