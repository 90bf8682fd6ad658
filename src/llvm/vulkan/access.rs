//! Loads and stores that are not atomic.
//!
//! LLVM may access memory as any type, and SPIR-V only as the type that is declared there. So
//! [`super::locate`] finds the smallest part that holds all of an access, and this file converts
//! between the type of that part and the type of the access, which is called the *goal*. If no
//! single part serves, the access is split and each piece starts over.
//!
//! ```text
//! In a variable of [4 x i32]:
//! load float at 4       OpBitcast (load [1])
//! load i8 at 5          OpUConvert (load [1] >> 8)
//! load i64 at 8         OpBitcast (OpCompositeConstruct (load [2]) (load [3]))
//! ```
//!
//! Padding has no storage: it reads as zero, and a write to it is dropped. So a variable whose padding
//! is both written and read is [retyped](super::retyping) as words. A buffer cannot be.

use khronos::{MemoryAccess, MemorySemantics, StorageClass};
use smallvec::SmallVec;

use super::addresses::{Address, Pointer};
use super::builder::{Builder, MAX_PIECES};
use super::divisors::gcd;
use super::laid_out::{LaidOutType, Parts};
use super::locate::{Cursor, Goal};
use super::offsets::Offset;
use super::retyping::Retypable;
use super::stages::widest_scope;
use super::{relayout, texels};
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Module, Type, Value};
use crate::llvm::select::{memory_operands, odd_width};
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

/// What a load or a store accesses, and how.
#[derive(Clone, Copy)]
pub struct Access<'m> {
    pub goal: Goal<'m>,
    flags: MemoryAccess,
    // `Access::at` sets the remaining fields, for each address that the access is made at.
    class: StorageClass,
    retypable: Option<Retypable<'m>>,
    chain_opcode: Opcode,
    /// Whether the application may have the bytes at another offset than LLVM does.
    is_displaced: bool,
}

impl<'m> Access<'m> {
    /// Describes an access to a `ty`. An alignment of zero means that none is known.
    pub fn new(module: &Module, ty: Type<'m>, alignment: u32, is_volatile: bool) -> Self {
        Self {
            goal: Goal { ty, size: module.stored_size_of(ty), alignment: alignment.into() },
            flags: if is_volatile { MemoryAccess::VOLATILE } else { MemoryAccess::NONE },
            class: StorageClass::Function,
            retypable: None,
            chain_opcode: Opcode::AccessChain,
            is_displaced: false,
        }
    }

    /// Tells [`super::retyping`] that the access has landed in padding.
    fn note_padding(self, builder: &mut Builder<'_, 'm>, is_write: bool) {
        if self.goal.size > 0 {
            builder.retyping.note_padding(builder.module, self.retypable, is_write);
        }
    }

    fn at(self, address: &Address<'m>, default_opcode: Opcode) -> Self {
        Self {
            class: address.object.class,
            retypable: address.object.retypable,
            chain_opcode: address.chain_opcode.unwrap_or(default_opcode),
            is_displaced: address.object.layout().is_some_and(|it| it.app_size.is_some()),
            ..self
        }
    }

    /// Returns the access to a piece of this one, which is a `ty` at `offset`.
    fn piece(self, module: &Module, ty: Type<'m>, offset: u64) -> Self {
        let alignment = self.goal.alignment.min(1 << offset.trailing_zeros().min(31));
        Self { goal: Goal { ty, size: module.stored_size_of(ty), alignment }, ..self }
    }

    /// Returns whether other invocations may be writing to the bytes next to those of this access.
    fn is_shared(self) -> bool {
        matches!(self.class, StorageClass::StorageBuffer | StorageClass::Workgroup)
    }

    /// Returns `ids`, followed by the memory operands for all of the part that the cursor is at.
    fn operands(self, cursor: &Cursor, ids: &[Id]) -> SmallVec<[u32; 4]> {
        // The goal's alignment holds for the part only if they start together. It is only a hint,
        // and with it Mesa 22 miscompiles an access to a lane in a buffer.
        let alignment = if cursor.offset.known() != Some(0) || cursor.layout.is_lane_in_buffer {
            0
        } else if self.is_displaced {
            // LLVM's alignment is for LLVM's offset. The application's offset is known only to be a
            // multiple of the widest scalar.
            self.goal.alignment.min(cursor.layout.widest)
        } else {
            self.goal.alignment
        };
        let alignment = Some(alignment as u32).filter(|&it| it > 0);
        ids.iter().copied().chain(memory_operands(self.flags, alignment)).collect()
    }
}

/// How the goal of an access relates to the smallest part that holds it.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    /// The goal covers no storage.
    Hole,
    /// They have the same type, but perhaps not the same layout.
    Same,
    /// The goal is of bools, and the part is of integers that stand for them.
    Bools,
    /// They are numbers of the same size.
    Bitcast,
    /// The goal is the first lanes of a vector.
    LeadingLanes,
    /// The goal is some of the bytes of a scalar.
    BitField,
    /// It is none of those, so the goal must be split.
    Split,
}

impl Relation {
    /// Classifies an access whose type has the plain layout `goal`.
    fn of<'m>(
        out: &TypedBuilder,
        cursor: &Cursor<'m>,
        access: Access,
        goal: &LaidOutType<'m>,
    ) -> Self {
        let (part, offset) = (&*cursor.layout, cursor.offset.known());
        let both = |test: &dyn Fn(Id) -> bool| test(part.id) && test(goal.id);
        let are_numbers = || both(&|id| matches!(out.lane_kind(id), Kind::Int(_) | Kind::Float(_)));
        let are_scalars =
            || both(&|id| matches!(out.kind(id), Kind::Bool | Kind::Int(_) | Kind::Float(_)));
        let is_shorter_vector = || {
            let [(goal_lane, wanted), (part_lane, had)] = [goal, part].map(|it| out.lanes(it.id));
            goal_lane == part_lane && (2..had).contains(&wanted)
        };
        let is_same_source = part.source == goal.source;
        let is_inside = offset.map_or(cursor.cannot_straddle(access.goal, part.size), |at| {
            at >= 0 && at as u64 + goal.size <= part.size
        });
        match offset {
            _ if cursor.is_in_hole => Self::Hole,
            Some(0) if part.stands_for_bools && is_same_source => Self::Bools,
            _ if part.stands_for_bools => Self::Split,
            Some(0) if is_same_source && part.mirrors_plain || part.id == goal.id => Self::Same,
            Some(0) if part.size == goal.size && (are_numbers() || are_scalars()) => Self::Bitcast,
            Some(0) if is_inside && is_shorter_vector() => Self::LeadingLanes,
            _ if is_inside && are_scalars() => Self::BitField,
            _ if goal.size == 0 => Self::Hole,
            _ => Self::Split,
        }
    }
}

/// Translates a `load` whose operand is `pointer`.
pub fn load<'m>(
    builder: &mut Builder<'_, 'm>,
    load: Instruction<'m>,
    pointer: &Pointer<'m>,
) -> Result<Typed> {
    let module = builder.module;
    let access = Access::new(module, load.value().ty(), load.alignment(), load.is_volatile());
    let Some((bits, pieces)) = odd_integer_pieces(module, load.value(), pointer, access) else {
        return read(builder, pointer, access);
    };
    let parts = pieces.iter().map(|(pointer, access)| read(builder, pointer, *access));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    builder.select.join_integer(&parts, bits)
}

/// Translates a `store` whose operands are `value` and `pointer`.
pub fn store<'m>(
    builder: &mut Builder<'_, 'm>,
    store: Instruction<'m>,
    value: Typed,
    pointer: &Pointer<'m>,
) -> Result {
    let (module, stored) = (builder.module, store.operand(0));
    let access = Access::new(module, stored.ty(), store.alignment(), store.is_volatile());
    let Some((bits, pieces)) = odd_integer_pieces(module, stored, pointer, access) else {
        return write(builder, pointer, access, value);
    };
    let part_type = builder.select.ty(pieces[0].1.goal.ty)?;
    let mut parts = builder.select.split_integer(value, bits, part_type)?.into_iter().zip(pieces);
    parts.try_for_each(|(part, (pointer, access))| write(builder, &pointer, access, part))
}

/// Splits an access to an integer of a width that SPIR-V lacks into equal pieces. LLVM's optimiser
/// makes such an access when it moves a struct as one integer, such as an `i96`.
///
/// Returns the width and the pieces. Returns None if `value` is not such a scalar, or if its width
/// is not a whole number of bytes.
fn odd_integer_pieces<'m>(
    module: &'m Module,
    value: Value<'m>,
    pointer: &Pointer<'m>,
    whole: Access<'m>,
) -> Option<(u32, Vec<(Pointer<'m>, Access<'m>)>)> {
    let bits = odd_width(value).filter(|bits| bits % 8 == 0 && value.ty().lanes().is_none())?;
    let unit = gcd(whole.goal.size, 4);
    let ty = module.integer_type(unit as u32 * 8);
    let piece = |at: u64| (pointer.advanced(&Offset::of_bytes(at)), whole.piece(module, ty, at));
    Some((bits, (0..whole.goal.size).step_by(unit as usize).map(piece).collect()))
}

/// Reads a value through a pointer into memory or an image.
pub fn read<'m>(
    builder: &mut Builder<'_, 'm>,
    pointer: &Pointer<'m>,
    access: Access<'m>,
) -> Result<Typed> {
    let ty = builder.select.ty(access.goal.ty)?;
    let loaded = pointer.for_chosen(builder, |builder, address| {
        if address.object.is_image() {
            return texels::read(builder, address, ty).map(Some);
        }
        let cursor = Cursor::new(builder, address, access.goal.size)?;
        read_below(builder, cursor, access.at(address, Opcode::AccessChain)).map(Some)
    })?;
    loaded.map_or_else(|| builder.out().constant(Opcode::Undef, ty, &[]), Ok)
}

/// Writes a value through a pointer into memory or an image.
pub fn write<'m>(
    builder: &mut Builder<'_, 'm>,
    pointer: &Pointer<'m>,
    access: Access<'m>,
    value: Typed,
) -> Result {
    let written = pointer.for_chosen(builder, |builder, address| {
        match address.object.class {
            _ if address.object.is_image() => texels::write(builder, address, value)?,
            // These are read-only (VUID-StandaloneSpirv-Uniform-06925, and "Storage Class" in
            // SPIR-V). If there are other candidates, a valid program never chooses this one.
            class @ (StorageClass::Uniform | StorageClass::PushConstant | StorageClass::Input) => {
                if pointer.choice.is_none() {
                    return Err(invalid!("a shader cannot write to {class:?} storage"));
                }
            }
            _ => {
                let cursor = Cursor::new(builder, address, access.goal.size)?;
                let access = access.at(address, Opcode::InBoundsAccessChain);
                write_below(builder, cursor, access, value)?;
            }
        }
        Ok(None)
    });
    written.map(drop)
}

/// Moves the cursor down to the part that holds the goal, and reads the goal from it.
fn read_below<'m>(
    builder: &mut Builder<'_, 'm>,
    cursor: Cursor<'m>,
    access: Access<'m>,
) -> Result<Typed> {
    let loaded = cursor.descend(builder, access.goal, &mut |builder, cursor| {
        read_part(builder, cursor, access).map(Some)
    })?;
    loaded.ok_or_else(|| internal!("a load has no value"))
}

/// Moves the cursor down to the part that holds the goal, and writes the goal to it.
fn write_below<'m>(
    builder: &mut Builder<'_, 'm>,
    cursor: Cursor<'m>,
    access: Access<'m>,
    value: Typed,
) -> Result {
    let written = cursor.descend(builder, access.goal, &mut |builder, cursor| {
        write_part(builder, cursor, access, value).map(|()| None)
    });
    written.map(drop)
}

/// Reads the goal from the part at which the cursor has stopped.
fn read_part<'m>(
    builder: &mut Builder<'_, 'm>,
    cursor: Cursor<'m>,
    access: Access<'m>,
) -> Result<Typed> {
    let goal = builder.plain_layout(access.goal.ty)?;
    let relation = Relation::of(builder.out(), &cursor, access, &goal);
    if relation == Relation::Hole {
        access.note_padding(builder, false);
        return builder.out().constant(Opcode::ConstantNull, goal.id, &[]);
    }
    if relation == Relation::Split {
        let mut pieces = Vec::new();
        for (offset, ty) in split(builder, &goal)? {
            let access = access.piece(builder.module, ty, offset);
            pieces.push(read_below(builder, cursor.plus(offset), access)?);
        }
        return join_pieces(builder.out(), &goal, &pieces);
    }
    let (pointer, out) = (cursor.pointer(builder, access.chain_opcode)?, builder.out());
    let part = out.op(Opcode::Load, cursor.layout.id, &access.operands(&cursor, &[pointer.id]))?;
    match relation {
        Relation::Same => relayout::convert(builder, part, &cursor.layout, &goal),
        Relation::Bools => out.test_number(Opcode::INotEqual, part, 0),
        Relation::LeadingLanes => {
            let operands = Vec::from_iter([part.id; 2].into_iter().chain(0..out.lanes(goal.id).1));
            out.op(Opcode::VectorShuffle, goal.id, &operands)
        }
        Relation::BitField => {
            let (bits, shift) = (out.bits_of(part)?, bit_position(builder, &cursor)?);
            let low = builder.out().binary(Opcode::ShiftRightLogical, bits, shift)?;
            builder.out().low_bits_as(low, goal.id)
        }
        _ => out.reinterpret(part, goal.id),
    }
}

/// Writes the goal to the part at which the cursor has stopped.
fn write_part<'m>(
    builder: &mut Builder<'_, 'm>,
    cursor: Cursor<'m>,
    access: Access<'m>,
    value: Typed,
) -> Result {
    let goal = builder.plain_layout(access.goal.ty)?;
    let relation = match Relation::of(builder.out(), &cursor, access, &goal) {
        Relation::Hole => {
            access.note_padding(builder, true);
            return Ok(());
        }
        // To load and store the whole vector would undo other invocations' writes to its remaining
        // lanes.
        Relation::LeadingLanes if access.is_shared() => Relation::Split,
        other => other,
    };
    if relation == Relation::Split {
        for ((offset, ty), number) in split(builder, &goal)?.into_iter().zip(0..) {
            let piece = extract_piece(builder.out(), &goal, value, number)?;
            let access = access.piece(builder.module, ty, offset);
            write_below(builder, cursor.plus(offset), access, piece)?;
        }
        return Ok(());
    }
    let (pointer, ty) = (cursor.pointer(builder, access.chain_opcode)?, cursor.layout.id);
    let load_old =
        |out: &mut TypedBuilder| out.op(Opcode::Load, ty, &access.operands(&cursor, &[pointer.id]));
    let part = match relation {
        Relation::Same => relayout::convert(builder, value, &goal, &cursor.layout)?,
        Relation::Bools => builder.out().bool_to_number(value, ty, 1)?,
        Relation::LeadingLanes => {
            let out = builder.out();
            let old = load_old(out)?;
            (0..out.lanes(value.ty).1).try_fold(old, |vector, lane| {
                let new = out.extract(value, &[lane])?;
                out.op(Opcode::CompositeInsert, ty, &[new.id, vector.id, lane])
            })?
        }
        Relation::BitField => {
            let [keep, set] = bit_field_masks(builder, &cursor, value, goal.size)?;
            let out = builder.out();
            if access.is_shared() && goal.size < cursor.layout.size {
                return match out.kind(ty) {
                    Kind::Int(32) => write_bits_atomically(out, pointer, keep, set),
                    // The module will be translated again, so this store needs no code now.
                    _ if cursor.request_integers(builder, access.retypable) => Ok(()),
                    _ => Err(unsupported!(
                        "a store to a part of a number could undo other invocations' stores to the rest, and the variable's type cannot be changed; declare it as an array of i32, or do not export it"
                    )),
                };
            }
            let old = load_old(out).and_then(|it| out.bits_of(it))?;
            let cleared = out.binary(Opcode::BitwiseAnd, old, keep)?;
            let new = out.binary(Opcode::BitwiseOr, cleared, set)?;
            out.low_bits_as(new, ty)?
        }
        _ => builder.out().reinterpret(value, ty)?,
    };
    builder.out().statement(Opcode::Store, &access.operands(&cursor, &[pointer.id, part.id]))
}

/// Returns the offset and type of each piece of a plain type. A scalar's pieces are its halves.
fn split<'m>(builder: &Builder<'_, 'm>, whole: &LaidOutType<'m>) -> Result<Vec<(u64, Type<'m>)>> {
    let source = |layout: &LaidOutType<'m>| {
        layout.source.ok_or_else(|| internal!("a plain type has no LLVM type"))
    };
    match &whole.parts {
        Parts::Members(members) => {
            members.iter().map(|it| Ok((it.offset, source(&it.layout)?))).collect()
        }
        Parts::Elements { element, length, stride } => {
            // One piece more than the limit is enough to have the access refused.
            let length = length.unwrap_or(0).min(MAX_PIECES as u64 + 1);
            let element = source(element)?;
            Ok((0..length).map(|at| (at * stride, element)).collect())
        }
        Parts::None if builder.select.out.bits(whole.id) > 8 => {
            let half = builder.module.integer_type(whole.size as u32 * 4);
            Ok(vec![(0, half), (whole.size / 2, half)])
        }
        Parts::None => {
            Err(unsupported!("a shader cannot take what is there for {}", source(whole)?))
        }
    }
}

/// Puts together the values of the pieces that [`split`] lists.
fn join_pieces(out: &mut TypedBuilder, whole: &LaidOutType, pieces: &[Typed]) -> Result<Typed> {
    let (Parts::None, &[low, high]) = (&whole.parts, pieces) else {
        return out.op(Opcode::CompositeConstruct, whole.id, &ids(pieces));
    };
    let pair = out.ty(Kind::Vector(low.ty, 2))?;
    let halves = out.op(Opcode::CompositeConstruct, pair, &[low.id, high.id])?;
    out.cast(halves, whole.id)
}

/// Takes from `value` one of the pieces that [`split`] lists.
fn extract_piece(
    out: &mut TypedBuilder,
    whole: &LaidOutType,
    mut value: Typed,
    number: u32,
) -> Result<Typed> {
    if let Parts::None = whole.parts {
        let half = out.ty(Kind::Int(out.bits(whole.id) / 2))?;
        let pair = out.ty(Kind::Vector(half, 2))?;
        value = out.cast(value, pair)?;
    }
    out.extract(value, &[number])
}

/// Computes how many bits into its scalar the cursor is.
fn bit_position(builder: &mut Builder, cursor: &Cursor) -> Result<Typed> {
    if let Some(bytes) = cursor.offset.known() {
        return builder.out().word(bytes as u32 * 8);
    }
    let bytes = cursor.offset.emit(builder)?;
    builder.out().with_number(Opcode::IMul, bytes, 8)
}

/// Returns the bits to keep and the bits to set, to write a `value` of `size` bytes into the
/// scalar that the cursor is in.
fn bit_field_masks(
    builder: &mut Builder,
    cursor: &Cursor,
    value: Typed,
    size: u64,
) -> Result<[Typed; 2]> {
    let (bits, shift) = (builder.out().bits_of(value)?, bit_position(builder, cursor)?);
    let out = builder.out();
    let new = out.resize(bits, cursor.layout.size as u32 * 8, false)?;
    let ones = out.number(new.ty, u64::MAX >> (64 - 8 * size))?;
    let field = out.binary(Opcode::ShiftLeftLogical, ones, shift)?;
    let keep = out.op(Opcode::Not, new.ty, &[field.id])?;
    Ok([keep, out.binary(Opcode::ShiftLeftLogical, new, shift)?])
}

/// Changes some bits of a word, without disturbing invocations that write its other bits.
fn write_bits_atomically(
    out: &mut TypedBuilder,
    pointer: Typed,
    keep: Typed,
    set: Typed,
) -> Result {
    let (class, ty) = out.pointer(pointer.ty)?;
    let scope = out.word(widest_scope(class) as u32)?;
    let relaxed = out.word(MemorySemantics::RELAXED.bits())?;
    out.atomic(Opcode::AtomicAnd, ty, &ids(&[pointer, scope, relaxed, keep]))?;
    out.atomic(Opcode::AtomicOr, ty, &ids(&[pointer, scope, relaxed, set])).map(drop)
}
