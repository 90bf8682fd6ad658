//! The variables that a module's memrefs are views of.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::Cells;
use super::element::Element;
use super::view::View;
use super::{Lowering, Result, is_memref};
use crate::mlir::{
    Attribute, AttributeExt, AttributeLike, Context, NewOp, Op, Place, Type, TypeExt, TypeParts,
    Value,
};
use crate::passes::emitter::constant_value;
use crate::passes::extent::Addressing;
use crate::passes::storage_class::class_of_number;
use crate::passes::symbols::Symbols;
use crate::spirv::{self, Scalar, StorageClass};

/// An initialiser is one instruction.
const MAX_INITIAL_WORDS: u32 = 65_532;

/// Uniform blocks have no runtime arrays, so a dynamic one is declared as 64 KiB.
const DYNAMIC_UNIFORM_QUADS: u32 = 4096;

#[derive(Clone)]
pub enum Pointer<'c> {
    Global(String, Type<'c>),
    Value(Value<'c>),
    /// A parameter of this function.
    Parameter(Value<'c>, Op<'c>),
}

pub struct Variable<'c> {
    pub number: usize,
    pub class: StorageClass,
    pub pointer: Pointer<'c>,
    pub cell: spirv::Type,
    /// Its array's number in the struct around it.
    pub member: Option<usize>,
    /// Whether four words make each member of the array, whose stride in Uniform must be 16.
    pub is_in_quads: bool,
    /// Whether the pointer is to the first cell, with no array.
    pub is_bare: bool,
    /// The `alloc` or `alloca` that makes it.
    pub allocation: Option<Op<'c>>,
}

/// The array for a memref, before it has a place.
pub struct Storage {
    pub class: StorageClass,
    pub cell: spirv::Type,
    pub array: spirv::Type,
    pub is_in_quads: bool,
    /// In bytes: the array's alignment, and its size if that is static.
    pub alignment: u32,
    pub size: Option<u64>,
}

pub struct Variables<'c> {
    pub module: Op<'c>,
    /// New symbols go before this op, in order.
    first: Option<Op<'c>>,
    symbols: Symbols,
    all: Vec<Rc<Variable<'c>>>,
    numbers: FxHashMap<Value<'c>, usize>,
    /// By each alias group's leader.
    groups: FxHashMap<Value<'c>, Group<'c>>,
    constants: FxHashMap<u32, Attribute<'c>>,
    pub has_byte_views: bool,
    /// Each kernel's block of push constants.
    pub push_constants: FxHashMap<Op<'c>, super::abi::PushBlock<'c>>,
    pub called: FxHashSet<String>,
}

#[derive(Default)]
struct Group<'c> {
    cells: Option<Cells>,
    crosses_calls: bool,
    variables: Vec<Rc<Variable<'c>>>,
}

impl<'c> Variables<'c> {
    pub fn new(module: Op<'c>) -> Self {
        Self {
            module,
            first: module.children().next(),
            symbols: Symbols::of(&[module]),
            all: Vec::new(),
            numbers: FxHashMap::default(),
            groups: FxHashMap::default(),
            constants: FxHashMap::default(),
            has_byte_views: false,
            push_constants: FxHashMap::default(),
            called: FxHashSet::default(),
        }
    }

    pub fn number_of(&self, origin: Value<'c>) -> Option<usize> {
        self.numbers.get(&origin).copied()
    }

    /// Adds a symbol of an unused name to the module.
    pub fn add_symbol(
        &mut self,
        context: &Context<'c>,
        kind: &str,
        stem: &str,
        attributes: &[(&'static str, Attribute<'c>)],
    ) -> (Op<'c>, String) {
        let (name, first) =
            (self.symbols.fresh(stem), self.first.expect("a module with variables has functions"));
        let attributes = [attributes, &[("sym_name", context.string(&name))]].concat();
        (
            NewOp::new(kind, &[])
                .attributes(&attributes)
                .insert(first.location(), Place::Before(first)),
            name,
        )
    }
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn cells_of(&mut self, memref: Value<'c>) -> Cells {
        self.group(memref).cells.unwrap_or(Cells::Elements)
    }

    /// The variables that `view`, of `memref`, may be in.
    pub(super) fn candidates(
        &mut self,
        memref: Value<'c>,
        view: &View<'c>,
    ) -> Vec<Rc<Variable<'c>>> {
        match view.variable.known() {
            Some(number) => vec![self.variables.all[number as usize].clone()],
            None => self.group(memref).variables.clone(),
        }
    }

    fn group(&mut self, memref: Value<'c>) -> &mut Group<'c> {
        self.variables.groups.entry(self.aliases.leader(memref)).or_default()
    }

    fn require_cells(&mut self, memref: Value<'c>, needed: Cells) {
        let cells = &mut self.group(memref).cells;
        if *cells < Some(needed) {
            *cells = Some(needed);
        }
    }

    /// Chooses each group's cells, and then makes every variable.
    pub(super) fn declare_variables(&mut self, functions: &[Op<'c>]) -> Result<()> {
        let globals = self.variables.module.children().filter(|op| op.name() == "memref.global");
        let globals: FxHashMap<_, _> = globals.map(|op| (op.string("sym_name"), op)).collect();
        let mut origins = Vec::new();
        for op in functions.iter().flat_map(|function| function.walk()) {
            self.current = op;
            match op.name() {
                "memref.alloc" | "memref.alloca" => origins.push((op, None)),
                "memref.get_global" => {
                    origins.push((op, Some(*self.expect(globals.get(&op.string("name")))?)))
                }
                _ => self.note_use(op)?,
            }
        }
        for &(op, global) in &origins {
            self.current = global.unwrap_or(op);
            let class = self.class_of(op.result().ty())?.unwrap_or(StorageClass::Private);
            self.note_storage(op.result(), op.result().ty(), class)?;
            if global.and_then(initial_value).is_some() {
                self.require_cells(op.result(), Cells::Words);
            }
        }
        functions.iter().try_for_each(|&function| self.note_parameters(function))?;

        functions.iter().try_for_each(|&function| self.declare_parameters(function))?;
        let mut declared = FxHashMap::default();
        for (op, global) in origins {
            self.current = global.unwrap_or(op);
            match global {
                None => self.declare_allocation(op)?,
                Some(global) if !declared.contains_key(&global) => {
                    declared.insert(global, self.variables.all.len());
                    self.declare_global(global, op.result())?;
                }
                Some(global) => drop(self.variables.numbers.insert(op.result(), declared[&global])),
            }
        }
        Ok(())
    }

    fn note_use(&mut self, op: Op<'c>) -> Result<()> {
        match op.name() {
            "memref.view" => {
                self.variables.has_byte_views = true;
                self.require_cells(op.result(), Cells::Words);
            }
            "memref.atomic_rmw" | "memref.generic_atomic_rmw" => {
                let memref = self.expect(op.operands().find(|operand| is_memref(operand.ty())))?;
                let element = self.element(memref.ty())?;
                self.require_cells(memref, self.cells_for_atomic(op, &element));
            }
            "func.call" => {
                self.variables.called.extend(op.string("callee").map(String::from));
                for memref in
                    op.operands().chain(op.results()).filter(|value| is_memref(value.ty()))
                {
                    self.group(memref).crosses_calls = true;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Notes that `origin` is to be a variable of the memref type `ty` in `class`.
    pub(super) fn note_storage(
        &mut self,
        origin: Value<'c>,
        ty: Type<'c>,
        class: StorageClass,
    ) -> Result<()> {
        let element = self.element(ty)?;
        let is_storable = |cell: spirv::Type| {
            self.target.allows_stored(&cell, class) && self.target.allows_value(&cell)
        };
        if !element.as_cell().is_some_and(is_storable)
            || (class == StorageClass::Uniform && element.bits() != 128)
        {
            self.require_cells(origin, Cells::Words);
        }
        Ok(())
    }

    /// None for the default memory space.
    pub(super) fn class_of(&self, ty: Type<'c>) -> Result<Option<StorageClass>> {
        let TypeParts::MemRef { space: Some(space), .. } = ty.parts() else {
            return Ok(None);
        };
        let class = match space.text().as_str() {
            "#gpu.address_space<global>" => return Ok(None),
            "#gpu.address_space<workgroup>" => Some(StorageClass::Workgroup),
            "#gpu.address_space<private>" => Some(StorageClass::Function),
            _ => self
                .context
                .storage_class(space)
                .or_else(|| class_of_number(self.target, space.to_integer()?)),
        };
        let unknown = || {
            self.fail(format_args!(
                "the memory space {} has no storage class; use a #spirv.storage_class",
                space.text()
            ))
        };
        class.map(Some).ok_or_else(unknown)
    }

    /// `count` is the number of elements, if that is static.
    pub(super) fn storage(
        &mut self,
        origin: Value<'c>,
        element: &Element<'c>,
        class: StorageClass,
        count: Option<u64>,
    ) -> Result<Storage> {
        let (cell, cell_bits) = match self.cells_of(origin) {
            Cells::Elements => (self.expect(element.as_cell())?, element.bits()),
            Cells::Longs => (Scalar::I64.into(), 64),
            Cells::Words => (Scalar::I32.into(), 32),
        };
        if let Some(need) = self.target.lacks(&cell.clone().pointer(class).requirements(None)) {
            return Err(
                self.fail(format_args!("{class} memory needs {need}; add it to the target"))
            );
        }
        let is_in_quads = class == StorageClass::Uniform && cell_bits == 32;
        let (member, member_bits) = if is_in_quads {
            (spirv::Type::Vector(Scalar::I32, 4), 128)
        } else {
            (cell.clone(), cell_bits)
        };
        let bits = count.map(|count| count * u64::from(element.bits()));
        let length =
            bits.map(|bits| i32::try_from(bits.div_ceil(member_bits.into()).max(1))).transpose();
        let length = length
            .map_err(|_| self.fail("the memref has more words than a 32-bit index reaches"))?;
        let length = match class {
            StorageClass::StorageBuffer => None,
            StorageClass::Uniform => {
                length.map(|length| length as u32).or(Some(DYNAMIC_UNIFORM_QUADS))
            }
            _ => length.map(|length| length as u32),
        };
        let array =
            member.array(length, if class.has_explicit_layout() { member_bits / 8 } else { 0 });
        Ok(Storage {
            class,
            cell,
            array,
            is_in_quads,
            alignment: (member_bits / 8).max(4),
            size: bits.map(|bits| bits.div_ceil(32) * 4),
        })
    }

    /// How many elements the buffer of a memref type has, with `dynamic` for its dynamic sizes.
    pub(super) fn element_count(
        &self,
        ty: Type<'c>,
        mut dynamic: impl Iterator<Item = Option<i64>>,
    ) -> Result<Option<u64>> {
        let (memref, strided) = self.memref_type(ty)?;
        let Some(sizes) = memref
            .sizes
            .iter()
            .map(|size| size.or_else(|| dynamic.next()?))
            .collect::<Option<Vec<_>>>()
        else {
            return Ok(None);
        };
        let count = match Addressing::of_any_width(&memref) {
            _ if strided.is_implied => sizes.into_iter().try_fold(1, i64::checked_mul),
            Some(addressing) => addressing.end(sizes.into_iter()),
            None => return Ok(None),
        };
        let count = count.and_then(|count| u32::try_from(count).ok());
        Ok(Some(
            count
                .ok_or_else(|| {
                    self.fail("the memref has more elements than a 32-bit index reaches")
                })?
                .into(),
        ))
    }

    pub(super) fn add_variable(
        &mut self,
        origin: Value<'c>,
        storage: Storage,
        pointer: Pointer<'c>,
        member: Option<usize>,
    ) {
        let (number, Storage { class, cell, is_in_quads, .. }) =
            (self.variables.all.len(), storage);
        let is_bare = self.is_opencl && matches!(pointer, Pointer::Parameter(..));
        let allocation = origin.defining_op().filter(|op| op.name() != "memref.get_global");
        let variable = Rc::new(Variable {
            number,
            class,
            pointer,
            cell,
            member,
            is_in_quads,
            is_bare,
            allocation,
        });
        self.variables.all.push(variable.clone());
        self.variables.numbers.insert(origin, number);
        self.group(origin).variables.push(variable);
    }

    pub(super) fn add_global(
        &mut self,
        stem: &str,
        pointee: spirv::Type,
        class: StorageClass,
        attributes: &[(&'static str, Attribute<'c>)],
    ) -> (Op<'c>, Pointer<'c>) {
        let ty = self.context.mlir_type(&pointee.pointer(class));
        let attributes = [attributes, &[("type", Attribute::of_type(ty))]].concat();
        let (op, name) =
            self.variables.add_symbol(self.context, "spirv.GlobalVariable", stem, &attributes);
        (op, Pointer::Global(name, ty))
    }

    fn declare_allocation(&mut self, op: Op<'c>) -> Result<()> {
        let function = self.expect(op.ancestors().find(|op| op.is_function()))?;
        let class = self.class_of(op.result().ty())?.unwrap_or(StorageClass::Function);
        self.declare_local(op.result(), function, class, op.operands().map(constant_value))
    }

    /// Memory that a function owns: an allocation or an attribution.
    pub(super) fn declare_local(
        &mut self,
        origin: Value<'c>,
        function: Op<'c>,
        class: StorageClass,
        sizes: impl Iterator<Item = Option<i64>>,
    ) -> Result<()> {
        let class = match class {
            StorageClass::Workgroup => class,
            // SPIR-V has no recursion, so a module's variable serves, and callees can reach it.
            _ if class.is_invocation_private() && self.group(origin).crosses_calls => {
                StorageClass::Private
            }
            _ if class.is_invocation_private() => StorageClass::Function,
            _ => {
                return Err(self.fail(format_args!(
                    "a kernel cannot allocate {class} memory; pass it as an argument"
                )));
            }
        };
        let kind = if class == StorageClass::Workgroup { "workgroup" } else { "private" };
        let count = self.element_count(origin.ty(), sizes)?;
        let count = count.ok_or_else(|| {
            self.fail(format_args!(
                "{kind} memory needs a static size; allocate the most that it can be"
            ))
        })?;
        let element = self.element(origin.ty())?;
        let storage = self.storage(origin, &element, class, Some(count))?;
        let pointer = if class == StorageClass::Function {
            let (entry, class_name) = (
                self.expect(function.blocks().next())?,
                self.context.enum_case("storage_class", "Function"),
            );
            let ty = self.context.mlir_type(&storage.array.clone().pointer(class));
            let attributes = [("storage_class", class_name)];
            let variable = NewOp::new("spirv.Variable", &[]).attributes(&attributes).result(ty);
            Pointer::Value(variable.insert(self.current.location(), Place::StartOf(entry)).result())
        } else {
            self.add_global(&format!("{kind}_memory"), storage.array.clone(), class, &[]).1
        };
        self.add_variable(origin, storage, pointer, None);
        Ok(())
    }

    fn declare_global(&mut self, global: Op<'c>, origin: Value<'c>) -> Result<()> {
        let (initial, is_constant) =
            (initial_value(global), global.attribute("constant").is_some());
        let class = match self.class_of(origin.ty())? {
            _ if is_constant && initial.is_some() => StorageClass::Private,
            Some(StorageClass::Private | StorageClass::Function) => StorageClass::Private,
            Some(StorageClass::Workgroup) if initial.is_none() => StorageClass::Workgroup,
            Some(StorageClass::Workgroup) => return Err(self.fail("workgroup memory cannot have an initial value; store it in the kernel")),
            _ => return Err(self.fail("a global must be constant, private or workgroup memory; pass a buffer as an argument")),
        };
        let (element, count) =
            (self.element(origin.ty())?, self.element_count(origin.ty(), std::iter::empty())?);
        let storage = self.storage(origin, &element, class, Some(self.expect(count)?))?;
        let stem = format!("{}_memory", global.string("sym_name").unwrap_or_default());
        let initializer =
            initial.map(|value| self.initializer(value, origin, &storage, &stem)).transpose()?;
        let attributes = Vec::from_iter(initializer.map(|symbol| ("initializer", symbol)));
        let pointer = self.add_global(&stem, storage.array.clone(), class, &attributes).1;
        self.add_variable(origin, storage, pointer, None);
        Ok(())
    }

    /// The dialect initialises a variable only from specialization constants. These have no id, so cannot change.
    fn initializer(
        &mut self,
        value: Attribute<'c>,
        origin: Value<'c>,
        storage: &Storage,
        stem: &str,
    ) -> Result<Attribute<'c>> {
        let element = self.element(origin.ty())?;
        let lanes = value
            .to_bits()
            .filter(|_| self.memref_type(origin.ty()).is_ok_and(|(_, strided)| strided.is_implied));
        let lanes = lanes.ok_or_else(|| {
            self.fail("its initial value must be a dense<...> of numbers, with the default layout")
        })?;
        let spirv::Type::Array { length: Some(length @ ..=MAX_INITIAL_WORDS), .. } = storage.array
        else {
            return Err(self.fail(format_args!(
                "its initial value is past the limit of {MAX_INITIAL_WORDS} words; pass a buffer"
            )));
        };
        let (mut words, pitch) = (vec![0_u32; length as usize], element.lane_bits() as usize);
        for (at, &lane) in (0..words.len() * 32).step_by(pitch).zip(lanes.iter().cycle()) {
            words[at / 32] |= ((lane & u64::MAX >> (64 - pitch)) as u32) << (at % 32);
            if pitch == 64 {
                words[at / 32 + 1] = (lane >> 32) as u32;
            }
        }

        let (context, word) = (self.context, self.emit.word.ty);
        let constituents = Vec::from_iter(words.into_iter().map(|number| {
            if let Some(&known) = self.variables.constants.get(&number) {
                return known;
            }
            let value = [("default_value", Attribute::integer(word, (number as i32).into()))];
            let (_, name) = self.variables.add_symbol(
                context,
                "spirv.SpecConstant",
                &format!("word_{number:x}"),
                &value,
            );
            *self.variables.constants.entry(number).or_insert(context.symbol_ref(&name))
        }));
        let attributes = [
            ("type", Attribute::of_type(context.mlir_type(&storage.array))),
            ("constituents", context.array(&constituents)),
        ];
        let (_, name) = self.variables.add_symbol(
            context,
            "spirv.SpecConstantComposite",
            &format!("{stem}_value"),
            &attributes,
        );
        Ok(context.symbol_ref(&name))
    }
}

fn initial_value(global: Op) -> Option<Attribute> {
    global.attribute("initial_value").filter(|value| !value.is_unit())
}
