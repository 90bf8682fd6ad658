//! Turns a byte offset into the indices of an access chain.
//!
//! A [`Cursor`] starts at a variable and walks down its [`LaidOutType`], one index at a time, until
//! it is at the smallest part that holds all of the access.
//!
//! LLVM's optimiser forgets which member an index was for: `s.b[i - 1]` may become a step from
//! `s.a`. So where an offset that is not constant could lead into several members, a branch
//! decides:
//!
//! ```text
//! %s : { [2 x i32], [2 x i32] }        if (4 * %i < 8)  load %s[0][%i]
//! load i32 at %s + 4 * %i              else             load %s[1][%i - 2]
//! ```

use std::rc::Rc;

use khronos::Decoration;
use smallvec::SmallVec;

use super::addresses::{Address, Anchor};
use super::builder::{Builder, MAX_PIECES};
use super::divisors::gcd;
use super::laid_out::{LaidOutType, Member, Parts};
use super::offsets::Offset;
use super::retyping::Retypable;
use crate::llvm::Result;
use crate::llvm::ir::{Type, Value};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode};

/// What a cursor is looking for: the bytes that an instruction accesses, and their type.
#[derive(Clone, Copy)]
pub struct Goal<'m> {
    pub ty: Type<'m>,
    pub size: u64,
    /// Zero if it is not known.
    pub alignment: u64,
}

/// An access chain that is being built.
#[derive(Clone)]
pub struct Cursor<'m> {
    base: Typed,
    indices: SmallVec<[Id; 4]>,
    /// The part that the indices so far lead to.
    pub layout: Rc<LaidOutType<'m>>,
    /// How far into that part the address is.
    pub offset: Offset,
    is_non_uniform: bool,
    /// Whether the address has been found to be in padding, or outside its object.
    pub is_in_hole: bool,
}

/// The outcome of an attempt to go one level down.
enum Progress<'m> {
    Descended,
    /// The cursor is at the goal, or no single part below it holds the goal.
    Stopped,
    /// Which part holds the goal is known only at run time.
    Fork(Vec<Arm<'m>>),
}

/// One range of offsets in a [`Progress::Fork`]. It ends where the next starts.
struct Arm<'m> {
    start: u64,
    /// The index and the layout of the part that is there, or None for padding.
    part: Option<(Typed, Rc<LaidOutType<'m>>)>,
}

/// A callback of [`Cursor::descend`]. It writes an access at the place where a cursor has stopped,
/// and returns its result if it has one.
pub type Finish<'f, 's, 'm> =
    dyn FnMut(&mut Builder<'s, 'm>, Cursor<'m>) -> Result<Option<Typed>> + 'f;

impl<'m> Cursor<'m> {
    /// Starts a chain to `size` bytes at an address. It starts from the address's anchor if that is
    /// usable here and surely holds those bytes, and otherwise from the object.
    pub fn new(builder: &mut Builder<'_, 'm>, address: &Address<'m>, size: u64) -> Result<Self> {
        let Some(whole) = address.object.layout() else {
            return Err(unsupported!("that can be done only to a buffer or a variable"));
        };
        // `holds` returns None if the offset is not constant.
        let holds = |layout: &LaidOutType, offset: &Offset| {
            offset.known().map(|at| is_within(layout, at, size))
        };
        let anchor = (address.anchor.as_ref())
            .filter(|it| holds(&it.layout, &it.offset).unwrap_or(it.is_whole_object))
            .and_then(|it| Some((builder.dominating(it.pointer)?, &it.layout, &it.offset)));
        let (base, layout, offset) = match anchor {
            Some(anchor) => anchor,
            None => (address.base_pointer(builder)?, whole, &address.offset),
        };
        // If an access may be outside a parameter's guessed type, the guess may be wrong. An offset
        // that is not constant is trusted only in an array.
        if address.object.has_guessed_type
            && anchor.is_none()
            && !holds(layout, offset).unwrap_or(layout.source.is_some_and(Type::is_array))
        {
            return Err(unsupported!(
                "the type that a parameter points at cannot be told; compile with -O0, or do not export the function"
            ));
        }
        Ok(Self {
            base,
            indices: SmallVec::new(),
            layout: layout.clone(),
            offset: offset.clone(),
            is_non_uniform: address.is_non_uniform(),
            is_in_hole: false,
        })
    }

    /// Starts a chain at a buffer's content, which is the only member of its block.
    pub fn at_content(builder: &mut Builder<'_, 'm>, handle: &Address<'m>) -> Result<Self> {
        let mut cursor = Self::new(builder, handle, 0)?;
        if let Parts::Members(members) = &cursor.layout.clone().parts {
            cursor.push(builder.out().word(0)?, &members[0].layout);
        }
        Ok(cursor)
    }

    /// Returns a cursor at the part that starts at the address and has exactly the goal's type.
    /// Returns None if there is no such part, or if only a branch at run time could find it.
    pub fn find(
        builder: &mut Builder<'_, 'm>,
        address: &Address<'m>,
        goal: Goal<'m>,
    ) -> Result<Option<Self>> {
        let mut cursor = Self::new(builder, address, 1)?;
        while let Progress::Descended = cursor.step(builder, goal)? {}
        Ok(Some(cursor).filter(|it| it.is_at(goal)))
    }

    /// Adds an index, which selects `part`. The caller corrects the offset.
    pub fn push(&mut self, index: Typed, part: &Rc<LaidOutType<'m>>) {
        self.indices.push(index.id);
        self.layout = part.clone();
    }

    /// Goes into the part that LLVM selects with `index`, and returns that part's offset. Returns
    /// None if the SPIR-V type has no such part.
    pub fn enter(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        index: Value<'m>,
    ) -> Result<Option<Offset>> {
        let layout = self.layout.clone();
        let is_struct = layout.source.is_some_and(|ty| ty.is_struct());
        Ok(match &layout.parts {
            Parts::Members(members) => {
                let found = members.binary_search_by_key(&index.word(), |it| Some(it.number));
                let Ok(at) = found else { return Ok(None) };
                self.push(builder.out().word(at as u32)?, &members[at].layout);
                Some(Offset::of_bytes(members[at].offset))
            }
            // An array that stands for one of LLVM's structs does not have that struct's indices.
            Parts::Elements { element, length, stride } if !is_struct => {
                if index.bits().zip(*length).is_some_and(|(index, length)| index >= length) {
                    return Ok(None);
                }
                let bytes = Offset::scaled(builder, index, *stride)?;
                self.push(bytes.divided_by(*stride).emit_index(builder)?, element);
                Some(bytes)
            }
            _ => None,
        })
    }

    /// Returns whether the cursor is at the start of a part that has the goal's type.
    pub fn is_at(&self, goal: Goal<'m>) -> bool {
        self.offset.known() == Some(0) && self.layout.source == Some(goal.ty)
    }

    /// Asks for the part that the cursor is at to be made of integers in the next translation.
    /// Returns false if it cannot be.
    pub fn request_integers(
        &self,
        builder: &mut Builder<'_, 'm>,
        variable: Option<Retypable<'m>>,
    ) -> bool {
        let Some((variable, ty)) = variable.zip(self.layout.source) else { return false };
        // A variable becomes an array of words as a whole. In a buffer only one type of
        // scalar is replaced, and a byte cannot be.
        let is_possible = matches!(variable, Retypable::Variable(_))
            || matches!(self.layout.parts, Parts::None) && self.layout.size > 1;
        let is_word = builder.out().kind(self.layout.id) == Kind::Int(32);
        is_possible && !is_word && builder.retyping.request(variable, ty)
    }

    pub fn plus(&self, bytes: u64) -> Self {
        Self { offset: self.offset.plus(bytes as i64), ..self.clone() }
    }

    /// Returns whether the goal must lie in a single part, wherever the offset puts it, given that
    /// every part starts and ends at a multiple of `boundary`.
    pub fn cannot_straddle(&self, goal: Goal, boundary: u64) -> bool {
        let is_multiple = |bytes: u64| bytes.is_multiple_of(goal.size);
        let is_aligned = is_multiple(goal.alignment.max(1)) || is_multiple(self.offset.divisor());
        is_aligned && is_multiple(boundary) || goal.size == 1
    }

    /// Goes down to the smallest part that holds all of the goal, and has `finish` access it there.
    /// If that part is known only at run time, `finish` is called under a branch for each.
    pub fn descend<'s>(
        mut self,
        builder: &mut Builder<'s, 'm>,
        goal: Goal<'m>,
        finish: &mut Finish<'_, 's, 'm>,
    ) -> Result<Option<Typed>> {
        if !builder.take_pieces(1) {
            return Err(over_limit!(
                "it must be split into more than the limit of {MAX_PIECES} accesses"
            ));
        }
        let arms = loop {
            match self.step(builder, goal)? {
                Progress::Descended => {}
                Progress::Stopped => return finish(builder, self),
                Progress::Fork(arms) => break arms,
            }
        };
        let mut take_arm = |builder: &mut Builder<'s, 'm>, number: usize| {
            let Arm { start, part } = &arms[number];
            let mut inner = Self { is_in_hole: part.is_none(), ..self.plus(start.wrapping_neg()) };
            if let Some((index, layout)) = part {
                inner.push(*index, layout);
            }
            inner.descend(builder, goal, finish)
        };
        if arms.len() == 1 {
            return take_arm(builder, 0);
        }
        let bytes = self.offset.emit(builder)?;
        let starts = Vec::from_iter(arms.iter().map(|it| it.start));
        builder.switch_on_ranges(bytes, &starts, &mut take_arm)
    }

    /// Tries to go one level down towards the goal.
    fn step(&mut self, builder: &mut Builder<'_, 'm>, goal: Goal<'m>) -> Result<Progress<'m>> {
        let layout = self.layout.clone();
        // If the offset varies by at least the part's size, at most one of its values is in the
        // part. A valid access has that value, so the offset is constant after all.
        let step = self.offset.step();
        if step >= layout.size.max(1) {
            self.offset = Offset::default().plus(self.offset.constant.rem_euclid(step as i64));
        }
        let misses = |at: i64| at >= layout.size as i64 || at.saturating_add(goal.size as i64) <= 0;
        self.is_in_hole |= !self.is_at(goal) && self.offset.known().is_some_and(misses);
        if self.is_in_hole || self.is_at(goal) {
            return Ok(Progress::Stopped);
        }
        match (&layout.parts, self.offset.known()) {
            (Parts::None, _) => Ok(Progress::Stopped),
            (Parts::Elements { element, stride, .. }, _) => {
                self.step_to_element(builder, goal, element, *stride)
            }
            (Parts::Members(members), Some(at)) => self.step_to_member(builder, goal, members, at),
            (Parts::Members(members), None) => self.fork_among_members(builder, goal, members),
        }
    }

    fn step_to_element(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        goal: Goal<'m>,
        element: &Rc<LaidOutType<'m>>,
        stride: u64,
    ) -> Result<Progress<'m>> {
        // If the offset varies by whole elements, the place in the element is constant.
        let step = self.offset.step();
        if step.is_multiple_of(stride) {
            let inner = self.offset.constant.rem_euclid(stride as i64);
            if !fits(element, inner, goal) || self.offset.known().is_some_and(|at| at < 0) {
                self.is_in_hole =
                    inner as u64 >= element.size && inner as u64 + goal.size <= stride;
                return Ok(Progress::Stopped);
            }
            self.push(self.offset.divided_by(stride).emit_index(builder)?, element);
            self.offset = Offset::default().plus(inner);
            return Ok(Progress::Descended);
        }
        // Otherwise, split off the terms that are multiples of the stride. If the range of the rest
        // keeps the goal inside one element, those terms select the element with no division.
        let [elements, inner] = self.offset.partition(stride);
        if let Some([least, most]) = inner.bounds() {
            let start = least - least.rem_euclid(stride as i64);
            let exists = elements.known().is_none() || is_within(&self.layout, start, 1);
            if exists && is_within(element, most - start, goal.size) {
                self.push(elements.plus(start).divided_by(stride).emit_index(builder)?, element);
                self.offset = inner.plus(-start);
                return Ok(Progress::Descended);
            }
        }
        if !self.cannot_straddle(goal, gcd(stride, element.size)) {
            return Ok(Progress::Stopped);
        }
        // Otherwise the element and the place in it come from a division at run time.
        let unit = gcd(step, stride);
        let units = self.offset.divided_by(unit).emit(builder)?;
        let index = builder.out().with_number(Opcode::UDiv, units, stride / unit)?;
        let inner = builder.out().with_number(Opcode::UMod, units, stride / unit)?;
        let remainder = self.offset.constant.rem_euclid(unit as i64);
        self.offset = Offset::multiple(builder, inner, unit).plus(remainder);
        if element.size < stride {
            return Ok(Progress::Fork(vec![
                Arm { start: 0, part: Some((index, element.clone())) },
                Arm { start: element.size, part: None },
            ]));
        }
        self.push(index, element);
        Ok(Progress::Descended)
    }

    /// Goes into the member that holds the goal, which starts at the constant offset `at`.
    fn step_to_member(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        goal: Goal<'m>,
        members: &[Member<'m>],
        at: i64,
    ) -> Result<Progress<'m>> {
        let holds = |it: &Member| fits(&it.layout, at - it.offset as i64, goal);
        let Some(index) = members.iter().position(holds) else {
            let overlaps = |it: &Member| {
                at < (it.offset + it.layout.size) as i64 && at + goal.size as i64 > it.offset as i64
            };
            self.is_in_hole = !members.iter().any(overlaps);
            return Ok(Progress::Stopped);
        };
        self.push(builder.out().word(index as u32)?, &members[index].layout);
        self.offset.constant -= members[index].offset as i64;
        Ok(Progress::Descended)
    }

    /// Lists the members, and the gaps between them, that an offset which is not constant can hit.
    fn fork_among_members(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        goal: Goal<'m>,
        members: &[Member<'m>],
    ) -> Result<Progress<'m>> {
        let (step, size) = (self.offset.step() as i64, self.layout.size);
        if let [only] = members
            && (only.offset, only.layout.size) == (0, size)
        {
            self.push(builder.out().word(0)?, &only.layout);
            return Ok(Progress::Descended);
        }
        let bounds = self.offset.bounds();
        let holds = |it: &Member, at: i64| is_within(&it.layout, at - it.offset as i64, goal.size);
        if let Some([least, most]) = bounds
            && members.iter().any(|it| holds(it, least) && holds(it, most))
        {
            return self.step_to_member(builder, goal, members, least);
        }
        let boundary = members.iter().fold(0, |all, it| gcd(gcd(all, it.offset), it.layout.size));
        if !self.cannot_straddle(goal, boundary) {
            return Ok(Progress::Stopped);
        }
        let [first, limit] = bounds
            .map_or([0, u64::MAX], |[least, most]| [least, most + 1].map(|it| it.max(0) as u64));
        // The offset is its constant plus a multiple of `step`, and is in `first..limit`. `can_hit`
        // returns whether one of those values is in `start..end`.
        let can_hit = |start: u64, end: u64| {
            let (start, end) = (start.max(first), end.min(limit));
            let to_first_hit = self.offset.constant.wrapping_sub(start as i64).rem_euclid(step);
            start + (to_first_hit as u64) < end
        };
        let padding_from = |start| Arm { start, part: None };
        let mut by_offset = Vec::from_iter(members.iter().zip(0..));
        by_offset.sort_by_key(|(member, _)| member.offset);
        let (mut arms, mut end) = (Vec::new(), 0);
        for (member, index) in by_offset {
            if can_hit(end, member.offset) {
                arms.push(padding_from(end));
            }
            end = member.offset + member.layout.size;
            if can_hit(member.offset, end) {
                let part = Some((builder.out().word(index)?, member.layout.clone()));
                arms.push(Arm { start: member.offset, part });
            }
        }
        if arms.is_empty() || can_hit(end, size) {
            arms.push(padding_from(end));
        }
        Ok(Progress::Fork(arms))
    }

    /// Returns a pointer to the part that the cursor is at. If it has no indices, that is its base,
    /// and no code is emitted.
    pub fn pointer(&self, builder: &mut Builder, opcode: Opcode) -> Result<Typed> {
        if self.indices.is_empty() { Ok(self.base) } else { self.emit_chain(builder, opcode) }
    }

    /// Emits the access chain, even if it has no indices.
    pub fn emit_chain(&self, builder: &mut Builder, opcode: Opcode) -> Result<Typed> {
        let out = builder.out();
        let ty = out.ty(Kind::Pointer(out.pointer(self.base.ty)?.0, self.layout.id))?;
        let pointer = out.op(opcode, ty, &[&[self.base.id], &self.indices[..]].concat())?;
        if self.is_non_uniform {
            out.decorate(pointer.id, Decoration::NonUniform, &[])?;
        }
        Ok(pointer)
    }

    /// Emits the chain, and makes it the anchor of `address`, which must be where it leads.
    pub fn anchor(
        self,
        builder: &mut Builder,
        address: &mut Address<'m>,
        opcode: Opcode,
    ) -> Result {
        let pointer = self.emit_chain(builder, opcode)?;
        address.anchor = Some(Anchor {
            pointer: builder.def(pointer),
            layout: self.layout,
            offset: Offset::default(),
            is_whole_object: false,
        });
        address.chain_opcode = None;
        Ok(())
    }
}

/// Returns whether the `size` bytes from offset `at` are all inside a part.
fn is_within(part: &LaidOutType, at: i64, size: u64) -> bool {
    at >= 0 && (at as u64).saturating_add(size) <= part.size
}

/// Returns whether a part holds a goal that starts at the offset `at` in it.
fn fits(part: &LaidOutType, at: i64, goal: Goal) -> bool {
    // A part can be of the goal's type and yet smaller, if it has dropped the padding at its end.
    // An empty array holds nothing, whatever its element is.
    let mut leading = std::iter::successors(Some(part), |layout| match &layout.parts {
        Parts::Members(members) => members.iter().find(|it| it.offset == 0).map(|it| &*it.layout),
        Parts::Elements { length: Some(0), .. } | Parts::None => None,
        Parts::Elements { element, .. } => Some(element),
    });
    is_within(part, at, goal.size) || at == 0 && leading.any(|it| it.source == Some(goal.ty))
}
