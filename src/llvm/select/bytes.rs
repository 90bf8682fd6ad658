//! The intrinsics on ranges of memory: `memcpy`, `memmove`, `memset` and the lifetime markers.
//!
//! `memcpy` is `OpCopyMemorySized`. SPIR-V has nothing for `memmove` and `memset`, so each becomes
//! a loop over bytes, in place.

use khronos::MemoryAccess;

use super::conversions::address_bits;
use super::memory::memory_operands;
use super::operands::Operands;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::Instruction;
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::Opcode;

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
pub fn move_bytes<'m>(cx: &mut Operands<'_, 'm>, call: Instruction<'m>, name: &str) -> Result {
    let count = cx.operand(call.operand(2))?;
    if call.operand(2).ty().lanes().is_some() {
        return Err(invalid!("its count of bytes is a vector"));
    }
    if cx.out.known(count) == Some(0) {
        return Ok(());
    }
    let is_volatile = call.operand(3).bits() == Some(1);
    let flags = if is_volatile { MemoryAccess::VOLATILE } else { MemoryAccess::NONE };
    let byte = cx.out.ty(Kind::Int(8))?;
    let target = cx.pointer_to(call.operand(0), byte)?;
    let source = match name.starts_with("memset") {
        true => cx.operand(call.operand(1))?,
        false => cx.pointer_to(call.operand(1), byte)?,
    };
    if name.starts_with("memcpy") {
        let [to, from] = [0, 1].map(|number| call.argument_alignment(number));
        // From SPIR-V 1.4, the target and the source may each have their own memory operands.
        let hints = match to.zip(from).is_some_and(|(to, from)| to != from) && cx.out.may_use(4) {
            true => [memory_operands(flags, to), memory_operands(flags, from)].concat(),
            false => memory_operands(flags, to.min(from)).to_vec(),
        };
        let operands = [&[target.id, source.id, count.id], &hints[..]].concat();
        return cx.out.statement(Opcode::CopyMemorySized, &operands);
    }
    // A move to a higher address starts from the end, in case the ranges overlap.
    let backwards = (name == "memmove").then(|| {
        let addresses = [address_bits(cx.out, source)?, address_bits(cx.out, target)?];
        Ok::<_, Error>((
            cx.out.test(Opcode::ULessThan, &addresses)?,
            cx.out.with_number(Opcode::ISub, count, 1)?,
        ))
    });
    let (backwards, hints) = (backwards.transpose()?, memory_operands(flags, None));
    repeat(cx.out, count, |out, mut index| {
        let mut value = source;
        if let Some((is_backwards, last)) = backwards {
            let mirrored = out.binary(Opcode::ISub, last, index)?;
            index = out.select(is_backwards, mirrored, index)?;
            let from = out.chain(Opcode::PtrAccessChain, byte, source, &[index.id])?;
            value = out.op(Opcode::Load, byte, &[&[from.id], &hints[..]].concat())?;
        }
        let to = out.chain(Opcode::PtrAccessChain, byte, target, &[index.id])?;
        out.statement(Opcode::Store, &[&[to.id, value.id], &hints[..]].concat())
    })
}

/// Emits `body` in a loop that counts from zero up to `count`. The body must stay one block.
fn repeat(
    out: &mut TypedBuilder,
    count: Typed,
    body: impl FnOnce(&mut TypedBuilder, Typed) -> Result,
) -> Result {
    let [header, inside, after, next] = std::array::from_fn(|_| out.module.new_id());
    let (zero, one) = (out.number(count.ty, 0)?, out.number(count.ty, 1)?);
    let before = out.label;
    out.statement(Opcode::Branch, &[header])?;
    out.start_block(header)?;
    let counter = out.op(Opcode::Phi, count.ty, &[zero.id, before, next, inside])?;
    let goes_on = out.test(Opcode::ULessThan, &[counter, count])?;
    out.statement(Opcode::BranchConditional, &[goes_on.id, inside, after])?;
    out.start_block(inside)?;
    body(out, counter)?;
    out.statement(Opcode::IAdd, &[count.ty, next, counter.id, one.id])?;
    out.statement(Opcode::Branch, &[header])?;
    out.start_block(after)
}
