//! Atomics and fences, with the scopes and semantics that Vulkan allows.

use khronos::{MemorySemantics, Scope, StorageClass};

use super::Shader;
use super::locate::Goal;
use super::pointers::Address;
use super::variables::Content;
use crate::llvm::ir::{Instruction, Operation, Ordering, Update};
use crate::llvm::select::{ordering_semantics, scope_of, update_opcode};
use crate::llvm::{Result, refusal};
use crate::spirv::module::{Kind, Typed, ids};
use crate::spirv::words::Opcode;

const FLOAT_ADD: &str = "SPV_EXT_shader_atomic_float_add";

pub fn widest_scope(class: StorageClass) -> Scope {
    if class == StorageClass::Workgroup { Scope::Workgroup } else { Scope::Device }
}

/// Vulkan has no sequential consistency. An order in LLVM is on all memory.
fn semantics(ordering: Ordering, strongest: MemorySemantics) -> u32 {
    let all_memory = MemorySemantics::UNIFORM_MEMORY
        | MemorySemantics::WORKGROUP_MEMORY
        | MemorySemantics::IMAGE_MEMORY;
    match ordering_semantics(ordering) {
        MemorySemantics::SEQUENTIALLY_CONSISTENT => (strongest | all_memory).bits(),
        order if order.is_empty() => 0,
        order => (order | all_memory).bits(),
    }
}

impl<'m> Shader<'_, 'm> {
    pub(super) fn fence(&mut self, fence: Instruction<'m>) -> Result {
        let out = &mut *self.select.out;
        let scope = match scope_of(fence).unwrap_or(Scope::Device) {
            Scope::Invocation => return Ok(()),
            scope => out.word(scope as u32)?,
        };
        let semantics = out.word(semantics(fence.ordering(), MemorySemantics::ACQUIRE_RELEASE))?;
        out.statement(Opcode::MemoryBarrier, &[scope.id, semantics.id])
    }

    /// Gives the old value, or for a store the new one.
    pub(super) fn atomic(&mut self, atomic: Instruction<'m>) -> Result<Typed> {
        let mut operands = Vec::from_iter(atomic.operands());
        let pointer =
            self.pointer(operands.remove(usize::from(atomic.operation() == Operation::LLVMStore)))?;
        let ty = operands.first().unwrap_or(&atomic.value()).ty();
        let values: Vec<_> =
            operands.into_iter().rev().map(|it| self.operand(it)).collect::<Result<_>>()?;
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
            return Err(refusal!("Vulkan has no atomics in {class:?} storage"));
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
            Err(refusal!("in a shader, an atomic must have the type of what it changes"))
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
        let (id, out) = (self.select.ty(goal.ty)?, &mut *self.select.out);
        let (class, pointee) = out.pointer(pointer.ty)?;
        if pointee != id || !matches!(out.kind(id), Kind::Int(32 | 64) | Kind::Float(32 | 64)) {
            return Err(refusal!(
                "in a shader, an atomic takes a number of 32 or 64 bits, of the type that is there"
            ));
        }
        let (opcode, strongest) = match atomic.operation() {
            LLVMLoad => (Opcode::AtomicLoad, MemorySemantics::ACQUIRE),
            LLVMStore => (Opcode::AtomicStore, MemorySemantics::RELEASE),
            LLVMAtomicCmpXchg => (Opcode::AtomicCompareExchange, MemorySemantics::ACQUIRE_RELEASE),
            _ if atomic.update() == Update::LLVMAtomicRMWBinOpFAdd => {
                if !out.permits(FLOAT_ADD) {
                    return Err(refusal!("it needs an extension; add -spirv-ext=+{FLOAT_ADD}"));
                }
                (Opcode::AtomicFAddEXT, MemorySemantics::ACQUIRE_RELEASE)
            }
            _ => (update_opcode(atomic.update())?, MemorySemantics::ACQUIRE_RELEASE),
        };
        let scope =
            scope_of(atomic).filter(|&it| it == Scope::Workgroup).unwrap_or(widest_scope(class));
        let mut operands = vec![pointer, out.word(scope as u32)?];
        if opcode == Opcode::AtomicCompareExchange {
            // What holds on failure must hold on success too.
            let failure = semantics(atomic.failure_ordering(), MemorySemantics::ACQUIRE);
            let own = if failure == 0 {
                atomic.ordering()
            } else {
                Ordering::LLVMAtomicOrderingAcquireRelease
            };
            operands.extend([out.word(semantics(own, strongest))?, out.word(failure)?]);
        } else {
            operands.push(out.word(semantics(atomic.ordering(), strongest))?);
        }
        operands.extend(values);
        if opcode == Opcode::AtomicStore {
            out.check_atomic_type(id)?;
            return out.statement(opcode, &ids(&operands)).map(|()| values[0]);
        }
        out.atomic(opcode, id, &ids(&operands))
    }
}
