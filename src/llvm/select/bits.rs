//! Casts, loads and stores of the values that SPIR-V has no type for: split vectors and odd integers.
//!
//! LangRef lays such a value out as its lanes' bits with no gaps, the first lane lowest. So each side
//! is cut into *fields* of at most 64 bits, and the fields of one are regrouped as those of the other.

use khronos::MemoryAccess;

use super::Selector;
use super::memory::memory_operands;
use super::odd_integers::is_odd;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Ordering, Shape, Type, Value};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode, Opcode::*};

/// So many bits in a bool or an integer, whose other bits are zero.
#[derive(Clone, Copy)]
struct Field(Typed, u32);

impl<'m> Selector<'_, 'm> {
    pub(super) fn regroup_bits(&mut self, cast: Instruction<'m>) -> Result<Typed> {
        let fields = self.fields_of(cast.operand(0))?;
        self.value_from(&fields, cast.value())
    }

    pub(super) fn lane_bits(&mut self, ty: Type<'m>) -> Result<u32> {
        match ty.lane().shape() {
            Shape::Int(bits) => Ok(bits),
            Shape::Pointer(_) => Ok(self.out.pointer_bits),
            _ => self.ty(ty.lane()).map(|it| self.out.bits(it)),
        }
    }

    fn fields_of(&mut self, value: Value<'m>) -> Result<Vec<Field>> {
        let (bits, mut fields) = (self.lane_bits(value.ty())?, Vec::new());
        for lane in self.lanes_of(value)? {
            match bits {
                1 => fields.push(Field(lane, 1)),
                ..=64 => fields.push(Field(self.out.bits_of(lane)?, bits)),
                _ => {
                    fields.push(Field(self.out.extract(lane, &[0])?, 64));
                    fields.push(Field(self.out.extract(lane, &[1])?, bits - 64));
                }
            }
        }
        Ok(fields)
    }

    /// Gives what has the type of `like`.
    fn value_from(&mut self, fields: &[Field], like: Value<'m>) -> Result<Typed> {
        let (bits, count) = (self.lane_bits(like.ty())?, like.ty().lanes());
        let whole = self.type_of(like)?;
        let lane = if count.is_some() { self.out.part_type(whole, &[0])? } else { whole };
        let word = if bits == 1 { lane } else { self.carrier(bits.min(64))? };
        let widths = if bits > 64 { vec![64, bits - 64] } else { vec![bits] };
        let words = self.regroup(fields, &widths.repeat(count.unwrap_or(1) as usize), word)?;
        let join = |words: &[Typed]| match *words {
            [low, high] => self.out.op(CompositeConstruct, lane, &[low.id, high.id]),
            _ => self.out.cast(words[0], lane),
        };
        let lanes: Vec<_> = words.chunks(widths.len()).map(join).collect::<Result<_>>()?;
        if count.is_some() { self.join_lanes(whole, &lanes) } else { Ok(lanes[0]) }
    }

    /// The same bits in words of type `ty`, which hold so many each. Past the last field they are zero.
    fn regroup(&mut self, mut fields: &[Field], widths: &[u32], ty: Id) -> Result<Vec<Typed>> {
        let (mut words, mut used) = (Vec::new(), 0);
        for &width in widths {
            let (mut word, mut filled) = (None, 0);
            while let Some(&Field(source, bits)) = fields.first().filter(|_| filled < width) {
                let part = self.moved_bits(source, used, filled, ty)?;
                word = Some(word.map_or(Ok(part), |low| self.out.binary(BitwiseOr, low, part))?);
                let taken = (bits - used).min(width - filled);
                (used, filled) = ((used + taken) % bits, filled + taken);
                fields = &fields[usize::from(used == 0)..];
            }
            words.push(self.low_bits(word.expect("no word lies past the last field"), width)?);
        }
        Ok(words)
    }

    /// The bits of `source` from one place on, at another place in a `ty`.
    fn moved_bits(&mut self, mut source: Typed, from: u32, to: u32, ty: Id) -> Result<Typed> {
        if from > 0 {
            source = self.out.with_number(ShiftRightLogical, source, from.into())?;
        }
        match (self.out.kind(source.ty), self.out.kind(ty)) {
            (Kind::Bool, Kind::Bool) => Ok(source),
            (Kind::Bool, _) => self.out.bool_to_number(source, ty, 1 << to),
            (_, Kind::Bool) => {
                self.low_bits(source, 1).and_then(|bit| self.out.test_number(INotEqual, bit, 0))
            }
            _ => {
                let sized = self.out.resize(source, self.out.bits(ty), false)?;
                if to > 0 {
                    self.out.with_number(ShiftLeftLogical, sized, to.into())
                } else {
                    Ok(sized)
                }
            }
        }
    }

    /// None if its lanes are not whole numbers of a size that SPIR-V has, so that it goes by bytes.
    fn unit_in_memory(&mut self, ty: Type<'m>) -> Result<Option<Id>> {
        let bits = self.lane_bits(ty)?;
        (bits > 1 && !is_odd(bits)).then(|| self.ty(ty.lane())).transpose()
    }

    /// Calls `each` with the opcode's operands for every unit that an access of a `ty` covers.
    fn for_units<T>(
        &mut self,
        access: Instruction<'m>,
        ty: Type<'m>,
        mut each: impl FnMut(&mut Self, usize, Typed, &[u32]) -> Result<T>,
    ) -> Result<Vec<T>> {
        if access.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
            return Err(untyped!("SPIR-V's atomics take only numbers of at most 64 bits"));
        }
        let (unit, size) = match self.unit_in_memory(ty)? {
            Some(unit) => (unit, self.lane_bits(ty)? / 8),
            None => (self.out.ty(Kind::Int(8))?, 1),
        };
        let first = self.pointer_to(access.operands().last().expect("it has a pointer"), unit)?;
        let flags = if access.is_volatile() { MemoryAccess::VOLATILE } else { MemoryAccess::NONE };
        let hints = memory_operands(flags, Some(access.alignment().min(size)));
        let count = self.module.stored_size_of(ty) as u32 / size;
        let one = |at: u32| {
            let index = self.out.word(at)?;
            let pointer = self.out.chain(InBoundsPtrAccessChain, unit, first, &[index.id])?;
            each(self, at as usize, pointer, &hints)
        };
        (0..count).map(one).collect()
    }

    pub(super) fn load_in_parts(&mut self, load: Instruction<'m>) -> Result<Typed> {
        let (result, whole) = (load.value(), self.type_of(load.value())?);
        let units = self.for_units(load, result.ty(), |this, _, pointer, hints| {
            this.out.op(Load, this.out.pointer(pointer.ty)?.1, &[&[pointer.id], hints].concat())
        })?;
        match self.unit_in_memory(result.ty())? {
            Some(_) => self.join_lanes(whole, &units),
            None => self.value_from(&Vec::from_iter(units.iter().map(|&it| Field(it, 8))), result),
        }
    }

    pub(super) fn store_in_parts(&mut self, store: Instruction<'m>) -> Result {
        let value = store.operand(0);
        let units = if self.unit_in_memory(value.ty())?.is_some() {
            self.lanes_of(value)?
        } else {
            let (fields, byte) = (self.fields_of(value)?, self.out.ty(Kind::Int(8))?);
            self.regroup(&fields, &vec![8; self.module.stored_size_of(value.ty()) as usize], byte)?
        };
        let stored = self.for_units(store, value.ty(), |this, at, pointer, hints| {
            let unit = this.out.cast(units[at], this.out.pointer(pointer.ty)?.1)?;
            this.out.statement(Opcode::Store, &[&[pointer.id, unit.id], hints].concat())
        });
        stored.map(drop)
    }
}
