//! Selects LLVM's atomic instructions and fences, for OpenCL. The Vulkan back end emits its own,
//! and uses only [`scope_of`], [`ordering_semantics`] and [`exchange_semantics`] from here.
//!
//! An ordering becomes memory semantics, and a `syncscope` becomes a scope. SPIR-V's atomics work
//! only on numbers, so a pointer that is stored or compared is converted to an integer, and one
//! that is read is converted back.
//!
//! ```text
//! atomicrmw add ptr %p, i32 1 acquire         OpAtomicIAdd %uint %p CrossDevice Acquire 1
//! ```
//!
//! `volatile` is dropped from an atomic. These instructions have no memory operands, and the
//! `Volatile` bit of memory semantics needs Vulkan's memory model.

use khronos::{MemorySemantics, Scope};

use super::conversions::address_bits;
use super::opcodes::update_opcode;
use super::operands::Operands;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Ordering, Update, Value};
use crate::spirv::module::{Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// Returns the scope that an atomic's `syncscope` names. It returns `None` if there is none, which
/// means the whole system, and also for any name that is not listed here.
pub fn scope_of(atomic: Instruction) -> Option<Scope> {
    let scopes = [
        ("singlethread", Scope::Invocation),
        ("subgroup", Scope::Subgroup),
        ("workgroup", Scope::Workgroup),
        ("device", Scope::Device),
    ];
    scopes.into_iter().find(|(name, _)| atomic.has_scope(name)).map(|(_, scope)| scope)
}

/// Returns the bits of memory semantics that stand for an ordering.
pub fn ordering_semantics(ordering: Ordering) -> MemorySemantics {
    match ordering {
        Ordering::LLVMAtomicOrderingAcquire => MemorySemantics::ACQUIRE,
        Ordering::LLVMAtomicOrderingRelease => MemorySemantics::RELEASE,
        Ordering::LLVMAtomicOrderingAcquireRelease => MemorySemantics::ACQUIRE_RELEASE,
        Ordering::LLVMAtomicOrderingSequentiallyConsistent => {
            MemorySemantics::SEQUENTIALLY_CONSISTENT
        }
        _ => MemorySemantics::RELAXED,
    }
}

/// Returns the two memory semantics of a compare-and-exchange (`cmpxchg`): that for success, and
/// that for failure.
///
/// LLVM lets the second be the stronger, and `OpAtomicCompareExchange` does not, so the first is
/// strengthened to cover it.
pub fn exchange_semantics(exchange: Instruction) -> [MemorySemantics; 2] {
    use Ordering::*;
    let failure = exchange.failure_ordering();
    let success = match (exchange.ordering(), failure) {
        (_, LLVMAtomicOrderingSequentiallyConsistent) | (LLVMAtomicOrderingMonotonic, _) => failure,
        (LLVMAtomicOrderingRelease, LLVMAtomicOrderingAcquire) => LLVMAtomicOrderingAcquireRelease,
        (success, _) => success,
    };
    [success, failure].map(ordering_semantics)
}

/// Selects an atomic load, whose result has the type `ty`.
pub fn atomic_load<'m>(cx: &mut Operands<'_, 'm>, load: Instruction<'m>, ty: Id) -> Result<Typed> {
    let loaded_type = if cx.out.pointer(ty).is_ok() { cx.out.size_type()? } else { ty };
    let pointer = cx.cast_pointer(load.operand(0), loaded_type)?;
    let [scope, semantics] = synchronization(cx.out, load)?;
    let old = cx.out.atomic(Opcode::AtomicLoad, loaded_type, &[pointer.id, scope, semantics])?;
    atomic_result(cx.out, old, ty)
}

/// Selects an atomic store.
pub fn atomic_store<'m>(cx: &mut Operands<'_, 'm>, store: Instruction<'m>) -> Result {
    let value = atomic_operand(cx, store.operand(0))?;
    let pointer = cx.cast_pointer(store.operand(1), value.ty)?;
    let [scope, semantics] = synchronization(cx.out, store)?;
    // `TypedBuilder::atomic` checks this for the others, but is only for those that have a result.
    cx.out.check_atomic_type(value.ty)?;
    cx.out.statement(Opcode::AtomicStore, &[pointer.id, scope, semantics, value.id])
}

/// Selects an `atomicrmw`.
pub fn atomic_update<'m>(cx: &mut Operands<'_, 'm>, atomic: Instruction<'m>) -> Result<Typed> {
    let opcode = update_opcode(atomic.update())?;
    let mut value = atomic_operand(cx, atomic.operand(1))?;
    // SPIR-V has no atomic subtraction of floats, so the opcode is that of an addition.
    if atomic.update() == Update::LLVMAtomicRMWBinOpFSub {
        value = cx.out.op(Opcode::FNegate, value.ty, &[value.id])?;
    }
    let pointer = cx.cast_pointer(atomic.operand(0), value.ty)?;
    let [scope, semantics] = synchronization(cx.out, atomic)?;
    let old = cx.out.atomic(opcode, value.ty, &[pointer.id, scope, semantics, value.id])?;
    cx.type_of(atomic.value()).and_then(|ty| atomic_result(cx.out, old, ty))
}

/// Selects a `cmpxchg`. SPIR-V returns only the old value, so a comparison tells if it swapped.
pub fn compare_exchange<'m>(cx: &mut Operands<'_, 'm>, atomic: Instruction<'m>) -> Result<Typed> {
    let scope = scope_operand(cx.out, atomic)?;
    let [success, failure] = exchange_semantics(atomic).map(|it| cx.out.word(it.bits()));
    // LLVM has the expected value before the new one, and SPIR-V has them the other way round.
    let (new, expected) =
        (atomic_operand(cx, atomic.operand(2))?, atomic_operand(cx, atomic.operand(1))?);
    let pointer = cx.cast_pointer(atomic.operand(0), new.ty)?;
    let operands = [pointer, scope, success?, failure?, new, expected].map(|it| it.id);
    let old = cx.out.atomic(Opcode::AtomicCompareExchange, new.ty, &operands)?;
    let has_swapped = cx.out.test(Opcode::IEqual, &[old, expected])?;
    let ty = cx.type_of(atomic.value())?;
    let old = atomic_result(cx.out, old, cx.out.part_type(ty, &[0])?)?;
    cx.out.build_struct(ty, &[old, has_swapped])
}

/// Selects a `fence`.
pub fn select_fence(out: &mut TypedBuilder, fence: Instruction) -> Result {
    // A barrier orders only the kinds of memory that it names, while LLVM's fence names none. So
    // this names the shared memory that a pointer can write to, which is local and global. Images
    // are left out: OpenCL C orders those with `CLK_IMAGE_MEM_FENCE`.
    let memory = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
    let scope = scope_operand(out, fence)?;
    let semantics = out.word((ordering_semantics(fence.ordering()) | memory).bits())?;
    out.statement(Opcode::MemoryBarrier, &[scope.id, semantics.id])
}

/// Returns a value that an atomic writes or compares with. A pointer is converted to an integer.
fn atomic_operand<'m>(cx: &mut Operands<'_, 'm>, value: Value<'m>) -> Result<Typed> {
    let emitted = cx.operand(value)?;
    if value.ty().address_space().is_some() { address_bits(cx.out, emitted) } else { Ok(emitted) }
}

/// Converts the value that an atomic has read back to a pointer, if `ty` is one.
fn atomic_result(out: &mut TypedBuilder, old: Typed, ty: Id) -> Result<Typed> {
    if old.ty == ty { Ok(old) } else { out.op(Opcode::ConvertUToPtr, ty, &[old.id]) }
}

/// Returns the constant for an atomic's scope. A missing or unknown scope becomes the widest.
fn scope_operand(out: &mut TypedBuilder, atomic: Instruction) -> Result<Typed> {
    out.word(scope_of(atomic).unwrap_or(Scope::CrossDevice) as u32)
}

/// Returns the ids of an atomic instruction's scope and semantics.
///
/// Unlike a fence's, the semantics have only the ordering, and no storage-class bits such as
/// `CrossWorkgroupMemory`. Khronos's tests `atomicrmw.ll` and `atomic-load-store.ll` pin that.
fn synchronization(out: &mut TypedBuilder, atomic: Instruction) -> Result<[Id; 2]> {
    Ok([scope_operand(out, atomic)?.id, out.word(ordering_semantics(atomic.ordering()).bits())?.id])
}
