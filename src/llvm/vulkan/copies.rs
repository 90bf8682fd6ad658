//! `memcpy`, `memmove` and `memset`, and values that pass between two layouts.

use khronos::LoopControl;

use super::Shader;
use super::locate::MAX_PIECES;
use super::offsets::{Offset, gcd, low_zeros};
use super::pointers::Pointer;
use super::shapes::{Parts, Placement, Shape};
use super::variables::Content;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Type};
use crate::spirv::module::{Kind, Typed, ids};
use crate::spirv::words::Opcode;

/// A copy of more parts than this is a loop.
const MAX_UNROLLED: usize = 256;

/// Where a copy's bytes come from.
enum Source<'m> {
    Memory(Box<Pointer<'m>>),
    /// Each is this.
    Byte(Typed),
    Zero,
}

impl<'m> Shader<'_, 'm> {
    pub(super) fn convert_layout(
        &mut self,
        value: Typed,
        from: &Shape<'m>,
        to: &Shape<'m>,
    ) -> Result<Typed> {
        if from.id == to.id {
            return Ok(value);
        }
        if self.select.out.may_use(4) {
            return self.select.out.op(Opcode::CopyLogical, to.id, &[value.id]);
        }
        let pairs = match (&from.parts, &to.parts) {
            (Parts::Members(from), Parts::Members(to)) => {
                Vec::from_iter(from.iter().zip(to).map(|(a, b)| (&a.shape, &b.shape)))
            }
            (
                Parts::Row { element: from, length: Some(length), .. },
                Parts::Row { element: to, .. },
            ) => {
                vec![(from, to); (*length).min(MAX_PIECES as u64 + 1) as usize]
            }
            _ => return Ok(value),
        };
        self.body.pieces += pairs.len();
        if self.body.pieces > MAX_PIECES {
            return Err(untyped!(
                "a copy between layouts passes the limit of {MAX_PIECES} members; use SPIR-V 1.4"
            ));
        }
        let mut parts = Vec::new();
        for ((from, to), number) in pairs.into_iter().zip(0..) {
            let part = self.select.out.extract(value, &[number])?;
            parts.push(self.convert_layout(part, from, to)?);
        }
        self.select.out.op(Opcode::CompositeConstruct, to.id, &ids(&parts))
    }

    pub(super) fn move_bytes(&mut self, call: Instruction<'m>, name: &str) -> Result {
        if self.copy_handles(call)? {
            return Ok(());
        }
        let (target, given) = (self.pointer(call.operand(0))?, call.operand(1));
        let source = match given.bits() {
            _ if !name.starts_with("memset") => Source::Memory(self.pointer(given)?.into()),
            Some(0) => Source::Zero,
            Some(byte) => Source::Byte(self.select.out.word(byte as u32)?),
            None => Source::Byte(
                self.operand(given).and_then(|it| self.select.out.resize(it, 32, false))?,
            ),
        };
        let is_volatile = call.operand(3).bits() == Some(1);
        let parts = call
            .operand(2)
            .bits()
            .and_then(|size| self.parts_to_copy(&target, size, matches!(source, Source::Byte(_))));
        let Some(parts) = parts else {
            return self.copy_in_loop(call, name == "memmove", &source, &target);
        };
        // All are read before any is written, as they may overlap.
        let at = |bytes: u64| Offset::default().plus(bytes as i64);
        let values =
            parts.iter().map(|&(offset, ty)| self.fetch(&source, &at(offset), ty, is_volatile));
        for (value, (offset, ty)) in values.collect::<Result<Vec<_>>>()?.into_iter().zip(parts) {
            self.write(&target.advanced(&at(offset)), self.access(ty, 0, is_volatile), value)?;
        }
        Ok(())
    }

    fn fetch(
        &mut self,
        source: &Source<'m>,
        at: &Offset,
        ty: Type<'m>,
        is_volatile: bool,
    ) -> Result<Typed> {
        let id = self.shape(ty, Placement::Plain)?.id;
        let out = &mut *self.select.out;
        match source {
            Source::Memory(pointer) => {
                self.read(&pointer.advanced(at), self.access(ty, 0, is_volatile))
            }
            Source::Zero => out.constant(Opcode::ConstantNull, id, &[]),
            Source::Byte(byte) if out.kind(id) == Kind::Bool => {
                out.test_number(Opcode::INotEqual, *byte, 0)
            }
            Source::Byte(byte) => {
                let wide = out.resize(*byte, out.bits(id), false)?;
                out.with_number(Opcode::IMul, wide, u64::MAX / 0xff).and_then(|it| out.cast(it, id))
            }
        }
    }

    /// The largest parts of the target that the first `size` bytes are made of, with their offsets.
    /// None if they are too many or not known, or if the range ends inside a number.
    fn parts_to_copy(
        &self,
        target: &Pointer<'m>,
        size: u64,
        only_scalars: bool,
    ) -> Option<Vec<(u64, Type<'m>)>> {
        let [address] = &target.options[..] else { return None };
        let Content::Memory(whole) = &address.object.content else { return None };
        let within = |(shape, rest): (&'_ Shape<'m>, &Offset)| {
            let start = u64::try_from(rest.known()?).ok()?;
            // The padding at the end of an element may be copied with it.
            let room =
                shape.source.and_then(|ty| self.module.size_of(ty)).unwrap_or(0).max(shape.size);
            Some(start..start.checked_add(size).filter(|&end| end <= room)?)
        };
        let starts = address
            .near
            .iter()
            .map(|it| (&*it.shape, &it.rest))
            .chain([(&**whole, &address.offset)]);
        let (shape, range) =
            starts.into_iter().find_map(|start| Some((start.0, within(start)?)))?;
        let (mut parts, mut pending) = (Vec::new(), vec![(0, shape)]);
        while let Some((start, shape)) = pending.pop() {
            let (end, is_scalar) = (start + shape.size, matches!(shape.parts, Parts::None));
            match (&shape.parts, shape.source) {
                _ if end <= range.start || range.end <= start => {}
                (_, Some(ty))
                    if range.start <= start
                        && end <= range.end
                        && shape.mirrors_plain
                        && (is_scalar || !only_scalars) =>
                {
                    parts.push((start - range.start, ty))
                }
                (Parts::Members(members), _) => {
                    pending.extend(members.iter().rev().map(|it| (start + it.offset, &*it.shape)))
                }
                (Parts::Row { element, stride, .. }, _) => {
                    let touched = range.start.saturating_sub(start) / stride
                        ..(range.end.min(end) - start).div_ceil(*stride);
                    (touched.end - touched.start <= MAX_UNROLLED as u64).then_some(())?;
                    pending.extend(touched.rev().map(|at| (start + at * stride, &**element)));
                }
                (Parts::None, _) => return None,
            }
            (parts.len() <= MAX_UNROLLED).then_some(())?;
        }
        Some(parts)
    }

    /// A word at a time, or less if either side has smaller numbers.
    fn copy_in_loop(
        &mut self,
        call: Instruction<'m>,
        may_overlap: bool,
        source: &Source<'m>,
        target: &Pointer<'m>,
    ) -> Result {
        let (size, mut addresses) = (call.operand(2), Vec::from_iter(&target.options));
        if let Source::Memory(pointer) = source {
            addresses.extend(&pointer.options);
        }
        let mut unit = gcd(4, 1 << low_zeros(size));
        for address in addresses {
            let grain =
                if let Content::Memory(shape) = &address.object.content { shape.grain } else { 0 };
            unit = [grain, address.offset.step(), address.offset.fixed.unsigned_abs()]
                .into_iter()
                .fold(unit, gcd);
        }
        let count = self.scaled(size, 1).and_then(|bytes| self.sum(&bytes))?;
        let count = self.select.out.with_number(Opcode::UDiv, count, unit)?;
        let mut backwards = None;
        if may_overlap {
            let [from, to] = [self.pack(call.operand(1))?, self.pack(call.operand(0))?];
            let out = &mut *self.select.out;
            let is_lower = out.test(Opcode::ULessThan, &[from, to])?;
            backwards = Some((
                out.extract(is_lower, &[super::merges::OFFSET])?,
                out.with_number(Opcode::ISub, count, 1)?,
            ));
        }
        let (ty, is_volatile) =
            (self.module.integer_type(unit as u32 * 8), call.operand(3).bits() == Some(1));
        self.repeat(count, |this, mut index| {
            if let Some((is_backwards, last)) = backwards {
                let mirrored = this.select.out.binary(Opcode::ISub, last, index)?;
                index = this.select.out.select(is_backwards, mirrored, index)?;
            }
            let at = this.multiple(index, unit);
            let value = this.fetch(source, &at, ty, is_volatile)?;
            this.write(&target.advanced(&at), this.access(ty, 0, is_volatile), value)
        })
    }

    /// Emits `body` in a loop that counts from zero up to `count`.
    fn repeat(&mut self, count: Typed, body: impl FnOnce(&mut Self, Typed) -> Result) -> Result {
        let [header, inside, latch, after, next] =
            std::array::from_fn(|_| self.select.out.module.new_id());
        let (zero, one, before) =
            (self.select.out.word(0)?, self.select.out.word(1)?, self.body.label);
        self.jump_to(header)?;
        let out = &mut *self.select.out;
        let counter = out.op(Opcode::Phi, count.ty, &[zero.id, before, next, latch])?;
        let goes_on = out.test(Opcode::ULessThan, &[counter, count])?;
        out.statement(Opcode::LoopMerge, &[after, latch, LoopControl::NONE.bits()])?;
        out.statement(Opcode::BranchConditional, &[goes_on.id, inside, after])?;
        self.open(inside)?;
        body(self, counter)?;
        self.jump_to(latch)?;
        self.select.out.statement(Opcode::IAdd, &[count.ty, next, counter.id, one.id])?;
        self.select.out.statement(Opcode::Branch, &[header])?;
        self.open(after)
    }
}
