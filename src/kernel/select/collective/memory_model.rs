//! Keeps a module's meaning under Vulkan's memory model, which cooperative matrices require.
//!
//! The rest of the compiler writes code for the GLSL model, in which a barrier makes earlier writes
//! visible. Under Vulkan's model (`SPV_KHR_vulkan_memory_model`), a barrier orders only the
//! accesses whose memory operand has `NonPrivatePointer`. It also makes no write available or
//! visible unless its semantics have `MakeAvailable` or `MakeVisible`. So those flags are added:
//!
//! ```text
//! OpStore %shared %x                  OpStore %shared %x NonPrivatePointer
//! OpControlBarrier AcquireRelease     OpControlBarrier AcquireRelease|MakeAvailable|MakeVisible
//! ```
//!
//! The scope `Device` becomes `QueueFamily`, which is its equivalent in Vulkan's model. There,
//! `Device` would need the feature `vulkanMemoryModelDeviceScope`
//! (VUID-RuntimeSpirv-vulkanMemoryModel-06265).
//!
//! This file rewrites the finished words, so it also covers the `spirv` ops that users wrote.

use khronos::{MemoryAccess, MemorySemantics, Scope, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::spirv::module::{Result, TypedBuilder};
use crate::spirv::words::{Id, Opcode, Section};

fn opcode_of(words: &[u32]) -> Option<Opcode> {
    Opcode::from_u32(words[0] & 0xffff)
}

/// What must be known of a module to rewrite its instructions.
#[derive(Default)]
struct Upgrade {
    /// The value of each 32-bit constant, as scopes and semantics are given by ids.
    constants: FxHashMap<Id, u32>,
    /// The bits of `MemorySemantics` for the kinds of memory that some barrier orders.
    ordered: u32,
    /// The types of pointers to such memory.
    pointer_types: FxHashSet<Id>,
    /// The values of those types.
    pointers: FxHashSet<Id>,
}

/// Rewrites the module's accesses, barriers and atomics, if it needs Vulkan's memory model. Call it
/// once every function has been written, and before the module's needs are deduced.
pub fn adopt_vulkan_memory_model(out: &mut TypedBuilder) -> Result {
    if !out.needs_vulkan_memory_model() {
        return Ok(());
    }
    let old = std::mem::take(&mut out.module.functions);
    let mut upgrade = Upgrade::default();
    upgrade.note_ordered_classes(out.module.globals.instructions().chain(old.instructions()));
    out.module
        .globals
        .instructions()
        .chain(old.instructions())
        .for_each(|it| upgrade.note_ordered_pointers(it));
    let mut new = Section::default();
    for words in old.instructions() {
        let mut operands = words[1..].to_vec();
        if let Some(opcode) = opcode_of(words) {
            upgrade.upgrade_instruction(out, opcode, &mut operands)?;
        }
        new.push_parts(words[0] as u16, &[&operands])?;
    }
    out.module.functions = new;
    Ok(())
}

impl Upgrade {
    /// Records the constants, and the kinds of memory that barriers order. A barrier whose
    /// semantics are not a known constant is taken to order every kind.
    fn note_ordered_classes<'w>(&mut self, instructions: impl Iterator<Item = &'w [u32]>) {
        use Opcode::*;
        for words in instructions {
            match (opcode_of(words), &words[1..]) {
                (Some(Constant), &[_, id, number]) => drop(self.constants.insert(id, number)),
                (Some(ControlBarrier | MemoryBarrier), &[.., semantics]) => {
                    self.ordered |= self.constants.get(&semantics).copied().unwrap_or(u32::MAX);
                }
                _ => {}
            }
        }
    }

    fn is_ordered(&self, class: u32) -> bool {
        use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Workgroup};
        let kind = match StorageClass::from_u32(class) {
            Some(Workgroup) => MemorySemantics::WORKGROUP_MEMORY,
            Some(StorageBuffer | PhysicalStorageBuffer) => MemorySemantics::UNIFORM_MEMORY,
            _ => return false,
        };
        self.ordered & kind.bits() != 0
    }

    /// Records the type or the value that `words` define, if it points to memory that is ordered.
    fn note_ordered_pointers(&mut self, words: &[u32]) {
        use Opcode::*;
        match (opcode_of(words), &words[1..]) {
            (Some(TypePointer), &[id, class, _]) if self.is_ordered(class) => {
                self.pointer_types.insert(id);
            }
            (
                Some(
                    Variable | AccessChain | InBoundsAccessChain | PtrAccessChain
                    | FunctionParameter | FunctionCall | Load | Select | Phi | Bitcast
                    | ConvertUToPtr | CompositeExtract,
                ),
                &[ty, id, ..],
            ) if self.pointer_types.contains(&ty) => drop(self.pointers.insert(id)),
            _ => {}
        }
    }

    fn upgrade_instruction(
        &self,
        out: &mut TypedBuilder,
        opcode: Opcode,
        operands: &mut Vec<u32>,
    ) -> Result {
        use Opcode::*;
        // These are the positions of the pointer and of the memory operand.
        let (pointer, access) = match opcode {
            Load => (2, 3),
            Store => (0, 2),
            CooperativeMatrixLoadKHR => (2, 5),
            CooperativeMatrixStoreKHR => (0, 4),
            // Its memory operand would be for both pointers, and one of them may be private.
            CopyMemory if operands[..2].iter().any(|it| self.pointers.contains(it)) => {
                return Err(unsupported!(
                    "with cooperative matrices, no barrier orders a spirv.CopyMemory of shared \
                     memory or a buffer; use spirv.Load and spirv.Store"
                ));
            }
            ControlBarrier => return self.upgrade_scope_and_semantics(out, &mut operands[1..]),
            MemoryBarrier => return self.upgrade_scope_and_semantics(out, operands),
            AtomicExchange
            | AtomicCompareExchange
            | AtomicIIncrement
            | AtomicIDecrement
            | AtomicIAdd
            | AtomicISub
            | AtomicSMin
            | AtomicUMin
            | AtomicSMax
            | AtomicUMax
            | AtomicAnd
            | AtomicOr
            | AtomicXor
            | AtomicFAddEXT
            | AtomicFMinEXT
            | AtomicFMaxEXT
            | AtomicLoad => return self.upgrade_scope_and_semantics(out, &mut operands[3..]),
            _ => return Ok(()),
        };
        if self.pointers.contains(&operands[pointer]) {
            operands.resize(operands.len().max(access + 1), 0);
            operands[access] |= MemoryAccess::NON_PRIVATE_POINTER.bits();
        }
        Ok(())
    }

    /// Rewrites the memory scope and the semantics with which `operands` start.
    fn upgrade_scope_and_semantics(&self, out: &mut TypedBuilder, operands: &mut [u32]) -> Result {
        if self.constants.get(&operands[0]) == Some(&(Scope::Device as u32)) {
            operands[0] = out.word(Scope::QueueFamily as u32)?.id;
        }
        let Some(&bits) = self.constants.get(&operands[1]) else { return Ok(()) };
        let mut semantics = MemorySemantics::from_bits_retain(bits);
        // `MakeAvailable` is allowed only on a release, and `MakeVisible` only on an acquire
        // (VUID-StandaloneSpirv-MemorySemantics-10872 and -10873).
        if semantics.intersects(MemorySemantics::RELEASE | MemorySemantics::ACQUIRE_RELEASE) {
            semantics |= MemorySemantics::MAKE_AVAILABLE;
        }
        if semantics.intersects(MemorySemantics::ACQUIRE | MemorySemantics::ACQUIRE_RELEASE) {
            semantics |= MemorySemantics::MAKE_VISIBLE;
        }
        operands[1] = out.word(semantics.bits())?.id;
        Ok(())
    }
}
