//! Turns a byte offset into the indices of an access chain.
//!
//! LLVM's optimiser forgets which member an index was for: `s.b[i - 1]` may become a step from
//! `s.a`. So where an offset that is not constant could lead into several members, a branch decides.

use std::rc::Rc;

use khronos::Decoration;
use smallvec::SmallVec;

use super::Shader;
use super::offsets::{Offset, gcd};
use super::pointers::Address;
use super::shapes::{Member, Parts, Shape};
use super::variables::Content;
use crate::llvm::Result;
use crate::llvm::ir::Type;
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode};

/// How many parts one access or copy may be split into.
pub const MAX_PIECES: usize = 65_532;

/// What is to be accessed.
#[derive(Clone, Copy)]
pub struct Goal<'m> {
    pub ty: Type<'m>,
    pub size: u64,
    /// Zero if it is not known.
    pub alignment: u64,
}

/// An access chain in the making.
#[derive(Clone)]
pub struct Spot<'m> {
    base: Typed,
    path: SmallVec<[Id; 4]>,
    /// What the chain leads to so far.
    pub shape: Rc<Shape<'m>>,
    /// How far into that the address is.
    pub rest: Offset,
    is_non_uniform: bool,
    /// Whether the address has been found to be in padding, or outside its object.
    pub is_hole: bool,
}

impl<'m> Spot<'m> {
    pub fn go(&mut self, index: Typed, part: &Rc<Shape<'m>>) {
        self.path.push(index.id);
        self.shape = part.clone();
    }

    pub fn is_at(&self, goal: Goal<'m>) -> bool {
        self.rest.known() == Some(0) && self.shape.source == Some(goal.ty)
    }

    pub fn plus(&self, bytes: u64) -> Self {
        Self { rest: self.rest.plus(bytes as i64), ..self.clone() }
    }

    /// Whether an access that is not at a known byte must lie in one part, if they all start on `edges`.
    pub fn cannot_straddle(&self, goal: Goal, edges: u64) -> bool {
        let divides = |bytes: u64| bytes.is_multiple_of(goal.size);
        let is_aligned = divides(goal.alignment.max(1))
            || divides(gcd(self.rest.step(), self.rest.fixed.unsigned_abs()));
        is_aligned && divides(edges) || goal.size == 1
    }
}

enum Progress<'m> {
    Went,
    Stuck,
    /// It depends on the offset.
    Fork(Vec<Way<'m>>),
}

/// The first byte that it is for, and unless it is a hole, an index and the part that has it.
type Way<'m> = (u64, Option<(Typed, Rc<Shape<'m>>)>);

pub type Finish<'f, 's, 'm> =
    dyn FnMut(&mut Shader<'s, 'm>, Spot<'m>) -> Result<Option<Typed>> + 'f;

impl<'s, 'm> Shader<'s, 'm> {
    /// The nearest place that a chain to the address can start from.
    pub(super) fn start(&mut self, address: &Address<'m>, size: u64) -> Result<Spot<'m>> {
        let Content::Memory(whole) = &address.object.content else {
            return Err(untyped!("that can be done only to a buffer or a variable"));
        };
        let holds = |shape: &Shape, rest: &Offset| {
            rest.known().map(|at| at >= 0 && (at as u64).saturating_add(size) <= shape.size)
        };
        let near = address.near.as_ref().filter(|near| {
            self.is_visible(near.pointer) && holds(&near.shape, &near.rest).unwrap_or(near.is_whole)
        });
        let (base, shape, rest) = match near {
            Some(near) => (near.pointer.value, &near.shape, &near.rest),
            None => (self.resource_pointer(address)?, whole, &address.offset),
        };
        if address.object.is_guessed
            && near.is_none()
            && !holds(shape, rest).unwrap_or(shape.source.is_some_and(Type::is_array))
        {
            return Err(untyped!(
                "the type that a parameter points at cannot be told; compile with -O0, or do not export the function"
            ));
        }
        let is_non_uniform = address.descriptor.is_some_and(|it| it.is_non_uniform);
        Ok(Spot {
            base,
            path: SmallVec::new(),
            shape: shape.clone(),
            rest: rest.clone(),
            is_non_uniform,
            is_hole: false,
        })
    }

    /// What is inside a buffer's block.
    pub(super) fn content(&mut self, handle: &Address<'m>) -> Result<Spot<'m>> {
        let mut spot = self.start(handle, 0)?;
        if let Parts::Members(members) = &spot.shape.clone().parts {
            spot.go(self.select.out.word(0)?, &members[0].shape);
        }
        Ok(spot)
    }

    /// None unless there is just that type at the address, whatever its indices are.
    pub(super) fn find(
        &mut self,
        address: &Address<'m>,
        goal: Goal<'m>,
    ) -> Result<Option<Spot<'m>>> {
        let mut spot = self.start(address, 1)?;
        while let Progress::Went = self.step(&mut spot, goal)? {}
        Ok(Some(spot).filter(|it| it.is_at(goal)))
    }

    /// Goes to the smallest part that has all of the goal, and has `finish` access it there.
    pub(super) fn descend(
        &mut self,
        mut spot: Spot<'m>,
        goal: Goal<'m>,
        finish: &mut Finish<'_, 's, 'm>,
    ) -> Result<Option<Typed>> {
        self.body.pieces += 1;
        if self.body.pieces > MAX_PIECES {
            return Err(untyped!(
                "it must be split into more than the limit of {MAX_PIECES} accesses"
            ));
        }
        let ways = loop {
            match self.step(&mut spot, goal)? {
                Progress::Went => {}
                Progress::Stuck => return finish(self, spot),
                Progress::Fork(ways) => break ways,
            }
        };
        let mut take = |this: &mut Self, at: usize| {
            let (start, part) = &ways[at];
            let mut inner = Spot { is_hole: part.is_none(), ..spot.plus(start.wrapping_neg()) };
            part.iter().for_each(|(index, shape)| inner.go(*index, shape));
            this.descend(inner, goal, finish)
        };
        match ways.len() {
            1 => take(self, 0),
            _ => {
                let (bytes, starts) =
                    (self.sum(&spot.rest)?, Vec::from_iter(ways.iter().map(|it| it.0)));
                self.dispatch(bytes, &starts, 0, &mut take)
            }
        }
    }

    fn step(&mut self, spot: &mut Spot<'m>, goal: Goal<'m>) -> Result<Progress<'m>> {
        let shape = spot.shape.clone();
        // If only one offset fits in the part, then that is what it is.
        let step = spot.rest.step();
        if step >= shape.size.max(1) {
            spot.rest = Offset::default().plus(spot.rest.fixed.rem_euclid(step as i64));
        }
        let misses = |at: i64| at >= shape.size as i64 || at.saturating_add(goal.size as i64) <= 0;
        spot.is_hole |= !spot.is_at(goal) && spot.rest.known().is_some_and(misses);
        if spot.is_hole || spot.is_at(goal) {
            return Ok(Progress::Stuck);
        }
        match (&shape.parts, spot.rest.known()) {
            (Parts::None, _) => Ok(Progress::Stuck),
            (Parts::Row { element, stride, .. }, _) => {
                self.step_in_row(spot, goal, element, *stride)
            }
            (Parts::Members(members), Some(at)) => {
                let overlaps = |it: &&Member| {
                    at < (it.offset + it.shape.size) as i64
                        && at + goal.size as i64 > it.offset as i64
                };
                let holds = |it: &Member| fits(&it.shape, at - it.offset as i64, goal);
                match members.iter().position(holds) {
                    Some(index) => {
                        spot.go(self.select.out.word(index as u32)?, &members[index].shape);
                        spot.rest.fixed -= members[index].offset as i64;
                        return Ok(Progress::Went);
                    }
                    None => spot.is_hole = !members.iter().any(|it| overlaps(&it)),
                }
                Ok(Progress::Stuck)
            }
            (Parts::Members(members), None) => self.step_in_struct(spot, goal, members),
        }
    }

    fn step_in_row(
        &mut self,
        spot: &mut Spot<'m>,
        goal: Goal<'m>,
        element: &Rc<Shape<'m>>,
        stride: u64,
    ) -> Result<Progress<'m>> {
        let step = spot.rest.step();
        if step.is_multiple_of(stride) {
            let inner = spot.rest.fixed.rem_euclid(stride as i64);
            if !fits(element, inner, goal) || spot.rest.known().is_some_and(|at| at < 0) {
                spot.is_hole = inner as u64 >= element.size && inner as u64 + goal.size <= stride;
                return Ok(Progress::Stuck);
            }
            spot.go(self.index(&spot.rest.count_of(stride))?, element);
            spot.rest = Offset::default().plus(inner);
            return Ok(Progress::Went);
        }
        if !spot.cannot_straddle(goal, gcd(stride, element.size)) {
            return Ok(Progress::Stuck);
        }
        let unit = gcd(step, stride);
        let (units, out) = (self.sum(&spot.rest.count_of(unit))?, &mut *self.select.out);
        let index = out.with_number(Opcode::UDiv, units, stride / unit)?;
        let inner = out.with_number(Opcode::UMod, units, stride / unit)?;
        spot.rest = self.multiple(inner, unit).plus(spot.rest.fixed.rem_euclid(unit as i64));
        if element.size < stride {
            return Ok(Progress::Fork(vec![
                (0, Some((index, element.clone()))),
                (element.size, None),
            ]));
        }
        spot.go(index, element);
        Ok(Progress::Went)
    }

    fn step_in_struct(
        &mut self,
        spot: &mut Spot<'m>,
        goal: Goal<'m>,
        members: &[Member<'m>],
    ) -> Result<Progress<'m>> {
        let (step, size) = (spot.rest.step() as i64, spot.shape.size);
        if let [only] = members
            && (only.offset, only.shape.size) == (0, size)
        {
            spot.go(self.select.out.word(0)?, &only.shape);
            return Ok(Progress::Went);
        }
        let edges = members.iter().fold(0, |all, it| gcd(gcd(all, it.offset), it.shape.size));
        if !spot.cannot_straddle(goal, edges) {
            return Ok(Progress::Stuck);
        }
        let can_hit = |start: u64, end: u64| {
            start + ((spot.rest.fixed.wrapping_sub(start as i64)).rem_euclid(step) as u64) < end
        };
        let mut by_offset = Vec::from_iter(members.iter().zip(0..));
        by_offset.sort_by_key(|(member, _)| member.offset);
        let (mut ways, mut end) = (Vec::new(), 0);
        for (member, index) in by_offset {
            ways.extend(can_hit(end, member.offset).then_some((end, None)));
            end = member.offset + member.shape.size;
            if can_hit(member.offset, end) {
                ways.push((
                    member.offset,
                    Some((self.select.out.word(index)?, member.shape.clone())),
                ));
            }
        }
        ways.extend((ways.is_empty() || can_hit(end, size)).then_some((end, None)));
        Ok(Progress::Fork(ways))
    }

    /// A pointer to the spot. It makes no chain if that would have no indices.
    pub(super) fn reach(&mut self, spot: &Spot<'m>, opcode: Opcode) -> Result<Typed> {
        if spot.path.is_empty() { Ok(spot.base) } else { self.chain(spot, opcode) }
    }

    pub(super) fn chain(&mut self, spot: &Spot<'m>, opcode: Opcode) -> Result<Typed> {
        let out = &mut *self.select.out;
        let ty = out.ty(Kind::Pointer(out.pointer(spot.base.ty)?.0, spot.shape.id))?;
        let pointer = out.op(opcode, ty, &[&[spot.base.id], &spot.path[..]].concat())?;
        if spot.is_non_uniform {
            out.decorate(pointer.id, Decoration::NonUniform, &[])?;
        }
        Ok(pointer)
    }
}

/// Whether the goal lies in a part, if it starts so far into it.
fn fits(part: &Shape, at: i64, goal: Goal) -> bool {
    // A part may be the goal though it has given up the padding at its end.
    let mut leading = std::iter::successors(Some(part), |shape| match &shape.parts {
        Parts::Members(members) => members.iter().find(|it| it.offset == 0).map(|it| &*it.shape),
        Parts::Row { element, .. } => Some(element),
        Parts::None => None,
    });
    at >= 0 && (at as u64).saturating_add(goal.size) <= part.size
        || at == 0 && leading.any(|it| it.source == Some(goal.ty))
}
