//! `alloca` becomes a function's variable, and a workgroup `alloc` a module's.

use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::buffer::Buffer;
use super::casts::cast_source;
use super::{Lowered, Lowering};
use crate::mlir::{Attribute, AttributeExt, Block, Form, Lane, NewOp, Op, Place, Type, Value};
use crate::spirv::StorageClass;

const GLOBAL: &str = "spirv.GlobalVariable";
const NAME_PREFIX: &str = "__workgroup_mem__";

/// A pass that is anchored on functions adds globals to the module around
/// them, which other threads share.
static OUTER_MODULES: Mutex<()> = Mutex::new(());

pub struct Allocations<'c> {
    root: Op<'c>,
    lock: Option<MutexGuard<'static, ()>>,
    /// Whether the ops of each name are symbol tables.
    is_table: FxHashMap<&'c str, bool>,
    names: FxHashMap<Block<'c>, Names<'c>>,
    /// The type that each variable's pointer was allocated as, if its last cell has lanes to spare.
    types: FxHashMap<Value<'c>, Type<'c>>,
}

/// The generated names in one symbol table.
struct Names<'c> {
    next: usize,
    step: usize,
    taken: FxHashSet<&'c [u8]>,
}

impl<'c> Names<'c> {
    /// `own` is the op in `table` that the pass runs inside, if it does. Each such op takes every
    /// nth number, so that no name depends on which thread comes first.
    fn read(table: Block<'c>, own: Option<Op<'c>>) -> Self {
        let symbols = table.ops().filter_map(|op| op.attribute("sym_name")?.to_name());
        let taken = symbols.filter(|name| name.starts_with(NAME_PREFIX.as_bytes())).collect();
        let (globals, others): (Vec<_>, Vec<_>) = table.ops().partition(|op| op.name() == GLOBAL);
        match others.iter().position(|&op| Some(op) == own).filter(|_| others.len() > 1) {
            Some(position) => Self { next: position, step: others.len(), taken },
            None => Self { next: globals.len(), step: 1, taken },
        }
    }

    fn fresh(&mut self) -> String {
        loop {
            let name = format!("{NAME_PREFIX}{}", self.next);
            self.next += self.step;
            if !self.taken.contains(name.as_bytes()) {
                return name;
            }
        }
    }
}

impl<'c> Allocations<'c> {
    pub fn new(root: Op<'c>) -> Self {
        Self {
            root,
            lock: None,
            is_table: FxHashMap::default(),
            names: FxHashMap::default(),
            types: FxHashMap::default(),
        }
    }

    /// Whether `memref`, which has such lanes, is all of an allocation, rather than a view of one.
    pub fn is_whole(&self, memref: Value<'c>) -> bool {
        cast_source(memref).and_then(|pointer| self.types.get(&pointer)) == Some(&memref.ty())
    }

    fn note(&mut self, op: Op<'c>, variable: Op<'c>, buffer: &Buffer) -> Value<'c> {
        if buffer.spare_lanes().is_some_and(|lanes| lanes > 0) {
            self.types.insert(variable.result(), op.result().ty());
        }
        variable.result()
    }

    fn is_table(&mut self, op: Op<'c>) -> bool {
        *self.is_table.entry(op.name()).or_insert_with(|| op.is_symbol_table())
    }

    /// SPIR-V has variables and addresses only inside a function.
    fn enclosing_function(&mut self, op: Op<'c>) -> Option<Op<'c>> {
        let mut scopes = op.parent()?.ancestors().take_while(|&op| !self.is_table(op));
        scopes.find(|op| op.is_function())
    }

    /// Where a global for `op` goes, and its name.
    fn place_global(&mut self, op: Op<'c>) -> Option<(Place<'c>, String)> {
        let function = self.enclosing_function(op)?;
        let table = function.ancestors().find(|&op| self.is_table(op))?;
        let own = self.root.ancestors().find(|op| op.parent() == Some(table));
        if self.lock.is_none() && own.is_some() {
            self.lock = Some(OUTER_MODULES.lock().unwrap_or_else(PoisonError::into_inner));
        }
        let block = table.blocks().next()?;
        let names = self.names.entry(block).or_insert_with(|| Names::read(block, own));
        let beside = own.filter(|_| names.step > 1).map(Place::Before);
        Some((beside.unwrap_or(Place::StartOf(block)), names.fresh()))
    }
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn alloca(&mut self, op: Op<'c>) -> Option<Value<'c>> {
        let lowered = self
            .allocatable(op.result(), StorageClass::Function)
            .filter(|lowered| lowered.buffer.is_legal)?;
        self.allocations.enclosing_function(op)?;
        let class = [("storage_class", self.context.enum_case("storage_class", "Function"))];
        let variable = NewOp::new("spirv.Variable", &[]).attributes(&class);
        Some(self.allocations.note(
            op,
            self.emit.insert(variable.result(lowered.pointer)),
            &lowered.buffer,
        ))
    }

    pub(super) fn alloc(&mut self, op: Op<'c>) -> Option<Value<'c>> {
        let lowered = self
            .allocatable(op.result(), StorageClass::Workgroup)
            .filter(|lowered| lowered.buffer.is_legal)?;
        let (place, name) = self.allocations.place_global(op)?;
        let declaration = [
            ("sym_name", self.context.string(&name)),
            ("type", Attribute::of_type(lowered.pointer)),
        ];
        let global = NewOp::new(GLOBAL, &[]).attributes(&declaration);
        self.context.builder.insert(global, op.location(), place);
        let variable = [("variable", self.context.symbol_ref(&name))];
        let address = NewOp::new("spirv.mlir.addressof", &[]).attributes(&variable);
        Some(self.allocations.note(
            op,
            self.emit.insert(address.result(lowered.pointer)),
            &lowered.buffer,
        ))
    }

    pub(super) fn dealloc(&mut self, op: Op<'c>) -> Option<()> {
        self.allocatable(op.operand(0), StorageClass::Workgroup).map(drop)
    }

    fn allocatable(&mut self, memref: Value<'c>, class: StorageClass) -> Option<Rc<Lowered<'c>>> {
        self.lowered(memref).filter(|lowered| {
            let (buffer, element) = (&lowered.buffer, lowered.buffer.memref.element);
            buffer.class == class
                && buffer.length.is_some()
                && element.lane != Lane::Index
                && element.form != Form::Complex
        })
    }
}
