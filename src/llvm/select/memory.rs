//! Selects `alloca`, `getelementptr`, `addrspacecast`, loads and stores, for kernels.
//!
//! Each access casts its pointer to the type that it reads or writes. That emits nothing where the
//! [guess](super::pointees) was right, as it mostly is.
//!
//! ```text
//! %e = getelementptr float, ptr %p, i64 %i        %e = OpPtrAccessChain %ptr_float %p %i
//! %x = load float, ptr %e, align 4                %x = OpLoad %float %e Aligned 4
//! ```

use khronos::{Decoration, MemoryAccess, StorageClass};
use smallvec::SmallVec;

use super::atomics::{atomic_load, atomic_store};
use super::conversions::{bool_as_word, cast_to_space_of};
use super::globals::input_at;
use super::inputs::load_input;
use super::legality::width_of;
use super::odd_integers::resize_integer;
use super::operands::Operands;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Ordering, Type, Value, ValueKind};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode};

/// Returns the memory operands of an access that has these flags, and perhaps a known alignment.
pub fn memory_operands(mut flags: MemoryAccess, alignment: Option<u32>) -> SmallVec<[u32; 2]> {
    flags.set(MemoryAccess::ALIGNED, alignment.is_some());
    (!flags.is_empty()).then_some(flags.bits()).into_iter().chain(alignment).collect()
}

/// Returns the memory operands that a load or a store asks for.
fn hints(access: Instruction) -> SmallVec<[u32; 2]> {
    let mut flags = MemoryAccess::NONE;
    flags.set(MemoryAccess::VOLATILE, access.is_volatile());
    flags.set(MemoryAccess::NONTEMPORAL, access.metadata(c"nontemporal").is_some());
    memory_operands(flags, Some(access.alignment()))
}

/// Selects an `alloca`. Its count must be a constant, or a specialization constant.
pub fn select_alloca<'m>(cx: &mut Operands<'_, 'm>, alloca: Instruction<'m>) -> Result<Typed> {
    // One of Khronos's tests requires that an unused variable of over 64 bits is refused. One that
    // is used is translated.
    if let Some(bits @ 65..) = width_of(alloca.element_type())
        && !alloca.value().is_used()
    {
        return Err(Error::of_width(bits, "remove this unused variable, or optimise the module"));
    }
    let element = cx.pointee_of(alloca.value())?;
    let first = cx.out.ty(Kind::Pointer(StorageClass::Function, element))?;
    let content = match alloca.operand(0).bits() {
        Some(..=1) => element,
        Some(count) => cx.out.ty(Kind::Array(element, count))?,
        None => {
            let count =
                Some(cx.operand(alloca.operand(0))?).filter(|&it| cx.out.is_specialized(it));
            let count =
                count.ok_or_else(|| unsupported!("SPIR-V's variables have a fixed size"))?;
            cx.out.specialized_array(element, count.id)?
        }
    };
    let variable = cx.locals.variable(cx.out, content, None)?;
    cx.locals.allocated.insert(alloca.value(), variable);
    cx.out.decorate(variable.id, Decoration::Alignment, &[alloca.alignment()])?;
    // An `alloca` of several elements is an array, but its result points at the first element.
    let first = cx.out.cast(variable, first)?;
    if first.id != variable.id {
        cx.out.decorate(first.id, Decoration::Alignment, &[alloca.alignment()])?;
    }
    cast_to_space_of(cx.out, cx.flavour, alloca.value(), first)
}

/// Selects a `getelementptr` as an access chain.
pub fn select_gep<'m>(cx: &mut Operands<'_, 'm>, gep: Instruction<'m>) -> Result<Typed> {
    let opcode =
        if gep.is_in_bounds() { Opcode::InBoundsPtrAccessChain } else { Opcode::PtrAccessChain };
    if cx.is_kept_as_bytes(gep.element_type())? {
        return byte_gep(cx, gep, opcode);
    }
    let element = guessed_content(cx, gep.operand(0), gep.element_type())?;
    let base = cx.cast_pointer(gep.operand(0), element)?;
    let mut indices = SmallVec::<[_; 4]>::new();
    for index in gep.operands().skip(1) {
        indices.push(gep_index(cx, index)?.id);
    }
    if indices.is_empty() {
        return Ok(base);
    }
    // If the `getelementptr` is on vectors, a struct's index may be a splat, so lane 0 gives it.
    let member = |index: Value| index.element(0).unwrap_or(index).word().unwrap_or(0);
    let path = SmallVec::<[_; 4]>::from_iter(gep.operands().skip(2).map(member));
    cx.out.chain(opcode, cx.out.part_type(element, &path)?, base, &indices)
}

/// Selects a `getelementptr` into a type that is kept as bytes, by computing its offset.
fn byte_gep<'m>(cx: &mut Operands<'_, 'm>, gep: Instruction<'m>, opcode: Opcode) -> Result<Typed> {
    let (byte, size) = (cx.out.ty(Kind::Int(8))?, cx.out.size_type()?);
    let (base, mut offset) = (cx.cast_pointer(gep.operand(0), byte)?, cx.out.number(size, 0)?);
    for (index, stride, start) in cx.module.strides(gep) {
        let index =
            gep_index(cx, index).and_then(|it| cx.out.resize(it, cx.out.pointer_bits, true))?;
        let step = cx.out.with_number(Opcode::IMul, index, stride)?;
        let step = cx.out.with_number(Opcode::IAdd, step, start)?;
        offset = cx.out.binary(Opcode::IAdd, offset, step)?;
    }
    cx.out.chain(opcode, byte, base, &[offset.id])
}

/// Returns an index as an operand. An odd integer or a bool is extended by its sign.
fn gep_index<'m>(cx: &mut Operands<'_, 'm>, index: Value<'m>) -> Result<Typed> {
    match width_of(index.ty()) {
        Some(bits) => cx.integer(index, bits).and_then(|it| resize_integer(cx.out, it, 64, true)),
        None => cx.operand(index).and_then(|it| bool_as_word(cx.out, it, u64::MAX)),
    }
}

/// Returns the SPIR-V type for `content`, which is read or written through `pointer`. If `content`
/// is itself a pointer, it takes the type that `pointer` is guessed to point at, where that fits.
fn guessed_content<'m>(
    cx: &mut Operands<'_, 'm>,
    pointer: Value<'m>,
    content: Type<'m>,
) -> Result<Id> {
    if let Some(space) = content.address_space() {
        let (guess, class) = (cx.pointee_of(pointer)?, cx.flavour.storage_class(space)?);
        if cx.out.is_object(guess) || cx.out.pointer(guess).is_ok_and(|(own, _)| own == class) {
            return Ok(guess);
        }
    }
    cx.ty(content)
}

/// Selects an `addrspacecast`, and refuses those that SPIR-V cannot express.
///
/// Only `OpPtrCastToGeneric` and `OpGenericCastToPtr` serve for it, and they convert only between
/// generic pointers and private, local or global ones. SYCL's two spaces have the same storage
/// class as global memory, so a cast between them and global memory emits nothing.
pub fn change_address_space<'m>(cx: &mut Operands<'_, 'm>, cast: Instruction<'m>) -> Result<Typed> {
    let pointer = cx.operand(cast.operand(0))?;
    let spaces = [cast.operand(0), cast.value()].map(|it| it.ty().lane().address_space());
    // Space 1 is global, 2 is constant and 4 is generic. 5 and 6 are SYCL's device and host memory.
    // Upstream's tests pin these messages.
    let fault = match spaces.map(Option::unwrap_or_default) {
        [2, 4] => "from constant address space to generic are illegal",
        [4, 2] => "from generic address space to constant are illegal",
        [4, _] | [_, 4] | [5 | 6, 1] | [1, 5 | 6] => {
            return cast_to_space_of(cx.out, cx.flavour, cast.value(), pointer);
        }
        [5 | 6, _] => "from global_device/global_host only allowed to global/generic",
        [_, 5 | 6] => "to global_device/global_host only allowed from global/generic",
        _ => "from private/local/global address space are allowed only to generic",
    };
    Err(invalid!("InvalidModule: Invalid SPIR-V module: Casts {fault}"))
}

/// Selects a `load`.
pub fn select_load<'m>(cx: &mut Operands<'_, 'm>, load: Instruction<'m>) -> Result<Typed> {
    let ty = guessed_content(cx, load.operand(0), load.value().ty())?;
    if let Some((global, steps)) = input_at(cx.flavour, load.operand(0)) {
        return load_input(cx, global, &steps, ty);
    }
    if load.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
        return atomic_load(cx, load, ty);
    }
    check_movable(cx, load.value())?;
    let pointer = cx.cast_pointer(load.operand(0), ty)?;
    cx.out.op(Opcode::Load, ty, &[&[pointer.id], &hints(load)[..]].concat())
}

/// Selects a `store`.
pub fn select_store<'m>(cx: &mut Operands<'_, 'm>, store: Instruction<'m>) -> Result {
    if store.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
        return atomic_store(cx, store);
    }
    let (value, pointer) = (store.operand(0), store.operand(1));
    check_movable(cx, value)?;
    let value = match value.kind() {
        // A null pointer may have any pointee, so it takes the one that spares a cast.
        ValueKind::Null | ValueKind::Undefined => {
            let ty = guessed_content(cx, pointer, value.ty())?;
            cx.operand_as(value, ty)?
        }
        _ => cx.operand(value)?,
    };
    let pointer = cx.cast_pointer(pointer, value.ty)?;
    cx.out.statement(Opcode::Store, &[&[pointer.id, value.id], &hints(store)[..]].concat())
}

/// Refuses to load or store a whole aggregate that is kept as bytes.
fn check_movable<'m>(cx: &mut Operands<'_, 'm>, moved: Value<'m>) -> Result {
    match cx.is_kept_as_bytes(moved.ty())? {
        true => Err(unsupported!(
            "it moves a struct or array that no SPIR-V type has the layout of; move its members one by one"
        )),
        false => Ok(()),
    }
}
