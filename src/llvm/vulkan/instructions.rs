//! Sends each of LLVM's instructions, other than terminators, to the file that translates its kind.
//!
//! [`super::control`] calls it for each instruction of a block. One whose result is a pointer or a
//! handle goes to [`super::pointers`], which records what it points at. Any other goes by its
//! opcode to [`access`], [`atomics`], [`super::functions`], [`super::intrinsics`] or
//! [`arithmetic`]. A phi is a variable, which is loaded here and stored to by each predecessor.

use super::builder::Builder;
use super::calls::is_import;
use super::functions::Functions;
use super::intrinsics::Intrinsics;
use super::pointers::Pointers;
use super::types::is_reference;
use super::{access, arithmetic, atomics, merges};
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, Ordering, Value, ValueKind};
use crate::spirv::module::Typed;
use crate::spirv::words::Opcode;

/// What the instructions of one function need, besides the builder.
pub struct Instructions<'a, 'm> {
    pub pointers: Pointers<'a, 'm>,
    pub functions: &'a mut Functions<'m>,
    pub intrinsics: &'a mut Intrinsics<'m>,
    /// It is set when a `freeze` is translated.
    pub has_freeze: &'a mut bool,
}

impl<'m> Instructions<'_, 'm> {
    /// Translates an instruction, and records and names its result.
    pub fn translate(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        instruction: Instruction<'m>,
    ) -> Result {
        let (value, first_id) = (instruction.value(), builder.out().module.peek_id());
        builder.reset_pieces();
        *self.has_freeze |= instruction.operation() == Operation::LLVMFreeze;
        if is_reference(value.ty()) {
            self.pointers.define(builder, instruction)?;
        // A convergence token makes no code. It has had its effect on the function's structure.
        } else if !value.ty().is_token()
            && let Some(result) = self.emit(builder, instruction)?
        {
            builder.bind(value, result);
            // Only a new id gets the name. An id from an earlier instruction has its own, and a
            // constant is shared by the whole module.
            if result.id >= first_id && builder.out().known(result).is_none() {
                builder.select.name(result.id, value.name());
            }
        }
        builder.select.record_origin(first_id, instruction);
        Ok(())
    }

    /// Stores to a phi's variable the value that it takes from the current block.
    pub fn store_to_phi(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        phi: Instruction<'m>,
        value: Value<'m>,
    ) -> Result {
        let incoming = match value.kind() {
            ValueKind::Undefined => return Ok(()),
            _ if is_reference(value.ty()) => self.pointers.packed(builder, value)?,
            _ => builder.operand(value)?,
        };
        let variable = builder.phi_variable(phi, incoming.ty)?;
        builder.out().statement(Opcode::Store, &[variable.id, incoming.id])
    }

    /// Emits an instruction whose result, if it has one, is neither a pointer nor a handle.
    fn emit(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        instruction: Instruction<'m>,
    ) -> Result<Option<Typed>> {
        use Operation::*;
        Ok(Some(match instruction.operation() {
            LLVMCall => return self.call(builder, instruction),
            LLVMStore => return self.store(builder, instruction).map(|()| None),
            LLVMFence => return atomics::fence(builder, instruction).map(|()| None),
            LLVMLoad if !is_atomic(instruction) => {
                let pointer = self.pointers.get(builder, instruction.operand(0))?;
                access::load(builder, instruction, &pointer)?
            }
            LLVMLoad | LLVMAtomicRMW | LLVMAtomicCmpXchg => self.atomic(builder, instruction)?,
            LLVMPHI => {
                let ty = builder.select.type_of(instruction.value())?;
                builder.load_phi(instruction, ty)?
            }
            LLVMICmp if is_reference(instruction.operand(0).ty()) => {
                let left = self.pointers.packed(builder, instruction.operand(0))?;
                let right = self.pointers.packed(builder, instruction.operand(1))?;
                merges::compare(builder.out(), instruction.int_predicate(), [left, right])?
            }
            LLVMPtrToInt => return Err(unsupported!("a pointer in a shader has no address")),
            _ => return arithmetic::translate(builder, instruction),
        }))
    }

    fn call(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        call: Instruction<'m>,
    ) -> Result<Option<Typed>> {
        let callee = call.callee().ok_or_else(|| {
            unsupported!("SPIR-V can call only a function by its name, with its own type")
        })?;
        if callee.has_body() || is_import(callee) {
            return self.functions.call(builder, &mut self.pointers, call, callee).map(Some);
        }
        self.intrinsics.translate(builder, &mut self.pointers, call, callee.name())
    }

    fn store(&mut self, builder: &mut Builder<'_, 'm>, store: Instruction<'m>) -> Result {
        let (value, pointer) = (store.operand(0), store.operand(1));
        // A global's handle is made anew where it is loaded, so to store one takes no code.
        if self.pointers.resources.bindings.is_global_handle(value.ty(), pointer) {
            return Ok(());
        }
        if is_reference(value.ty()) {
            let place = self.pointers.handle_place(builder, value.ty(), pointer)?;
            let handle = self.pointers.get(builder, value)?;
            return place.store(builder, &handle);
        }
        if is_atomic(store) {
            return self.atomic(builder, store).map(drop);
        }
        let (value, pointer) = (builder.operand(value)?, self.pointers.get(builder, pointer)?);
        access::store(builder, store, value, &pointer)
    }

    fn atomic(&mut self, builder: &mut Builder<'_, 'm>, atomic: Instruction<'m>) -> Result<Typed> {
        let pointer =
            self.pointers.get(builder, atomic.operand(atomics::pointer_position(atomic)))?;
        atomics::translate(builder, atomic, &pointer)
    }
}

fn is_atomic(load_or_store: Instruction) -> bool {
    load_or_store.ordering() != Ordering::LLVMAtomicOrderingNotAtomic
}
