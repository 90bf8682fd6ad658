//! The names and places of the workgroup variables that `alloc`s become.
//!
//! A pass that is anchored on functions adds variables to the module around them, which other
//! threads share. So that nothing depends on which thread comes first, the function at position
//! `p` of `n` takes the numbers `p`, `p + n`, `p + 2n` and so on, and the variables are kept in
//! falling order of position. They go at the start of the module, where MLIR's verifier, which
//! searches from there for each one, finds the newest at once.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::mlir::{Block, Op, Place, ops};

pub const GLOBAL: &str = ops::spirv::GLOBAL_VARIABLE;
const PREFIX: &str = "__workgroup_mem__";

/// By the address of each table's op.
type Tables = BTreeMap<usize, Table>;

/// Reading a module again for each of its functions would take quadratic time, so the runs on
/// them share what the first has read.
static OUTER_TABLES: Mutex<Tables> = Mutex::new(BTreeMap::new());

fn outer_tables() -> MutexGuard<'static, Tables> {
    OUTER_TABLES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// It costs a run that is under way no more than reading its module again.
pub fn forget_outer_tables() {
    outer_tables().clear();
}

/// What a symbol table held when it was read. It may outlive its ops, so it has only their addresses.
struct Table {
    /// Of the functions that have yet to take a number. One that comes again is in a new run.
    positions: FxHashMap<usize, usize>,
    step: usize,
    globals: usize,
    taken: FxHashSet<usize>,
    /// The first op, as we left it. If it is another, somebody else has changed the table.
    first: Option<usize>,
}

fn number_of(op: Op) -> Option<usize> {
    op.string("sym_name")?.strip_prefix(PREFIX)?.parse().ok()
}

impl Table {
    fn read(block: Block, is_shared: bool) -> Self {
        let (globals, mut others): (Vec<_>, Vec<_>) =
            block.ops().partition(|op| op.name() == GLOBAL);
        if !is_shared || others.len() == 1 {
            others.clear();
        }
        Self {
            step: others.len().max(1),
            positions: others.into_iter().map(Op::address).zip(0..).collect(),
            globals: globals.len(),
            taken: block.ops().filter_map(number_of).collect(),
            first: block.first_op().map(Op::address),
        }
    }

    fn take_position(&mut self, own: Option<Op>) -> Option<usize> {
        self.positions.remove(&own?.address())
    }
}

/// The variables that one run of the pass declares.
pub struct Globals<'c> {
    root: Op<'c>,
    /// The tables at or inside the root, which are this thread's alone.
    inner: Tables,
    outer: Option<MutexGuard<'static, Tables>>,
    /// The next number in each table.
    next: FxHashMap<Op<'c>, usize>,
}

impl<'c> Globals<'c> {
    pub fn new(root: Op<'c>) -> Self {
        Self { root, inner: Tables::new(), outer: None, next: FxHashMap::default() }
    }

    /// Has `insert` make a variable of a new name in the symbol table `owner`, and gives the name.
    pub fn declare(&mut self, owner: Op<'c>, insert: impl FnOnce(&str, Place<'c>)) -> String {
        let own = self.root.ancestors().find(|op| op.parent() == Some(owner));
        let tables = match own {
            Some(_) => &mut **self.outer.get_or_insert_with(outer_tables),
            None => &mut self.inner,
        };
        let block = owner.blocks().next().expect("a symbol table has a block");
        let (key, first) = (owner.address(), || block.first_op().map(Op::address));
        let next = self.next.entry(owner).or_insert_with(|| {
            let current = tables.get_mut(&key).filter(|table| table.first == first());
            current.and_then(|table| table.take_position(own)).unwrap_or_else(|| {
                let mut table = Table::read(block, own.is_some());
                let start = table.take_position(own).unwrap_or(table.globals);
                tables.insert(key, table);
                start
            })
        });
        let table = tables.get_mut(&key).expect("the table has been read under this lock");
        while table.taken.contains(next) {
            *next += table.step;
        }
        let (name, position) = (format!("{PREFIX}{next}"), *next % table.step);
        *next += table.step;

        let comes_earlier = |op: &Op| {
            op.name() == GLOBAL && number_of(*op).is_some_and(|other| other % table.step > position)
        };
        insert(
            &name,
            block
                .ops()
                .take_while(comes_earlier)
                .last()
                .map_or(Place::StartOf(block), Place::After),
        );
        table.first = first();
        name
    }
}
