//! Derives one pointer from another: `getelementptr`, casts, and `llvm.spv.resource.getpointer`.
//!
//! In general a `getelementptr` makes no code, and only adds to the byte offset of each address.
//! But one whose element type is the type that is declared at its address becomes an access chain
//! at once, with the same indices. The exception is an index that may run past its array into
//! another part of the object. LLVM's Language Reference allows that even with `inbounds`, and
//! SPIR-V does not. The second line has such an index, so the access computes new ones:
//!
//! ```text
//! getelementptr [4 x [4 x float]], ptr @a, i32 0, i32 %i, i32 1      @a[%i][1]
//! getelementptr [4 x [4 x float]], ptr @a, i32 0, i32 0, i32 %i      @a[%i / 4][%i % 4]
//! ```

use super::addresses::{Address, Anchor, Content, Pointer};
use super::builder::Builder;
use super::calls::is_pointer_cast;
use super::laid_out::Parts;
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
        && try_select_part(builder, step, only, opcode)?
    {
        return Ok(pointer);
    }
    let mut bytes = Offset::default();
    for (index, scale, constant) in builder.module.strides(step) {
        bytes.add(&Offset::scaled(builder, index, scale)?.plus(constant as i64));
    }
    for address in &mut pointer.candidates {
        advance(builder, address, &bytes, opcode)?;
    }
    Ok(pointer)
}

/// Moves an address by some bytes, and leaves it to the accesses to find what is there.
fn advance(builder: &mut Builder, address: &mut Address, bytes: &Offset, opcode: Opcode) -> Result {
    address.advance(bytes);
    address.chain_opcode = Some(opcode);
    address.offset.limit_terms(builder)?;
    address.anchor.as_mut().map_or(Ok(()), |anchor| anchor.offset.limit_terms(builder))
}

/// Applies a `getelementptr` that selects a part of the composite that is declared at the address,
/// and returns true. It becomes an access chain if its indices allow, and otherwise only adds to
/// the offset. Returns false, and leaves the address alone, for any other `getelementptr`.
fn try_select_part<'m>(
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
    // `bytes` sums the offsets of all the indices, and `inside` those of the indices that are known
    // to be in range. `unproven` describes the other indices.
    let (mut bytes, mut inside, mut unproven) = (Offset::default(), Offset::default(), Vec::new());
    for index in step.operands().skip(2) {
        let whole = cursor.layout.clone();
        let Some(part) = cursor.enter(builder, index)? else { return Ok(false) };
        bytes.add(&part);
        match whole.parts {
            Parts::Elements { length, stride, .. } => match Overrun::of(&part, length, stride) {
                Some(overrun) => unproven.push(overrun),
                None => inside.add(&part),
            },
            _ => inside.add(&part),
        }
    }
    // Two indices that both leave their arrays can cancel out, so only one may be in doubt.
    let is_chain_right = match &unproven[..] {
        [] => true,
        [only] => {
            bytes.known().is_none() && only.leaves_object(address, inside, cursor.layout.size)
        }
        _ => false,
    };
    if !is_chain_right {
        anchor_parameter(builder, address);
        return advance(builder, address, &bytes, opcode).map(|()| true);
    }
    address.offset.add(&bytes);
    address.offset.limit_terms(builder)?;
    cursor.anchor(builder, address, opcode)?;
    Ok(true)
}

/// How an index may leave its array. `before` is the offset of element -1, and `after` is that of
/// the element just past the end. Each is None if the index cannot leave on that side.
struct Overrun {
    before: Option<i64>,
    after: Option<i64>,
}

impl Overrun {
    /// Describes the index of the element at `offset`, or returns None if it is known to be in
    /// range. A runtime array has no `length`, and so can be left only at its start.
    fn of(offset: &Offset, length: Option<u64>, stride: u64) -> Option<Self> {
        let [least, most] = offset.bounds().unwrap_or([i64::MIN, i64::MAX]);
        let before = (least < 0).then_some(-(stride as i64));
        let after = length.map(|it| it.saturating_mul(stride) as i64).filter(|&end| most >= end);
        before.or(after).map(|_| Self { before, after })
    }

    /// Returns whether the `size` bytes that are selected are outside the object whenever the index
    /// is outside its array, so that no valid program accesses them. The `getelementptr` starts at
    /// `base`, and its other indices add up to `others`.
    fn leaves_object(&self, base: &Address, mut others: Offset, size: u64) -> bool {
        let (object, start) = match (&base.anchor, base.object.layout()) {
            (Some(anchor), _) if anchor.is_whole_object => (&anchor.layout, &anchor.offset),
            (_, Some(layout)) => (layout, &base.offset),
            _ => return false,
        };
        others.add(start);
        others.bounds().is_some_and(|[least, most]| {
            self.before.is_none_or(|at| most + at + size as i64 <= 0)
                && self.after.is_none_or(|at| least + at >= object.size as i64)
        })
    }
}

/// If the address is in a parameter whose pointee type was guessed, anchors it there and treats the
/// pointee as a whole object. A `getelementptr` has just confirmed the guess, and SPIR-V's
/// "Universal Validation Rules" let a caller pass only a whole variable.
fn anchor_parameter<'m>(builder: &Builder, address: &mut Address<'m>) {
    if let Some(layout) = address.object.layout().filter(|_| address.object.has_guessed_type) {
        address.anchor = Some(Anchor {
            pointer: builder.def(address.object.variable),
            layout: layout.clone(),
            offset: address.offset.clone(),
            is_whole_object: true,
        });
    }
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
