//! `alloca` becomes a function's variable, and a workgroup `alloc` a module's.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::buffer::Buffer;
use super::casts::cast_source;
use super::globals::{GLOBAL, Globals};
use super::obstacle::{Obstacle, Outcome};
use super::{Lowered, Lowering};
use crate::mlir::{
    Attribute, AttributeExt, Block, Form, Lane, NewOp, Op, Place, Type, TypeLike, Value, ops,
};
use crate::spirv::StorageClass;

/// Ops that one invocation runs by itself, and that run a region at most once.
const BRANCHES: [&str; 6] = [
    ops::affine::IF,
    ops::memref::ALLOCA_SCOPE,
    ops::scf::EXECUTE_REGION,
    ops::scf::IF,
    ops::scf::INDEX_SWITCH,
    ops::spirv::MLIR_SELECTION,
];
const LOOPS: [&str; 4] = [ops::affine::FOR, ops::scf::FOR, ops::scf::WHILE, ops::spirv::MLIR_LOOP];

pub struct Allocations<'c> {
    globals: Globals<'c>,
    /// Whether the ops of each name are symbol tables.
    is_table: FxHashMap<&'c str, bool>,
    /// The type that each variable's pointer was allocated as, if its last cell has lanes to spare.
    types: FxHashMap<Value<'c>, Type<'c>>,
}

impl<'c> Allocations<'c> {
    pub fn new(root: Op<'c>) -> Self {
        Self {
            globals: Globals::new(root),
            is_table: FxHashMap::default(),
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
    fn enclosing_function(&mut self, op: Op<'c>) -> Outcome<Op<'c>> {
        let mut scopes = op.ancestors().skip(1).take_while(|&op| !self.is_table(op));
        scopes.find(|op| op.is_function()).ok_or(Obstacle::OutsideFunction)
    }
}

/// SPIR-V wants every variable in its function's first block. The body of a parallel loop or of a
/// launch has variables of its own, as it is yet to become a function.
fn place_of_variable(alloca: Op) -> Outcome<Place> {
    let (mut outermost, mut may_repeat, escapes) =
        (alloca, false, leaves_its_block(alloca.result()));
    let entry = loop {
        let block = outermost.block().ok_or(Obstacle::OutsideFunction)?;
        let (entry, parent) = (block.entry(), block.parent().ok_or(Obstacle::OutsideFunction)?);
        let is_loop = LOOPS.contains(&parent.name());
        may_repeat |= escapes && (is_loop || is_in_cycle(block));
        if !is_loop && !BRANCHES.contains(&parent.name()) {
            break entry;
        }
        outermost = parent;
    };
    Obstacle::OutlivesIteration.unless(!may_repeat)?;
    Ok(if outermost.block() == Some(entry) {
        Place::Before(outermost)
    } else {
        Place::StartOf(entry)
    })
}

/// One that is followed by very many blocks is taken to be, so that time stays linear.
fn is_in_cycle(block: Block) -> bool {
    const MAX_BLOCKS: usize = 256;

    let (mut pending, mut seen) = (vec![block], FxHashSet::default());
    while let Some(next) = pending.pop().filter(|_| seen.len() < MAX_BLOCKS) {
        let successors = next.terminator().into_iter().flat_map(Op::successors);
        pending.extend(successors.filter(|&it| seen.insert(it)));
    }
    seen.contains(&block) || seen.len() >= MAX_BLOCKS && block != block.entry()
}

/// Whether a terminator passes on `memref`, or a view of it.
fn leaves_its_block(memref: Value) -> bool {
    let (mut pending, mut seen) = (vec![memref], FxHashSet::default());
    while let Some(view) = pending.pop() {
        for (user, _) in view.uses() {
            if user.block().and_then(Block::terminator) == Some(user) {
                return true;
            }
            pending.extend(user.results().filter(|&it| it.ty().is_mem_ref() && seen.insert(it)));
        }
    }
    false
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn alloca(&mut self, op: Op<'c>) -> Outcome<Value<'c>> {
        let lowered = self.allocatable(op.result(), StorageClass::Function)?;
        lowered.buffer.legal?;
        self.allocations.enclosing_function(op)?;
        let class = [("storage_class", self.context.enum_case("storage_class", "Function"))];
        let variable =
            NewOp::new(ops::spirv::VARIABLE, &[]).attributes(&class).result(lowered.pointer);
        let variable = self.context.builder.insert(variable, op.location(), place_of_variable(op)?);
        Ok(self.allocations.note(op, variable, &lowered.buffer))
    }

    pub(super) fn alloc(&mut self, op: Op<'c>) -> Outcome<Value<'c>> {
        let lowered = self.allocatable(op.result(), StorageClass::Workgroup)?;
        lowered.buffer.legal?;
        let (context, allocations) = (self.context, &mut self.allocations);
        let function = allocations.enclosing_function(op)?;
        let table = function.ancestors().find(|&op| allocations.is_table(op));
        let name =
            allocations.globals.declare(table.ok_or(Obstacle::OutsideFunction)?, |name, place| {
                let declaration = [
                    ("sym_name", context.string(name)),
                    ("type", Attribute::of_type(lowered.pointer)),
                ];
                let global = NewOp::new(GLOBAL, &[]).attributes(&declaration);
                context.builder.insert(global, op.location(), place);
            });
        let variable = [("variable", context.symbol_ref(&name))];
        let address = NewOp::new(ops::spirv::MLIR_ADDRESSOF, &[]).attributes(&variable);
        Ok(allocations.note(op, self.emit.insert(address.result(lowered.pointer)), &lowered.buffer))
    }

    pub(super) fn dealloc(&mut self, op: Op<'c>) -> Outcome<()> {
        self.allocatable(op.operand(0), StorageClass::Workgroup).map(drop)
    }

    fn allocatable(&mut self, memref: Value<'c>, class: StorageClass) -> Outcome<Rc<Lowered<'c>>> {
        let lowered = self.lowered(memref)?;
        let (buffer, element) = (&lowered.buffer, lowered.buffer.memref.element);
        Obstacle::VariableClass(class).unless(buffer.class == class)?;
        Obstacle::DynamicSize.unless(buffer.length.is_some())?;
        Obstacle::VariableElement
            .unless(element.lane != Lane::Index && element.form != Form::Complex)?;
        Ok(lowered)
    }
}
