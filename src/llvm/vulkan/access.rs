//! Loads and stores. One that is not of just what is there is made of the parts that are.

use khronos::{MemoryAccess, MemorySemantics, StorageClass};
use smallvec::SmallVec;

use super::Shader;
use super::locate::{Goal, Spot};
use super::offsets::{Offset, gcd};
use super::pointers::{Address, Pointer};
use super::shapes::{Parts, Placement, Shape};
use super::types::is_reference;
use super::variables::Content;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Ordering, Type, Value};
use crate::llvm::select::{memory_operands, odd_width};
use crate::spirv::module::{Kind, Typed, ids};
use crate::spirv::words::{Id, Opcode};

/// How memory is to be accessed.
#[derive(Clone, Copy)]
pub struct Access<'m> {
    pub goal: Goal<'m>,
    flags: MemoryAccess,
    /// Set for each address that it is made at.
    class: StorageClass,
    chain: Opcode,
    /// Whether the host may have it at another offset than LLVM does.
    is_moved: bool,
}

impl Access<'_> {
    fn at(self, address: &Address, usual_chain: Opcode) -> Self {
        let object = &*address.object;
        let is_moved = matches!(&object.content, Content::Memory(it) if it.host_size.is_some());
        Self { class: object.class, chain: address.chain.unwrap_or(usual_chain), is_moved, ..self }
    }

    fn operands(self, ids: &[Id]) -> SmallVec<[u32; 4]> {
        let alignment = Some(self.goal.alignment as u32).filter(|&it| it > 0);
        ids.iter().copied().chain(memory_operands(self.flags, alignment)).collect()
    }
}

impl<'m> Shader<'_, 'm> {
    pub(super) fn access(&self, ty: Type<'m>, alignment: u32, is_volatile: bool) -> Access<'m> {
        let goal = Goal { ty, size: self.module.stored_size_of(ty), alignment: alignment.into() };
        let flags = if is_volatile { MemoryAccess::VOLATILE } else { MemoryAccess::NONE };
        let (class, chain) = (StorageClass::Function, Opcode::AccessChain);
        Access { goal, flags, class, chain, is_moved: false }
    }

    /// For a part of what `whole` accesses.
    fn part_access(&self, whole: Access<'m>, ty: Type<'m>, offset: u64) -> Access<'m> {
        let alignment = whole.goal.alignment.min(1 << offset.trailing_zeros().min(31));
        Access { goal: Goal { ty, size: self.module.stored_size_of(ty), alignment }, ..whole }
    }

    pub(super) fn load(&mut self, load: Instruction<'m>) -> Result<Typed> {
        if load.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
            return self.atomic(load);
        }
        let pointer = self.pointer(load.operand(0))?;
        let access = self.access(load.value().ty(), load.alignment(), load.is_volatile());
        let Some((bits, pieces)) = self.odd_pieces(load.value(), &pointer, access) else {
            return self.read(&pointer, access);
        };
        let parts = pieces.iter().map(|(pointer, access)| self.read(pointer, *access));
        parts.collect::<Result<Vec<_>>>().and_then(|it| self.select.join_integer(&it, bits))
    }

    pub(super) fn store(&mut self, store: Instruction<'m>) -> Result {
        let ty = store.operand(0).ty();
        if is_reference(ty) {
            return self.store_reference(store);
        }
        if store.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
            return self.atomic(store).map(drop);
        }
        let (value, pointer) = (self.operand(store.operand(0))?, self.pointer(store.operand(1))?);
        let access = self.access(ty, store.alignment(), store.is_volatile());
        let Some((bits, pieces)) = self.odd_pieces(store.operand(0), &pointer, access) else {
            return self.write(&pointer, access, value);
        };
        let part = self.select.ty(pieces[0].1.goal.ty)?;
        let mut parts = self.select.split_integer(value, bits, part)?.into_iter().zip(pieces);
        parts.try_for_each(|(part, (pointer, access))| self.write(&pointer, access, part))
    }

    /// LLVM's optimiser may move a struct as one integer, such as an i96. Gives its width, and equal pieces.
    fn odd_pieces(
        &self,
        value: Value<'m>,
        pointer: &Pointer<'m>,
        whole: Access<'m>,
    ) -> Option<(u32, Vec<(Pointer<'m>, Access<'m>)>)> {
        let bits = odd_width(value).filter(|bits| bits % 8 == 0 && value.ty().lanes().is_none())?;
        let unit = gcd(whole.goal.size, 4);
        let ty = self.module.integer_type(unit as u32 * 8);
        let piece = |at: u64| {
            (pointer.advanced(&Offset::default().plus(at as i64)), self.part_access(whole, ty, at))
        };
        Some((bits, (0..whole.goal.size).step_by(unit as usize).map(piece).collect()))
    }

    pub(super) fn read(&mut self, pointer: &Pointer<'m>, access: Access<'m>) -> Result<Typed> {
        let ty = self.select.ty(access.goal.ty)?;
        let loaded = self.each_option(pointer, &mut |this, address| {
            if let Content::Image(_) = address.object.content {
                return this.read_texel(address, ty).map(Some);
            }
            let spot = this.start(address, access.goal.size)?;
            this.read_at(spot, access.at(address, Opcode::AccessChain)).map(Some)
        })?;
        loaded.map_or_else(|| self.select.out.constant(Opcode::Undef, ty, &[]), Ok)
    }

    pub(super) fn write(
        &mut self,
        pointer: &Pointer<'m>,
        access: Access<'m>,
        value: Typed,
    ) -> Result {
        let done = self.each_option(pointer, &mut |this, address| {
            let class = address.object.class;
            match class {
                _ if matches!(address.object.content, Content::Image(_)) => {
                    this.write_texel(address, value)?
                }
                StorageClass::Uniform | StorageClass::PushConstant | StorageClass::Input => {
                    // Of several objects, it cannot be this one.
                    pointer
                        .choice
                        .ok_or_else(|| untyped!("a shader cannot write to {class:?} storage"))?;
                }
                _ => {
                    let spot = this.start(address, access.goal.size)?;
                    this.write_at(spot, access.at(address, Opcode::InBoundsAccessChain), value)?;
                }
            }
            Ok(None)
        });
        done.map(drop)
    }

    fn read_at(&mut self, spot: Spot<'m>, access: Access<'m>) -> Result<Typed> {
        let loaded = self
            .descend(spot, access.goal, &mut |this, spot| this.read_part(spot, access).map(Some))?;
        Ok(loaded.expect("every way gives a value"))
    }

    fn write_at(&mut self, spot: Spot<'m>, access: Access<'m>, value: Typed) -> Result {
        self.descend(spot, access.goal, &mut |this, spot| {
            this.write_part(spot, access, value).map(|()| None)
        })
        .map(drop)
    }

    fn read_part(&mut self, spot: Spot<'m>, access: Access<'m>) -> Result<Typed> {
        let wanted = self.shape(access.goal.ty, Placement::Plain)?;
        let relation = self.relate(&spot, access, &wanted);
        if relation == Relation::Hole {
            return self.select.out.constant(Opcode::ConstantNull, wanted.id, &[]);
        }
        if relation == Relation::Apart {
            let mut parts = Vec::new();
            for (offset, ty) in self.split(&wanted)? {
                parts.push(self.read_at(spot.plus(offset), self.part_access(access, ty, offset))?);
            }
            return self.join(&wanted, &parts);
        }
        let pointer = self.reach(&spot, access.chain)?;
        let whole = self.select.out.op(
            Opcode::Load,
            spot.shape.id,
            &self.whole_operands(access, &spot, &[pointer.id]),
        )?;
        match relation {
            Relation::Same => self.convert_layout(whole, &spot.shape, &wanted),
            Relation::Bools => self.select.out.test_number(Opcode::INotEqual, whole, 0),
            Relation::Shorter => {
                let lanes = 0..self.select.out.lanes(wanted.id).1;
                let operands = Vec::from_iter([whole.id; 2].into_iter().chain(lanes));
                self.select.out.op(Opcode::VectorShuffle, wanted.id, &operands)
            }
            Relation::Bits => {
                let (bits, shift) = (self.select.out.bits_of(whole)?, self.bit_position(&spot)?);
                let low = self.select.out.binary(Opcode::ShiftRightLogical, bits, shift)?;
                self.select.out.low_bits_as(low, wanted.id)
            }
            _ => self.select.out.reinterpret(whole, wanted.id),
        }
    }

    fn write_part(&mut self, spot: Spot<'m>, access: Access<'m>, value: Typed) -> Result {
        let given = self.shape(access.goal.ty, Placement::Plain)?;
        // Other invocations may be writing the rest of a vector or a word.
        let is_shared =
            matches!(access.class, StorageClass::StorageBuffer | StorageClass::Workgroup);
        let relation = match self.relate(&spot, access, &given) {
            Relation::Hole => return Ok(()),
            Relation::Shorter if is_shared => Relation::Apart,
            other => other,
        };
        if relation == Relation::Apart {
            for ((offset, ty), number) in self.split(&given)?.into_iter().zip(0..) {
                let part = self.take_part(&given, value, number)?;
                self.write_at(spot.plus(offset), self.part_access(access, ty, offset), part)?;
            }
            return Ok(());
        }
        let (pointer, ty) = (self.reach(&spot, access.chain)?, spot.shape.id);
        let operands = self.whole_operands(access, &spot, &[pointer.id]);
        let whole = match relation {
            Relation::Same => self.convert_layout(value, &given, &spot.shape)?,
            Relation::Bools => self.select.out.bool_to_number(value, ty, 1)?,
            Relation::Shorter => {
                let out = &mut *self.select.out;
                let old = out.op(Opcode::Load, ty, &operands)?;
                (0..out.lanes(value.ty).1).try_fold(old, |vector, lane| {
                    let new = out.extract(value, &[lane])?;
                    out.op(Opcode::CompositeInsert, ty, &[new.id, vector.id, lane])
                })?
            }
            Relation::Bits => {
                let [kept, new] = self.masks(&spot, value, given.size)?;
                // Only a word can stand for several narrow elements.
                if is_shared && self.select.out.kind(ty) == Kind::Int(32) {
                    return self.write_shared_bits(pointer, [kept, new]);
                }
                let old = self
                    .select
                    .out
                    .op(Opcode::Load, ty, &operands)
                    .and_then(|it| self.select.out.bits_of(it))?;
                let cleared = self.select.out.binary(Opcode::BitwiseAnd, old, kept)?;
                self.select
                    .out
                    .binary(Opcode::BitwiseOr, cleared, new)
                    .and_then(|it| self.select.out.low_bits_as(it, ty))?
            }
            _ => self.select.out.reinterpret(value, ty)?,
        };
        self.select
            .out
            .statement(Opcode::Store, &self.whole_operands(access, &spot, &[pointer.id, whole.id]))
    }

    /// What is known of the goal's alignment holds for the spot only if they start together.
    /// It is only a hint, with which Mesa 22 miscompiles an access to a lane in a buffer.
    fn whole_operands(&self, mut access: Access, spot: &Spot, ids: &[Id]) -> SmallVec<[u32; 4]> {
        if spot.rest.known() != Some(0) || spot.shape.is_buffers_lane {
            access.goal.alignment = 0;
        } else if access.is_moved {
            access.goal.alignment = access.goal.alignment.min(spot.shape.widest);
        }
        access.operands(ids)
    }

    fn relate(&self, spot: &Spot<'m>, access: Access, goal: &Shape<'m>) -> Relation {
        let (out, there) = (&*self.select.out, &*spot.shape);
        let is_number =
            |shape: &Shape| matches!(out.lane_kind(shape.id), Kind::Int(_) | Kind::Float(_));
        let is_scalar = |shape: &Shape| {
            matches!(out.kind(shape.id), Kind::Bool | Kind::Int(_) | Kind::Float(_))
        };
        let at = spot.rest.known();
        let is_inside = at.map_or(spot.cannot_straddle(access.goal, there.size), |at| {
            at >= 0 && at as u64 + goal.size <= there.size
        });
        match at {
            _ if spot.is_hole => Relation::Hole,
            Some(0) if there.stands_for_bools && there.source == goal.source => Relation::Bools,
            _ if there.stands_for_bools => Relation::Apart,
            Some(0)
                if there.source == goal.source && there.mirrors_plain || there.id == goal.id =>
            {
                Relation::Same
            }
            Some(0)
                if there.size == goal.size
                    && (is_number(there) && is_number(goal)
                        || is_scalar(there) && is_scalar(goal)) =>
            {
                Relation::Cast
            }
            Some(0)
                if is_inside
                    && out.lanes(goal.id).1 > 1
                    && out.lanes(goal.id).0 == out.lanes(there.id).0 =>
            {
                Relation::Shorter
            }
            _ if is_inside && is_scalar(there) && is_scalar(goal) => Relation::Bits,
            _ => Relation::Apart,
        }
    }

    /// Each part's offset and type. A number's parts are its halves.
    fn split(&self, shape: &Shape<'m>) -> Result<Vec<(u64, Type<'m>)>> {
        let source = |part: &Shape<'m>| part.source.expect("only a block has no source");
        match &shape.parts {
            Parts::Members(members) => {
                Ok(members.iter().map(|it| (it.offset, source(&it.shape))).collect())
            }
            Parts::Row { element, length, stride } => {
                let length = length.unwrap_or(0).min(super::locate::MAX_PIECES as u64 + 1);
                Ok((0..length).map(|at| (at * stride, source(element))).collect())
            }
            Parts::None if self.select.out.bits(shape.id) > 8 => {
                let half = self.module.integer_type(shape.size as u32 * 4);
                Ok(vec![(0, half), (shape.size / 2, half)])
            }
            Parts::None => {
                Err(untyped!("a shader cannot take what is there for {}", source(shape)))
            }
        }
    }

    fn join(&mut self, shape: &Shape<'m>, parts: &[Typed]) -> Result<Typed> {
        let out = &mut *self.select.out;
        let (Parts::None, &[low, high]) = (&shape.parts, parts) else {
            return out.op(Opcode::CompositeConstruct, shape.id, &ids(parts));
        };
        let pair = out.ty(Kind::Vector(low.ty, 2))?;
        out.op(Opcode::CompositeConstruct, pair, &[low.id, high.id])
            .and_then(|it| out.cast(it, shape.id))
    }

    fn take_part(&mut self, shape: &Shape<'m>, mut whole: Typed, number: u32) -> Result<Typed> {
        let out = &mut *self.select.out;
        if let Parts::None = shape.parts {
            let half = out.ty(Kind::Int(out.bits(shape.id) / 2))?;
            whole = out.ty(Kind::Vector(half, 2)).and_then(|pair| out.cast(whole, pair))?;
        }
        out.extract(whole, &[number])
    }

    fn bit_position(&mut self, spot: &Spot<'m>) -> Result<Typed> {
        match spot.rest.known() {
            Some(bytes) => self.select.out.word(bytes as u32 * 8),
            None => {
                self.sum(&spot.rest).and_then(|it| self.select.out.with_number(Opcode::IMul, it, 8))
            }
        }
    }

    /// For writing `size` bytes of a number: the bits to keep, and those to set.
    fn masks(&mut self, spot: &Spot<'m>, value: Typed, size: u64) -> Result<[Typed; 2]> {
        let (bits, shift, out) =
            (self.select.out.bits_of(value)?, self.bit_position(spot)?, &mut *self.select.out);
        let new = out.resize(bits, spot.shape.size as u32 * 8, false)?;
        let ones = out.number(new.ty, u64::MAX >> (64 - 8 * size))?;
        let changed = out.binary(Opcode::ShiftLeftLogical, ones, shift)?;
        Ok([
            out.op(Opcode::Not, new.ty, &[changed.id])?,
            out.binary(Opcode::ShiftLeftLogical, new, shift)?,
        ])
    }

    fn write_shared_bits(&mut self, pointer: Typed, [kept, new]: [Typed; 2]) -> Result {
        let (class, ty) = self.select.out.pointer(pointer.ty)?;
        let out = &mut *self.select.out;
        let (scope, relaxed) = (
            out.word(super::atomics::widest_scope(class) as u32)?,
            out.word(MemorySemantics::RELAXED.bits())?,
        );
        out.atomic(Opcode::AtomicAnd, ty, &ids(&[pointer, scope, relaxed, kept]))?;
        out.atomic(Opcode::AtomicOr, ty, &ids(&[pointer, scope, relaxed, new])).map(drop)
    }
}

/// What is accessed, to the smallest part that has it all.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Hole,
    /// But for layout.
    Same,
    /// Bools, where there are integers for them.
    Bools,
    /// Numbers of the same size.
    Cast,
    /// A vector's first lanes.
    Shorter,
    /// Some of a number's bytes.
    Bits,
    /// None of those, so it must be split.
    Apart,
}
