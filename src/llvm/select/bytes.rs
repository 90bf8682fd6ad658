//! The intrinsics on ranges of memory: `memcpy`, `memmove`, `memset` and the lifetime markers.
//!
//! `memcpy` is `OpCopyMemorySized`. SPIR-V has nothing for `memmove` and `memset`, so each is a
//! loop over bytes. `llvm-spirv` puts the loop of a `memset` in a helper function, from whose name
//! `-r` restores the intrinsic. It turns a short constant `memset` into a copy:
//!
//! ```text
//! memset(%p, %v, %n)                  OpFunctionCall %void %spirv.llvm_memset_p1_i64 %p %v %n %false
//! memset(%p, 0, 12)                   OpCopyMemorySized %p %twelve_zeros 12
//! ```

use khronos::{Decoration, MemoryAccess};

use super::conversions::address_bits;
use super::helpers::{Helper, Helpers};
use super::memory::memory_operands;
use super::operands::Operands;
use crate::llvm::ir::Instruction;
use crate::llvm::{MEMORY_SET, Result};
use crate::spirv::module::{Convention, Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// The most bytes that a `memset` copies from an array, which takes up private memory.
const MAX_COPIED_FILL: u64 = 32;

/// Selects `lifetime.start` or `lifetime.end`. A marker on anything but an `alloca` is dropped.
pub fn mark_lifetime<'m>(
    cx: &mut Operands<'_, 'm>,
    call: Instruction<'m>,
    opcode: Opcode,
) -> Result {
    let Some(&variable) = cx.locals.allocated.get(&call.operand(0)) else { return Ok(()) };
    let (class, content) = cx.out.pointer(variable.ty)?;
    let typed = cx.out.typed_pointer(class, content).and_then(|ty| cx.out.cast(variable, ty))?;
    // The size is zero unless the pointee is a byte (SPIR-V, OpLifetimeStart).
    cx.out.statement(opcode, &[typed.id, (cx.out.kind(content) == Kind::Int(8)).into()])
}

/// Selects `memcpy`, `memmove` or `memset`, or one of their `.inline` forms.
pub fn move_bytes<'m>(
    cx: &mut Operands<'_, 'm>,
    helpers: &mut Helpers,
    call: Instruction<'m>,
    name: &str,
) -> Result {
    let count = cx.operand(call.operand(2))?;
    if call.operand(2).ty().lanes().is_some() {
        return Err(invalid!("its count of bytes is a vector"));
    }
    if cx.out.known(count) == Some(0) {
        return Ok(());
    }
    let is_volatile = call.operand(3).bits() == Some(1);
    let flags = if is_volatile { MemoryAccess::VOLATILE } else { MemoryAccess::NONE };
    if name == "memset" && cx.out.convention == Convention::Translator {
        return match (call.operand(1).bits(), cx.out.known(count)) {
            (Some(bits), Some(..=MAX_COPIED_FILL)) => fill_by_copy(cx, call, bits, count, flags),
            _ => fill_by_call(cx, helpers, call, count, flags),
        };
    }
    let byte = cx.out.ty(Kind::Int(8))?;
    let target = cx.cast_pointer(call.operand(0), byte)?;
    if name.starts_with("memset") {
        let value = cx.operand(call.operand(1))?;
        return fill(cx.out, target, value, count, flags);
    }
    let source = cx.cast_pointer(call.operand(1), byte)?;
    if name == "memmove" {
        return copy_overlapping(cx.out, target, source, count, flags);
    }
    let [to, from] = [0, 1].map(|number| call.argument_alignment(number));
    // From SPIR-V 1.4, the target and the source may each have their own memory operands.
    let hints = match to.zip(from).is_some_and(|(to, from)| to != from) && cx.out.may_use(4) {
        true => [memory_operands(flags, to), memory_operands(flags, from)].concat(),
        false => memory_operands(flags, to.min(from)).to_vec(),
    };
    let operands = [&[target.id, source.id, count.id], &hints[..]].concat();
    cx.out.statement(Opcode::CopyMemorySized, &operands)
}

/// Selects a `memset` of a constant `count` of bytes that have these `bits`, as a copy from a
/// private array.
fn fill_by_copy<'m>(
    cx: &mut Operands<'_, 'm>,
    call: Instruction<'m>,
    bits: u64,
    count: Typed,
    flags: MemoryAccess,
) -> Result {
    let (byte, length) = (cx.out.ty(Kind::Int(8))?, cx.out.known(count).unwrap_or(1));
    let target = cx.cast_pointer(call.operand(0), byte)?;
    let array = cx.out.ty(Kind::Array(byte, length))?;
    let content = if bits == 0 {
        cx.out.constant(Opcode::ConstantNull, array, &[])?
    } else {
        let parts = vec![cx.out.number(byte, bits)?.id; length as usize];
        cx.out.constant(Opcode::ConstantComposite, array, &parts)?
    };
    let variable = cx.locals.variable(cx.out, array, Some(content))?;
    // One alignment stands for both pointers, so the array must have it too.
    let alignment = call.argument_alignment(0).map(|it| it.min(MAX_COPIED_FILL as u32));
    if let Some(alignment) = alignment {
        cx.out.decorate(variable.id, Decoration::Alignment, &[alignment])?;
    }
    let (source, hints) = (cx.out.point_at(variable, byte)?, memory_operands(flags, alignment));
    let operands = [&[target.id, source.id, count.id], &hints[..]].concat();
    cx.out.statement(Opcode::CopyMemorySized, &operands)
}

/// Selects a `memset` as a call to a helper that has the intrinsic's own parameters.
fn fill_by_call<'m>(
    cx: &mut Operands<'_, 'm>,
    helpers: &mut Helpers,
    call: Instruction<'m>,
    count: Typed,
    flags: MemoryAccess,
) -> Result {
    let space = call.operand(0).ty().address_space().unwrap_or(0);
    let suffix = if flags.contains(MemoryAccess::VOLATILE) { ".volatile" } else { "" };
    let name = format!("{MEMORY_SET}p{space}_i{}{suffix}", cx.out.bits(count.ty));
    let arguments: Vec<_> = call.arguments().map(|it| cx.operand(it)).collect::<Result<_>>()?;
    // Khronos's `llvm-spirv -r` drops the helper's body. What is left is a declaration, which
    // cannot have internal linkage, so the helper is exported.
    let helper = Helper { name: &name, is_exported: true, result: cx.out.ty(Kind::Void)? };
    helpers.call(cx.out, helper, &arguments, |out, parameters| {
        fill(out, parameters[0], parameters[1], parameters[2], flags)?;
        out.statement(Opcode::Return, &[])
    })?;
    Ok(())
}

/// Emits a loop that stores the byte `value` to each of `count` bytes from `target` on.
fn fill(
    out: &mut TypedBuilder,
    target: Typed,
    value: Typed,
    count: Typed,
    flags: MemoryAccess,
) -> Result {
    let (zero, after) = (out.number(count.ty, 0)?, out.module.new_id());
    let is_empty = out.test(Opcode::IEqual, &[zero, count])?;
    repeat(out, count, is_empty, after, |out, index| {
        let bytes = out.point_at(target, value.ty)?;
        let to = out.chain(Opcode::InBoundsPtrAccessChain, value.ty, bytes, &[index.id])?;
        let hints = memory_operands(flags, Some(1));
        out.statement(Opcode::Store, &[&[to.id, value.id], &hints[..]].concat())
    })?;
    out.start_block(after)
}

/// Emits a `memmove` between two pointers to bytes, as a loop for each direction. A move to a
/// higher address starts from the end, so that it reads each byte before it overwrites that.
fn copy_overlapping(
    out: &mut TypedBuilder,
    target: Typed,
    source: Typed,
    count: Typed,
    flags: MemoryAccess,
) -> Result {
    let (byte, hints) = (out.ty(Kind::Int(8))?, memory_operands(flags, None));
    let copy_byte = |out: &mut TypedBuilder, index: Typed| {
        let from = out.chain(Opcode::PtrAccessChain, byte, source, &[index.id])?;
        let value = out.op(Opcode::Load, byte, &[&[from.id], &hints[..]].concat())?;
        let to = out.chain(Opcode::PtrAccessChain, byte, target, &[index.id])?;
        out.statement(Opcode::Store, &[&[to.id, value.id], &hints[..]].concat())
    };
    let [backwards, forwards, after] = std::array::from_fn(|_| out.module.new_id());
    let is_empty = out.test_number(Opcode::IEqual, count, 0)?;
    let addresses = [address_bits(out, source)?, address_bits(out, target)?];
    let is_upwards = out.test(Opcode::ULessThan, &addresses)?;
    out.statement(Opcode::BranchConditional, &[is_upwards.id, backwards, forwards])?;

    out.start_block(backwards)?;
    let last = out.with_number(Opcode::ISub, count, 1)?;
    repeat(out, count, is_empty, after, |out, index| {
        out.binary(Opcode::ISub, last, index).and_then(|mirrored| copy_byte(out, mirrored))
    })?;

    out.start_block(forwards)?;
    repeat(out, count, is_empty, after, copy_byte)?;
    out.start_block(after)
}

/// Ends the block with a loop that counts from zero up to `count`, and then branches to `after`.
/// `is_empty` says whether `count` is zero. The body must stay one block.
fn repeat(
    out: &mut TypedBuilder,
    count: Typed,
    is_empty: Typed,
    after: Id,
    body: impl FnOnce(&mut TypedBuilder, Typed) -> Result,
) -> Result {
    let [inside, next] = std::array::from_fn(|_| out.module.new_id());
    let (zero, one) = (out.number(count.ty, 0)?, out.number(count.ty, 1)?);
    let before = out.label;
    out.statement(Opcode::BranchConditional, &[is_empty.id, after, inside])?;
    out.start_block(inside)?;
    let counter = out.op(Opcode::Phi, count.ty, &[zero.id, before, next, inside])?;
    body(out, counter)?;
    out.statement(Opcode::IAdd, &[count.ty, next, counter.id, one.id])?;
    let goes_on = out.test(Opcode::ULessThan, &[Typed { id: next, ..count }, count])?;
    out.statement(Opcode::BranchConditional, &[goes_on.id, inside, after])
}
