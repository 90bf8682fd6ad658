//! Names and places the global variables that workgroup `alloc`s become.
//!
//! A pipeline may run this pass on each function by itself, on several threads. Each run then adds
//! variables to the module around its function, which the others share. A lock makes that safe, but
//! the output must not depend on which thread takes the lock first. So the function at position `p`
//! of `n` takes the numbers `p`, `p + n`, `p + 2n` and so on, and the variables are kept in falling
//! order of position:
//!
//! ```text
//! spirv.GlobalVariable @__workgroup_mem__1   // the alloc of @g
//! spirv.GlobalVariable @__workgroup_mem__2   // the second alloc of @f
//! spirv.GlobalVariable @__workgroup_mem__0   // the first alloc of @f
//! func.func @f
//! func.func @g
//! ```
//!
//! A run on the whole module has no such race, and numbers its variables consecutively. Either way
//! they go at the start of the module, because MLIR's verifier searches from there for each one.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::mlir::{Block, Op, Place, ops};

const GLOBAL: &str = ops::spirv::GLOBAL_VARIABLE;
const PREFIX: &str = "__workgroup_mem__";

/// Symbol tables, by the address of the op that each belongs to.
type Tables = BTreeMap<usize, Table>;

/// The tables around the roots that the pass has run on. Reading a module again for each of its
/// functions would take quadratic time, so the runs share what the first one read.
static OUTER_TABLES: Mutex<Tables> = Mutex::new(BTreeMap::new());

fn outer_tables() -> MutexGuard<'static, Tables> {
    OUTER_TABLES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Frees the shared tables. A run that is under way only has to read its module again.
pub fn forget_outer_tables() {
    outer_tables().clear();
}

/// What a symbol table held when it was read. It outlives a run, and so has ops' addresses in place
/// of their handles.
struct Table {
    /// The position of each function that has not yet taken a number. If one asks again, the pass
    /// is running a second time, and the table is read again.
    positions: FxHashMap<usize, usize>,
    /// The distance between two numbers of one function.
    step: usize,
    global_count: usize,
    /// The numbers that symbols already have.
    taken: FxHashSet<usize>,
    /// The table's first op, as this module left it. If that changes, the entry is stale.
    first: Option<usize>,
}

/// Returns the number in the name of `op`, if it is named like one of our variables.
fn number_of(op: Op) -> Option<usize> {
    op.string("sym_name")?.strip_prefix(PREFIX)?.parse().ok()
}

impl Table {
    /// Reads the symbols in `block`. If `is_shared`, other runs may be adding variables to it.
    fn read(block: Block, is_shared: bool) -> Self {
        let (globals, mut others): (Vec<_>, Vec<_>) =
            block.ops().partition(|op| op.name() == GLOBAL);
        if !is_shared || others.len() == 1 {
            others.clear();
        }
        Self {
            step: others.len().max(1),
            positions: others.into_iter().map(Op::address).zip(0..).collect(),
            global_count: globals.len(),
            taken: block.ops().filter_map(number_of).collect(),
            first: block.first_op().map(Op::address),
        }
    }

    /// Returns the position of `function`, the first time that it is asked for.
    fn take_position(&mut self, function: Option<Op>) -> Option<usize> {
        self.positions.remove(&function?.address())
    }
}

/// The variables that one run of the pass declares.
pub struct Globals<'c> {
    root: Op<'c>,
    /// The tables at or inside the root, which are this thread's alone.
    inner: Tables,
    /// The lock on the shared tables. It is taken at the first need, and held to the end of the
    /// run.
    outer: Option<MutexGuard<'static, Tables>>,
    /// The next number to try in each table.
    next: FxHashMap<Op<'c>, usize>,
}

impl<'c> Globals<'c> {
    pub fn new(root: Op<'c>) -> Self {
        Self { root, inner: Tables::new(), outer: None, next: FxHashMap::default() }
    }

    /// Chooses a name and a place for a new variable in the symbol table `module`, calls `insert`
    /// with them, and returns the name.
    pub fn declare(&mut self, module: Op<'c>, insert: impl FnOnce(&str, Place<'c>)) -> String {
        // There is one only if the module is outside the root.
        let function = self.root.ancestors().find(|op| op.parent() == Some(module));
        let tables = match function {
            Some(_) => &mut **self.outer.get_or_insert_with(outer_tables),
            None => &mut self.inner,
        };
        let block = module.blocks().next().expect("a symbol table has a block");
        let (key, first) = (module.address(), || block.first_op().map(Op::address));
        let next = self.next.entry(module).or_insert_with(|| {
            let current = tables.get_mut(&key).filter(|table| table.first == first());
            current.and_then(|table| table.take_position(function)).unwrap_or_else(|| {
                let mut table = Table::read(block, function.is_some());
                let start = table.take_position(function).unwrap_or(table.global_count);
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
