//! The instruction selector.
//!
//! LLVM's pointers have no pointee and SPIR-V's do. [`pointees`] first guesses one for each. Then
//! every value keeps the type that it is made with, and a user that needs another casts it.

mod arithmetic;
mod constants;
mod control;
mod function;
mod intrinsics;
mod loops;
mod memory;
mod odd_instructions;
mod odd_integers;
mod pointees;
mod types;

use khronos::StorageClass;
use rustc_hash::FxHashMap;

use self::control::Body;
pub use self::function::Summary;
use self::pointees::Pointees;
pub use self::pointees::{Hints, Pointee};
use super::emit::{Emitter, Typed};
use super::ir::{Function, Global, Instruction, Module, Operation, Type, Value};
use super::{Result, refusal};
use crate::spirv::words::Id;

/// What differs between the environments that SPIR-V runs in.
pub trait Flavour<'m> {
    fn storage_class(&self, address_space: u32) -> Result<StorageClass>;

    /// For `target("name", types..., numbers...)`.
    fn target_type(
        &self,
        out: &mut Emitter,
        name: &str,
        types: &[Id],
        numbers: &[u32],
    ) -> Result<Id>;

    fn hints(&mut self, function: Function<'m>) -> Hints<'m>;

    /// A constant that the IR has only a number for, such as a sampler.
    fn object_from_number(&self, out: &mut Emitter, bits: u64) -> Result<Typed>;

    /// None if it has no result.
    fn call_built_in(
        &mut self,
        out: &mut Emitter,
        callee: Function<'m>,
        arguments: Vec<Typed>,
        result: Id,
    ) -> Result<Option<Typed>>;

    /// A function of the environment's library, by the name that OpenCL.std has for it.
    fn math(&mut self, out: &mut Emitter, name: &str, ty: Id, operands: &[Typed]) -> Result<Typed>;

    /// Whether `global` stands for an input that the device gives, such as an invocation's number.
    fn is_input(&self, global: Global<'m>) -> bool;

    /// The variable for such a global.
    fn input(&mut self, out: &mut Emitter, global: Global<'m>, ty: Id) -> Result<Typed>;
}

pub struct Selector<'s, 'm> {
    module: &'m Module,
    out: &'s mut Emitter,
    flavour: &'s mut dyn Flavour<'m>,
    pointees: Pointees<'m>,
    types: FxHashMap<Type<'m>, Id>,
    /// None while a variable's initializer is being made.
    globals: FxHashMap<Global<'m>, Option<Typed>>,
    /// For each variable, and each constant with an address in it: those that it is made of.
    addressed: FxHashMap<Id, Vec<Typed>>,
    constants: FxHashMap<(Value<'m>, Id), Typed>,
    /// How deeply the type or constant that is being made is nested in others.
    depth: usize,
    functions: FxHashMap<Function<'m>, function::Declared>,
    /// The function that swaps the bytes of each type.
    byte_swaps: FxHashMap<Id, Id>,
    body: Body<'m>,
}

/// Translates the module's variables and functions, and describes each function that has a body.
pub fn translate<'m>(
    module: &'m Module,
    out: &mut Emitter,
    flavour: &mut dyn Flavour<'m>,
) -> Result<Vec<Summary<'m>>> {
    let mut selector = Selector {
        pointees: Pointees::of(module, flavour),
        module,
        out,
        flavour,
        types: FxHashMap::default(),
        globals: FxHashMap::default(),
        addressed: FxHashMap::default(),
        constants: FxHashMap::default(),
        depth: 0,
        functions: FxHashMap::default(),
        byte_swaps: FxHashMap::default(),
        body: Body::default(),
    };
    for global in module.globals().filter(|global| !global.value().name().starts_with(b"llvm.")) {
        selector.global(global).map_err(|cause| {
            refusal!("in @{}: {}", String::from_utf8_lossy(global.value().name()), cause.0)
        })?;
    }
    selector.functions()
}

impl<'m> Selector<'_, 'm> {
    /// None if it has no result.
    fn instruction(&mut self, instruction: Instruction<'m>) -> Result<Option<Typed>> {
        use Operation::*;
        if let Some(bits) = odd_instructions::odd_width_in(instruction) {
            return self.odd_instruction(instruction, bits).map(Some);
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

    fn name(&mut self, id: Id, name: &[u8]) {
        if !name.is_empty() {
            self.out.module.name(id, name);
        }
    }
}
