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

use crate::mlir::{
    Attribute, AttributeExt, Context, Location, Op, SYMBOL_NAME, Symbol, SymbolTable, Type, ops,
};

const GLOBAL: &str = ops::spirv::GLOBAL_VARIABLE;
const PREFIX: &str = "__workgroup_mem__";

/// The numbering of each symbol table, by the table's address.
type Numberings = BTreeMap<usize, Numbering>;

/// The numberings of the symbol tables that enclose a *root*, the op that the pass is run on.
/// Reading a module again for each of its functions would take quadratic time, so the runs share
/// what the first one read.
static SHARED: Mutex<Numberings> = Mutex::new(BTreeMap::new());

fn shared_numberings() -> MutexGuard<'static, Numberings> {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Frees the shared numberings. A run that is under way only has to read its module again.
pub fn forget_shared_numberings() {
    shared_numberings().clear();
}

/// What a symbol table held when it was read. It outlives a run, and so has ops' addresses in place
/// of their handles.
struct Numbering {
    /// The position of each function that has not yet taken a number. If one asks again, the pass
    /// is running a second time, and the table is read again.
    positions: FxHashMap<usize, usize>,
    /// The distance between two numbers of one function.
    step: usize,
    /// How many global variables the table had. Consecutive numbering starts there.
    global_count: usize,
    /// The numbers that symbols already have.
    taken: FxHashSet<usize>,
    /// The address of the table's first op when this pass last read or changed the table. If the
    /// first op is now another, something else has changed the table, and this entry is stale.
    first: Option<usize>,
}

/// Returns the number in the name of `symbol`, if it is named like one of our variables.
fn number_of(symbol: Symbol) -> Option<usize> {
    symbol.name()?.strip_prefix(PREFIX)?.parse().ok()
}

fn first_address(table: &SymbolTable) -> Option<usize> {
    table.symbols().next().map(Symbol::address)
}

impl Numbering {
    fn read(table: &SymbolTable) -> Self {
        let (globals, mut others): (Vec<_>, Vec<_>) =
            table.symbols().partition(|symbol| symbol.op_name() == GLOBAL);
        // No other run competes for a table that is not shared, or that has only one function.
        // Without positions, the variables are numbered consecutively.
        if table.root().is_none() || others.len() == 1 {
            others.clear();
        }
        Self {
            step: others.len().max(1),
            positions: others.into_iter().map(Symbol::address).zip(0..).collect(),
            global_count: globals.len(),
            taken: table.symbols().filter_map(number_of).collect(),
            first: first_address(table),
        }
    }

    /// Returns the position of the root's function, the first time that it is asked for.
    fn take_position(&mut self, table: &SymbolTable) -> Option<usize> {
        self.positions.remove(&table.root()?.address())
    }
}

/// The variables that one run of the pass declares.
#[derive(Default)]
pub struct Globals<'c> {
    /// Each table that has been used, and the next number to try in it. A table around the root
    /// stays locked to the end of the run.
    tables: FxHashMap<Op<'c>, (SymbolTable<'c>, Option<usize>)>,
    /// The numberings of the tables at or inside the root, which are this thread's alone.
    own: Numberings,
    /// The lock on the shared numberings. It is taken after that of the table.
    shared: Option<MutexGuard<'static, Numberings>>,
}

impl<'c> Globals<'c> {
    /// Declares a variable of type `pointer` in the symbol table `module`, and returns its name.
    pub fn declare(
        &mut self,
        context: &Context<'c>,
        module: Op<'c>,
        pointer: Type<'c>,
        location: Location<'c>,
    ) -> String {
        let open = || (context.symbol_table(module), None);
        let (table, next) = self.tables.entry(module).or_insert_with(open);
        let numberings = match table.root() {
            Some(_) => &mut **self.shared.get_or_insert_with(shared_numberings),
            None => &mut self.own,
        };
        // A run's first number is its function's position, if it has one. The table is read again
        // unless the cached numbering is current and still has that position.
        let next = next.get_or_insert_with(|| {
            let current = numberings.get_mut(&table.address());
            let current = current.filter(|numbering| numbering.first == first_address(table));
            current.and_then(|numbering| numbering.take_position(table)).unwrap_or_else(|| {
                let mut numbering = Numbering::read(table);
                let start = numbering.take_position(table).unwrap_or(numbering.global_count);
                numberings.insert(table.address(), numbering);
                start
            })
        });
        let Numbering { step, taken, first, .. } =
            numberings.get_mut(&table.address()).expect("the table has been read under this lock");
        while taken.contains(next) {
            *next += *step;
        }
        let (name, position) = (format!("{PREFIX}{next}"), *next % *step);
        *next += *step;

        let comes_earlier = |&symbol: &Symbol| {
            symbol.op_name() == GLOBAL
                && number_of(symbol).is_some_and(|other| other % *step > position)
        };
        let previous = table.symbols().take_while(comes_earlier).last();
        let attributes =
            [(SYMBOL_NAME, context.string(&name)), ("type", Attribute::of_type(pointer))];
        table.declare(previous, GLOBAL, &attributes, location);
        *first = first_address(table);
        name
    }
}
