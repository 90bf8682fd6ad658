//! Translates `llvm.memcpy`, `llvm.memmove` and `llvm.memset`.
//!
//! A shader cannot copy untyped bytes, so these become ordinary loads and stores. If the size and
//! the destination are known, there is a load and a store for each of the largest parts of the
//! destination that the range covers, unless those are too many. Otherwise there is a loop over
//! integers:
//!
//! ```text
//! %d : { i32, [2 x float], i32 }
//! memcpy(%d + 4, %s, 12)      a = load [2 x float] at %s;  b = load i32 at %s + 8;
//!                             store a at %d + 4;  store b at %d + 12
//! memcpy(%d, %s, 4 * %n)      for i in 0..%n:  store (load i32 at %s + 4 * i) at %d + 4 * i
//! ```

use std::ops::Range;

use super::access::{self, Access};
use super::addresses::Pointer;
use super::builder::Builder;
use super::divisors::{gcd, low_zeros};
use super::laid_out::{LaidOutType, Parts};
use super::merges;
use super::offsets::{Offset, emit_length};
use super::pointers::Pointers;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Module, Type, Value};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::Opcode;

/// A copy of more parts than this is a loop.
const MAX_UNROLLED: usize = 256;

/// Where a copy's bytes come from.
enum Source<'m> {
    Memory(Box<Pointer<'m>>),
    /// Every byte has this value, which is held in 32 bits.
    Byte(Typed),
    Zero,
}

/// A copy or a fill whose operands have been translated.
struct Transfer<'m> {
    source: Source<'m>,
    destination: Pointer<'m>,
    is_volatile: bool,
}

/// Translates a call of one of these intrinsics, whose `name` is without `llvm.`.
pub fn translate<'m>(
    builder: &mut Builder<'_, 'm>,
    pointers: &mut Pointers<'_, 'm>,
    call: Instruction<'m>,
    name: &str,
) -> Result {
    let [to, from, size, is_volatile] = [0, 1, 2, 3].map(|at| call.operand(at));
    // A global does not really store its handles (see `bindings`), so each one that is copied is
    // made again from its binding, and stored to the destination.
    if let Some(copied) = pointers.resources.bindings.copied_handles(call) {
        for it in copied {
            let place = pointers.handle_place(builder, it.value.ty(), to)?.plus(it.offset);
            let handle = pointers.resources.bindings.stored_in(it.source)?;
            let address = pointers.resources.address(builder, &handle)?;
            place.store(builder, &address.into())?;
        }
        return Ok(());
    }
    let destination = pointers.get(builder, to)?;
    let source = match from.bits() {
        _ if !name.starts_with("memset") => Source::Memory(pointers.get(builder, from)?.into()),
        Some(0) => Source::Zero,
        Some(byte) => Source::Byte(builder.out().word(byte as u32)?),
        None => {
            Source::Byte(builder.operand(from).and_then(|it| builder.out().resize(it, 32, false))?)
        }
    };
    let transfer = Transfer { source, destination, is_volatile: is_volatile.bits() == Some(1) };
    if let Some(parts) = size.bits().and_then(|size| transfer.parts(builder.module, size)) {
        return transfer.emit_unrolled(builder, &parts);
    }
    let (unit, bytes) = (transfer.loop_unit(size), emit_length(builder, size)?);
    let count = builder.out().with_number(Opcode::UDiv, bytes, unit)?;
    // If the ranges may overlap, a move to a higher address must start from the end.
    let mut is_backwards = None;
    if name == "memmove" {
        let sides = [pointers.packed(builder, from)?, pointers.packed(builder, to)?];
        is_backwards = Some(merges::has_lower_offset(builder.out(), sides)?);
    }
    transfer.emit_loop(builder, count, unit, is_backwards)
}

impl<'m> Transfer<'m> {
    /// Returns the `ty` that the source has at an offset.
    fn read(&self, builder: &mut Builder<'_, 'm>, at: &Offset, ty: Type<'m>) -> Result<Typed> {
        let (id, out) = (builder.plain_layout(ty)?.id, builder.out());
        match &self.source {
            Source::Memory(pointer) => {
                let access = Access::new(builder.module, ty, 0, self.is_volatile);
                access::read(builder, &pointer.advanced(at), access)
            }
            Source::Zero => out.constant(Opcode::ConstantNull, id, &[]),
            Source::Byte(byte) if out.kind(id) == Kind::Bool => {
                out.test_number(Opcode::INotEqual, *byte, 0)
            }
            Source::Byte(byte) => {
                let wide = out.resize(*byte, out.bits(id), false)?;
                // This product repeats the byte in every byte of the integer.
                let repeated = out.with_number(Opcode::IMul, wide, 0x0101_0101_0101_0101)?;
                out.cast(repeated, id)
            }
        }
    }

    fn write(
        &self,
        builder: &mut Builder<'_, 'm>,
        at: &Offset,
        ty: Type<'m>,
        value: Typed,
    ) -> Result {
        let access = Access::new(builder.module, ty, 0, self.is_volatile);
        access::write(builder, &self.destination.advanced(at), access, value)
    }

    /// Returns the offset and type of each part of the destination that `size` bytes cover. Returns
    /// None if the copy must be a loop: the destination is not one constant range inside an object,
    /// the parts are too many, or the range covers only some bytes of a scalar.
    fn parts(&self, module: &Module, size: u64) -> Option<Vec<(u64, Type<'m>)>> {
        let [address] = &self.destination.candidates[..] else { return None };
        let range_in = |layout: &LaidOutType, offset: &Offset| {
            let start = u64::try_from(offset.known()?).ok()?;
            // The padding at the end of an element may be copied with it.
            let padded = layout.source.and_then(|ty| module.size_of(ty)).unwrap_or(0);
            Some(start..start.checked_add(size).filter(|&end| end <= padded.max(layout.size))?)
        };
        let anchor = address.anchor.as_ref().map(|it| (&it.layout, &it.offset));
        let mut bases = anchor.into_iter().chain([(address.object.layout()?, &address.offset)]);
        let (layout, range) =
            bases.find_map(|(layout, offset)| Some((layout, range_in(layout, offset)?)))?;
        // `read` can repeat a byte only in a scalar, so such a fill is split into scalars.
        parts_in_range(layout, range, matches!(self.source, Source::Byte(_)))
    }

    fn emit_unrolled(&self, builder: &mut Builder<'_, 'm>, parts: &[(u64, Type<'m>)]) -> Result {
        // The parts leave out any padding, though the copy writes that too.
        let object = &self.destination.candidates[0].object;
        builder.retyping.note_padding(builder.module, object.retypable, true);
        // All are read before any is written, because the ranges may overlap.
        let values = parts.iter().map(|&(at, ty)| self.read(builder, &Offset::of_bytes(at), ty));
        for (value, &(at, ty)) in values.collect::<Result<Vec<_>>>()?.into_iter().zip(parts) {
            self.write(builder, &Offset::of_bytes(at), ty, value)?;
        }
        Ok(())
    }

    /// Returns how many bytes a loop copies at a time: 4, or fewer if the size, an offset or a
    /// scalar on either side is not a multiple of that.
    fn loop_unit(&self, size: Value) -> u64 {
        let mut addresses = Vec::from_iter(&self.destination.candidates);
        if let Source::Memory(pointer) = &self.source {
            addresses.extend(&pointer.candidates);
        }
        addresses.into_iter().fold(gcd(4, 1 << low_zeros(size)), |unit, address| {
            let granularity = address.object.layout().map_or(0, |it| it.granularity);
            gcd(gcd(unit, granularity), address.offset.divisor())
        })
    }

    /// Emits a loop that copies `count` integers of `unit` bytes. `is_backwards` is a bool that
    /// says at run time whether to start from the end. Without it, the loop always runs forwards.
    fn emit_loop(
        &self,
        builder: &mut Builder<'_, 'm>,
        count: Typed,
        unit: u64,
        is_backwards: Option<Typed>,
    ) -> Result {
        let last =
            is_backwards.map(|_| builder.out().with_number(Opcode::ISub, count, 1)).transpose()?;
        let ty = builder.module.integer_type(unit as u32 * 8);
        builder.counted_loop(count, |builder, mut index| {
            if let Some((is_backwards, last)) = is_backwards.zip(last) {
                let mirrored = builder.out().binary(Opcode::ISub, last, index)?;
                index = builder.out().select(is_backwards, mirrored, index)?;
            }
            let at = Offset::multiple(builder, index, unit);
            let value = self.read(builder, &at, ty)?;
            self.write(builder, &at, ty, value)
        })
    }
}

/// Returns the largest parts of `whole` that make up a range of its bytes, each with its offset
/// from the start of the range. Returns None if a scalar is cut, or if there are too many.
fn parts_in_range<'m>(
    whole: &LaidOutType<'m>,
    range: Range<u64>,
    only_scalars: bool,
) -> Option<Vec<(u64, Type<'m>)>> {
    let (mut parts, mut pending) = (Vec::new(), vec![(0, whole)]);
    while let Some((start, layout)) = pending.pop() {
        let end = start + layout.size;
        let is_covered = range.start <= start && end <= range.end && layout.mirrors_plain;
        let is_scalar = |ty: Type| matches!(layout.parts, Parts::None) && ty.lanes().is_none();
        match (&layout.parts, layout.source) {
            _ if end <= range.start || range.end <= start => {}
            (_, Some(ty)) if is_covered && (!only_scalars || is_scalar(ty)) => {
                parts.push((start - range.start, ty))
            }
            (Parts::Members(members), _) => {
                pending.extend(members.iter().rev().map(|it| (start + it.offset, &*it.layout)))
            }
            (Parts::Elements { element, stride, .. }, _) => {
                let first = range.start.saturating_sub(start) / stride;
                let touched = first..(range.end.min(end) - start).div_ceil(*stride);
                if touched.end - touched.start > MAX_UNROLLED as u64 {
                    return None;
                }
                pending.extend(touched.rev().map(|at| (start + at * stride, &**element)));
            }
            (Parts::None, _) => return None,
        }
        if parts.len() > MAX_UNROLLED {
            return None;
        }
    }
    Some(parts)
}
