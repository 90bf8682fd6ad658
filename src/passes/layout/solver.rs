//! Gives each group of slots its new type.
//!
//! Types spread along links, from whole to part, and a group keeps the first that
//! reaches it. The order makes for few copies: a value has the layout of the place
//! that it is read from or, failing that, of the first place that it is put in.

use rustc_hash::{FxHashMap, FxHashSet};

use super::copies::{Conversion, Copies};
use super::retyper::Retyper;
use super::ties::{Link, Need, Slot, Ties};
use crate::mlir::{Attribute, AttributeExt, Failure, Op, Type};
use crate::spirv::{self, layout::Layout, layout::Rules};

pub enum Outcome<'c> {
    Solved(Solution<'c>),
    /// Pointers to these variables meet pointers into the middle of others, which are no Blocks.
    MustWrap(Vec<Op<'c>>),
}

pub struct Solution<'c> {
    changes: Vec<(Slot<'c>, Type<'c>)>,
    copies: Copies<'c>,
    bitcasts: Vec<Op<'c>>,
}

pub fn solve<'c>(ties: Ties<'c>, retyper: &mut Retyper<'_, 'c>) -> Result<Outcome<'c>, Failure> {
    let mut solver = Solver::new(&ties, retyper);
    solver.spread()?;
    let mut copies = Copies::default();
    let mut refused = Vec::new();
    for link in &ties.links {
        let (needed, chosen) = (solver.needed(link)?, solver.type_of(link.part));
        if needed == chosen {
            continue;
        }
        let Slot::Value(value) = ties.slots[link.part].slot else { continue };
        let planned = match link.operand {
            Some(number) => copies.convert_operand(
                link.op,
                number,
                Conversion { from: chosen, to: needed },
                solver.retyper,
            ),
            None => copies.convert_result(
                value,
                Conversion { from: needed, to: chosen },
                solver.retyper,
            ),
        };
        refused.extend(planned.err().map(|cause| (link, cause)));
    }
    if let Some((link, cause)) = refused.first() {
        let variables =
            solver.worth_wrapping(refused.iter().map(|(link, _)| ties.group(link.part)));
        if !variables.is_empty() {
            return Ok(Outcome::MustWrap(variables));
        }
        let is_source = matches!(link.need, Need::Same(_) | Need::PointerToPart(..));
        let op = ties.slots[link.part].tied_by.filter(|_| is_source).unwrap_or(link.op);
        return Err(cause.report(op, is_source));
    }
    for &(op, target, source) in &ties.copies {
        let [to, from] = [target, source].map(|side| {
            let pointer = solver.type_of(side);
            solver.retyper.part(pointer, &[])
        });
        (copies.split(op, Conversion { from, to }, solver.retyper))
            .map_err(|cause| cause.report(op, false))?;
    }
    let changes = ties.slots.iter().enumerate().filter_map(|(number, entry)| {
        Some((entry.slot, solver.type_of(number))).filter(|&(_, new)| new != entry.old)
    });
    let changes = changes.collect();
    Ok(Outcome::Solved(Solution { changes, copies, bitcasts: ties.bitcasts }))
}

struct Solver<'t, 's, 'c> {
    ties: &'t Ties<'c>,
    retyper: &'t mut Retyper<'s, 'c>,
    /// By group. For variables that hold a pointer, it is the pointer's.
    types: Vec<Option<Type<'c>>>,
    /// The links that wait for each group.
    waiting: FxHashMap<usize, Vec<&'t Link<'c>>>,
    /// The links whose whole has its type: those that give a result, then those that take an operand.
    ready: [Vec<&'t Link<'c>>; 2],
}

impl<'t, 's, 'c> Solver<'t, 's, 'c> {
    fn new(ties: &'t Ties<'c>, retyper: &'t mut Retyper<'s, 'c>) -> Self {
        let mut waiting = FxHashMap::<_, Vec<_>>::default();
        for link in ties.links.iter().rev() {
            if let Some(whole) = link.need.whole() {
                waiting.entry(ties.group(whole)).or_default().push(link);
            }
        }
        Self {
            ties,
            retyper,
            types: vec![None; ties.slots.len()],
            waiting,
            ready: Default::default(),
        }
    }

    fn spread(&mut self) -> Result<(), Failure> {
        let ties = self.ties;
        for (number, entry) in ties.slots.iter().enumerate() {
            if let Slot::Symbol(op) = entry.slot {
                let new = self.retyper.symbol(op, entry.old)?;
                if self.retyper.held(new) == new {
                    self.assign(number, new);
                }
            }
        }
        // A specialization constant may be used where only a constant will do.
        for link in ties.links.iter().filter(|link| matches!(link.need, Need::Same(_))) {
            if !self.is_pointer(link.part) && self.types[ties.group(link.part)].is_none() {
                let needed = self.needed(link)?;
                self.assign(link.part, needed);
            }
        }
        // An op that is not understood may be one that no copy can come before.
        for link in ties.links.iter().filter(|link| link.need.whole().is_none()) {
            if !self.is_pointer(link.part) {
                self.assign_own(link.part)?;
            }
        }
        self.follow(false)?;

        let parts = FxHashSet::from_iter(ties.links.iter().filter_map(|link| {
            let is_given = link.operand.is_none() || !self.is_pointer(link.part);
            (is_given && link.need.whole().is_some()).then(|| ties.group(link.part))
        }));
        // Pointers from nowhere, then values that are in nothing, then what cycles have left.
        for round in 0..3 {
            for slot in 0..ties.slots.len() {
                let is_whole = !parts.contains(&ties.group(slot));
                if round == 2 || is_whole && (round == 1 || self.is_pointer(slot)) {
                    self.assign_own(slot)?;
                    self.follow(round > 0)?;
                }
            }
            self.follow(true)?;
        }
        Ok(())
    }

    fn follow(&mut self, to_operands: bool) -> Result<(), Failure> {
        loop {
            let [results, operands] = &mut self.ready;
            let Some(link) = results.pop().or_else(|| operands.pop_if(|_| to_operands)) else {
                return Ok(());
            };
            if self.types[self.ties.group(link.part)].is_none() {
                let needed = self.needed(link)?;
                self.assign(link.part, needed);
            }
        }
    }

    fn assign_own(&mut self, slot: usize) -> Result<(), Failure> {
        if self.types[self.ties.group(slot)].is_none() {
            let entry = &self.ties.slots[slot];
            let own = self.retyper.value(entry.op, entry.old)?;
            self.assign(slot, own);
        }
        Ok(())
    }

    fn assign(&mut self, slot: usize, ty: Type<'c>) {
        let group = self.ties.group(slot);
        self.types[group] = Some(self.retyper.held(ty));
        for link in self.waiting.remove(&group).unwrap_or_default() {
            self.ready[usize::from(link.operand.is_some())].push(link);
        }
    }

    fn needed(&mut self, link: &Link<'c>) -> Result<Type<'c>, Failure> {
        let Some(whole) = link.need.whole() else {
            return self.retyper.value(link.op, self.ties.slots[link.part].old);
        };
        let (old, new) = (self.ties.slots[whole].old, self.type_of(whole));
        Ok(match &link.need {
            _ if new == old => self.ties.slots[link.part].old,
            Need::Part(_, path) => self.retyper.part(new, path),
            Need::PointerToPart(_, path) => self.retyper.pointer_to_part(new, path),
            _ => new,
        })
    }

    fn type_of(&mut self, slot: usize) -> Type<'c> {
        let chosen = self.types[self.ties.group(slot)].expect("the group has its type");
        self.retyper.holding(self.ties.slots[slot].old, chosen)
    }

    fn is_pointer(&mut self, slot: usize) -> bool {
        matches!(self.retyper.read(self.ties.slots[slot].old), spirv::Type::Pointer(..))
    }

    /// The variables whose addresses are in these groups, and those whose addresses meet theirs.
    fn worth_wrapping(&mut self, groups: impl Iterator<Item = usize>) -> Vec<Op<'c>> {
        let ties = self.ties;
        let mut neighbours = FxHashMap::<_, Vec<_>>::default();
        for link in &ties.links {
            if let Need::Same(symbol) = link.need {
                neighbours.entry(ties.group(link.part)).or_default().push(symbol);
                neighbours.entry(symbol).or_default().push(ties.group(link.part));
            }
        }
        let mut pending = Vec::from_iter(groups.filter(|_| self.retyper.is_for_vulkan()));
        let mut variables = Vec::new();
        while let Some(slot) = pending.pop() {
            let Some(next) = neighbours.remove(&slot) else { continue };
            match ties.slots[slot].slot {
                Slot::Symbol(_) if !self.can_be_member(slot) => continue,
                Slot::Symbol(variable) => variables.push(variable),
                _ => {}
            }
            pending.extend(next);
        }
        variables
    }

    fn can_be_member(&mut self, variable: usize) -> bool {
        let spirv::Type::Pointer(pointee, spirv::StorageClass::StorageBuffer) =
            self.retyper.read(self.ties.slots[variable].old)
        else {
            return false;
        };
        Layout::of(&pointee, Rules::Scalar, &self.retyper.definitions).is_ok_and(|layout| {
            layout.size.is_some() && matches!(layout.ty, spirv::Type::Struct(_))
        })
    }
}

impl<'c> Solution<'c> {
    pub fn apply(self, retyper: &mut Retyper<'_, 'c>) {
        let mut signatures = FxHashMap::default();
        for (slot, ty) in self.changes {
            match slot {
                Slot::Value(value) => value.set_type(ty),
                Slot::Symbol(op) => op.set_attribute("type", Attribute::of_type(ty)),
                Slot::Signature(function, number) => {
                    let (inputs, results) =
                        signatures.entry(function).or_insert_with(|| function.signature());
                    match number.checked_sub(inputs.len()) {
                        Some(result) => results[result] = ty,
                        None => inputs[number] = ty,
                    }
                }
            }
        }
        for (function, (inputs, results)) in signatures {
            let ty = retyper.context.function_type(&inputs, &results);
            function.set_attribute("function_type", Attribute::of_type(ty));
        }
        self.copies.apply(retyper);
        // A cast to the layout that a pointer now has is no longer valid.
        for cast in self.bitcasts {
            if cast.operand(0).ty() == cast.result().ty() && cast.operand(0) != cast.result() {
                cast.result().replace_with(cast.operand(0));
                retyper.context.builder.erase(cast);
            }
        }
    }
}
