//! Atomics and fences, with the scopes and semantics that Vulkan allows.

use khronos::{MemorySemantics, Scope, StorageClass};

use super::Shader;
use super::locate::Goal;
use super::pointers::Address;
use super::variables::Content;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, Update};
use crate::llvm::select::{exchange_semantics, ordering_semantics, scope_of, update_opcode};
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::words::Opcode;

pub fn widest_scope(class: StorageClass) -> Scope {
    if class == StorageClass::Workgroup { Scope::Workgroup } else { Scope::Device }
}

/// Vulkan has no sequential consistency (VUID-StandaloneSpirv-MemorySemantics-10866). An order in
/// LLVM is on all memory.
fn semantics(order: MemorySemantics, strongest: MemorySemantics) -> u32 {
    let all_memory = MemorySemantics::UNIFORM_MEMORY
        | MemorySemantics::WORKGROUP_MEMORY
        | MemorySemantics::IMAGE_MEMORY;
    match order {
        MemorySemantics::SEQUENTIALLY_CONSISTENT => (strongest | all_memory).bits(),
        order if order.is_empty() => 0,
        order => (order | all_memory).bits(),
    }
}

/// Refuses an atomic on floats unless its extension is permitted.
fn permitted(out: &TypedBuilder, opcode: Opcode) -> Result<Opcode> {
    let extension = match opcode {
        Opcode::AtomicFAddEXT => "SPV_EXT_shader_atomic_float_add",
        Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT => "SPV_EXT_shader_atomic_float_min_max",
        _ => return Ok(opcode),
    };
    let refused = || untyped!("it needs an extension; add -spirv-ext=+{extension}");
    out.permits(extension).then_some(opcode).ok_or_else(refused)
}

impl<'m> Shader<'_, 'm> {
    pub(super) fn fence(&mut self, fence: Instruction<'m>) -> Result {
        let scope = match scope_of(fence).unwrap_or(Scope::Device) {
            Scope::Invocation => return Ok(()),
            scope => self.memory_scope(scope),
        };
        let (out, order) = (&mut *self.select.out, ordering_semantics(fence.ordering()));
        let scope = out.word(scope as u32)?;
        let semantics = out.word(semantics(order, MemorySemantics::ACQUIRE_RELEASE))?;
        out.statement(Opcode::MemoryBarrier, &[scope.id, semantics.id])
    }

    /// Gives the old value, or for a store the new one.
    pub(super) fn atomic(&mut self, atomic: Instruction<'m>) -> Result<Typed> {
        let mut operands = Vec::from_iter(atomic.operands());
        let pointer =
            self.pointer(operands.remove(usize::from(atomic.operation() == Operation::LLVMStore)))?;
        let ty = operands.first().unwrap_or(&atomic.value()).ty();
        let mut values: Vec<_> =
            operands.into_iter().rev().map(|it| self.operand(it)).collect::<Result<_>>()?;
        // SPIR-V can only add floats.
        if atomic.operation() == Operation::LLVMAtomicRMW
            && atomic.update() == Update::LLVMAtomicRMWBinOpFSub
        {
            values[0] = self.select.out.op(Opcode::FNegate, values[0].ty, &[values[0].id])?;
        }
        let size = self.module.stored_size_of(ty);
        let (goal, id) = (Goal { ty, size, alignment: size }, self.select.ty(ty)?);
        let old = self.each_option(&pointer, &mut |this, address| {
            this.atomic_in(address, goal, atomic, &values)
        })?;
        let old = old.map_or_else(|| self.select.out.constant(Opcode::Undef, id, &[]), Ok)?;
        let &[_, expected] = &values[..] else { return Ok(old) };
        let (has_swapped, pair) = (
            self.select.out.test(Opcode::IEqual, &[old, expected])?,
            self.select.ty(atomic.value().ty())?,
        );
        self.select.out.op(Opcode::CompositeConstruct, pair, &[old.id, has_swapped.id])
    }

    fn atomic_in(
        &mut self,
        address: &Address<'m>,
        goal: Goal<'m>,
        atomic: Instruction<'m>,
        values: &[Typed],
    ) -> Result<Option<Typed>> {
        if let Content::Image(_) = address.object.content {
            let pointer = self.texel_pointer(address)?;
            return self.atomic_at(pointer, goal, atomic, values).map(Some);
        }
        let class = address.object.class;
        if !matches!(class, StorageClass::StorageBuffer | StorageClass::Workgroup) {
            return Err(untyped!("Vulkan has no atomics in {class:?} storage"));
        }
        let (spot, id) = (self.start(address, goal.size)?, self.select.ty(goal.ty)?);
        // Of the members that an index could select, only those of its type are meant.
        let mut is_found = false;
        let old = self.descend(spot, goal, &mut |this, spot| {
            if !spot.is_at(goal) {
                return this.select.out.constant(Opcode::Undef, id, &[]).map(Some);
            }
            is_found = true;
            let pointer = this.reach(&spot, address.chain.unwrap_or(Opcode::AccessChain))?;
            this.atomic_at(pointer, goal, atomic, values).map(Some)
        })?;
        if is_found {
            Ok(old)
        } else {
            Err(untyped!("in a shader, an atomic must have the type of what it changes"))
        }
    }

    fn atomic_at(
        &mut self,
        pointer: Typed,
        goal: Goal<'m>,
        atomic: Instruction<'m>,
        values: &[Typed],
    ) -> Result<Typed> {
        use Operation::*;
        let (class, pointee) = self.select.out.pointer(pointer.ty)?;
        let scope = match scope_of(atomic) {
            Some(Scope::Workgroup) => self.memory_scope(Scope::Workgroup),
            _ => widest_scope(class),
        };
        let (id, out) = (self.select.ty(goal.ty)?, &mut *self.select.out);
        if pointee != id || !matches!(out.kind(id), Kind::Int(32 | 64) | Kind::Float(32 | 64)) {
            return Err(untyped!(
                "in a shader, an atomic takes a number of 32 or 64 bits, of the type that is there"
            ));
        }
        let (opcode, strongest) = match atomic.operation() {
            LLVMLoad => (Opcode::AtomicLoad, MemorySemantics::ACQUIRE),
            LLVMStore => (Opcode::AtomicStore, MemorySemantics::RELEASE),
            LLVMAtomicCmpXchg => (Opcode::AtomicCompareExchange, MemorySemantics::ACQUIRE_RELEASE),
            _ => {
                (permitted(out, update_opcode(atomic.update())?)?, MemorySemantics::ACQUIRE_RELEASE)
            }
        };
        let mut operands = vec![pointer, out.word(scope as u32)?];
        if opcode == Opcode::AtomicCompareExchange {
            let [success, failure] = exchange_semantics(atomic);
            operands.push(out.word(semantics(success, strongest))?);
            operands.push(out.word(semantics(failure, MemorySemantics::ACQUIRE))?);
        } else {
            operands.push(out.word(semantics(ordering_semantics(atomic.ordering()), strongest))?);
        }
        operands.extend(values);
        if opcode == Opcode::AtomicStore {
            out.check_atomic_type(id)?;
            return out.statement(opcode, &ids(&operands)).map(|()| values[0]);
        }
        out.atomic(opcode, id, &ids(&operands))
    }
}
