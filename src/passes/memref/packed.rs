//! Accesses narrow integers that share a 32-bit word.
//!
//! A target without 8- or 16-bit storage can load and store only whole words, so each element is a
//! bit field. A load is a shift and a mask. A store is harder, because other invocations may be
//! writing the neighbouring fields at the same time. It clears its field with one atomic and sets
//! it with another, and neither disturbs the rest of the word:
//!
//! ```text
//! memref.store %v, %m[%i] : memref<9xi8, #spirv.storage_class<StorageBuffer>>
//!     =>   shift = %i % 4 * 8
//!          word = spirv.AccessChain %pointer[0, %i / 4]
//!          spirv.AtomicAnd word, ~(255 << shift)
//!          spirv.AtomicOr  word, (%v & 255) << shift
//! ```
//!
//! Upstream's tests pin the order of the ops in each sequence.

use super::address::{Access, Address};
use super::buffer::{Buffer, ValueForm};
use super::builder::SpirvBuilder;
use super::memory_operands::MemoryOperands;
use super::obstacle::{Obstacle, Outcome};
use crate::mlir::{NewOp, Op, Type, Value, ops};
use crate::passes::atomic::{Atomic, Scope};
use crate::passes::bit_field::{BitField, sign_extend};
use crate::passes::emitter::{Binary, Emitter, Int};
use crate::spirv::StorageClassExt;

/// Lowers a load of an element of `bits`, and returns the loaded value.
pub fn load<'c>(
    builder: &mut SpirvBuilder<'_, 'c>,
    op: Op<'c>,
    address: &Address<'c>,
    bits: u32,
    operands: MemoryOperands,
) -> Value<'c> {
    let cell = BitField::word_number(&mut builder.emit, address.position, bits);
    let word = address.load_cell(builder, cell, operands);
    let field = BitField::of(&mut builder.emit, address.position, bits);
    extract_field(&mut builder.emit, word, field, address.ty.buffer.value_form, op.result().ty())
}

/// Lowers a store of an element of `bits`.
pub fn store<'c>(
    builder: &mut SpirvBuilder<'_, 'c>,
    op: Op<'c>,
    access: Access<'c>,
    bits: u32,
) -> Outcome<()> {
    let Buffer { class, value_form, .. } = access.ty.buffer;
    let scope = match class.is_invocation_private() {
        true => None,
        false => Some(Scope::of(class).ok_or(Obstacle::AtomicClass(class))?),
    };

    let value = stored_value(builder, op, value_form);
    let address = access.address(builder);
    let field = BitField::of(&mut builder.emit, address.position, bits);
    let keep = field.others(&mut builder.emit);
    let set = shift_into_field(&mut builder.emit, value, value_form, field);
    let pointer = word_pointer(builder, &address, bits);
    if let Some(scope) = scope {
        for (atomic, operand) in [(Atomic::And, keep), (Atomic::Or, set)] {
            let operand = builder.emit.value(operand);
            builder.atomic(atomic, scope, pointer, operand);
        }
    } else {
        // No other invocation can see this memory, so a plain read-modify-write is enough.
        let emit = &mut builder.emit;
        let old = emit.word.of(emit.op(ops::spirv::LOAD, &[pointer], emit.word.ty));
        let cleared = emit.binary(Binary::BitwiseAnd, old, keep);
        let new = emit.binary(Binary::BitwiseOr, cleared, set);
        let operands = [pointer, emit.value(new)];
        emit.insert(NewOp::new(ops::spirv::STORE, &operands));
    }
    Ok(())
}

/// Lowers an atomic on an element of `bits`, and returns the value that the element had before.
///
/// Only the bitwise kinds can be lowered, because only they have an operand that leaves the other
/// fields alone: zeros for `or` and `xor`, and ones for `and`.
pub fn atomic<'c>(
    builder: &mut SpirvBuilder<'_, 'c>,
    op: Op<'c>,
    access: Access<'c>,
    bits: u32,
    atomic: Atomic,
    scope: Scope,
) -> Outcome<Value<'c>> {
    Obstacle::AtomicKind.unless(matches!(atomic, Atomic::And | Atomic::Or | Atomic::Xor))?;

    let value_form = access.ty.buffer.value_form;
    let value = stored_value(builder, op, value_form);
    let address = access.address(builder);
    let field = BitField::of(&mut builder.emit, address.position, bits);
    let pointer = word_pointer(builder, &address, bits);
    let mut operand = shift_into_field(&mut builder.emit, value, value_form, field);
    if atomic == Atomic::And {
        let others = field.others(&mut builder.emit);
        operand = builder.emit.binary(Binary::BitwiseOr, operand, others);
    }
    let operand = builder.emit.value(operand);
    let old = builder.atomic(atomic, scope, pointer, operand);
    Ok(extract_field(&mut builder.emit, old, field, value_form, op.result().ty()))
}

/// Emits a pointer to the word that holds the element at `address`.
fn word_pointer<'c>(
    builder: &mut SpirvBuilder<'_, 'c>,
    address: &Address<'c>,
    bits: u32,
) -> Value<'c> {
    let cell = BitField::word_number(&mut builder.emit, address.position, bits);
    address.cell_pointer(builder, cell)
}

/// Returns the value that a store or an atomic writes, in the type that the target computes it in.
fn stored_value<'c>(builder: &mut SpirvBuilder<'_, 'c>, op: Op<'c>, form: ValueForm) -> Value<'c> {
    match form {
        ValueForm::Bool | ValueForm::Native => op.operand(0),
        ValueForm::Widened => builder.casts.convert(op.operand(0), builder.emit.word.ty),
    }
}

/// Returns a word that has `value` in `field`, and zeros everywhere else.
fn shift_into_field<'c>(
    emit: &mut Emitter<'c>,
    value: Value<'c>,
    form: ValueForm,
    field: BitField<'c>,
) -> Int<'c> {
    let word = emit.word;
    let zero_extended = match form {
        ValueForm::Bool => emit.bool_to_int(value, word),
        ValueForm::Native => word.of(emit.op(ops::spirv::U_CONVERT, &[value], word.ty)),
        ValueForm::Widened => field.mask(emit, word.of(value)),
    };
    field.place(emit, zero_extended)
}

/// Returns `field` of `word` as the element type `ty`, or sign-extended to a word if the target
/// lacks that type.
fn extract_field<'c>(
    emit: &mut Emitter<'c>,
    word: Value<'c>,
    field: BitField<'c>,
    form: ValueForm,
    ty: Type<'c>,
) -> Value<'c> {
    let shifted = emit.binary(Binary::ShiftRightArithmetic, emit.word.of(word), field.shift);
    let masked = field.mask(emit, shifted);
    let extended = sign_extend(emit, masked, field.bits);
    match form {
        ValueForm::Bool => emit.compare(ops::spirv::I_EQUAL, extended, extended.like(1)),
        ValueForm::Native => {
            let extended = emit.value(extended);
            emit.op(ops::spirv::U_CONVERT, &[extended], ty)
        }
        ValueForm::Widened => emit.value(extended),
    }
}
