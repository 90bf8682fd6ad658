//! What the rules can see while the survey walks a module.
//!
//! A rule such as "a 64-bit atomic needs `Int64Atomics`" must follow ids from the current
//! instruction to types and constants. [`Context`] keeps each id's definition for that. Lookups
//! never fail: an unknown id yields an `OpNop`, which matches no rule.

use super::need::{Environment, Need, Needs};
use crate::spirv::Version;
use crate::spirv::words::{Id, Opcode};

/// An instruction, with its result type and result split from its other operands.
#[derive(Clone, Copy)]
pub struct Instruction<'w> {
    pub opcode: Opcode,
    /// The result type. It and `result` are 0 if the instruction has none.
    pub ty: Id,
    pub result: Id,
    pub operands: &'w [u32],
}

impl Instruction<'_> {
    pub const NONE: Self = Self { opcode: Opcode::Nop, ty: 0, result: 0, operands: &[] };

    /// Returns an operand's word, or 0, which is not an id, if it is missing.
    pub fn operand(&self, index: usize) -> u32 {
        self.operands.get(index).copied().unwrap_or(0)
    }

    /// Returns whether the opcode's number is from `first` to `last`, inclusive.
    pub fn is_among(&self, first: Opcode, last: Opcode) -> bool {
        (first..=last).contains(&self.opcode)
    }
}

/// What every rule works with: the current instruction, the definitions before it, and the needs
/// found so far.
pub struct Context<'w> {
    pub environment: Environment,
    /// The instruction that defines each id, indexed by that id.
    definitions: Vec<Instruction<'w>>,
    pub current: Instruction<'w>,
    /// The id at which a need of the current instruction is reported.
    pub near: Id,
    pub needs: Needs,
}

impl<'w> Context<'w> {
    pub fn new(environment: Environment, bound: usize) -> Self {
        Self {
            environment,
            definitions: vec![Instruction::NONE; bound],
            current: Instruction::NONE,
            near: 0,
            needs: Needs::default(),
        }
    }

    /// Makes `instruction` the current one, and records the id that it defines.
    pub fn enter(&mut self, instruction: Instruction<'w>) {
        let Instruction { opcode, result, .. } = instruction;
        self.current = instruction;
        if result != 0 {
            self.near = result;
            if let Some(definition) = self.definitions.get_mut(result as usize) {
                *definition = instruction;
            }
        } else if opcode.is_annotation() || opcode == Opcode::ExecutionMode {
            self.near = instruction.operand(0);
        }
    }

    /// Records a need of the current instruction.
    pub fn need(&mut self, need: impl Into<Need>) {
        self.needs.add(need.into(), self.near);
    }

    pub fn need_version(&mut self, minor: u8) {
        self.need(Need::Version(Version(minor)));
    }

    pub fn definition(&self, id: Id) -> Instruction<'w> {
        self.definitions.get(id as usize).copied().unwrap_or(Instruction::NONE)
    }

    /// Returns the instruction that declares the type of `value`.
    pub fn type_of(&self, value: Id) -> Instruction<'w> {
        self.definition(self.definition(value).ty)
    }

    /// Returns a vector type's element type, or any other type itself.
    pub fn lane(&self, ty: Instruction<'w>) -> Instruction<'w> {
        if ty.opcode == Opcode::TypeVector { self.definition(ty.operand(0)) } else { ty }
    }

    /// Returns the low word of a numeric constant. It is `None` for a specialization constant, and
    /// for a value that is not constant.
    pub fn constant(&self, id: Id) -> Option<u32> {
        let definition = self.definition(id);
        matches!(definition.opcode, Opcode::Constant | Opcode::ConstantNull)
            .then(|| definition.operand(0))
    }

    /// Returns whether the current instruction, a subgroup broadcast, takes its lane from a value
    /// that is not constant.
    pub fn has_dynamic_lane(&self) -> bool {
        !self.definition(self.current.operand(2)).opcode.is_constant()
    }
}
