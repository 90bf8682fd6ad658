//! Reading and changing one cell of a variable, whichever variable that turns out to be.

use std::rc::Rc;

use super::element::Address;
use super::variables::Variable;
use super::{Lowering, Result};
use crate::mlir::{Attribute, AttributeExt, Block, Context, NewOp, Place, Type, Value, ops};
use crate::passes::atomic::{Atomic, Scope, combiner};
use crate::passes::emitter::Int;
use crate::spirv::StorageClassExt;
use crate::spirv::{Scalar, StorageClass};

/// How many buffers one access may choose among. It is emitted once for each.
const MAX_CANDIDATES: usize = 256;

/// What the array behind a memref is an array of.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Cells {
    /// The elements themselves.
    Elements,
    /// An i64 for each 64-bit element, for compare-exchange.
    Longs,
    /// 32-bit words, which any element can be cut from or joined out of.
    Words,
}

#[derive(Clone, Copy)]
pub enum Update<'c> {
    Load,
    Store(Value<'c>),
    /// Keeps the bits that are set in `others`, and gives the rest those of `content`.
    StoreBits {
        others: Value<'c>,
        content: Value<'c>,
    },
    Atomic(Atomic, Value<'c>),
    CompareExchange {
        new: Value<'c>,
        expected: Value<'c>,
    },
}

/// Emits an access to one variable, and gives its result if it has one.
pub type Access<'a, 'c, L> = dyn Fn(&mut L, &Variable<'c>) -> Result<Option<Value<'c>>> + 'a;

impl<'c> Lowering<'_, 'c> {
    /// Gives the old value, unless the update is a store.
    pub(super) fn update(
        &mut self,
        address: &Address<'c>,
        cell: Int<'c>,
        update: Update<'c>,
    ) -> Result<Option<Value<'c>>> {
        let is_store = matches!(update, Update::Store(_) | Update::StoreBits { .. });
        self.in_its_variable(address, &|this, variable| {
            this.note_access(variable, !is_store, !matches!(update, Update::Load))?;
            let pointer = this.cell_pointer(variable, cell);
            this.update_through(pointer, variable, update)
        })
    }

    pub(super) fn load_cell(&mut self, address: &Address<'c>, cell: Int<'c>) -> Result<Value<'c>> {
        Ok(self.update(address, cell, Update::Load)?.expect("a load gives a value"))
    }

    /// Emits `access` for each variable that `address` may be in, and a search for the right one.
    pub(super) fn in_its_variable(
        &mut self,
        address: &Address<'c>,
        access: &Access<'_, 'c, Self>,
    ) -> Result<Option<Value<'c>>> {
        let candidates = self.candidates(address.memref, &address.view);
        if candidates.len() > MAX_CANDIDATES {
            return Err(self.fail(format_args!(
                "its memref may be any of {} buffers, past the limit of {MAX_CANDIDATES}; make them views of one",
                candidates.len()
            )));
        }
        self.search(&candidates, address.view.variable, access)
    }

    /// Searches `candidates`, which are in order, for the variable of this number.
    fn search(
        &mut self,
        candidates: &[Rc<Variable<'c>>],
        number: Int<'c>,
        access: &Access<'_, 'c, Self>,
    ) -> Result<Option<Value<'c>>> {
        let (low, high) = match candidates {
            [] => return Err(self.fail("its memref has no storage that spirvane knows")),
            [only] => return access(self, only),
            _ => candidates.split_at(candidates.len() / 2),
        };
        let is_low = [self.emit.compare(
            ops::spirv::U_LESS_THAN,
            number,
            number.like(high[0].number as i64),
        )];
        let branches = [self.emit.new_block(&[]), self.emit.new_block(&[])];
        let mut ty = None;
        let filled = [low, high].into_iter().zip(branches).try_for_each(|(half, branch)| {
            self.within(branch, |this| {
                let result = this.search(half, number, access)?;
                this.yield_values(result.as_slice());
                ty = result.map(Value::ty);
                Ok(())
            })
        });
        // The blocks need an owner even after an error, as they use values from outside.
        let choice = NewOp::new(ops::scf::IF, &is_low).regions(&branches).results(ty.as_slice());
        let choice = self.emit.insert(choice);
        filled.map(|()| choice.results().next())
    }

    pub(super) fn yield_values(&self, values: &[Value<'c>]) {
        self.emit.insert(NewOp::new(ops::scf::YIELD, values));
    }

    /// Emits into a block of a new op.
    pub(super) fn within<T>(
        &mut self,
        block: Block<'c>,
        fill: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outside = self.emit.move_to(Place::EndOf(block));
        let filled = fill(self);
        self.emit.move_to(outside);
        filled
    }

    /// Records an access for barriers and the reflection, unless the variable forbids it.
    pub(super) fn note_access(
        &mut self,
        variable: &Variable<'c>,
        reads: bool,
        writes: bool,
    ) -> Result<()> {
        use StorageClass::{Input, PushConstant, Uniform, UniformConstant};
        let class = variable.class;
        if writes && matches!(class, Input | PushConstant | Uniform | UniformConstant) {
            return Err(self.fail(format_args!("{class:?} memory is read-only; use StorageBuffer")));
        }
        if class.has_explicit_layout() {
            self.variables.read.extend(reads.then_some(variable.number));
            self.variables.written.extend(writes.then_some(variable.number));
        }
        Ok(())
    }

    fn update_through(
        &mut self,
        pointer: Value<'c>,
        variable: &Variable<'c>,
        update: Update<'c>,
    ) -> Result<Option<Value<'c>>> {
        let (class, ty) = (variable.class, self.context.mlir_type(&variable.cell));
        let aligned =
            alignment_attributes(self.context, class, "memory_access", variable.cell_bytes);
        let (name, operands, semantics): (_, _, &[_]) = match update {
            Update::Load => {
                let operands = [pointer];
                let load = NewOp::new(ops::spirv::LOAD, &operands).attributes(&aligned).result(ty);
                return Ok(Some(self.emit.insert(load).result()));
            }
            Update::Store(value) => {
                self.emit
                    .insert(NewOp::new(ops::spirv::STORE, &[pointer, value]).attributes(&aligned));
                return Ok(None);
            }
            _ if class.is_invocation_private() => return self.update_alone(pointer, ty, update),
            // Two steps, but each leaves the rest of the word as it is.
            Update::StoreBits { others, content } => {
                self.update_through(pointer, variable, Update::Atomic(Atomic::And, others))?;
                self.update_through(pointer, variable, Update::Atomic(Atomic::Or, content))?;
                return Ok(None);
            }
            Update::Atomic(atomic, operand) => {
                (atomic.into(), vec![pointer, operand], &["semantics"])
            }
            Update::CompareExchange { new, expected } => (
                ops::spirv::ATOMIC_COMPARE_EXCHANGE,
                vec![pointer, new, expected],
                &["equal_semantics", "unequal_semantics"],
            ),
        };
        let scope = Scope::of(class)
            .or((class == StorageClass::PhysicalStorageBuffer).then_some(Scope::Device));
        let scope = scope.ok_or_else(|| {
            self.fail(format_args!(
                "{class:?} memory has no atomics, which this needs; use StorageBuffer"
            ))
        })?;

        // Relaxed, as in GLSL and HLSL. Mesa 22's lavapipe loses updates that order memory inside a loop.
        let relaxed = self.context.enum_case("memory_semantics", "None");
        let mut attributes = Vec::from_iter(semantics.iter().map(|&name| (name, relaxed)));
        attributes.push(("memory_scope", self.context.enum_case("scope", scope.into())));
        Ok(Some(
            self.emit
                .insert(NewOp::new(name, &operands).attributes(&attributes).result(ty))
                .result(),
        ))
    }

    /// Where no other invocation can see, and SPIR-V has no atomics.
    fn update_alone(
        &mut self,
        pointer: Value<'c>,
        ty: Type<'c>,
        update: Update<'c>,
    ) -> Result<Option<Value<'c>>> {
        let old = self.emit.op(ops::spirv::LOAD, &[pointer], ty);
        let combine = |atomic: Atomic, operand| {
            combiner(atomic as i64).map_or(operand, |name| self.emit.op(name, &[old, operand], ty))
        };
        let new = match update {
            Update::Atomic(atomic, operand) => combine(atomic, operand),
            Update::StoreBits { others, content } => {
                let kept = self.emit.op(ops::spirv::BITWISE_AND, &[old, others], ty);
                let new = self.emit.op(ops::spirv::BITWISE_OR, &[kept, content], ty);
                self.emit.insert(NewOp::new(ops::spirv::STORE, &[pointer, new]));
                return Ok(None);
            }
            // Nothing can have changed the cell since it was read.
            Update::CompareExchange { new, .. } => new,
            Update::Load | Update::Store(_) => return self.expect(None),
        };
        self.emit.insert(NewOp::new(ops::spirv::STORE, &[pointer, new]));
        Ok(Some(old))
    }
}

/// An access by device address must state its alignment (VUID-StandaloneSpirv-
/// PhysicalStorageBuffer64-04708). `name` is the attribute that holds the op's memory operand.
pub fn alignment_attributes<'c>(
    context: &Context<'c>,
    class: StorageClass,
    name: &'static str,
    bytes: u32,
) -> Vec<(&'static str, Attribute<'c>)> {
    if class != StorageClass::PhysicalStorageBuffer {
        return Vec::new();
    }
    let bytes = Attribute::integer(context.mlir_type(&Scalar::I32.into()), bytes.into());
    vec![(name, context.enum_case("memory_access", "Aligned")), ("alignment", bytes)]
}
