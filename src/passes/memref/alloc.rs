//! Lowers allocations to variables.
//!
//! SPIR-V has no heap, so only two allocations can be lowered, both of a static size:
//!
//! ```text
//! memref.alloca() in Function    =>   spirv.Variable, in the function's first block
//! memref.alloc() in Workgroup    =>   spirv.GlobalVariable, and spirv.mlir.addressof
//! memref.dealloc in Workgroup    =>   nothing
//! ```
//!
//! An `alloca` yields new memory each time it runs, while a variable exists once for each call. The
//! two differ only if a loop carries the memory out of the iteration that allocated it, and such an
//! `alloca` stays.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::buffer::Buffer;
use super::builder::SpirvBuilder;
use super::casts::cast_source;
use super::globals::Globals;
use super::obstacle::{Obstacle, Outcome};
use super::types::{ConvertedType, TypeConverter};
use crate::mlir::{Block, Grouping, Lane, NewOp, Op, Place, Type, TypeLike, Value, ops};
use crate::spirv::StorageClass;

/// The ops that run a region at most once, in the same invocation as the code around them.
const BRANCHES: [&str; 6] = [
    ops::affine::IF,
    ops::memref::ALLOCA_SCOPE,
    ops::scf::EXECUTE_REGION,
    ops::scf::IF,
    ops::scf::INDEX_SWITCH,
    ops::spirv::MLIR_SELECTION,
];
/// The ops that may repeat a region, in the same invocation as the code around them.
const LOOPS: [&str; 4] = [ops::affine::FOR, ops::scf::FOR, ops::scf::WHILE, ops::spirv::MLIR_LOOP];

/// Lowers allocations, and remembers what a later copy needs to know of them.
#[derive(Default)]
pub struct Allocations<'c> {
    globals: Globals<'c>,
    /// Whether the ops of each name are symbol tables, which the C API is slow to tell.
    is_table: FxHashMap<&'c str, bool>,
    /// The memref type of each variable whose last word has spare bit fields, by its pointer.
    padded: FxHashMap<Value<'c>, Type<'c>>,
}

impl<'c> Allocations<'c> {
    /// Lowers a `memref.alloca`, and returns the pointer to its variable.
    pub fn alloca(
        &mut self,
        types: &mut TypeConverter<'_, 'c>,
        builder: &SpirvBuilder<'_, 'c>,
        op: Op<'c>,
    ) -> Outcome<Value<'c>> {
        let ty = variable_type(types, op.result(), StorageClass::Function)?;
        ty.buffer.legal?;
        self.enclosing_function(op)?;
        let place = place_of_variable(op)?;

        let context = builder.context;
        let class = [("storage_class", context.enum_case("storage_class", "Function"))];
        let variable = NewOp::new(ops::spirv::VARIABLE, &[]).attributes(&class).result(ty.pointer);
        let pointer = context.builder.insert(variable, op.location(), place).result();
        self.record(op, pointer, &ty.buffer);
        Ok(pointer)
    }

    /// Lowers a `memref.alloc`, and returns the address of its global variable.
    pub fn alloc(
        &mut self,
        types: &mut TypeConverter<'_, 'c>,
        builder: &SpirvBuilder<'_, 'c>,
        op: Op<'c>,
    ) -> Outcome<Value<'c>> {
        let ty = variable_type(types, op.result(), StorageClass::Workgroup)?;
        ty.buffer.legal?;
        let module = self.enclosing_function(op)?.ancestors().find(|&op| self.is_table(op));
        let module = module.ok_or(Obstacle::OutsideFunction)?;

        let context = builder.context;
        let name = self.globals.declare(context, module, ty.pointer, op.location());
        let variable = [("variable", context.symbol_ref(&name))];
        let address = NewOp::new(ops::spirv::MLIR_ADDRESSOF, &[]).attributes(&variable);
        let pointer = builder.emit.insert(address.result(ty.pointer)).result();
        self.record(op, pointer, &ty.buffer);
        Ok(pointer)
    }

    /// Whether `memref` is a whole allocation whose packed elements do not fill its last word. If
    /// so, the spare bit fields of that word belong to no other view, and may be overwritten.
    pub fn is_whole(&self, memref: Value<'c>) -> bool {
        cast_source(memref).and_then(|pointer| self.padded.get(&pointer)) == Some(&memref.ty())
    }

    /// Records, for [`Self::is_whole`], that `pointer` is the memory of the allocation `op`.
    fn record(&mut self, op: Op<'c>, pointer: Value<'c>, buffer: &Buffer) {
        if buffer.spare_fields().is_some_and(|spare| spare > 0) {
            self.padded.insert(pointer, op.result().ty());
        }
    }

    fn is_table(&mut self, op: Op<'c>) -> bool {
        *self.is_table.entry(op.name()).or_insert_with(|| op.is_symbol_table())
    }

    /// Returns the function around `op`. SPIR-V has local variables and addresses only inside one.
    fn enclosing_function(&mut self, op: Op<'c>) -> Outcome<Op<'c>> {
        let mut scopes = op.ancestors().skip(1).take_while(|&op| !self.is_table(op));
        scopes.find(|op| op.is_function()).ok_or(Obstacle::OutsideFunction)
    }
}

/// Lowers a `memref.dealloc`. A workgroup variable is never freed, so there is nothing to emit.
pub fn dealloc<'c>(types: &mut TypeConverter<'_, 'c>, op: Op<'c>) -> Outcome<()> {
    variable_type(types, op.operand(0), StorageClass::Workgroup).map(drop)
}

/// Returns the converted type of `memref`, if a variable in `class` can hold it.
fn variable_type<'c>(
    types: &mut TypeConverter<'_, 'c>,
    memref: Value<'c>,
    class: StorageClass,
) -> Outcome<Rc<ConvertedType<'c>>> {
    let ty = types.of(memref)?;
    let (buffer, element) = (&ty.buffer, ty.buffer.memref.element);
    Obstacle::VariableClass(class).unless(buffer.class == class)?;
    Obstacle::DynamicSize.unless(buffer.length.is_some())?;
    Obstacle::VariableElement
        .unless(element.lane != Lane::Index && element.grouping != Grouping::Complex)?;
    Ok(ty)
}

/// Returns where the variable for `alloca` goes. It is an obstacle if the `alloca` may run several
/// times and its memory may leave its block.
///
/// `OpVariable` must be in its function's first block, so it is hoisted out of branches and loops.
/// It is not hoisted out of any other op, such as a parallel loop or a launch, whose body is yet to
/// become a function of its own.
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

/// Whether control can return to `block`. To keep the pass linear the search is bounded, and a
/// block that reaches very many others is assumed to be in a cycle.
fn is_in_cycle(block: Block) -> bool {
    const MAX_BLOCKS: usize = 256;

    let (mut pending, mut seen) = (vec![block], FxHashSet::default());
    while let Some(next) = pending.pop().filter(|_| seen.len() < MAX_BLOCKS) {
        let successors = next.terminator().into_iter().flat_map(Op::successors);
        pending.extend(successors.filter(|&it| seen.insert(it)));
    }
    seen.contains(&block) || seen.len() >= MAX_BLOCKS && block != block.entry()
}

/// Whether `memref`, or a view of it, is an operand of a terminator.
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
