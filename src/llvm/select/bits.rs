//! Bitcasts, loads and stores of the values that SPIR-V has no type for: split vectors, vectors of
//! bools, and odd integers.
//!
//! LangRef ("Vector Type") lays such a value out as its lanes' bits with no gaps, the first lane
//! lowest on a little-endian target. So each side is cut into *fields* of at most 64 bits, and
//! shifts regroup the fields of one side as those of the other. The fields of memory are bytes.
//!
//! ```text
//! bitcast <2 x i12> %v to i24         (%v[0] | %v[1] << 12) & 0xffffff, in 32 bits
//! ```

use khronos::MemoryAccess;

use super::conversions::{join_lanes, low_bits, lowest_bit};
use super::legality::is_odd;
use super::memory::memory_operands;
use super::odd_integers::carrier;
use super::operands::Operands;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Ordering, Type, Value};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::Opcode::*;
use crate::spirv::words::{Id, Opcode};

/// A bool or an integer, and how many of its low bits belong to the value. The others are zero.
#[derive(Clone, Copy)]
struct Field(Typed, u32);

/// Selects a `bitcast` that `OpBitcast` cannot do.
pub fn bitcast_by_fields<'m>(cx: &mut Operands<'_, 'm>, cast: Instruction<'m>) -> Result<Typed> {
    let fields = fields_of(cx, cast.operand(0))?;
    value_from_fields(cx, &fields, cast.value())
}

/// Selects a load as one load for each lane or byte.
pub fn load_in_parts<'m>(cx: &mut Operands<'_, 'm>, load: Instruction<'m>) -> Result<Typed> {
    let (result, whole) = (load.value(), cx.type_of(load.value())?);
    let units = for_units(cx, load, result.ty(), |cx, _, pointer, hints| {
        cx.out.op(Load, cx.out.pointer(pointer.ty)?.1, &[&[pointer.id], hints].concat())
    })?;
    match unit_in_memory(cx, result.ty())? {
        Some(_) => join_lanes(cx.out, whole, &units),
        None => {
            value_from_fields(cx, &Vec::from_iter(units.iter().map(|&it| Field(it, 8))), result)
        }
    }
}

/// Selects a store as one store for each lane or byte.
pub fn store_in_parts<'m>(cx: &mut Operands<'_, 'm>, store: Instruction<'m>) -> Result {
    let value = store.operand(0);
    let units = if unit_in_memory(cx, value.ty())?.is_some() {
        cx.lanes_of(value)?
    } else {
        let (fields, byte) = (fields_of(cx, value)?, cx.out.ty(Kind::Int(8))?);
        regroup(cx, &fields, &vec![8; cx.module.stored_size_of(value.ty()) as usize], byte)?
    };
    let stored = for_units(cx, store, value.ty(), |cx, at, pointer, hints| {
        let unit = cx.out.cast(units[at], cx.out.pointer(pointer.ty)?.1)?;
        cx.out.statement(Opcode::Store, &[&[pointer.id, unit.id], hints].concat())
    });
    stored.map(drop)
}

/// Cuts a value into fields, the lowest first.
fn fields_of<'m>(cx: &mut Operands<'_, 'm>, value: Value<'m>) -> Result<Vec<Field>> {
    let (bits, mut fields) = (cx.types.lane_bits(cx.out, cx.flavour, value.ty())?, Vec::new());
    for lane in cx.lanes_of(value)? {
        match bits {
            1 => fields.push(Field(lane, 1)),
            ..=64 => fields.push(Field(cx.out.bits_of(lane)?, bits)),
            _ => {
                fields.push(Field(cx.out.extract(lane, &[0])?, 64));
                fields.push(Field(cx.out.extract(lane, &[1])?, bits - 64));
            }
        }
    }
    Ok(fields)
}

/// Builds a value that has the type of `like` from the bits of the fields.
fn value_from_fields<'m>(
    cx: &mut Operands<'_, 'm>,
    fields: &[Field],
    like: Value<'m>,
) -> Result<Typed> {
    let (bits, count) = (cx.types.lane_bits(cx.out, cx.flavour, like.ty())?, like.ty().lanes());
    let whole = cx.type_of(like)?;
    let lane = if count.is_some() { cx.out.part_type(whole, &[0])? } else { whole };
    let word = if bits == 1 { lane } else { carrier(cx.out, bits.min(64))? };
    let widths = if bits > 64 { vec![64, bits - 64] } else { vec![bits] };
    let words = regroup(cx, fields, &widths.repeat(count.unwrap_or(1) as usize), word)?;
    let join = |words: &[Typed]| match *words {
        [low, high] => cx.out.op(CompositeConstruct, lane, &[low.id, high.id]),
        _ => cx.out.cast(words[0], lane),
    };
    let lanes: Vec<_> = words.chunks(widths.len()).map(join).collect::<Result<_>>()?;
    if count.is_some() { join_lanes(cx.out, whole, &lanes) } else { Ok(lanes[0]) }
}

/// Regroups the bits of the fields as values of the type `ty`, one for each of `widths`. Each must
/// start within the fields, and any of its bits past the last field are zero.
fn regroup(cx: &mut Operands, mut fields: &[Field], widths: &[u32], ty: Id) -> Result<Vec<Typed>> {
    // `used` counts the bits taken from the first field, and `filled` those put in the result.
    let (mut words, mut used) = (Vec::new(), 0);
    for &width in widths {
        let (mut word, mut filled) = (None, 0);
        while let Some(&Field(source, bits)) = fields.first().filter(|_| filled < width) {
            let part = move_bits(cx, source, used, filled, ty)?;
            word = Some(word.map_or(Ok(part), |low| cx.out.binary(BitwiseOr, low, part))?);
            let taken = (bits - used).min(width - filled);
            (used, filled) = ((used + taken) % bits, filled + taken);
            fields = &fields[usize::from(used == 0)..];
        }
        words.push(low_bits(cx.out, word.expect("no word lies past the last field"), width)?);
    }
    Ok(words)
}

/// Returns a `ty` that has, from bit `to` on, the bits of `source` from bit `from` on.
fn move_bits(cx: &mut Operands, mut source: Typed, from: u32, to: u32, ty: Id) -> Result<Typed> {
    if from > 0 {
        source = cx.out.with_number(ShiftRightLogical, source, from.into())?;
    }
    match (cx.out.kind(source.ty), cx.out.kind(ty)) {
        (Kind::Bool, Kind::Bool) => Ok(source),
        (Kind::Bool, _) => cx.out.bool_to_number(source, ty, 1 << to),
        (_, Kind::Bool) => lowest_bit(cx.out, source),
        _ => {
            let sized = cx.out.resize(source, cx.out.bits(ty), false)?;
            if to > 0 { cx.out.with_number(ShiftLeftLogical, sized, to.into()) } else { Ok(sized) }
        }
    }
}

/// Returns the type of a lane if memory can be accessed lane by lane. It returns `None` for bools
/// and odd integers, which go byte by byte.
fn unit_in_memory<'m>(cx: &mut Operands<'_, 'm>, ty: Type<'m>) -> Result<Option<Id>> {
    let bits = cx.types.lane_bits(cx.out, cx.flavour, ty)?;
    (bits > 1 && !is_odd(bits)).then(|| cx.ty(ty.lane())).transpose()
}

/// Calls `each` for every lane or byte that an access of a `ty` covers, with that unit's number,
/// its pointer and its memory operands.
fn for_units<'m, T>(
    cx: &mut Operands<'_, 'm>,
    access: Instruction<'m>,
    ty: Type<'m>,
    mut each: impl FnMut(&mut Operands<'_, 'm>, usize, Typed, &[u32]) -> Result<T>,
) -> Result<Vec<T>> {
    if access.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
        return Err(unsupported!("SPIR-V's atomics take only numbers of at most 64 bits"));
    }
    let (unit, size) = match unit_in_memory(cx, ty)? {
        Some(unit) => (unit, cx.types.lane_bits(cx.out, cx.flavour, ty)? / 8),
        None => (cx.out.ty(Kind::Int(8))?, 1),
    };
    let first = cx.cast_pointer(access.operands().last().expect("it has a pointer"), unit)?;
    let flags = if access.is_volatile() { MemoryAccess::VOLATILE } else { MemoryAccess::NONE };
    let hints = memory_operands(flags, Some(access.alignment().min(size)));
    let count = cx.module.stored_size_of(ty) as u32 / size;
    let one = |at: u32| {
        let index = cx.out.word(at)?;
        let pointer = cx.out.chain(InBoundsPtrAccessChain, unit, first, &[index.id])?;
        each(cx, at as usize, pointer, &hints)
    };
    (0..count).map(one).collect()
}
