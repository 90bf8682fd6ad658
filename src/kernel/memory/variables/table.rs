//! The table of a module's variables.
//!
//! It is filled before any function is lowered. An access then asks it which variables a view may
//! be in, and records what it reads and writes, which the reflection reports for each argument.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::alias::AliasGroups;
use super::alignment::variable_alignment;
use super::pointer::Pointers;
use super::storage::Storage;
use super::variable::{Pointer, Variable};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::view::View;
use crate::mlir::{Op, Value, ops};
use crate::reflection::Access;
use crate::spirv::{StorageClass, StorageClassExt};

/// Every variable of a module, and which memrefs may be views of each.
pub struct Variables<'c> {
    pub groups: AliasGroups<'c>,
    pub pointers: Pointers<'c>,
    /// Whether the module has any `memref.view`. If not, every view starts at byte zero.
    pub has_byte_views: bool,
    list: Vec<Rc<Variable<'c>>>,
    /// The number of each origin's variable.
    by_origin: FxHashMap<Value<'c>, usize>,
    /// The numbers of the application's buffers that are read, and of those that are written.
    read: FxHashSet<usize>,
    written: FxHashSet<usize>,
}

impl<'c> Variables<'c> {
    /// Returns a table that has the alias groups of `functions`, and no variables yet.
    pub fn new(functions: &[Op<'c>]) -> Self {
        Self {
            groups: AliasGroups::of(functions),
            pointers: Pointers::default(),
            has_byte_views: false,
            list: Vec::new(),
            by_origin: FxHashMap::default(),
            read: FxHashSet::default(),
            written: FxHashSet::default(),
        }
    }

    /// Adds the variable of `origin`, and returns its number. `member` is the array's index in the
    /// struct that `pointer` points at, if it is in one.
    pub fn add(
        &mut self,
        cx: &mut Cursor<'_, 'c>,
        origin: Value<'c>,
        storage: Storage,
        pointer: Pointer<'c>,
        member: Option<usize>,
    ) -> usize {
        let number = self.list.len();
        let Storage { class, cell, row_length, cell_bytes, size, .. } = storage;
        let alignment = variable_alignment(cx, origin, class);
        let allocation = origin.defining_op().filter(|op| op.name() != ops::memref::GET_GLOBAL);
        let is_global = origin.defining_op().is_some() && allocation.is_none();
        let variable = Rc::new(Variable {
            number,
            class,
            pointer,
            cell,
            member,
            row_length,
            cell_bytes,
            size,
            alignment,
            is_global,
            allocation,
        });
        self.list.push(variable.clone());
        self.add_origin(origin, number);
        self.groups.get_mut(origin).variables.push(variable);
        number
    }

    /// Records that `origin` is the whole of the variable of this number.
    pub fn add_origin(&mut self, origin: Value<'c>, number: usize) {
        self.by_origin.insert(origin, number);
    }

    pub fn get(&self, number: usize) -> &Variable<'c> {
        &self.list[number]
    }

    /// Returns the variable of a parameter, an allocation or a `memref.get_global`.
    pub fn of_origin(&self, origin: Value<'c>) -> Option<&Variable<'c>> {
        self.by_origin.get(&origin).map(|&number| self.get(number))
    }

    /// Returns the variables that `view`, which is that of `memref`, may be in, in order.
    pub fn candidates(
        &self,
        cx: &Cursor<'_, 'c>,
        memref: Value<'c>,
        view: &View<'c>,
    ) -> Vec<Rc<Variable<'c>>> {
        if let Some(number) = view.variable.known() {
            return vec![self.list[number as usize].clone()];
        }
        // A group can hold the local variables of several functions, as when each selects between
        // its own and one global. Only those of the current function are possible here.
        let group = self.groups.get(memref).variables.iter();
        group.filter(|variable| variable.pointer.is_visible_in(cx.function)).cloned().collect()
    }

    /// Returns the alignment in bytes, up to 4, of the start of `view`, which is a view of
    /// `memref`.
    pub fn start_alignment(&self, memref: Value<'c>, view: &View<'c>) -> u32 {
        view.start_alignment.or_else(|| self.groups.get(memref).shift_alignment).unwrap_or(4)
    }

    /// Records an access for the reflection. It fails for a write to a read-only storage class,
    /// such as Uniform (VUID-StandaloneSpirv-Uniform-06925).
    pub fn record_access(
        &mut self,
        cx: &Cursor<'_, 'c>,
        variable: &Variable<'c>,
        reads: bool,
        writes: bool,
    ) -> Result<()> {
        use StorageClass::{Input, PushConstant, Uniform, UniformConstant};
        let class = variable.class;
        if writes && matches!(class, Input | PushConstant | Uniform | UniformConstant) {
            return Err(cx.fail(invalid!("{class:?} memory is read-only; use StorageBuffer")));
        }
        if class.has_explicit_layout() {
            self.read.extend(reads.then_some(variable.number));
            self.written.extend(writes.then_some(variable.number));
        }
        Ok(())
    }

    /// Returns how the lowered code accesses the buffer that is the variable of this number.
    pub fn access_to(&self, number: usize) -> Access {
        match (self.read.contains(&number), self.written.contains(&number)) {
            (false, false) => Access::None,
            (true, false) => Access::Read,
            (false, true) => Access::Write,
            (true, true) => Access::ReadWrite,
        }
    }

    /// Returns the variables, in the order of their numbers.
    pub fn into_list(self) -> Vec<Rc<Variable<'c>>> {
        self.list
    }
}
