//! Reading and changing one cell of a variable, whichever variable that turns out to be.

use std::rc::Rc;

use super::element::Address;
use super::variables::{Pointer, Variable};
use super::{Lowering, Result};
use crate::mlir::{Block, NewOp, Place, Type, Value};
use crate::passes::atomic::{Atomic, Scope, combiner};
use crate::passes::emitter::{Binary, Int};
use crate::spirv::StorageClass;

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
    Atomic(Atomic, Value<'c>),
    CompareExchange { new: Value<'c>, expected: Value<'c> },
}

impl<'c> Lowering<'_, 'c> {
    /// Gives the old value, unless the update is a store.
    pub(super) fn update(
        &mut self,
        address: &Address<'c>,
        cell: Int<'c>,
        update: Update<'c>,
    ) -> Result<Option<Value<'c>>> {
        let candidates = self.candidates(address.memref, &address.view);
        if candidates.len() > MAX_CANDIDATES {
            return Err(self.fail(format_args!(
                "its memref may be any of {} buffers, past the limit of {MAX_CANDIDATES}; make them views of one",
                candidates.len()
            )));
        }
        self.update_among(&candidates, address.view.variable, cell, update)
    }

    /// Searches `candidates`, which are in order, for the variable of this number.
    fn update_among(
        &mut self,
        candidates: &[Rc<Variable<'c>>],
        number: Int<'c>,
        cell: Int<'c>,
        update: Update<'c>,
    ) -> Result<Option<Value<'c>>> {
        let (low, high) = match candidates {
            [] => return Err(self.fail("its memref has no storage that spirvane knows")),
            [only] => return self.update_variable(only, cell, update),
            _ => candidates.split_at(candidates.len() / 2),
        };
        let has_result = !matches!(update, Update::Store(_));
        let ty = has_result.then(|| self.context.mlir_type(&high[0].cell));
        let is_low =
            [self.emit.compare("spirv.ULessThan", number, number.like(high[0].number as i64))];
        let branches = [self.emit.new_block(&[]), self.emit.new_block(&[])];
        let choice = NewOp::new("scf.if", &is_low).regions(&branches).results(ty.as_slice());
        let choice = self.emit.insert(choice);
        for (half, branch) in [low, high].into_iter().zip(branches) {
            self.within(branch, |this| {
                let old = this.update_among(half, number, cell, update)?;
                this.yield_values(old.as_slice());
                Ok(())
            })?;
        }
        Ok(choice.results().next())
    }

    pub(super) fn yield_values(&self, values: &[Value<'c>]) {
        self.emit.insert(NewOp::new("scf.yield", values));
    }

    /// Emits into a block of a new op.
    pub(super) fn within<T>(
        &mut self,
        block: Block<'c>,
        fill: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outside = self.emit.move_to(Place::EndOf(block));
        let filled = fill(self)?;
        self.emit.move_to(outside);
        Ok(filled)
    }

    fn update_variable(
        &mut self,
        variable: &Rc<Variable<'c>>,
        cell: Int<'c>,
        update: Update<'c>,
    ) -> Result<Option<Value<'c>>> {
        use StorageClass::{Input, PushConstant, Uniform, UniformConstant};
        let (class, ty) = (variable.class, self.context.mlir_type(&variable.cell));
        let pointer = self.cell_pointer(variable, cell);
        if class == StorageClass::StorageBuffer {
            self.variables
                .read
                .extend((!matches!(update, Update::Store(_))).then_some(variable.number));
            self.variables
                .written
                .extend((!matches!(update, Update::Load)).then_some(variable.number));
        }
        let (name, operands, semantics): (_, _, &[_]) = match update {
            Update::Load => return Ok(Some(self.emit.op("spirv.Load", &[pointer], ty))),
            _ if matches!(class, Input | PushConstant | Uniform | UniformConstant) => {
                return Err(
                    self.fail(format_args!("{class} memory is read-only; use StorageBuffer"))
                );
            }
            Update::Store(value) => {
                self.store_cell(pointer, value);
                return Ok(None);
            }
            _ if class.is_invocation_private() => return self.update_alone(pointer, ty, update),
            Update::Atomic(atomic, operand) => {
                (atomic.into(), vec![pointer, operand], &["semantics"])
            }
            Update::CompareExchange { new, expected } => (
                "spirv.AtomicCompareExchange",
                vec![pointer, new, expected],
                &["equal_semantics", "unequal_semantics"],
            ),
        };
        let scope =
            Scope::of(class).or((class == StorageClass::CrossWorkgroup).then_some(Scope::Device));
        let scope = scope.ok_or_else(|| {
            self.fail(format_args!(
                "{class} memory has no atomics, which this needs; use StorageBuffer"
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
        let old = self.emit.op("spirv.Load", &[pointer], ty);
        let combine = |atomic: Atomic, operand| {
            combiner(atomic as i64).map_or(operand, |name| self.emit.op(name, &[old, operand], ty))
        };
        let new = match update {
            Update::Atomic(atomic, operand) => combine(atomic, operand),
            // Nothing can have changed the cell since it was read.
            Update::CompareExchange { new, .. } => new,
            Update::Load | Update::Store(_) => return self.expect(None),
        };
        self.store_cell(pointer, new);
        Ok(Some(old))
    }

    fn store_cell(&self, pointer: Value<'c>, value: Value<'c>) {
        self.emit.insert(NewOp::new("spirv.Store", &[pointer, value]));
    }

    pub(super) fn base_pointer(&self, pointer: &Pointer<'c>, variable: usize) -> Value<'c> {
        match pointer {
            Pointer::Value(value) => *value,
            // A function that is not handed the pointer never has a view of it either.
            Pointer::Parameter(ty) => self
                .variables
                .parameters
                .get(&(self.function, variable))
                .copied()
                .unwrap_or_else(|| self.emit.op("spirv.Undef", &[], *ty)),
            Pointer::Global(name, ty) => {
                let symbol = [("variable", self.context.symbol_ref(name))];
                self.emit
                    .insert(NewOp::new("spirv.mlir.addressof", &[]).attributes(&symbol).result(*ty))
                    .result()
            }
        }
    }

    fn cell_pointer(&mut self, variable: &Variable<'c>, cell: Int<'c>) -> Value<'c> {
        let base = self.base_pointer(&variable.pointer, variable.number);
        let mut path = Vec::from_iter(variable.member.map(|member| cell.like(member as i64)));
        if variable.is_in_quads {
            path.push(self.emit.binary(Binary::ShiftRightLogical, cell, cell.like(2)));
            path.push(self.emit.binary(Binary::BitwiseAnd, cell, cell.like(3)));
        } else {
            path.push(cell);
        }
        let operands = Vec::from_iter(
            [base].into_iter().chain(path.into_iter().map(|index| self.emit.value(index))),
        );
        let chain = if variable.is_bare { "spirv.PtrAccessChain" } else { "spirv.AccessChain" };
        self.emit.op(
            chain,
            &operands,
            self.context.mlir_type(&variable.cell.clone().pointer(variable.class)),
        )
    }
}
