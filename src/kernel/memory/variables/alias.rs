//! Sorts memrefs into *alias groups*, such that two in different groups never share a variable.
//!
//! After a select, a loop or a call, a memref's variable is known only at run time. An access must
//! then choose among the variables of its group, and they must all have the same kind of cell. The
//! groups are the connected components of the ways that one memref flows into another:
//!
//! ```text
//! %row = memref.subview %a[...]
//! %m = arith.select %c, %row, %b          {%a, %row, %b, %m} are one group
//! ```

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::variable::{CellKind, Variable};
use crate::kernel::queries::{is_memref, viewed};
use crate::mlir::{Block, Op, Value, ops};
use crate::spirv::union_find::{Key, UnionFind};

/// What the memrefs of one group have in common.
#[derive(Default)]
pub struct AliasGroup<'c> {
    pub cell_kind: CellKind,
    /// Whether any of them is an operand or a result of a call.
    pub crosses_calls: bool,
    /// The least alignment of any `memref.view`'s byte shift, or None if the group has no such op.
    pub shift_alignment: Option<u32>,
    /// The group's variables, in the order of their numbers.
    pub variables: Vec<Rc<Variable<'c>>>,
}

/// The alias group of every memref in a module.
pub struct AliasGroups<'c> {
    /// The index in `groups` for each memref. One that is missing is in a group by itself.
    indices: FxHashMap<Value<'c>, usize>,
    groups: Vec<AliasGroup<'c>>,
    /// The group that [`Self::get`] returns for a memref that is missing from `indices`.
    empty: AliasGroup<'c>,
}

impl<'c> AliasGroups<'c> {
    pub fn of(functions: &[Op<'c>]) -> Self {
        let Partition { keys, mut sets, .. } = Partition::of(functions);
        let indices = keys.into_iter().map(|(memref, key)| (memref, sets.find(key).number()));
        let indices = indices.collect();
        let groups = (0..sets.len()).map(|_| AliasGroup::default()).collect();
        Self { indices, groups, empty: AliasGroup::default() }
    }

    pub fn get(&self, memref: Value<'c>) -> &AliasGroup<'c> {
        self.indices.get(&memref).map_or(&self.empty, |&index| &self.groups[index])
    }

    pub fn get_mut(&mut self, memref: Value<'c>) -> &mut AliasGroup<'c> {
        let index = *self.indices.entry(memref).or_insert_with(|| {
            self.groups.push(AliasGroup::default());
            self.groups.len() - 1
        });
        &mut self.groups[index]
    }

    /// Records that a use of `memref` requires at least this kind of cell.
    pub fn require_cells(&mut self, memref: Value<'c>, needed: CellKind) {
        let group = self.get_mut(memref);
        group.cell_kind = group.cell_kind.max(needed);
    }
}

/// The groups while they are being merged.
#[derive(Default)]
struct Partition<'c> {
    keys: FxHashMap<Value<'c>, Key>,
    sets: UnionFind,
    /// The first use of each global, by its name. The later ones join it.
    globals: FxHashMap<Option<Cow<'c, str>>, Value<'c>>,
    /// The first value seen for each result of each function. The later ones join it.
    returned: FxHashMap<(Op<'c>, usize), Value<'c>>,
}

impl<'c> Partition<'c> {
    /// Merges each memref in `functions` with those that flow into it.
    fn of(functions: &[Op<'c>]) -> Self {
        let mut partition = Self::default();
        let by_name: FxHashMap<_, _> = functions.iter().map(|&op| (op.symbol_name(), op)).collect();
        for &function in functions {
            for op in function.walk().filter(|op| op.value_types().any(is_memref)) {
                match op.name() {
                    ops::func::CALL => {
                        if let Some(&callee) = by_name.get(&op.string("callee")) {
                            partition.join_ends(op.operands(), arguments(callee.blocks().next()));
                            partition.join_returned(callee, op.results());
                        }
                    }
                    ops::func::RETURN | ops::gpu::RETURN => {
                        partition.join_returned(function, op.operands())
                    }
                    _ => partition.join_flows(op),
                }
            }
        }
        partition
    }

    /// Merges the memrefs that flow through `op`, which is neither a call nor a return.
    fn join_flows(&mut self, op: Op<'c>) {
        let parent = op.parent().unwrap_or(op);
        match op.name() {
            ops::memref::GET_GLOBAL => {
                let first = *self.globals.entry(op.string("name")).or_insert(op.result());
                self.join(op.result(), first);
            }
            ops::scf::FOR | ops::scf::WHILE => {
                self.join_ends(op.operands(), arguments(op.blocks().next()));
                self.join_ends(op.results(), arguments(op.blocks().last()));
            }
            ops::scf::YIELD if parent.name() == ops::scf::WHILE => {
                self.join_ends(op.operands(), parent.operands())
            }
            ops::scf::YIELD | ops::scf::CONDITION => {
                self.join_ends(op.operands(), parent.results())
            }
            _ if op.successors().next().is_some() => {
                self.join_ends(op.operands(), op.successors().flat_map(Block::arguments))
            }
            ops::arith::SELECT => op.operands().for_each(|operand| self.join(op.result(), operand)),
            _ => op.results().for_each(|view| self.join(view, viewed(view).unwrap_or(view))),
        }
    }

    /// Merges each of `values` with every other value for the same result of `function`. They are
    /// the operands of one of its returns, or the results of a call to it.
    fn join_returned(&mut self, function: Op<'c>, values: impl Iterator<Item = Value<'c>>) {
        for (number, value) in values.enumerate() {
            let first = *self.returned.entry((function, number)).or_insert(value);
            self.join(value, first);
        }
    }

    /// Merges the groups of two values, if both are memrefs.
    fn join(&mut self, a: Value<'c>, b: Value<'c>) {
        if a != b && is_memref(a.ty()) && is_memref(b.ty()) {
            let [a, b] = [a, b]
                .map(|memref| *self.keys.entry(memref).or_insert_with(|| self.sets.new_key(())));
            self.sets.union(a, b);
        }
    }

    /// Merges two lists in pairs. They are matched from their ends, because an op's bounds and
    /// conditions come before the values that it passes on.
    fn join_ends(
        &mut self,
        a: impl Iterator<Item = Value<'c>>,
        b: impl Iterator<Item = Value<'c>>,
    ) {
        let pairs = Vec::from_iter(a).into_iter().rev().zip(Vec::from_iter(b).into_iter().rev());
        pairs.for_each(|(a, b)| self.join(a, b));
    }
}

fn arguments<'c>(block: Option<Block<'c>>) -> impl Iterator<Item = Value<'c>> {
    block.into_iter().flat_map(Block::arguments)
}
