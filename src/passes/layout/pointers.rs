//! Finds every pointer whose type must change with a buffer variable's.
//!
//! One walk *ties* together the slots that the verifier requires to agree: a
//! variable and its addresses, a chain's base and result, a call's arguments
//! and the parameters, and so on. The change then spreads along the ties, and
//! stops at a slot whose type it would leave as it is.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::retyper::Retyper;
use crate::mlir::{Attribute, AttributeExt, Block, Context, Failure, Op, OpKinds, Type, Value};
use crate::spirv;

/// A place where a type is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot<'c> {
    Value(Value<'c>),
    Global(Op<'c>),
    /// A function's parameters, then its result, by number.
    Signature(Op<'c>, usize),
}

#[derive(Clone, Copy, PartialEq, strum::EnumString)]
enum Kind {
    #[strum(serialize = "spirv.mlir.addressof")]
    AddressOf,
    #[strum(
        serialize = "spirv.AccessChain",
        serialize = "spirv.PtrAccessChain",
        serialize = "spirv.InBoundsPtrAccessChain"
    )]
    Chain,
    #[strum(serialize = "spirv.Load")]
    Load,
    #[strum(serialize = "spirv.Store")]
    Store,
    #[strum(serialize = "spirv.CopyMemory")]
    Copy,
    /// Its pointer operands and its result agree.
    #[strum(serialize = "spirv.Select", serialize = "spirv.Variable")]
    Forward,
    #[strum(serialize = "spirv.func")]
    Function,
    #[strum(serialize = "spirv.FunctionCall")]
    Call,
    #[strum(serialize = "spirv.ReturnValue")]
    Return,
    #[strum(
        serialize = "spirv.Branch",
        serialize = "spirv.BranchConditional",
        serialize = "spirv.Switch"
    )]
    Branch,
    #[strum(serialize = "spirv.mlir.merge")]
    Merge,
    /// It takes or gives a pointer to any type, or another op ties its results.
    #[strum(
        serialize = "spirv.Bitcast",
        serialize = "spirv.ConvertPtrToU",
        serialize = "spirv.ConvertUToPtr",
        serialize = "spirv.Undef",
        serialize = "spirv.mlir.loop",
        serialize = "spirv.mlir.selection"
    )]
    Indifferent,
}

/// The slots that change, with their new types.
pub struct Pointers<'c> {
    changes: Vec<(Slot<'c>, Type<'c>)>,
    /// The loads, stores and copies of a whole struct or array whose pointer changes.
    pub accesses: Vec<Op<'c>>,
    new_types: FxHashMap<Slot<'c>, Type<'c>>,
}

impl<'c> Pointers<'c> {
    pub fn tied_to(
        buffers: &[Op<'c>],
        module: Op<'c>,
        retyper: &mut Retyper<'_, 'c>,
    ) -> Result<Self, Failure> {
        let mut ties = Ties::new(retyper.context, module);
        let mut pointers =
            Self { changes: Vec::new(), accesses: Vec::new(), new_types: FxHashMap::default() };
        let is_buffer = FxHashSet::from_iter(buffers.iter().copied());
        let mut pending =
            Vec::from_iter(buffers.iter().map(|&global| (Slot::Global(global), global)));
        while let Some((slot, reached_by)) = pending.pop() {
            let old = ties.type_of(slot);
            let new = retyper.retype(old).map_err(|cause| refuse(reached_by, &cause))?;
            if new == old || pointers.new_types.insert(slot, new).is_some() {
                continue;
            }
            if let Some(&op) = ties.fixed.get(&slot) {
                return Err(refuse(op, "keep it out of composites and buffers"));
            }
            if let Slot::Global(global) = slot
                && !is_buffer.contains(&global)
                && ties.class_of(old) == Some(Pointee::Buffer)
            {
                let cause = "it is shared with a variable that keeps its own layout; give both their offsets";
                return Err(refuse(reached_by, cause));
            }
            pointers.changes.push((slot, new));
            pending.extend(ties.edges.remove(&slot).unwrap_or_default());
        }
        pointers.accesses = ties.accesses;
        let changed = |value| pointers.new_types.contains_key(&Slot::Value(value));
        pointers.accesses.retain(|op| op.operands().any(changed));
        Ok(pointers)
    }

    /// The type that `pointer` is going to have.
    pub fn new_type(&self, pointer: Value<'c>) -> Type<'c> {
        let changed = self.new_types.get(&Slot::Value(pointer));
        changed.copied().unwrap_or_else(|| pointer.ty())
    }

    pub fn apply(self, context: &Context<'c>) {
        let mut functions = FxHashSet::default();
        for &(slot, ty) in &self.changes {
            match slot {
                Slot::Value(value) => value.set_type(ty),
                Slot::Global(op) => op.set_attribute("type", Attribute::of_type(ty)),
                Slot::Signature(function, _) if functions.insert(function) => {
                    let (mut types, inputs) = signature(function);
                    for (number, ty) in types.iter_mut().enumerate() {
                        *ty = *self.new_types.get(&Slot::Signature(function, number)).unwrap_or(ty);
                    }
                    let ty = context.function_type(&types[..inputs], &types[inputs..]);
                    function.set_attribute("function_type", Attribute::of_type(ty));
                }
                Slot::Signature(..) => {}
            }
        }
    }
}

fn refuse(op: Op, cause: &str) -> Failure {
    let name = op.name();
    op.fail(format_args!("'{name}' op cannot take a pointer into a laid-out buffer: {cause}"))
}

/// A function's parameter and result types, and how many are parameters.
fn signature(function: Op) -> (Vec<Type>, usize) {
    let (inputs, results) = function.signature();
    ([&inputs[..], &results].concat(), inputs.len())
}

/// The pointers that layout can change.
#[derive(Clone, Copy, PartialEq)]
enum Pointee {
    /// A struct or array in a buffer.
    Buffer,
    /// A variable that holds such a pointer.
    Holder,
}

struct Ties<'s, 'c> {
    context: &'s Context<'c>,
    symbols: FxHashMap<&'c [u8], Op<'c>>,
    signatures: FxHashMap<Op<'c>, (Vec<Type<'c>>, usize)>,
    classes: FxHashMap<Type<'c>, Option<Pointee>>,
    /// For each slot, those that it is tied to, and by which op.
    edges: FxHashMap<Slot<'c>, SmallVec<[(Slot<'c>, Op<'c>); 2]>>,
    /// The slots that an op needs to stay as they are.
    fixed: FxHashMap<Slot<'c>, Op<'c>>,
    accesses: Vec<Op<'c>>,
}

impl<'s, 'c> Ties<'s, 'c> {
    fn new(context: &'s Context<'c>, module: Op<'c>) -> Self {
        let named =
            module.children().filter_map(|op| Some((op.attribute("sym_name")?.to_name()?, op)));
        let mut ties = Self {
            context,
            symbols: named.collect(),
            signatures: module
                .children()
                .filter(|op| op.is_function())
                .map(|op| (op, signature(op)))
                .collect(),
            classes: FxHashMap::default(),
            edges: FxHashMap::default(),
            fixed: FxHashMap::default(),
            accesses: Vec::new(),
        };
        let mut kinds = OpKinds::default();
        for top in module.children() {
            for op in top.walk() {
                if ties.add(op, kinds.of(op), top).is_none() {
                    op.operands().chain(op.results()).for_each(|value| ties.fix(value, op));
                }
            }
        }
        ties
    }

    /// None if it is not known how `op`'s types depend on each other.
    fn add(&mut self, op: Op<'c>, kind: Option<Kind>, function: Op<'c>) -> Option<()> {
        match kind? {
            Kind::AddressOf => {
                self.tie(op.result(), Slot::Global(self.symbol(op, "variable")?), op)
            }
            Kind::Chain => self.tie(op.result(), Slot::Value(op.operand(0)), op),
            Kind::Load => self.access(op, op.result()),
            Kind::Store => self.access(op, op.operand(1)),
            Kind::Copy if self.class_of(op.operand(0).ty()) == Some(Pointee::Holder) => {
                self.tie(op.operand(0), Slot::Value(op.operand(1)), op);
            }
            Kind::Copy => self.accesses.push(op),
            Kind::Forward => {
                op.operands().for_each(|operand| self.tie(operand, Slot::Value(op.result()), op))
            }
            Kind::Function => {
                let parameters = op.blocks().take(1).flat_map(Block::arguments);
                self.tie_to_signature(parameters, op, 0, op);
            }
            Kind::Call => self.tie_to_signature(
                op.operands().chain(op.results()),
                self.symbol(op, "callee")?,
                0,
                op,
            ),
            Kind::Return => self.tie_to_signature(
                op.operands(),
                function,
                self.signatures.get(&function)?.1,
                op,
            ),
            Kind::Branch => {
                // Only a condition or selector comes before the successors' operands.
                let arguments = Vec::from_iter(op.successors().flat_map(Block::arguments));
                let first = op.operand_count().checked_sub(arguments.len())?;
                self.tie_pairs(op.operands_from(first).zip(arguments), op);
            }
            Kind::Merge => self.tie_pairs(op.operands().zip(op.parent()?.results()), op),
            Kind::Indifferent => {}
        }
        Some(())
    }

    /// A load or store of `value`.
    fn access(&mut self, op: Op<'c>, value: Value<'c>) {
        match self.class_of(op.operand(0).ty()) {
            Some(Pointee::Buffer) => self.accesses.push(op),
            Some(Pointee::Holder) => self.tie(value, Slot::Value(op.operand(0)), op),
            None => self.fix(value, op),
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
        let Some(class) = self.class_of(value.ty()) else {
            return;
        };
        let slot = Slot::Value(value);
        // A chain to a pointer that is a member of something.
        if class == Pointee::Holder && self.class_of(self.type_of(other)).is_none() {
            self.fixed.insert(slot, op);
            return;
        }
        self.edges.entry(slot).or_default().push((other, op));
        self.edges.entry(other).or_default().push((slot, op));
    }

    fn fix(&mut self, value: Value<'c>, op: Op<'c>) {
        if self.class_of(value.ty()).is_some() {
            self.fixed.insert(Slot::Value(value), op);
        }
    }

    fn symbol(&self, op: Op<'c>, attribute: &str) -> Option<Op<'c>> {
        self.symbols.get(op.attribute(attribute)?.to_name()?).copied()
    }

    fn type_of(&self, slot: Slot<'c>) -> Type<'c> {
        match slot {
            Slot::Value(value) => value.ty(),
            Slot::Global(op) => {
                op.attribute("type").and_then(Attribute::to_type).expect("a variable has a type")
            }
            Slot::Signature(function, number) => self.signatures[&function].0[number],
        }
    }

    fn class_of(&mut self, ty: Type<'c>) -> Option<Pointee> {
        *self.classes.entry(ty).or_insert_with(|| classify(&self.context.spirv_type(ty).ok()?))
    }
}

fn classify(ty: &spirv::Type) -> Option<Pointee> {
    let spirv::Type::Pointer(pointee, class) = ty else {
        return None;
    };
    if class.has_explicit_layout() {
        pointee.is_aggregate().then_some(Pointee::Buffer)
    } else {
        classify(pointee).and(Some(Pointee::Holder))
    }
}
