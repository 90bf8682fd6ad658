//! Derives one pointer from another: `getelementptr`, casts, and `llvm.spv.resource.getpointer`.
//!
//! In general a `getelementptr` makes no code, and only adds to the byte offset of each address.
//! But one that names the type that is really there becomes an access chain at once, with its own
//! indices. Those are trusted to stay in their arrays, so no branch has to find the member later.

use super::addresses::{Address, Content, Pointer};
use super::builder::Builder;
use super::calls::is_pointer_cast;
use super::locate::{Cursor, Goal};
use super::offsets::Offset;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, TypeKind, Value};
use crate::spirv::words::Opcode;

/// Returns the error for a pointer that comes from an integer, a function or the like.
pub fn untraceable_pointer() -> Error {
    unsupported!("a pointer in a shader must lead from a variable or a resource")
}

/// Applies a `getelementptr` or a cast to `pointer`, which is its first operand.
pub fn derive<'m>(
    builder: &mut Builder<'_, 'm>,
    step: Instruction<'m>,
    mut pointer: Pointer<'m>,
) -> Result<Pointer<'m>> {
    if is_pointer_cast(step) {
        return Ok(pointer);
    }
    if step.operation() != Operation::LLVMGetElementPtr {
        return Err(untraceable_pointer());
    }
    let opcode =
        if step.is_in_bounds() { Opcode::InBoundsAccessChain } else { Opcode::AccessChain };
    if let [only] = &mut pointer.candidates[..]
        && try_access_chain(builder, step, only, opcode)?
    {
        return Ok(pointer);
    }
    let mut bytes = Offset::default();
    for (index, scale, constant) in builder.module.strides(step) {
        bytes.add(&Offset::scaled(builder, index, scale)?.plus(constant as i64));
    }
    for address in &mut pointer.candidates {
        address.advance(&bytes);
        address.chain_opcode = Some(opcode);
        address.offset.limit_terms(builder)?;
        if let Some(anchor) = &mut address.anchor {
            anchor.offset.limit_terms(builder)?;
        }
    }
    Ok(pointer)
}

/// Makes an access chain of a `getelementptr` that selects a part of what is at the address, and
/// moves the address there. Returns false, and leaves the address alone, for any other.
fn try_access_chain<'m>(
    builder: &mut Builder<'_, 'm>,
    step: Instruction<'m>,
    address: &mut Address<'m>,
    opcode: Opcode,
) -> Result<bool> {
    let ty = step.element_type();
    let is_composite =
        matches!(ty.kind(), TypeKind::Struct { .. } | TypeKind::Array(..) | TypeKind::Vector(..));
    let starts_with_zero = step.operands().nth(1).is_some_and(|first| first.bits() == Some(0));
    if !(is_composite && starts_with_zero && address.object.layout().is_some()) {
        return Ok(false);
    }
    let goal = Goal { ty, size: builder.module.stored_size_of(ty), alignment: 1 };
    let Some(mut cursor) = Cursor::find(builder, address, goal)? else { return Ok(false) };
    let mut bytes = Offset::default();
    for index in step.operands().skip(2) {
        let Some(part) = cursor.enter(builder, index)? else { return Ok(false) };
        bytes.add(&part);
    }
    address.offset.add(&bytes);
    address.offset.limit_terms(builder)?;
    cursor.anchor(builder, address, opcode)?;
    Ok(true)
}

/// Applies a call of `llvm.spv.resource.getpointer` to `handle`, which is its first operand.
pub fn element_of_resource<'m>(
    builder: &mut Builder<'_, 'm>,
    call: Instruction<'m>,
    mut handle: Pointer<'m>,
) -> Result<Pointer<'m>> {
    for address in &mut handle.candidates {
        match &address.object.content {
            Content::Memory(_) => enter_buffer(builder, address, call.operand(1))?,
            Content::Image(image) => {
                image.note_texel_size(call.dereferenceable_bytes());
                let coordinate = builder.operand(call.operand(1))?;
                address.coordinate = Some(builder.def(coordinate));
            }
            Content::Opaque | Content::Null => {
                return Err(invalid!("only a buffer or an image has elements"));
            }
        }
    }
    Ok(handle)
}

/// Moves a buffer's handle to an element or a member of its content. If the content has no parts,
/// the index zero stands for all of it.
fn enter_buffer<'m>(
    builder: &mut Builder<'_, 'm>,
    address: &mut Address<'m>,
    index: Value<'m>,
) -> Result {
    let mut cursor = Cursor::at_content(builder, address)?;
    match cursor.enter(builder, index)? {
        Some(bytes) => address.offset.add(&bytes),
        None if index.bits() == Some(0) => {}
        None => return Err(invalid!("the buffer has no such member")),
    }
    cursor.anchor(builder, address, Opcode::AccessChain)
}
