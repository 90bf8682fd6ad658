//! `alloca` becomes a function's variable, and a workgroup `alloc` a module's.

use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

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
    /// The type that each variable's pointer was allocated as.
    types: FxHashMap<Value<'c>, Type<'c>>,
}

/// The generated names in one symbol table.
struct Names<'c> {
    next: usize,
    taken: FxHashSet<&'c [u8]>,
}

impl<'c> Names<'c> {
    fn read(table: Block<'c>) -> Self {
        let symbols = table.ops().filter_map(|op| op.attribute("sym_name")?.to_name());
        Self {
            next: table.ops().filter(|op| op.name() == GLOBAL).count(),
            taken: symbols.filter(|name| name.starts_with(NAME_PREFIX.as_bytes())).collect(),
        }
    }

    fn fresh(&mut self) -> String {
        loop {
            let name = format!("{NAME_PREFIX}{}", self.next);
            self.next += 1;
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

    /// Whether `memref` is all of an allocation, rather than a view of one.
    pub fn is_whole(&self, memref: Value<'c>) -> bool {
        cast_source(memref).and_then(|pointer| self.types.get(&pointer)) == Some(&memref.ty())
    }

    fn note(&mut self, op: Op<'c>, variable: Op<'c>) -> Value<'c> {
        self.types.insert(variable.result(), op.result().ty());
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

    /// The block that a global for `op` goes in, and its name.
    fn place_global(&mut self, op: Op<'c>) -> Option<(Block<'c>, String)> {
        let function = self.enclosing_function(op)?;
        let table = function.ancestors().find(|&op| self.is_table(op))?;
        if self.lock.is_none() && !table.ancestors().any(|op| op == self.root) {
            self.lock = Some(OUTER_MODULES.lock().unwrap_or_else(PoisonError::into_inner));
        }
        let block = table.blocks().next()?;
        let names = self.names.entry(block).or_insert_with(|| Names::read(block));
        Some((block, names.fresh()))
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
        Some(self.allocations.note(op, self.emit.insert(variable.result(lowered.pointer))))
    }

    pub(super) fn alloc(&mut self, op: Op<'c>) -> Option<Value<'c>> {
        let lowered = self
            .allocatable(op.result(), StorageClass::Workgroup)
            .filter(|lowered| lowered.buffer.is_legal)?;
        let (table, name) = self.allocations.place_global(op)?;
        let declaration = [
            ("sym_name", self.context.string(&name)),
            ("type", Attribute::of_type(lowered.pointer)),
        ];
        let global = NewOp::new(GLOBAL, &[]).attributes(&declaration);
        self.context.builder.insert(global, op.location(), Place::StartOf(table));
        let variable = [("variable", self.context.symbol_ref(&name))];
        let address = NewOp::new("spirv.mlir.addressof", &[]).attributes(&variable);
        Some(self.allocations.note(op, self.emit.insert(address.result(lowered.pointer))))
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
