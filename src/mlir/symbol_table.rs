//! Listing a module's symbols and adding one, even if the module is around the root.
//!
//! A pass that runs on a function may have to declare a global variable beside it, as upstream's
//! memref pass does. The pass sees only a [stand-in](super::stand_in) for that module, so it gets
//! this narrow view of the host's own. The view yields no handle, and holds a lock that keeps our
//! other threads out.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Attribute, Block, Builder, Context, Location, NewOp, Op, Place};

/// Keeps our other threads from reading or changing the symbols around their roots.
pub(super) fn lock_shared_tables() -> MutexGuard<'static, ()> {
    static SHARED_TABLES: Mutex<()> = Mutex::new(());
    SHARED_TABLES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The ops directly inside an op that has the trait `SymbolTable`.
pub struct SymbolTable<'c> {
    builder: Builder<'c>,
    body: Block<'c>,
    /// The op in `body` that is the root or contains it, and the lock, if there is such an op.
    shared: Option<(Op<'c>, MutexGuard<'static, ()>)>,
}

/// An op in a [`SymbolTable`]. Another thread may be working on it, so little of it can be read.
#[derive(Clone, Copy)]
pub struct Symbol<'t, 'c>(Op<'c>, PhantomData<&'t ()>);

impl<'c> Context<'c> {
    /// The view of `table`, which may be the stand-in of an op around the root. A thread may have
    /// only one such view at a time.
    pub fn symbol_table(&self, table: Op<'c>) -> SymbolTable<'c> {
        let pairs = self.stand_ins.borrow();
        let (table, shared) = match pairs.windows(2).find(|it| it[1].stand_in == table) {
            Some([inner, outer]) => (outer.original, Some((inner.original, lock_shared_tables()))),
            _ => (table, None),
        };
        let body = table.blocks().next().expect("a symbol table must have a block");
        SymbolTable { builder: self.builder.clone(), body, shared }
    }
}

impl<'c> SymbolTable<'c> {
    /// A number that no other live table has.
    pub fn address(&self) -> usize {
        self.body.0.ptr.addr()
    }

    /// The op that is the root or contains it. If there is one, other runs share the table.
    pub fn root(&self) -> Option<Symbol<'_, 'c>> {
        self.shared.as_ref().map(|&(op, _)| Symbol(op, PhantomData))
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'_, 'c>> {
        self.body.ops().map(|op| Symbol(op, PhantomData))
    }

    /// Adds an op that has only attributes, right after `previous` or else at the start.
    pub fn declare(
        &self,
        previous: Option<Symbol<'_, 'c>>,
        name: &'static str,
        attributes: &[(&'static str, Attribute<'c>)],
        location: Location<'c>,
    ) {
        let place = previous.map_or(Place::StartOf(self.body), |it| Place::After(it.0));
        self.builder.insert(NewOp::new(name, &[]).attributes(attributes), location, place);
    }
}

impl<'c> Symbol<'_, 'c> {
    pub fn op_name(self) -> &'c str {
        self.0.name()
    }

    pub fn name(self) -> Option<Cow<'c, str>> {
        self.0.symbol_name()
    }

    /// As [`Op::address`].
    pub fn address(self) -> usize {
        self.0.address()
    }
}
