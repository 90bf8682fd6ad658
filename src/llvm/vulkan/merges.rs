//! Pointers that a `phi` or `select` chooses. Each passes as four numbers, and is then a choice
//! among all the objects that can reach it. So no device needs variable pointers.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Shader;
use super::offsets::{gcd, low_zeros};
use super::pointers::{Address, Descriptor, Pointer, is_getpointer, is_pointer_cast};
use super::types::{is_reference, is_resource};
use super::variables::{Content, Object};
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, IntPredicate, Operation, Value, ValueKind};
use crate::llvm::select::integer_comparison;
use crate::spirv::module::{Kind, Typed, ids};
use crate::spirv::words::{Id, Opcode};

const MAX_OPTIONS: usize = 256;

/// A `select` among no more addresses than this keeps all that is known of each.
const MAX_KEPT: usize = 8;

/// The lanes of a packed pointer.
const OBJECT: u32 = 0;
const DESCRIPTOR: u32 = 1;
pub const OFFSET: u32 = 2;
const COORDINATE: u32 = 3;

/// What is known of some merges that feed one another.
pub struct Web<'m> {
    objects: Vec<Rc<Object<'m>>>,
    /// A power of two that divides every offset.
    unit: u64,
}

/// Where each merged pointer of a function can come from.
#[derive(Default)]
pub struct Merges<'m> {
    /// For each merge: the merges and the origins that it takes, and the merges that take it.
    neighbours: FxHashMap<Value<'m>, Vec<Value<'m>>>,
    /// For each merge, what divides the steps on the ways to it.
    units: FxHashMap<Value<'m>, u64>,
    webs: FxHashMap<Value<'m>, Rc<Web<'m>>>,
}

impl<'m> Shader<'_, 'm> {
    /// A load is one too, of all that the function keeps in its variables. See [`super::handles`].
    pub(super) fn is_merge(&self, value: Value<'m>) -> bool {
        let made = value.as_instruction().filter(|_| is_reference(value.ty()));
        made.is_some_and(|made| match made.operation() {
            Operation::LLVMPHI | Operation::LLVMSelect => true,
            Operation::LLVMLoad => !self.resources.is_in_global(value.ty(), made.operand(0)),
            _ => false,
        })
    }

    fn survey_merges(&self) -> Merges<'m> {
        let all = self.body.survey.instructions.iter().copied();
        let (mut sources, mut merges) = (FxHashMap::default(), Merges::default());
        let mut stored = FxHashMap::<_, Vec<_>>::default();
        let copies = all.clone().filter_map(|it| self.resources.bindings.copied(it));
        for (.., value) in copies.flatten() {
            stored.entry(value.ty()).or_default().push(value);
        }
        for store in all.clone().filter(|it| it.operation() == Operation::LLVMStore) {
            let (value, place) = (store.operand(0), store.operand(1));
            if is_resource(value.ty()) && !self.resources.is_in_global(value.ty(), place) {
                stored.entry(value.ty()).or_default().push(value);
            }
        }
        for merge in all.filter(|it| self.is_merge(it.value())) {
            let (value, mut unit) = (merge.value(), 0);
            let taken = match merge.operation() {
                // The next load of the type takes only this one, so that the web grows linearly.
                Operation::LLVMLoad => stored.insert(value.ty(), vec![value]).unwrap_or_default(),
                _ => merge.operands().filter(|it| is_reference(it.ty())).collect(),
            };
            merges.neighbours.entry(value).or_default();
            for incoming in taken {
                let (mut source, mut steps, mut path) = (incoming, 0, Vec::new());
                while let Some(step) = source.as_instruction() {
                    let is_step = step.operation() == Operation::LLVMGetElementPtr;
                    if let Some(&known) = sources.get(&source) {
                        (source, steps) = known;
                        break;
                    } else if !(is_step || is_pointer_cast(step) || is_getpointer(step)) {
                        break;
                    }
                    // An unreachable step may use itself.
                    sources.insert(source, (merge.value(), 0));
                    let strides = is_step.then(|| self.module.strides(step)).into_iter().flatten();
                    let each =
                        strides.map(|(index, scale, fixed)| gcd(scale << low_zeros(index), fixed));
                    path.push((source, each.fold(0, gcd)));
                    source = step.operand(0);
                }
                for (value, own) in path.into_iter().rev() {
                    steps = gcd(steps, own);
                    sources.insert(value, (source, steps));
                }
                unit = gcd(unit, steps);
                merges.neighbours.entry(merge.value()).or_default().push(source);
                if self.is_merge(source) {
                    merges.neighbours.entry(source).or_default().push(merge.value());
                }
            }
            merges.units.insert(merge.value(), unit);
        }
        merges
    }

    fn web(&mut self, merge: Value<'m>) -> Result<Rc<Web<'m>>> {
        if self.body.merges.units.is_empty() {
            self.body.merges = self.survey_merges();
        }
        if let Some(known) = self.body.merges.webs.get(&merge) {
            return Ok(known.clone());
        }
        let (mut web, mut members) = (Web { objects: Vec::new(), unit: 8 }, Vec::new());
        let (mut pending, mut seen) = (vec![merge], FxHashSet::from_iter([merge]));
        while let Some(value) = pending.pop() {
            if let Some(neighbours) = self.body.merges.neighbours.remove(&value) {
                pending.extend(neighbours.into_iter().filter(|&it| seen.insert(it)));
                web.unit = gcd(web.unit, self.body.merges.units.get(&value).copied().unwrap_or(0));
                members.push(value);
            } else if let Some(object) = self.origin(value)?
                && !web.objects.iter().any(|other| Rc::ptr_eq(other, &object))
            {
                if let Content::Memory(shape) = &object.content {
                    web.unit = gcd(web.unit, shape.grain);
                }
                web.objects.push(object);
            }
            if web.objects.len() > MAX_OPTIONS {
                return Err(untyped!(
                    "a pointer chooses among more than the limit of {MAX_OPTIONS} variables"
                ));
            }
        }
        web.objects.sort_by_key(|object| object.variable.id);
        let web = Rc::new(web);
        self.body.merges.webs.extend(members.into_iter().map(|it| (it, web.clone())));
        Ok(web)
    }

    /// The object of a pointer that is made from no other. Its instruction may be yet to come.
    fn origin(&mut self, value: Value<'m>) -> Result<Option<Rc<Object<'m>>>> {
        match value.as_instruction().filter(|_| matches!(value.kind(), ValueKind::Local)) {
            Some(it) if it.operation() == Operation::LLVMAlloca => self.local_object(it).map(Some),
            Some(_) => self.resource_object(value).map(Some),
            None => Ok(self.pointer(value)?.options.pop().map(|address| address.object)),
        }
    }

    pub(super) fn packed_type(&mut self) -> Result<Id> {
        let word = self.select.out.word_type()?;
        self.select.out.ty(Kind::Vector(word, 4))
    }

    pub(super) fn pack(&mut self, pointer: Value<'m>) -> Result<Typed> {
        self.pointer(pointer).and_then(|it| self.packed(&it))
    }

    pub(super) fn packed(&mut self, pointer: &Pointer<'m>) -> Result<Typed> {
        let (ty, mut packed) = (self.packed_type()?, None);
        for address in &pointer.options {
            let mut lanes = [self.select.out.word(0)?; 4];
            lanes[OBJECT as usize] = self.select.out.word(address.object.variable.id)?;
            lanes[OFFSET as usize] = self.sum(&address.offset)?;
            let index = address.descriptor.map(|it| it.index);
            for (lane, number) in [(DESCRIPTOR, index), (COORDINATE, address.coordinate)] {
                number.map_or(Ok(()), |it| self.here(it).map(|it| lanes[lane as usize] = it))?;
            }
            let own = self.select.out.op(Opcode::CompositeConstruct, ty, &ids(&lanes))?;
            packed = Some(match packed.zip(pointer.choice) {
                Some((other, choice)) => {
                    let choice = self.here(choice)?;
                    let is_own =
                        self.select.out.test_number(Opcode::IEqual, choice, address.key)?;
                    self.select.out.select(is_own, own, other)?
                }
                None => own,
            });
        }
        packed.map_or_else(|| self.select.out.number(ty, 0), Ok)
    }

    pub(super) fn selected_pointer(&mut self, select: Instruction<'m>) -> Result<Pointer<'m>> {
        let sides = [self.pointer(select.operand(1))?, self.pointer(select.operand(2))?];
        if sides.iter().map(|it| it.options.len()).sum::<usize>() > MAX_KEPT {
            return self.merged_pointer(select);
        }
        let (mut both, mut choices) = (Pointer::default(), Vec::new());
        for side in sides {
            let first = both.options.last().map_or(0, |it| it.key + 1);
            let own = side.choice.map(|it| self.here(it)).transpose()?;
            let out = &mut *self.select.out;
            choices.push(match own {
                Some(own) => out.with_number(Opcode::IAdd, own, first)?,
                None => out.word(first as u32)?,
            });
            let key = |address: &Address| first + own.map_or(0, |_| address.key);
            both.options.extend(side.options.into_iter().map(|it| Address { key: key(&it), ..it }));
        }
        let condition = self.operand(select.operand(0))?;
        let choice = self.select.out.select(condition, choices[0], choices[1])?;
        both.choice = (both.options.len() > 1).then(|| self.local(choice));
        Ok(both)
    }

    pub(super) fn merged_pointer(&mut self, merge: Instruction<'m>) -> Result<Pointer<'m>> {
        let packed = match merge.operation() {
            Operation::LLVMPHI => self.phi(merge)?,
            Operation::LLVMLoad => self.load_handle(merge)?,
            _ => {
                let (then, otherwise) =
                    (self.pack(merge.operand(1))?, self.pack(merge.operand(2))?);
                let condition = self.operand(merge.operand(0))?;
                self.select.out.select(condition, then, otherwise)?
            }
        };
        let web = self.web(merge.value())?;
        let lane = |this: &mut Self, lane| {
            this.select.out.extract(packed, &[lane]).map(|it| this.local(it))
        };
        let bytes = self.select.out.extract(packed, &[OFFSET])?;
        let units = self.select.out.with_number(
            Opcode::ShiftRightArithmetic,
            bytes,
            web.unit.ilog2().into(),
        )?;
        let is_pointer = merge.value().ty().address_space().is_some();
        let mut pointer = Pointer::default();
        for object in &web.objects {
            let mut address =
                Address { key: object.variable.id.into(), ..Address::of(object.clone()) };
            if object.element.is_some() {
                address.descriptor =
                    Some(Descriptor { index: lane(self, DESCRIPTOR)?, is_non_uniform: true });
            }
            if is_pointer {
                address.offset = self.multiple(units, web.unit);
                address.coordinate = matches!(object.content, Content::Image(_))
                    .then(|| lane(self, COORDINATE))
                    .transpose()?;
            }
            pointer.options.push(address);
        }
        pointer.choice = (web.objects.len() > 1).then(|| lane(self, OBJECT)).transpose()?;
        Ok(pointer)
    }

    pub(super) fn compare_pointers(&mut self, comparison: Instruction<'m>) -> Result<Typed> {
        let sides = [self.pack(comparison.operand(0))?, self.pack(comparison.operand(1))?];
        let (out, predicate) = (&mut *self.select.out, comparison.int_predicate());
        let lanes = out.test(integer_comparison(predicate).0, &sides)?;
        let truth = out.ty(Kind::Bool)?;
        match predicate {
            IntPredicate::LLVMIntEQ => out.op(Opcode::All, truth, &[lanes.id]),
            IntPredicate::LLVMIntNE => out.op(Opcode::Any, truth, &[lanes.id]),
            _ => out.extract(lanes, &[OFFSET]),
        }
    }

    /// Runs `visit` on the address that is chosen.
    pub(super) fn each_option(
        &mut self,
        pointer: &Pointer<'m>,
        visit: &mut dyn FnMut(&mut Self, &Address<'m>) -> Result<Option<Typed>>,
    ) -> Result<Option<Typed>> {
        let Some(choice) = pointer.choice else {
            return pointer.options.first().map_or(Ok(None), |only| visit(self, only));
        };
        let starts = Vec::from_iter(pointer.options.iter().map(|it| it.key));
        let choice = self.here(choice)?;
        self.dispatch(choice, &starts, 0, &mut |this, at| visit(this, &pointer.options[at]))
    }
}
