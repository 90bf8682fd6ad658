//! Atomic instructions and fences, with the scopes and memory semantics that Vulkan allows.
//!
//! LLVM's default scope is the whole system, and its strongest ordering is sequential consistency.
//! Vulkan has neither. So an atomic gets at most the scope of the invocations that can see its
//! memory, and at most acquires and releases:
//!
//! ```text
//! atomicrmw add ptr addrspace(3) @count, i32 1 seq_cst
//!   ->  OpAtomicIAdd %uint %count Workgroup
//!           AcquireRelease|UniformMemory|WorkgroupMemory|ImageMemory 1
//! ```
//!
//! An atomic cannot be split or cast as a plain access can, so it must be of exactly the type that
//! is at its address. If an atomic on an `i32` finds another type there, the variable is
//! [retyped](super::retyping) where that is possible. Any other mismatch is refused.

use khronos::{MemorySemantics, Scope, StorageClass};

use super::addresses::{Address, Pointer};
use super::builder::Builder;
use super::locate::{Cursor, Goal};
use super::stages::{memory_scope, widest_scope};
use super::texels;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, Update};
use crate::llvm::select::{exchange_semantics, ordering_semantics, scope_of, update_opcode};
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::words::Opcode;

/// Translates a `fence`. One whose scope is a single invocation needs no code.
pub fn fence(builder: &mut Builder, fence: Instruction) -> Result {
    let (stage, out) = (builder.stage, builder.out());
    let scope = match scope_of(fence).unwrap_or(Scope::Device) {
        Scope::Invocation => return Ok(()),
        scope => memory_scope(out, stage, scope),
    };
    let (scope, order) = (out.word(scope as u32)?, ordering_semantics(fence.ordering()));
    let semantics = semantics(out, order, MemorySemantics::ACQUIRE_RELEASE)?;
    out.statement(Opcode::MemoryBarrier, &[scope.id, semantics.id])
}

/// Returns which operand of an atomic instruction is its pointer.
pub fn pointer_position(atomic: Instruction) -> usize {
    usize::from(atomic.operation() == Operation::LLVMStore)
}

/// Translates an atomic `load` or `store`, an `atomicrmw` or a `cmpxchg` through `pointer`.
/// Returns the instruction's result, or for a store the new value.
pub fn translate<'m>(
    builder: &mut Builder<'_, 'm>,
    instruction: Instruction<'m>,
    pointer: &Pointer<'m>,
) -> Result<Typed> {
    let mut operands = Vec::from_iter(instruction.operands());
    operands.remove(pointer_position(instruction));
    let ty = operands.first().unwrap_or(&instruction.value()).ty();
    // `cmpxchg` has the expected value first, and SPIR-V has it last.
    let mut values = builder.operands(operands.into_iter().rev())?;
    // SPIR-V has no atomic subtraction of floats.
    if instruction.operation() == Operation::LLVMAtomicRMW
        && instruction.update() == Update::LLVMAtomicRMWBinOpFSub
    {
        values[0] = builder.out().op(Opcode::FNegate, values[0].ty, &[values[0].id])?;
    }
    let (size, id) = (builder.module.stored_size_of(ty), builder.select.ty(ty)?);
    let atomic = Atomic { instruction, goal: Goal { ty, size, alignment: size }, values: &values };
    let old = pointer.for_chosen(builder, |builder, address| atomic.emit_at(builder, address))?;
    let old = old.map_or_else(|| builder.out().constant(Opcode::Undef, id, &[]), Ok)?;

    // A `cmpxchg` also returns whether it succeeded.
    let &[_, expected] = &values[..] else { return Ok(old) };
    let has_swapped = builder.out().test(Opcode::IEqual, &[old, expected])?;
    let pair = builder.select.ty(instruction.value().ty())?;
    builder.out().op(Opcode::CompositeConstruct, pair, &[old.id, has_swapped.id])
}

/// An atomic instruction whose operands, but for the pointer, have been translated.
struct Atomic<'a, 'm> {
    instruction: Instruction<'m>,
    goal: Goal<'m>,
    /// The operands other than the pointer, in SPIR-V's order.
    values: &'a [Typed],
}

impl<'m> Atomic<'_, 'm> {
    /// Emits the atomic at one of its pointer's candidates.
    fn emit_at(
        &self,
        builder: &mut Builder<'_, 'm>,
        address: &Address<'m>,
    ) -> Result<Option<Typed>> {
        if address.object.is_image() {
            let pointer = texels::pointer_for_atomic(builder, address)?;
            return self.emit(builder, pointer).map(Some);
        }
        // VUID-StandaloneSpirv-None-04686 limits the storage classes of atomics. It allows Uniform
        // too, but a constant buffer is read-only.
        let class = address.object.class;
        if !matches!(class, StorageClass::StorageBuffer | StorageClass::Workgroup) {
            return Err(unsupported!("Vulkan has no atomics in {class:?} storage"));
        }
        let cursor = Cursor::new(builder, address, self.goal.size)?;
        let ty = builder.select.ty(self.goal.ty)?;
        let is_word = builder.out().kind(ty) == Kind::Int(32);
        let mut has_storage = false;
        let old = cursor.descend(builder, self.goal, &mut |builder, cursor| {
            if cursor.is_in_hole {
                return builder.out().constant(Opcode::ConstantNull, ty, &[]).map(Some);
            }
            has_storage = true;
            // An atomic is aligned to its size. So if the offset into a number of that size is not
            // constant, it must still be zero at run time.
            if cursor.layout.id == ty && cursor.offset.known().is_none_or(|at| at == 0) {
                let opcode = address.chain_opcode.unwrap_or(Opcode::AccessChain);
                let pointer = cursor.pointer(builder, opcode)?;
                return self.emit(builder, pointer).map(Some);
            }
            // If the request is accepted, the module is translated again and this result is unused.
            match is_word && cursor.request_integers(builder, address.object.retypable) {
                true => builder.out().constant(Opcode::Undef, ty, &[]).map(Some),
                false => Err(self.type_mismatch()),
            }
        })?;
        if has_storage { Ok(old) } else { Err(self.type_mismatch()) }
    }

    fn type_mismatch(&self) -> Error {
        unsupported!(
            "in a shader, an atomic must have the type of what it changes, and this one may reach something other than {}; bound its index with `and` or `umin`, or keep its target in a variable that is accessed only as that type",
            self.goal.ty
        )
    }

    /// Emits the atomic through a SPIR-V pointer.
    fn emit(&self, builder: &mut Builder<'_, 'm>, pointer: Typed) -> Result<Typed> {
        use Operation::*;
        let Self { instruction, goal, values } = *self;
        let (stage, ty, out) = (builder.stage, builder.select.ty(goal.ty)?, builder.out());
        let (class, pointee) = out.pointer(pointer.ty)?;
        let scope = match scope_of(instruction) {
            Some(Scope::Workgroup) => memory_scope(out, stage, Scope::Workgroup),
            _ => widest_scope(class),
        };
        if pointee != ty || !matches!(out.kind(ty), Kind::Int(32 | 64) | Kind::Float(32 | 64)) {
            return Err(unsupported!(
                "in a shader, an atomic takes a number of 32 or 64 bits, of the type that is there"
            ));
        }
        // A store cannot acquire, nor a load release (VUID-StandaloneSpirv-MemorySemantics-10867
        // and 10868).
        let (opcode, strongest) = match instruction.operation() {
            LLVMLoad => (Opcode::AtomicLoad, MemorySemantics::ACQUIRE),
            LLVMStore => (Opcode::AtomicStore, MemorySemantics::RELEASE),
            LLVMAtomicCmpXchg => (Opcode::AtomicCompareExchange, MemorySemantics::ACQUIRE_RELEASE),
            _ => (update_opcode(instruction.update())?, MemorySemantics::ACQUIRE_RELEASE),
        };
        check_extension(out, opcode)?;
        let mut operands = vec![pointer, out.word(scope as u32)?];
        if opcode == Opcode::AtomicCompareExchange {
            let [success, failure] = exchange_semantics(instruction);
            operands.push(semantics(out, success, strongest)?);
            operands.push(semantics(out, failure, MemorySemantics::ACQUIRE)?);
        } else {
            operands.push(semantics(out, ordering_semantics(instruction.ordering()), strongest)?);
        }
        operands.extend(values);
        if opcode == Opcode::AtomicStore {
            out.check_atomic_type(ty)?;
            return out.statement(opcode, &ids(&operands)).map(|()| values[0]);
        }
        out.atomic(opcode, ty, &ids(&operands))
    }
}

/// Returns the constant for the memory semantics of one of LLVM's orderings.
///
/// Vulkan has no sequential consistency (VUID-StandaloneSpirv-MemorySemantics-10866), so that
/// becomes `strongest`. An order must name the kinds of memory that it applies to, and a relaxed
/// one must not (10870 and 10871). LLVM's orders apply to all memory.
fn semantics(
    out: &mut TypedBuilder,
    order: MemorySemantics,
    strongest: MemorySemantics,
) -> Result<Typed> {
    let all_memory = MemorySemantics::UNIFORM_MEMORY
        | MemorySemantics::WORKGROUP_MEMORY
        | MemorySemantics::IMAGE_MEMORY;
    let semantics = match order {
        MemorySemantics::SEQUENTIALLY_CONSISTENT => strongest | all_memory,
        relaxed if relaxed.is_empty() => relaxed,
        order => order | all_memory,
    };
    out.word(semantics.bits())
}

/// Refuses an atomic on floats unless the user has permitted its extension.
fn check_extension(out: &TypedBuilder, opcode: Opcode) -> Result {
    let extension = match opcode {
        Opcode::AtomicFAddEXT => "SPV_EXT_shader_atomic_float_add",
        Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT => "SPV_EXT_shader_atomic_float_min_max",
        _ => return Ok(()),
    };
    match out.permits(extension) {
        true => Ok(()),
        false => Err(unsupported!("it needs an extension; add -spirv-ext=+{extension}")),
    }
}
