//! How the types in a module depend on each other.
//!
//! A *slot* is a place where a type is written that layout could change. Slots that
//! the verifier requires to agree, such as a call's arguments and the parameters,
//! are in one *group*. A *link* says that an op needs a slot to have some part of
//! another's type. A variable that holds a pointer is in that pointer's group.

use rustc_hash::FxHashMap;

use super::retyper::{Path, Retyper};
use crate::mlir::{Attribute, AttributeExt, Block, Op, OpKinds, Type, Value, op_kinds, ops};
use crate::passes::emitter::constant_value;
use crate::spirv;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot<'c> {
    Value(Value<'c>),
    /// A variable or specialization constant.
    Symbol(Op<'c>),
    /// A function's parameters, then its result, by number.
    Signature(Op<'c>, usize),
}

pub struct SlotEntry<'c> {
    pub slot: Slot<'c>,
    pub old: Type<'c>,
    /// Where to report on it.
    pub op: Op<'c>,
    /// The first op that tied it to another.
    pub tied_by: Option<Op<'c>>,
    /// Another slot of its group, nearer to the one that stands for them all.
    leader: usize,
}

/// What an op needs the slot `part` to be.
pub struct Link<'c> {
    pub op: Op<'c>,
    pub part: usize,
    /// The operand that `part` is, or None if it is a result.
    pub operand: Option<usize>,
    pub need: Need,
}

pub enum Need {
    /// The same as this slot.
    Same(usize),
    /// The part at this path of the slot, or of its pointee.
    Part(usize, Path),
    PointerToPart(usize, Path),
    /// What it would be on its own, as nothing is known of the op.
    Untouched,
}

impl Need {
    pub fn whole(&self) -> Option<usize> {
        match *self {
            Self::Same(whole) | Self::Part(whole, _) | Self::PointerToPart(whole, _) => Some(whole),
            Self::Untouched => None,
        }
    }
}

#[derive(Default)]
pub struct Ties<'c> {
    pub slots: Vec<SlotEntry<'c>>,
    pub links: Vec<Link<'c>>,
    /// Each `CopyMemory`, with the slots of its target and source.
    pub copies: Vec<(Op<'c>, usize, usize)>,
    pub bitcasts: Vec<Op<'c>>,
}

impl<'c> Ties<'c> {
    pub fn of(module: Op<'c>, retyper: &mut Retyper<'_, 'c>) -> Self {
        let name = |op: Op<'c>| Some((op.attribute("sym_name")?.to_name()?, op));
        let mut finder = Finder {
            ties: Self::default(),
            retyper,
            symbols: module.children().filter_map(name).collect(),
            numbers: FxHashMap::default(),
            sorts: FxHashMap::default(),
            parameter_counts: FxHashMap::default(),
            constants: FxHashMap::default(),
        };
        module.children().for_each(|op| finder.declare(op));
        let mut kinds = OpKinds::default();
        for top in module.children() {
            for op in top.walk() {
                for value in op.results().chain(op.blocks().flat_map(Block::arguments)) {
                    finder.number(value, op);
                }
                if finder.add(op, kinds.of(op), top).is_none() {
                    finder.leave_untouched(op);
                }
            }
        }
        // MLIR's serializer takes two constants of one value for the same, whatever their types.
        let is_lone = |twins: &[Op]| matches!(twins, [only] if only.result().uses().len() == 1);
        let shared =
            std::mem::take(&mut finder.constants).into_values().filter(|twins| !is_lone(twins));
        let mut shared = Vec::from_iter(shared.flatten());
        shared.sort_by_key(|op| finder.numbers[&Slot::Value(op.result())]);
        shared.into_iter().for_each(|op| finder.leave_untouched(op));
        let mut ties = finder.ties;
        (0..ties.slots.len()).for_each(|slot| ties.slots[slot].leader = ties.find_leader(slot));
        ties
    }

    /// The slot that stands for this one's group.
    pub fn group(&self, slot: usize) -> usize {
        self.slots[slot].leader
    }

    fn find_leader(&mut self, mut slot: usize) -> usize {
        while self.slots[slot].leader != slot {
            self.slots[slot].leader = self.slots[self.slots[slot].leader].leader;
            slot = self.slots[slot].leader;
        }
        slot
    }
}

op_kinds! {
    enum Kind {
        AddressOf = ops::spirv::MLIR_ADDRESSOF,
        ReferenceOf = ops::spirv::MLIR_REFERENCEOF,
        Chain = ops::spirv::ACCESS_CHAIN,
        PointerChain = ops::spirv::PTR_ACCESS_CHAIN | ops::spirv::IN_BOUNDS_PTR_ACCESS_CHAIN,
        Load = ops::spirv::LOAD,
        Store = ops::spirv::STORE,
        Copy = ops::spirv::COPY_MEMORY,
        Variable = ops::spirv::VARIABLE,
        Extract = ops::spirv::COMPOSITE_EXTRACT,
        Insert = ops::spirv::COMPOSITE_INSERT,
        Construct = ops::spirv::COMPOSITE_CONSTRUCT,
        Select = ops::spirv::SELECT,
        Function = ops::spirv::FUNC,
        Call = ops::spirv::FUNCTION_CALL,
        Return = ops::spirv::RETURN_VALUE,
        Branch = ops::spirv::BRANCH | ops::spirv::BRANCH_CONDITIONAL | ops::spirv::SWITCH,
        Merge = ops::spirv::MLIR_MERGE,
        Constant = ops::spirv::CONSTANT,
        Bitcast = ops::spirv::BITCAST,
        /// It takes or gives any layout, or another op ties its results.
        Indifferent = ops::spirv::CONVERT_PTR_TO_U | ops::spirv::CONVERT_U_TO_PTR | ops::spirv::UNDEF | ops::spirv::MLIR_LOOP | ops::spirv::MLIR_SELECTION,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    /// It has no layout, and leads to none.
    Constant,
    Changeable,
    /// A variable that holds a changeable pointer.
    Holder,
}

struct Finder<'r, 's, 'c> {
    ties: Ties<'c>,
    retyper: &'r mut Retyper<'s, 'c>,
    symbols: FxHashMap<&'c [u8], Op<'c>>,
    numbers: FxHashMap<Slot<'c>, usize>,
    sorts: FxHashMap<Type<'c>, Sort>,
    parameter_counts: FxHashMap<Op<'c>, usize>,
    /// The constant arrays, by value.
    constants: FxHashMap<Attribute<'c>, Vec<Op<'c>>>,
}

impl<'c> Finder<'_, '_, 'c> {
    fn declare(&mut self, op: Op<'c>) {
        if let Some(ty) = op.type_attribute("type") {
            self.add_slot(Slot::Symbol(op), ty, op);
        } else if op.is_function() {
            let (inputs, results) = op.signature();
            self.parameter_counts.insert(op, inputs.len());
            for (number, ty) in inputs.into_iter().chain(results).enumerate() {
                if self.sort(ty) != Sort::Constant {
                    let part = self.add_slot(Slot::Signature(op, number), ty, op);
                    // Another module sees this signature, so values are copied to fit it.
                    if op.attribute("linkage_attributes").is_some() {
                        self.ties.links.push(Link {
                            op,
                            part,
                            operand: None,
                            need: Need::Untouched,
                        });
                    }
                }
            }
        }
    }

    /// None if it is not known how `op`'s types depend on each other.
    fn add(&mut self, op: Op<'c>, kind: Option<Kind>, function: Op<'c>) -> Option<()> {
        let indices = |first| {
            let index = |value| constant_value(value)?.try_into().ok();
            move || op.operands_from(first).map(index).collect()
        };
        let literal_indices = || {
            let index = |index: Attribute| index.to_integer()?.try_into().ok();
            op.attribute("indices").into_iter().flat_map(|all| all.elements()).map(index).collect()
        };
        match kind? {
            Kind::AddressOf => self.refer(op, "variable")?,
            Kind::ReferenceOf => self.refer(op, "spec_const")?,
            Kind::Chain => self.link(op, None, op.operand(0), Need::PointerToPart, indices(1)),
            Kind::PointerChain => {
                self.link(op, None, op.operand(0), Need::PointerToPart, indices(2))
            }
            Kind::Load => self.access(op, None, op.operand(0)),
            Kind::Store => self.access(op, Some(1), op.operand(0)),
            Kind::Variable if op.operand_count() == 1 => self.access(op, Some(0), op.result()),
            Kind::Copy => {
                let (target, source) = (op.operand(0), op.operand(1));
                if [target, source].map(|side| self.sort(side.ty())) == [Sort::Holder; 2] {
                    self.tie(target, Slot::Value(source), op);
                } else if let Some((target, source)) =
                    self.number(target, op).zip(self.number(source, op))
                {
                    self.ties.copies.push((op, target, source));
                }
            }
            Kind::Extract => self.link(op, None, op.operand(0), Need::Part, literal_indices),
            Kind::Insert => {
                self.tie(op.operand(1), Slot::Value(op.result()), op);
                self.link(op, Some(0), op.result(), Need::Part, literal_indices);
            }
            Kind::Construct => (0..op.operand_count()).for_each(|number| {
                let path = || Path::from_slice(&[Some(number as u32)]);
                self.link(op, Some(number), op.result(), Need::Part, path);
            }),
            Kind::Select => {
                op.operands_from(1)
                    .for_each(|choice| self.tie(choice, Slot::Value(op.result()), op));
            }
            Kind::Function => {
                self.tie_to_signature(op.blocks().take(1).flat_map(Block::arguments), op, 0, op);
            }
            Kind::Call => {
                let callee = self.symbol(op, "callee")?;
                self.tie_to_signature(op.operands().chain(op.results()), callee, 0, op);
            }
            Kind::Return => {
                let result = *self.parameter_counts.get(&function)?;
                self.tie_to_signature(op.operands(), function, result, op);
            }
            Kind::Branch => {
                // Only a condition or selector comes before the successors' operands.
                let arguments = Vec::from_iter(op.successors().flat_map(Block::arguments));
                let first = op.operand_count().checked_sub(arguments.len())?;
                self.tie_pairs(op.operands_from(first).zip(arguments), op);
            }
            Kind::Merge => self.tie_pairs(op.operands().zip(op.parent()?.results()), op),
            Kind::Constant if self.sort(op.result().ty()) != Sort::Constant => {
                self.constants.entry(op.attribute("value")?).or_default().push(op);
            }
            Kind::Bitcast => self.ties.bitcasts.push(op),
            Kind::Constant | Kind::Variable | Kind::Indifferent => {}
        }
        Some(())
    }

    fn refer(&mut self, op: Op<'c>, attribute: &str) -> Option<()> {
        let symbol = Slot::Symbol(self.symbol(op, attribute)?);
        if self.sort(op.result().ty()) == Sort::Holder {
            self.tie(op.result(), symbol, op);
        } else if let Some(part) = self.number(op.result(), op) {
            let need = Need::Same(*self.numbers.get(&symbol)?);
            self.ties.links.push(Link { op, part, operand: None, need });
        }
        Some(())
    }

    /// An op that reads its result from `pointer`, or writes an operand to it.
    fn access(&mut self, op: Op<'c>, operand: Option<usize>, pointer: Value<'c>) {
        if self.sort(pointer.ty()) == Sort::Holder {
            self.tie(operand_or_result(op, operand), Slot::Value(pointer), op);
        } else {
            self.link(op, operand, pointer, Need::Part, Path::new);
        }
    }

    fn link(
        &mut self,
        op: Op<'c>,
        operand: Option<usize>,
        whole: Value<'c>,
        need: fn(usize, Path) -> Need,
        path: impl FnOnce() -> Path,
    ) {
        if let Some(part) = self.number(operand_or_result(op, operand), op)
            && let Some(whole) = self.number(whole, op)
        {
            self.ties.links.push(Link { op, part, operand, need: need(whole, path()) });
        }
    }

    fn leave_untouched(&mut self, op: Op<'c>) {
        let operands = op.operands().enumerate().map(|(number, value)| (Some(number), value));
        for (operand, value) in operands.chain(op.results().map(|value| (None, value))) {
            let link = |part| Link { op, part, operand, need: Need::Untouched };
            let link = self.number(value, op).map(link);
            self.ties.links.extend(link);
        }
    }

    fn tie_pairs(&mut self, pairs: impl Iterator<Item = (Value<'c>, Value<'c>)>, op: Op<'c>) {
        pairs.for_each(|(a, b)| self.tie(a, Slot::Value(b), op));
    }

    fn tie_to_signature(
        &mut self,
        values: impl Iterator<Item = Value<'c>>,
        function: Op<'c>,
        first: usize,
        op: Op<'c>,
    ) {
        for (value, number) in values.zip(first..) {
            self.tie(value, Slot::Signature(function, number), op);
        }
    }

    fn tie(&mut self, value: Value<'c>, other: Slot<'c>, op: Op<'c>) {
        let other = match other {
            Slot::Value(other) => self.number(other, op),
            _ => self.numbers.get(&other).copied(),
        };
        if let Some((a, b)) = self.number(value, op).zip(other) {
            for slot in [a, b] {
                self.ties.slots[slot].tied_by.get_or_insert(op);
            }
            let (a, b) = (self.ties.find_leader(a), self.ties.find_leader(b));
            self.ties.slots[a.max(b)].leader = a.min(b);
        }
    }

    /// None if `value` needs no slot.
    fn number(&mut self, value: Value<'c>, op: Op<'c>) -> Option<usize> {
        let ty = value.ty();
        (self.sort(ty) != Sort::Constant).then(|| self.add_slot(Slot::Value(value), ty, op))
    }

    fn add_slot(&mut self, slot: Slot<'c>, old: Type<'c>, op: Op<'c>) -> usize {
        let slots = &mut self.ties.slots;
        *self.numbers.entry(slot).or_insert_with(|| {
            slots.push(SlotEntry { slot, old, op, tied_by: None, leader: slots.len() });
            slots.len() - 1
        })
    }

    fn symbol(&self, op: Op<'c>, attribute: &str) -> Option<Op<'c>> {
        self.symbols.get(op.attribute(attribute)?.to_name()?).copied()
    }

    fn sort(&mut self, ty: Type<'c>) -> Sort {
        *self.sorts.entry(ty).or_insert_with(|| {
            // A type past the limits gets a slot, so that it is reported.
            let is_unread = self.retyper.context.spirv_type(ty).is_err();
            match is_unread || self.retyper.read(ty).mentions(&can_have_layout) {
                false => Sort::Constant,
                true if self.retyper.held(ty) == ty => Sort::Changeable,
                true => Sort::Holder,
            }
        })
    }
}

fn can_have_layout(ty: &spirv::Type) -> bool {
    ty.is_aggregate()
        || matches!(ty, spirv::Type::Pointer(_, spirv::StorageClass::PhysicalStorageBuffer))
}

fn operand_or_result(op: Op, operand: Option<usize>) -> Value {
    operand.map_or_else(|| op.result(), |number| op.operand(number))
}
