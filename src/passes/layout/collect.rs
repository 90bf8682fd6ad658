//! Walks a module, and records what each op requires of the types of its operands and results.
//!
//! The rules restate what MLIR's verifier checks for each op of the `spirv` dialect that can handle
//! a struct, an array or a pointer to one. Each such value gets a *site*, whose type the solver
//! will choose. Most values are scalars or vectors, which layout never changes, and they get none.
//! If `@buffer` holds a `struct<(i32, array<2 x f32>)>`:
//!
//! ```text
//! %b = spirv.mlir.addressof @buffer       %b needs Symbol(@buffer)
//! %p = spirv.AccessChain %b[1]            %p needs PointerToPart(%b, [1])
//! %v = spirv.Load %p                      %v needs Part(%p, [])
//! %x = spirv.CompositeExtract %v[0]       %x is an f32, and has no site
//! spirv.FunctionCall @f(%v)               %v is equated with @f's first parameter
//! ```
//!
//! An op that has no rule here keeps the types that it would have outside any buffer, and the
//! values around it are copied to fit.

use rustc_hash::FxHashMap;

use super::constraints::{
    Constraints, Containment, Equalities, MemoryCopy, Need, Site, SiteId, SiteInfo,
};
use super::retyper::{Path, Retyper};
use crate::mlir::{
    Attribute, AttributeExt, Block, Op, OpKinds, SYMBOL_NAME, Type, Value, op_kinds, ops,
};
use crate::passes::emitter::constant_value;
use crate::spirv;

/// Returns the constraints among the types in `module`.
pub fn constraints<'c>(module: Op<'c>, retyper: &mut Retyper<'_, 'c>) -> Constraints<'c> {
    let name = |op: Op<'c>| Some((op.attribute(SYMBOL_NAME)?.to_name()?, op));
    let mut collector = Collector {
        constraints: Constraints::default(),
        equalities: Equalities::default(),
        retyper,
        symbols: module.children().filter_map(name).collect(),
        ids: FxHashMap::default(),
        categories: FxHashMap::default(),
        parameter_counts: FxHashMap::default(),
        constants: FxHashMap::default(),
    };
    module.children().for_each(|op| collector.declare(op));
    let mut kinds = OpKinds::default();
    for symbol in module.children() {
        for op in symbol.walk() {
            for value in op.results().chain(op.blocks().flat_map(Block::arguments)) {
                collector.site_of(value, op);
            }
            if collector.constrain(op, kinds.of(op), symbol).is_none() {
                collector.require_standalone(op);
            }
        }
    }
    collector.constrain_shared_constants();
    Constraints { classes: collector.equalities.into_classes(), ..collector.constraints }
}

op_kinds! {
    /// The ops that have a rule.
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
        /// The op adds no constraint. Either it accepts any layout, or it has a region whose
        /// `spirv.mlir.merge` constrains its results.
        Indifferent = ops::spirv::CONVERT_PTR_TO_U
            | ops::spirv::CONVERT_U_TO_PTR
            | ops::spirv::UNDEF
            | ops::spirv::MLIR_LOOP
            | ops::spirv::MLIR_SELECTION,
    }
}

/// What layout can do to a type.
#[derive(Clone, Copy, PartialEq)]
enum Category {
    /// It has no layout and points at none, so it never changes.
    Fixed,
    /// It is, holds or points at something that can have a layout.
    Changeable,
    /// It is the address of a variable, outside any buffer, that holds a changeable pointer.
    PointerVariable,
}

/// The state of the walk.
struct Collector<'r, 's, 'c> {
    constraints: Constraints<'c>,
    equalities: Equalities,
    retyper: &'r mut Retyper<'s, 'c>,
    /// The module's symbols, by name.
    symbols: FxHashMap<&'c [u8], Op<'c>>,
    ids: FxHashMap<Site<'c>, SiteId>,
    categories: FxHashMap<Type<'c>, Category>,
    /// The number of each function's parameters, which is also the number of its result's site.
    parameter_counts: FxHashMap<Op<'c>, usize>,
    /// The constants that can have a layout, by value.
    constants: FxHashMap<Attribute<'c>, Vec<Op<'c>>>,
}

impl<'c> Collector<'_, '_, 'c> {
    /// Adds the sites of a symbol. They must all exist before any op refers to one.
    fn declare(&mut self, op: Op<'c>) {
        if let Some(ty) = op.type_attribute("type") {
            self.add_site(Site::Symbol(op), ty, op);
        } else if op.is_function() {
            let (inputs, results) = op.signature();
            self.parameter_counts.insert(op, inputs.len());
            for (number, ty) in inputs.into_iter().chain(results).enumerate() {
                if self.category(ty) != Category::Fixed {
                    let part = self.add_site(Site::Signature(op, number), ty, op);
                    // Another module sees this signature, so values are copied to fit it.
                    if op.attribute("linkage_attributes").is_some() {
                        self.constraints.containments.push(Containment {
                            op,
                            part,
                            operand: None,
                            need: Need::Standalone,
                        });
                    }
                }
            }
        }
    }

    /// Adds the constraints of `op`, which is in `function`. Returns `None` if it has no rule, or
    /// if its rule cannot be applied, as when the symbol that it names is not in the module.
    fn constrain(&mut self, op: Op<'c>, kind: Option<Kind>, function: Op<'c>) -> Option<()> {
        let indices = |first| {
            let index = |value| constant_value(value)?.try_into().ok();
            move || op.operands_from(first).map(index).collect()
        };
        let literal_indices = || {
            let index = |index: Attribute| index.to_integer()?.try_into().ok();
            op.attribute("indices").into_iter().flat_map(|all| all.elements()).map(index).collect()
        };
        match kind? {
            Kind::AddressOf => self.symbol_reference(op, "variable")?,
            Kind::ReferenceOf => self.symbol_reference(op, "spec_const")?,
            Kind::Chain => self.contain(op, None, op.operand(0), Need::PointerToPart, indices(1)),
            Kind::PointerChain => {
                self.contain(op, None, op.operand(0), Need::PointerToPart, indices(2))
            }
            Kind::Load => self.access(op, None, op.operand(0)),
            Kind::Store => self.access(op, Some(1), op.operand(0)),
            Kind::Variable if op.operand_count() == 1 => self.access(op, Some(0), op.result()),
            Kind::Copy => {
                let (target, source) = (op.operand(0), op.operand(1));
                if [target, source].map(|side| self.category(side.ty()))
                    == [Category::PointerVariable; 2]
                {
                    self.equate(target, Site::Value(source), op);
                } else if let Some((target, source)) =
                    self.site_of(target, op).zip(self.site_of(source, op))
                {
                    self.constraints.memory_copies.push(MemoryCopy { op, target, source });
                }
            }
            Kind::Extract => self.contain(op, None, op.operand(0), Need::Part, literal_indices),
            Kind::Insert => {
                self.equate(op.operand(1), Site::Value(op.result()), op);
                self.contain(op, Some(0), op.result(), Need::Part, literal_indices);
            }
            Kind::Construct => (0..op.operand_count()).for_each(|number| {
                let path = || Path::from_slice(&[Some(number as u32)]);
                self.contain(op, Some(number), op.result(), Need::Part, path);
            }),
            Kind::Select => {
                op.operands_from(1)
                    .for_each(|choice| self.equate(choice, Site::Value(op.result()), op));
            }
            Kind::Function => {
                self.equate_to_signature(op.blocks().take(1).flat_map(Block::arguments), op, 0, op);
            }
            Kind::Call => {
                let callee = self.symbol(op, "callee")?;
                self.equate_to_signature(op.operands().chain(op.results()), callee, 0, op);
            }
            Kind::Return => {
                let result = *self.parameter_counts.get(&function)?;
                self.equate_to_signature(op.operands(), function, result, op);
            }
            Kind::Branch => {
                // Only a condition or selector comes before the successors' operands.
                let arguments = Vec::from_iter(op.successors().flat_map(Block::arguments));
                let first = op.operand_count().checked_sub(arguments.len())?;
                self.equate_pairs(op.operands_from(first).zip(arguments), op);
            }
            Kind::Merge => self.equate_pairs(op.operands().zip(op.parent()?.results()), op),
            Kind::Constant if self.category(op.result().ty()) != Category::Fixed => {
                self.constants.entry(op.attribute("value")?).or_default().push(op);
            }
            Kind::Bitcast => self.constraints.bitcasts.push(op),
            Kind::Constant | Kind::Variable | Kind::Indifferent => {}
        }
        Some(())
    }

    /// Requires each aggregate constant to have its standalone type, unless it has exactly one use
    /// and no other constant has the same value. MLIR's serializer takes two constants of one value
    /// to be the same, whatever their types, so all such constants must agree.
    fn constrain_shared_constants(&mut self) {
        let is_single_use =
            |equal: &[Op]| matches!(equal, [only] if only.result().uses().len() == 1);
        let groups = std::mem::take(&mut self.constants).into_values();
        let mut shared = Vec::from_iter(groups.filter(|equal| !is_single_use(equal)).flatten());
        // The map's order depends on addresses, and the output must not.
        shared.sort_by_key(|op| self.ids[&Site::Value(op.result())]);
        shared.into_iter().for_each(|op| self.require_standalone(op));
    }

    /// Constrains an op whose result has the type of the symbol that `attribute` names.
    fn symbol_reference(&mut self, op: Op<'c>, attribute: &str) -> Option<()> {
        let symbol = Site::Symbol(self.symbol(op, attribute)?);
        if self.category(op.result().ty()) == Category::PointerVariable {
            self.equate(op.result(), symbol, op);
        } else if let Some(part) = self.site_of(op.result(), op) {
            let need = Need::Symbol(*self.ids.get(&symbol)?);
            self.constraints.containments.push(Containment { op, part, operand: None, need });
        }
        Some(())
    }

    /// Constrains an op that writes `operand` to `pointer`, or else reads its result from there.
    fn access(&mut self, op: Op<'c>, operand: Option<usize>, pointer: Value<'c>) {
        if self.category(pointer.ty()) == Category::PointerVariable {
            self.equate(operand_or_result(op, operand), Site::Value(pointer), op);
        } else {
            self.contain(op, operand, pointer, Need::Part, Path::new);
        }
    }

    /// Requires `operand` of `op`, or else its result, to be the part of `whole` at `path`. The
    /// path is computed only if both values have sites, which few do.
    fn contain(
        &mut self,
        op: Op<'c>,
        operand: Option<usize>,
        whole: Value<'c>,
        need: fn(SiteId, Path) -> Need,
        path: impl FnOnce() -> Path,
    ) {
        if let Some(part) = self.site_of(operand_or_result(op, operand), op)
            && let Some(whole) = self.site_of(whole, op)
        {
            self.constraints.containments.push(Containment {
                op,
                part,
                operand,
                need: need(whole, path()),
            });
        }
    }

    /// Requires all the operands and results of `op` to have their standalone types.
    fn require_standalone(&mut self, op: Op<'c>) {
        let operands = op.operands().enumerate().map(|(number, value)| (Some(number), value));
        for (operand, value) in operands.chain(op.results().map(|value| (None, value))) {
            let containment = |part| Containment { op, part, operand, need: Need::Standalone };
            let containment = self.site_of(value, op).map(containment);
            self.constraints.containments.extend(containment);
        }
    }

    fn equate_pairs(&mut self, pairs: impl Iterator<Item = (Value<'c>, Value<'c>)>, op: Op<'c>) {
        pairs.for_each(|(a, b)| self.equate(a, Site::Value(b), op));
    }

    /// Equates `values` with the entries of `function`'s signature, from the one numbered `first`.
    fn equate_to_signature(
        &mut self,
        values: impl Iterator<Item = Value<'c>>,
        function: Op<'c>,
        first: usize,
        op: Op<'c>,
    ) {
        for (value, number) in values.zip(first..) {
            self.equate(value, Site::Signature(function, number), op);
        }
    }

    /// Records that `op` requires `value` and `other` to have one type.
    fn equate(&mut self, value: Value<'c>, other: Site<'c>, op: Op<'c>) {
        let other = match other {
            Site::Value(other) => self.site_of(other, op),
            _ => self.ids.get(&other).copied(),
        };
        if let Some((a, b)) = self.site_of(value, op).zip(other) {
            for site in [a, b] {
                self.constraints.sites[site].equated_by.get_or_insert(op);
            }
            self.equalities.equate(a, b);
        }
    }

    /// Returns the site of `value`, or `None` if layout cannot change its type.
    fn site_of(&mut self, value: Value<'c>, op: Op<'c>) -> Option<SiteId> {
        let ty = value.ty();
        (self.category(ty) != Category::Fixed).then(|| self.add_site(Site::Value(value), ty, op))
    }

    /// Returns the id of `site`, and adds the site if it is new.
    fn add_site(&mut self, site: Site<'c>, old: Type<'c>, op: Op<'c>) -> SiteId {
        *self.ids.entry(site).or_insert_with(|| {
            self.constraints.sites.push(SiteInfo { site, old, op, equated_by: None });
            self.equalities.add_site()
        })
    }

    /// Returns the symbol that `attribute` of `op` names.
    fn symbol(&self, op: Op<'c>, attribute: &str) -> Option<Op<'c>> {
        self.symbols.get(op.attribute(attribute)?.to_name()?).copied()
    }

    fn category(&mut self, ty: Type<'c>) -> Category {
        *self.categories.entry(ty).or_insert_with(|| {
            // A type that is too large or too deep to read gets a site, so that the solver tries to
            // lay it out and reports the limit.
            let is_unread = self.retyper.context.spirv_type(ty).is_err();
            match is_unread || self.retyper.read(ty).mentions(&can_have_layout) {
                false => Category::Fixed,
                true if self.retyper.stored_pointer(ty) == ty => Category::Changeable,
                true => Category::PointerVariable,
            }
        })
    }
}

/// Whether `ty` is a struct or an array, or a device address, whose pointee is laid out.
fn can_have_layout(ty: &spirv::Type) -> bool {
    ty.is_aggregate()
        || matches!(ty, spirv::Type::Pointer(_, spirv::StorageClass::PhysicalStorageBuffer))
}

fn operand_or_result(op: Op, operand: Option<usize>) -> Value {
    operand.map_or_else(|| op.result(), |number| op.operand(number))
}
