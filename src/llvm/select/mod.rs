//! The instruction selector.
//!
//! LLVM's pointers have no pointee and SPIR-V's do. [`pointees`] first guesses one for each. Then
//! every value keeps the type that it is made with, and a user that needs another casts it.
//! A shader has no such casts, so that flavour takes only arithmetic, types and constants from here.

mod across_lanes;
mod arithmetic;
mod bit_moves;
mod bits;
mod bytes;
mod constants;
mod constrained;
mod control;
mod decorations;
mod float_classes;
mod freeze;
mod function;
mod initial_bytes;
mod intrinsics;
mod lanes;
mod loops;
mod memory;
mod odd_instructions;
mod odd_integers;
mod origins;
mod overflow;
mod pointees;
mod reductions;
mod target_intrinsics;
mod types;

use khronos::StorageClass;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::arithmetic::integer_comparison;
use self::control::Body;
pub use self::function::{Declared, Summary};
pub use self::intrinsics::{is_ignored, stem};
pub use self::loops::unrolling;
pub use self::memory::{
    exchange_semantics, memory_operands, ordering_semantics, scope_of, update_opcode,
};
pub use self::odd_instructions::{has_odd_width, odd_width};
pub use self::origins::Origins;
use self::pointees::Pointees;
pub use self::pointees::{Hints, Pointee};
use super::Result;
use super::ir::{Function, Global, Instruction, Module, Operation, Type, Value};
use crate::spirv::module::{Typed, TypedBuilder};
use crate::spirv::words::{Id, Section};

/// What differs between the environments that SPIR-V runs in.
pub trait Flavour<'m> {
    fn storage_class(&self, address_space: u32) -> Result<StorageClass>;

    /// For `target("name", types..., numbers...)`.
    fn target_type(
        &mut self,
        out: &mut TypedBuilder,
        name: &str,
        types: &[Id],
        numbers: &[u32],
    ) -> Result<Id>;

    /// A function of the environment's library, by the name that OpenCL.std has for it.
    fn math(
        &mut self,
        out: &mut TypedBuilder,
        name: &str,
        ty: Id,
        operands: &[Typed],
    ) -> Result<Typed>;

    /// The rest are for a flavour that has the selector do calls and memory too.
    fn hints(&mut self, _: Function<'m>) -> Hints<'m> {
        Hints::default()
    }

    /// A constant that the IR has only a number for, such as a sampler.
    fn object_from_number(&self, _: &mut TypedBuilder, _bits: u64) -> Result<Typed> {
        Err(untyped!("it takes a number for a resource"))
    }

    /// For a function that its hints call so. None if it has no result.
    fn call_built_in(
        &mut self,
        _: &mut TypedBuilder,
        _: Instruction<'m>,
        _arguments: Vec<Typed>,
        _deferred: Vec<(Id, u64)>,
        _result: Id,
    ) -> Result<Option<Typed>> {
        Err(untyped!("it calls no built-in function"))
    }

    /// Whether an intrinsic that has no translation is left for a linker to find.
    fn imports_intrinsic(&self, _name: &str) -> bool {
        false
    }

    /// Whether a global may be in private memory, as it may not in a binary that is for a device.
    fn has_private_globals(&self) -> bool {
        false
    }

    /// Whether `global` stands for an input that the device gives, such as an invocation's number.
    fn is_input(&self, _: Global<'m>) -> bool {
        false
    }

    /// The variable for such a global.
    fn input(&mut self, _: &mut TypedBuilder, _: Global<'m>, _ty: Id) -> Result<Typed> {
        Err(untyped!("it is no built-in variable"))
    }
}

pub struct Selector<'s, 'm> {
    module: &'m Module,
    pub out: &'s mut TypedBuilder,
    flavour: &'s mut dyn Flavour<'m>,
    pointees: Pointees<'m>,
    types: FxHashMap<Type<'m>, Id>,
    /// None while a variable's initializer is being made.
    globals: FxHashMap<Global<'m>, Option<Typed>>,
    /// The variables, and the constants that have an address in them.
    addressed: FxHashSet<Id>,
    constants: FxHashMap<(Value<'m>, Id), Typed>,
    /// How deeply the type or constant that is being made is nested in others.
    depth: usize,
    functions: FxHashMap<Function<'m>, Declared>,
    /// The function that swaps the bytes of each type.
    byte_swaps: FxHashMap<Id, Id>,
    /// The lane of split vectors that is being selected. See [`lanes`].
    lane: Option<u32>,
    /// See [`Selector::has_usual_types`].
    usual_types: FxHashMap<Type<'m>, bool>,
    /// See [`freeze`].
    frozen: FxHashSet<Instruction<'m>>,
    /// Whether the instruction that is being selected is among those.
    is_frozen: bool,
    /// Whether each struct and array is. See [`Selector::is_kept_as_bytes`].
    kept_as_bytes: FxHashMap<Type<'m>, bool>,
    body: Body<'m>,
    pub origins: Origins<'m>,
}

/// Translates the module's variables and functions, and describes each function that has a body.
pub fn translate<'m>(
    module: &'m Module,
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour<'m>,
) -> Result<(Vec<Summary<'m>>, Origins<'m>)> {
    let pointees = Pointees::of(module, flavour);
    let mut selector = Selector { pointees, ..Selector::new(module, out, flavour) };
    for global in
        module.globals().filter(|&it| !it.is_metadata() && !constants::is_private_table(it))
    {
        selector.global(global).map_err(|cause| cause.in_global(global))?;
    }
    let functions = selector.functions()?;
    let variables = selector
        .globals
        .iter()
        .filter_map(|(global, made)| Some((global.value(), made.as_ref()?.id)));
    let declared = selector.functions.iter().map(|(function, made)| (function.value(), made.id));
    selector.origins.symbols = variables.chain(declared).collect();
    selector.annotate_symbols()?;
    Ok((functions, selector.origins))
}

impl<'s, 'm> Selector<'s, 'm> {
    pub fn new(
        module: &'m Module,
        out: &'s mut TypedBuilder,
        flavour: &'s mut dyn Flavour<'m>,
    ) -> Self {
        Self {
            module,
            out,
            flavour,
            pointees: Pointees::default(),
            types: FxHashMap::default(),
            globals: FxHashMap::default(),
            addressed: FxHashSet::default(),
            constants: FxHashMap::default(),
            depth: 0,
            functions: FxHashMap::default(),
            byte_swaps: FxHashMap::default(),
            lane: None,
            usual_types: FxHashMap::default(),
            frozen: freeze::frozen_instructions(module),
            is_frozen: false,
            kept_as_bytes: FxHashMap::default(),
            body: Body::default(),
            origins: Origins::default(),
        }
    }

    /// Says what a value of the present function has been made as.
    pub fn bind(&mut self, value: Value<'m>, made: Typed) {
        self.body.values.insert(value, made);
    }

    /// Forgets the function's values, and gives the variables that go at its start.
    pub fn finish_function(&mut self) -> Section {
        std::mem::take(&mut self.body).variables
    }

    /// None if it has no result.
    pub fn instruction(&mut self, instruction: Instruction<'m>) -> Result<Option<Typed>> {
        let outer = std::mem::replace(&mut self.is_frozen, self.frozen.contains(&instruction));
        let made = self.select(instruction);
        self.is_frozen = outer;
        made
    }

    fn select(&mut self, instruction: Instruction<'m>) -> Result<Option<Typed>> {
        use Operation::*;
        if let Some(made) = self.across_lanes(instruction)? {
            return Ok(Some(made));
        }
        let is_usual = self.has_usual_types(instruction);
        if !is_usual && self.lane.is_none() && self.must_split(instruction) {
            return self.split_instruction(instruction);
        }
        if !is_usual && let Some(bits) = odd_instructions::odd_width_in(instruction) {
            if instruction.operation() == LLVMStore {
                return self.store_in_parts(instruction).map(|()| None);
            }
            if let Some(made) = self.odd_instruction(instruction, bits)? {
                return Ok(Some(made));
            }
        }
        Ok(Some(match instruction.operation() {
            LLVMCall => return self.call(instruction),
            LLVMStore => return self.store(instruction).map(|()| None),
            LLVMFence => return self.fence(instruction).map(|()| None),
            LLVMLoad => self.load(instruction)?,
            LLVMAlloca => self.alloca(instruction)?,
            LLVMGetElementPtr => self.address(instruction)?,
            LLVMAtomicRMW => self.atomic_update(instruction)?,
            LLVMAtomicCmpXchg => self.compare_exchange(instruction)?,
            LLVMAddrSpaceCast => self.change_address_space(instruction)?,
            LLVMPHI => self.phi(instruction)?,
            _ => self.arithmetic(instruction)?,
        }))
    }

    /// Notes that the ids from `first` on were made for this instruction.
    pub fn credit(&mut self, first: Id, instruction: Instruction<'m>) {
        self.origins.instructions.push((first..self.out.module.peek_id(), instruction));
    }

    pub fn name(&mut self, id: Id, name: &[u8]) {
        if !name.is_empty() {
            self.out.module.name(id, String::from_utf8_lossy(name).as_bytes());
        }
    }
}
