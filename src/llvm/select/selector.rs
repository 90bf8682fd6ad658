//! The selector's state, and its interface for a back end that walks functions itself.
//!
//! The Vulkan back end owns a [`Selector`], and asks it for types, operands and single
//! instructions. The state is in separate components, and each method lends those that the work
//! needs to the file that does it.

use rustc_hash::FxHashSet;

use super::calls::Calls;
use super::control::select_branch;
use super::conversions::bool_as_word;
use super::decorations::{set_linkage, set_name};
use super::flavour::Flavour;
use super::freeze::frozen_instructions;
use super::functions::Declared;
use super::initial_bytes::initial_bytes;
use super::instructions::select_instruction;
use super::locals::Locals;
use super::math::swap_bytes;
use super::odd_integers::{join_integer, split_integer};
use super::operands::{Constants, Operands};
use super::origins::Origins;
use super::pointees::Pointees;
use super::types::Types;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Linkage, Module, Operation, Type, Value};
use crate::spirv::module::{Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode, Section};

/// Selects the instructions of one module, one at a time.
pub struct Selector<'s, 'm> {
    pub out: &'s mut TypedBuilder,
    pub origins: Origins<'m>,
    module: &'m Module,
    flavour: &'s mut dyn Flavour<'m>,
    types: Types<'m>,
    constants: Constants<'m>,
    locals: Locals<'m>,
    calls: Calls<'m>,
    frozen: FxHashSet<Instruction<'m>>,
}

/// Selects any instruction but a phi or a terminator, and returns its value if it has one.
pub(super) fn select_any<'m>(
    cx: &mut Operands<'_, 'm>,
    calls: &mut Calls<'m>,
    instruction: Instruction<'m>,
) -> Result<Option<Typed>> {
    cx.within(instruction, |cx| match instruction.operation() {
        Operation::LLVMCall => calls.select(cx, instruction),
        _ => select_instruction(cx, instruction),
    })
}

impl<'s, 'm> Selector<'s, 'm> {
    /// Makes a selector that guesses no pointees, for a back end that does memory itself.
    pub fn new(
        module: &'m Module,
        out: &'s mut TypedBuilder,
        flavour: &'s mut dyn Flavour<'m>,
    ) -> Self {
        Self::with_pointees(module, out, flavour, Pointees::default())
    }

    pub(super) fn with_pointees(
        module: &'m Module,
        out: &'s mut TypedBuilder,
        flavour: &'s mut dyn Flavour<'m>,
        pointees: Pointees<'m>,
    ) -> Self {
        Self {
            out,
            origins: Origins::default(),
            module,
            flavour,
            types: Types::new(module, pointees),
            constants: Constants::default(),
            locals: Locals::default(),
            calls: Calls::new(module),
            frozen: frozen_instructions(module),
        }
    }

    /// Lends out the state, as what every instruction needs and what only calls need.
    pub(super) fn parts(&mut self) -> (Operands<'_, 'm>, &mut Calls<'m>) {
        let operands = Operands {
            module: self.module,
            out: self.out,
            flavour: self.flavour,
            types: &mut self.types,
            constants: &mut self.constants,
            locals: &mut self.locals,
            frozen: &self.frozen,
            is_frozen: false,
            lane: None,
            select_expression: select_instruction,
        };
        (operands, &mut self.calls)
    }

    /// Selects any instruction but a phi or a terminator, and returns its value if it has one.
    pub fn instruction(&mut self, instruction: Instruction<'m>) -> Result<Option<Typed>> {
        let (mut cx, calls) = self.parts();
        select_any(&mut cx, calls, instruction)
    }

    /// Returns the opcode and operands that a terminator becomes, given a label for each successor
    /// and the function's result type.
    pub fn branch(
        &mut self,
        terminator: Instruction<'m>,
        targets: &[Id],
        result: Id,
    ) -> Result<(Opcode, Vec<u32>)> {
        select_branch(&mut self.parts().0, terminator, targets, result)
    }

    /// Emits the intrinsic that has this stem and returns a `ty`, on SPIR-V values.
    pub fn computation(&mut self, name: &str, ty: Id, arguments: &[Typed]) -> Result<Typed> {
        let (mut cx, calls) = self.parts();
        cx.math(&mut calls.helpers).computation(name, ty, arguments)
    }

    /// Returns the SPIR-V type for `ty`.
    pub fn ty(&mut self, ty: Type<'m>) -> Result<Id> {
        self.types.ty(self.out, self.flavour, ty)
    }

    /// Returns the type of a value. Unlike [`Self::ty`], it gives an odd integer its carrier in a
    /// shader too.
    pub fn type_of(&mut self, value: Value<'m>) -> Result<Id> {
        self.parts().0.type_of(value)
    }

    /// Returns a constant, or a value that has been [bound](Self::bind), as an operand.
    pub fn operand(&mut self, value: Value<'m>) -> Result<Typed> {
        self.parts().0.operand(value)
    }

    /// Returns a value as an operand of the type `ty`.
    pub fn operand_as(&mut self, value: Value<'m>, ty: Id) -> Result<Typed> {
        self.parts().0.operand_as(value, ty)
    }

    /// Returns the bytes of a constant as the array of integers `ty`.
    pub fn initial_bytes(&mut self, value: Value<'m>, ty: Id) -> Result<Typed> {
        initial_bytes(self.out, self.flavour, &mut self.types, self.module, value, ty)
    }

    /// Records what a value of the current function has become.
    pub fn bind(&mut self, value: Value<'m>, emitted: Typed) {
        self.locals.values.insert(value, emitted);
    }

    /// Records that the ids from `first` on were allocated for this instruction.
    pub fn record_origin(&mut self, first: Id, instruction: Instruction<'m>) {
        self.origins.record(self.out, first, instruction);
    }

    /// Declares a variable of the current function.
    pub fn variable(&mut self, content: Id) -> Result<Typed> {
        self.initialized_variable(content, None)
    }

    /// Declares a variable of the current function, perhaps with an initial value.
    pub fn initialized_variable(
        &mut self,
        content: Id,
        initializer: Option<Typed>,
    ) -> Result<Typed> {
        self.locals.variable(self.out, content, initializer)
    }

    /// Gives ids to a function and to parameters of these types.
    pub fn new_function(&mut self, result: Id, types: &[Id]) -> Result<Declared> {
        Declared::new(self.out, result, types)
    }

    /// Forgets the current function's values, and returns the variables that go at its start.
    pub fn finish_function(&mut self) -> Section {
        self.locals.finish()
    }

    /// See [`set_name`].
    pub fn name(&mut self, id: Id, name: &[u8]) {
        set_name(self.out, id, name);
    }

    /// See [`set_linkage`].
    pub fn link(&mut self, id: Id, name: &[u8], linkage: Linkage, is_defined: bool) -> Result {
        set_linkage(self.out, id, name, linkage, is_defined)
    }

    /// See [`bool_as_word`].
    pub fn bool_as_word(&mut self, value: Typed, truth: u64) -> Result<Typed> {
        bool_as_word(self.out, value, truth)
    }

    /// See [`swap_bytes`].
    pub fn swap_bytes(&mut self, value: Typed) -> Result<Typed> {
        swap_bytes(self.out, value)
    }

    /// See [`split_integer`].
    pub fn split_integer(&mut self, whole: Typed, bits: u32, part: Id) -> Result<Vec<Typed>> {
        split_integer(self.out, self.flavour, whole, bits, part)
    }

    /// See [`join_integer`].
    pub fn join_integer(&mut self, parts: &[Typed], bits: u32) -> Result<Typed> {
        join_integer(self.out, self.flavour, parts, bits)
    }
}
