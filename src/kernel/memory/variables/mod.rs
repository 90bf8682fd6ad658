//! The variables that a module's memrefs are views of.

mod allocation;
mod pointer;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::pointer::Pointer;
use super::calls::is_call;
use super::cells::Cells;
use super::globals::initial_value;
use super::storage::Storage;
use super::view::View;
use super::{Lowering, Result, is_memref};
use crate::mlir::{Attribute, AttributeExt, Context, NewOp, Op, Place, Value, ops};
use crate::passes::symbols::Symbols;
use crate::spirv::{self, StorageClass};

pub struct Variable<'c> {
    pub number: usize,
    pub class: StorageClass,
    pub pointer: Pointer<'c>,
    pub cell: spirv::Type,
    /// Its array's number in the struct around it.
    pub member: Option<usize>,
    /// How many cells make each member of the array, if those are rows of cells.
    pub row_length: Option<u32>,
    pub cell_bytes: u32,
    /// In bytes: its size if that is static, and what its start is taken to be a multiple of.
    pub size: Option<u64>,
    pub alignment: u32,
    /// Whether it is a `memref.global`.
    pub is_global: bool,
    /// The `alloc` or `alloca` that makes it.
    pub allocation: Option<Op<'c>>,
}

pub struct Variables<'c> {
    pub module: Op<'c>,
    /// New symbols go before this op, in order.
    first: Option<Op<'c>>,
    symbols: Symbols,
    pub all: Vec<Rc<Variable<'c>>>,
    numbers: FxHashMap<Value<'c>, usize>,
    /// By each alias group's leader.
    groups: FxHashMap<Value<'c>, Group<'c>>,
    pub constants: FxHashMap<u32, Attribute<'c>>,
    pub has_byte_views: bool,
    /// Each kernel's block of push constants.
    pub push_constants: FxHashMap<Op<'c>, super::abi::PushBlock<'c>>,
    pub called: FxHashSet<String>,
    /// The variable of each argument of each kernel.
    pub arguments: FxHashMap<(Op<'c>, usize), usize>,
    /// Each function's value for a `Pointer::Parameter` or a `Pointer::Table`, by the variable's number.
    pub parameters: FxHashMap<(Op<'c>, usize), Value<'c>>,
    /// The parameters that have been added to each function, by its name.
    pub handed_on: FxHashMap<String, Vec<Rc<Variable<'c>>>>,
    /// The numbers of the host's buffers that are read, and of those that are written.
    pub read: FxHashSet<usize>,
    pub written: FxHashSet<usize>,
}

#[derive(Default)]
struct Group<'c> {
    cells: Option<Cells>,
    crosses_calls: bool,
    /// The least alignment of any `memref.view`'s byte shift.
    shift_alignment: Option<u32>,
    variables: Vec<Rc<Variable<'c>>>,
}

impl<'c> Variables<'c> {
    pub fn new(module: Op<'c>) -> Self {
        Self {
            module,
            first: module.children().next(),
            symbols: Symbols::of(&[module]),
            all: Vec::new(),
            numbers: FxHashMap::default(),
            groups: FxHashMap::default(),
            constants: FxHashMap::default(),
            has_byte_views: false,
            push_constants: FxHashMap::default(),
            called: FxHashSet::default(),
            parameters: FxHashMap::default(),
            handed_on: FxHashMap::default(),
            read: FxHashSet::default(),
            written: FxHashSet::default(),
            arguments: FxHashMap::default(),
        }
    }

    pub fn number_of(&self, origin: Value<'c>) -> Option<usize> {
        self.numbers.get(&origin).copied()
    }

    /// Adds a symbol of an unused name to the module.
    pub fn add_symbol(
        &mut self,
        context: &Context<'c>,
        kind: &'static str,
        stem: &str,
        attributes: &[(&'static str, Attribute<'c>)],
    ) -> (Op<'c>, String) {
        let (name, first) =
            (self.symbols.fresh(stem), self.first.expect("a module with variables has functions"));
        let attributes = [attributes, &[("sym_name", context.string(&name))]].concat();
        let symbol = NewOp::new(kind, &[]).attributes(&attributes);
        (context.builder.insert(symbol, first.location(), Place::Before(first)), name)
    }
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn cells_of(&mut self, memref: Value<'c>) -> Cells {
        self.group(memref).cells.unwrap_or(Cells::Elements)
    }

    /// The variables that `view`, of `memref`, may be in.
    pub(super) fn candidates(
        &mut self,
        memref: Value<'c>,
        view: &View<'c>,
    ) -> Vec<Rc<Variable<'c>>> {
        match view.variable.known() {
            Some(number) => vec![self.variables.all[number as usize].clone()],
            None => {
                // A global joins the groups of several functions, but their own variables stay theirs.
                let mut variables = self.variables_behind(memref);
                variables.retain(|variable| variable.pointer.is_visible_in(self.function));
                variables
            }
        }
    }

    pub(super) fn variables_behind(&mut self, memref: Value<'c>) -> Vec<Rc<Variable<'c>>> {
        self.group(memref).variables.clone()
    }

    /// The power of two, up to a word, that the first byte of `view` is known to be a multiple of.
    pub(super) fn start_alignment(&mut self, memref: Value<'c>, view: &View<'c>) -> u32 {
        view.start_alignment.or_else(|| self.group(memref).shift_alignment).unwrap_or(4)
    }

    /// The same, for the byte shift of a `memref.view`.
    pub(super) fn shift_alignment(&mut self, op: Op<'c>) -> u32 {
        1 << self.facts.of(op.operand(1)).map_or(0, |shift| shift.low_zeros().min(2))
    }

    fn group(&mut self, memref: Value<'c>) -> &mut Group<'c> {
        self.variables.groups.entry(self.aliases.leader(memref)).or_default()
    }

    pub(super) fn require_cells(&mut self, memref: Value<'c>, needed: Cells) {
        let cells = &mut self.group(memref).cells;
        if *cells < Some(needed) {
            *cells = Some(needed);
        }
    }

    /// Chooses each group's cells, and then makes every variable.
    pub(super) fn declare_variables(&mut self, functions: &[Op<'c>]) -> Result<()> {
        let globals =
            self.variables.module.children().filter(|op| op.name() == ops::memref::GLOBAL);
        let globals: FxHashMap<_, _> = globals.map(|op| (op.string("sym_name"), op)).collect();
        let mut origins = Vec::new();
        for op in functions.iter().flat_map(|function| function.walk()) {
            self.current = op;
            match op.name() {
                ops::memref::ALLOC | ops::memref::ALLOCA => origins.push((op, None)),
                ops::memref::GET_GLOBAL => {
                    origins.push((op, Some(*self.expect(globals.get(&op.string("name")))?)))
                }
                _ => self.note_use(op)?,
            }
        }
        for &(op, global) in &origins {
            self.current = global.unwrap_or(op);
            let class = self.class_of(op.result().ty())?.unwrap_or(StorageClass::Private);
            self.note_storage(op.result(), op.result().ty(), class)?;
            if global.and_then(initial_value).is_some() {
                self.require_cells(op.result(), Cells::Words);
            }
        }
        functions.iter().try_for_each(|&function| self.note_parameters(function))?;

        functions.iter().try_for_each(|&function| self.declare_parameters(function))?;
        let mut declared = FxHashMap::default();
        for (op, global) in origins {
            self.current = global.unwrap_or(op);
            match global {
                None => self.declare_allocation(op)?,
                Some(global) if !declared.contains_key(&global) => {
                    declared.insert(global, self.variables.all.len());
                    self.declare_global(global, op.result())?;
                }
                Some(global) => drop(self.variables.numbers.insert(op.result(), declared[&global])),
            }
        }
        functions.iter().for_each(|&function| self.hand_pointers_to(function));
        Ok(())
    }

    fn note_use(&mut self, op: Op<'c>) -> Result<()> {
        match op.name() {
            ops::memref::VIEW => {
                self.variables.has_byte_views = true;
                self.require_cells(op.result(), Cells::Words);
                let alignment = self.shift_alignment(op);
                let least = self.group(op.result()).shift_alignment.get_or_insert(alignment);
                *least = alignment.min(*least);
            }
            ops::memref::ATOMIC_RMW | ops::memref::GENERIC_ATOMIC_RMW => {
                let memref = self.expect(op.operands().find(|operand| is_memref(operand.ty())))?;
                let element = self.element(memref.ty())?;
                self.require_cells(memref, self.cells_for_atomic(op, &element));
            }
            _ if is_call(op) => {
                self.variables.called.extend(op.string("callee").map(String::from));
                for memref in
                    op.operands().chain(op.results()).filter(|value| is_memref(value.ty()))
                {
                    self.group(memref).crosses_calls = true;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives its number.
    pub(super) fn add_variable(
        &mut self,
        origin: Value<'c>,
        storage: Storage,
        pointer: Pointer<'c>,
        member: Option<usize>,
    ) -> usize {
        let number = self.variables.all.len();
        let Storage { class, cell, row_length, cell_bytes, size, .. } = storage;
        let alignment = self.alignment_of_variable(origin, class);
        let allocation = origin.defining_op().filter(|op| op.name() != ops::memref::GET_GLOBAL);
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
            is_global: origin.defining_op().is_some() && allocation.is_none(),
            allocation,
        });
        self.variables.all.push(variable.clone());
        self.variables.numbers.insert(origin, number);
        self.group(origin).variables.push(variable);
        number
    }

    pub(super) fn add_global(
        &mut self,
        stem: &str,
        pointee: spirv::Type,
        class: StorageClass,
        attributes: &[(&'static str, Attribute<'c>)],
    ) -> (Op<'c>, Pointer<'c>) {
        let ty = self.context.mlir_type(&pointee.pointer(class));
        let attributes = [attributes, &[("type", Attribute::of_type(ty))]].concat();
        let (op, name) =
            self.variables.add_symbol(self.context, ops::spirv::GLOBAL_VARIABLE, stem, &attributes);
        (op, Pointer::Global(name, ty))
    }
}
