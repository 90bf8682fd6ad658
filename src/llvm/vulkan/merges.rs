//! Passes pointers through `phi` and `select`, and compares them.
//!
//! With logical addressing, an `OpPhi` or an `OpSelect` of pointers needs the capability
//! `VariablePointers` or `VariablePointersStorageBuffer` (SPIR-V, "Universal Validation Rules"),
//! and so does `OpPtrEqual`. A Vulkan device need not have either. So a pointer is *packed* into a
//! vector of four integers, which can go anywhere:
//!
//! ```text
//! <id of the variable, index in an array of resources, byte offset, coordinate of a texel>
//! ```
//!
//! After the `phi` or `select`, which is called a *merge*, it is unpacked into a choice among all
//! the objects that can reach that merge. [`super::webs`] finds which those are. A `select` among
//! few addresses needs no packing: it lists the candidates of both sides, and so keeps all that is
//! known about their offsets.

use std::rc::Rc;

use super::addresses::{Address, Descriptor, Object, Pointer};
use super::builder::Builder;
use super::offsets::Offset;
use crate::llvm::Result;
use crate::llvm::ir::{IntPredicate, Value};
use crate::llvm::select::integer_comparison;
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

/// A `select` among more addresses than this is packed.
pub const MAX_LISTED: usize = 8;

// These are the lanes of a packed pointer.
const OBJECT: u32 = 0;
const DESCRIPTOR: u32 = 1;
const OFFSET: u32 = 2;
const COORDINATE: u32 = 3;

/// What a packed pointer can point at.
pub struct Targets<'m> {
    /// They are in the order of their variables' ids.
    pub objects: Vec<Rc<Object<'m>>>,
    /// A power of two that divides every offset.
    pub alignment: u64,
}

pub fn packed_type(out: &mut TypedBuilder) -> Result<Id> {
    let word = out.word_type()?;
    out.ty(Kind::Vector(word, 4))
}

/// Computes the packed form of a pointer or a handle. An undefined one becomes zeros, as null does.
pub fn pack(builder: &mut Builder, pointer: &Pointer) -> Result<Typed> {
    let (ty, mut packed) = (packed_type(builder.out())?, None);
    for address in &pointer.candidates {
        let candidate = pack_address(builder, address, ty)?;
        packed = Some(match packed.zip(pointer.choice) {
            Some((earlier, choice)) => {
                let (choice, out) = (builder.use_def(choice)?, builder.out());
                let is_chosen = out.test_number(Opcode::IEqual, choice, address.tag)?;
                out.select(is_chosen, candidate, earlier)?
            }
            None => candidate,
        });
    }
    packed.map_or_else(|| builder.out().number(ty, 0), Ok)
}

fn pack_address(builder: &mut Builder, address: &Address, ty: Id) -> Result<Typed> {
    let mut lanes = [builder.out().word(0)?; 4];
    lanes[OBJECT as usize] = builder.out().word(address.object.variable.id)?;
    lanes[OFFSET as usize] = address.offset.emit(builder)?;
    let descriptor = address.descriptor.map(|it| it.index);
    for (lane, index) in [(DESCRIPTOR, descriptor), (COORDINATE, address.coordinate)] {
        if let Some(index) = index {
            let index = builder.use_def(index)?;
            lanes[lane as usize] = builder.out().resize(index, 32, true)?;
        }
    }
    builder.out().op(Opcode::CompositeConstruct, ty, &ids(&lanes))
}

/// Turns a packed pointer back into a choice among its targets. A handle has no offset or
/// coordinate.
pub fn unpack<'m>(
    builder: &mut Builder<'_, 'm>,
    packed: Typed,
    targets: &Targets<'m>,
    is_handle: bool,
) -> Result<Pointer<'m>> {
    let lane = |builder: &mut Builder, lane| {
        builder.out().extract(packed, &[lane]).map(|it| builder.def(it))
    };
    let (out, shift) = (builder.out(), targets.alignment.ilog2().into());
    let bytes = out.extract(packed, &[OFFSET])?;
    // The offset is kept as `units * alignment`, so that accesses know what it is a multiple of.
    let units = out.with_number(Opcode::ShiftRightArithmetic, bytes, shift)?;
    let mut pointer = Pointer::default();
    for object in &targets.objects {
        let tag = object.variable.id.into();
        let mut address = Address { tag, ..Address::start_of(object.clone()) };
        if object.descriptor_type.is_some() {
            let index = lane(builder, DESCRIPTOR)?;
            // Invocations may have come by different paths, so the index may differ among them.
            address.descriptor = Some(Descriptor { index, is_non_uniform: true });
        }
        if !is_handle {
            address.offset = Offset::multiple(builder, units, targets.alignment);
            address.coordinate =
                object.is_image().then(|| lane(builder, COORDINATE)).transpose()?;
        }
        pointer.candidates.push(address);
    }
    pointer.choice = (targets.objects.len() > 1).then(|| lane(builder, OBJECT)).transpose()?;
    Ok(pointer)
}

/// Translates a `select` between two pointers by listing the candidates of both, with new tags.
pub fn select_between<'m>(
    builder: &mut Builder<'_, 'm>,
    condition: Value<'m>,
    sides: [Pointer<'m>; 2],
) -> Result<Pointer<'m>> {
    let (mut both, mut choices) = (Pointer::default(), Vec::new());
    for side in sides {
        let first_tag = both.candidates.last().map_or(0, |it| it.tag + 1);
        let choice = side.choice.map(|it| builder.use_def(it)).transpose()?;
        choices.push(match choice {
            Some(choice) => builder.out().with_number(Opcode::IAdd, choice, first_tag)?,
            None => builder.out().word(first_tag as u32)?,
        });
        for address in side.candidates {
            let tag = first_tag + if choice.is_some() { address.tag } else { 0 };
            both.candidates.push(Address { tag, ..address });
        }
    }
    let condition = builder.operand(condition)?;
    let choice = builder.out().select(condition, choices[0], choices[1])?;
    both.choice = (both.candidates.len() > 1).then(|| builder.def(choice));
    Ok(both)
}

/// Translates an `icmp` of two packed pointers.
pub fn compare(
    out: &mut TypedBuilder,
    predicate: IntPredicate,
    sides: [Typed; 2],
) -> Result<Typed> {
    use IntPredicate::*;
    let opcode = match predicate {
        LLVMIntEQ | LLVMIntNE => {
            let lanes = out.test(integer_comparison(predicate).0, &sides)?;
            let reduction = if predicate == LLVMIntEQ { Opcode::All } else { Opcode::Any };
            let truth = out.ty(Kind::Bool)?;
            return out.op(reduction, truth, &[lanes.id]);
        }
        LLVMIntULT | LLVMIntSLT => Opcode::SLessThan,
        LLVMIntULE | LLVMIntSLE => Opcode::SLessThanEqual,
        LLVMIntUGT | LLVMIntSGT => Opcode::SGreaterThan,
        LLVMIntUGE | LLVMIntSGE => Opcode::SGreaterThanEqual,
    };
    // A pointer may be before its object's start, so the offsets' difference decides and not their
    // order as unsigned numbers. Different objects are in the order of their ids, with null first.
    let difference = out.binary(Opcode::ISub, sides[0], sides[1])?;
    let objects = out.extract(difference, &[OBJECT])?;
    let bytes = out.extract(difference, &[OFFSET])?;
    let is_same_object = out.test_number(Opcode::IEqual, objects, 0)?;
    let distance = out.select(is_same_object, bytes, objects)?;
    out.test_number(opcode, distance, 0)
}

/// Returns whether the first of two packed pointers, which are both inside their objects, has the
/// lower offset.
pub fn has_lower_offset(out: &mut TypedBuilder, sides: [Typed; 2]) -> Result<Typed> {
    let lanes = out.test(Opcode::ULessThan, &sides)?;
    out.extract(lanes, &[OFFSET])
}
