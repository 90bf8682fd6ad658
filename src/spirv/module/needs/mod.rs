//! Finds what a module needs, from its words alone, so that it does not matter who wrote them.
//!
//! One pass reads each instruction. Khronos's [`grammar`] says what its opcode and enumerants need.
//! The [`rules`], and [`vulkan`]'s, add what depends on types, and [`narrow`] tells storing a short number from
//! computing with it. For `%r = OpAtomicIAdd %i64 %shared ...` the grammar gives nothing, and the
//! rules give the capability `Int64Atomics` and the device feature `shaderSharedInt64Atomics`.
//!
//! The same pass notes which variables each function uses, for the entry points' [`Interfaces`].

mod grammar;
mod interfaces;
mod narrow;
mod rules;
mod vulkan;

use khronos::Capability;
use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::grammar::Grammar;
pub use self::interfaces::Interfaces;
use self::narrow::Narrow;
use crate::spirv::Version;
use crate::spirv::words::{Id, ModuleBuilder, Opcode};

/// How many of the instructions that have one need are remembered.
const MAX_SITES: usize = 20;

/// What the module is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Environment {
    OpenCl,
    /// From `llc`, which like upstream's knows no target and asks for arithmetic on every type.
    VulkanShader,
    VulkanKernel,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Need {
    Version(Version),
    /// Any one of these.
    Capability(SmallVec<[Capability; 4]>),
    /// Any one of these, or a version in which it is core.
    Extension(Vec<&'static str>),
    /// A feature of a Vulkan device that does not follow from a capability alone.
    Feature(String),
    /// The scope `Device`, which under Vulkan's memory model has a capability.
    DeviceScope,
    /// SPIR-V 1.6 promises them. Before that, the pipeline must ask for them.
    FullSubgroups,
    /// Something that Vulkan forbids on every device.
    Forbidden(&'static str),
}

impl From<Capability> for Need {
    fn from(capability: Capability) -> Self {
        Self::Capability(SmallVec::from_slice(&[capability]))
    }
}

/// Each need, in the order of first appearance, with an id near each instruction that has it.
#[derive(Default)]
pub struct Needs {
    pub all: Vec<(Need, Vec<Id>)>,
    positions: FxHashMap<Need, usize>,
}

impl Needs {
    pub fn add(&mut self, need: Need, near: Id) {
        let position = *self.positions.entry(need).or_insert_with_key(|need| {
            self.all.push((need.clone(), Vec::new()));
            self.all.len() - 1
        });
        let sites = &mut self.all[position].1;
        if sites.len() < MAX_SITES && sites.last() != Some(&near) {
            sites.push(near);
        }
    }
}

/// An instruction, taken apart.
#[derive(Clone, Copy)]
struct Instruction<'w> {
    opcode: Opcode,
    /// This and `result` are 0 where it has none.
    ty: Id,
    result: Id,
    operands: &'w [u32],
}

impl Instruction<'_> {
    const NONE: Self = Self { opcode: Opcode::Nop, ty: 0, result: 0, operands: &[] };

    /// An operand that is missing reads as 0, which is no id.
    fn operand(&self, index: usize) -> u32 {
        self.operands.get(index).copied().unwrap_or(0)
    }
}

struct Survey<'w> {
    environment: Environment,
    grammar: Grammar,
    /// By result id.
    definitions: Vec<Instruction<'w>>,
    current: Instruction<'w>,
    near: Id,
    narrow: Narrow,
    needs: Needs,
    interfaces: Interfaces,
}

pub fn survey(module: &ModuleBuilder, environment: Environment) -> (Needs, Interfaces) {
    let bound = module.peek_id() as usize;
    let mut survey = Survey {
        environment,
        grammar: Grammar::default(),
        definitions: vec![Instruction::NONE; bound],
        current: Instruction::NONE,
        near: 0,
        narrow: Narrow::new(bound),
        needs: Needs::default(),
        interfaces: Interfaces::new(bound),
    };
    let sections = [
        &module.imports,
        &module.execution_modes,
        &module.annotations,
        &module.globals,
        &module.declarations,
        &module.functions,
    ];
    for section in sections {
        section.instructions().for_each(|words| survey.instruction(words));
    }
    survey.check_narrow_types();
    (survey.needs, survey.interfaces)
}

impl<'w> Survey<'w> {
    fn need(&mut self, need: impl Into<Need>) {
        self.needs.add(need.into(), self.near);
    }

    fn need_version(&mut self, minor: u8) {
        self.need(Need::Version(Version(minor)));
    }

    fn definition(&self, id: Id) -> Instruction<'w> {
        self.definitions.get(id as usize).copied().unwrap_or(Instruction::NONE)
    }

    fn type_of(&self, value: Id) -> Instruction<'w> {
        self.definition(self.definition(value).ty)
    }

    fn lane(&self, ty: Instruction<'w>) -> Instruction<'w> {
        if ty.opcode == Opcode::TypeVector { self.definition(ty.operand(0)) } else { ty }
    }

    /// The low word of a scalar constant.
    fn constant(&self, id: Id) -> Option<u32> {
        let definition = self.definition(id);
        matches!(definition.opcode, Opcode::Constant | Opcode::ConstantNull)
            .then(|| definition.operand(0))
    }

    fn instruction(&mut self, words: &'w [u32]) {
        let Some((opcode, entry)) = self.grammar.instruction(words[0] as u16) else { return };
        let (mut operands, mut expected) = (&words[1..], &entry.operands[..]);
        let mut take = |kind| match expected.split_first() {
            Some((first, rest)) if first.kind == kind => {
                expected = rest;
                operands.split_off_first().copied().unwrap_or(0)
            }
            _ => 0,
        };
        let ty = take(OperandKind::IdResultType);
        let result = take(OperandKind::IdResult);
        self.current = Instruction { opcode, ty, result, operands };
        if result != 0 {
            self.near = result;
        } else if opcode.is_annotation() || opcode == Opcode::ExecutionMode {
            self.near = self.current.operand(0);
        }
        if let Some(definition) = self.definitions.get_mut(result as usize).filter(|_| result != 0)
        {
            *definition = self.current;
        }
        self.interfaces.enter(self.current);
        self.apply_rules();
        if self.environment != Environment::OpenCl {
            self.apply_vulkan_rules();
        }
        entry.needs.iter().for_each(|need| self.need(need.clone()));
        self.narrow_result();
        self.operands(expected, &mut operands);
    }

    /// Takes from `words` the operands that are `expected`.
    fn operands(&mut self, expected: &[LogicalOperand], words: &mut &[u32]) {
        for operand in expected {
            while let Some(&word) = words.split_off_first() {
                self.operand(operand.kind, word, words);
                if operand.quantifier != OperandQuantifier::ZeroOrMore {
                    break;
                }
            }
        }
    }

    fn operand(&mut self, kind: OperandKind, word: u32, rest: &mut &[u32]) {
        use OperandKind::*;
        match kind {
            IdRef | PairIdRefIdRef => {
                self.interfaces.note_use(word);
                self.narrow_operand(word);
            }
            LiteralInteger | LiteralFloat => {}
            // Only numbers and labels follow these.
            LiteralContextDependentNumber | PairLiteralIntegerIdRef | PairIdRefLiteralInteger => {
                *rest = &[];
            }
            LiteralString => {
                let mut last = word;
                while last >> 24 != 0 {
                    last = rest.split_off_first().copied().unwrap_or(0);
                }
            }
            IdScope | IdMemorySemantics if self.environment == Environment::OpenCl => {}
            Dim if self.environment != Environment::OpenCl => {}
            IdScope => self.scope(word),
            IdMemorySemantics => {
                self.enumerant(MemorySemantics, self.constant(word).unwrap_or(0), &mut &[][..]);
            }
            LiteralExtInstInteger => {
                let set = self.definition(self.current.operand(0));
                if let Some(entry) = self.grammar.extended(set.result, set.operands, word) {
                    entry.needs.iter().for_each(|need| self.need(need.clone()));
                    self.operands(&entry.operands, rest);
                }
                // A set that the grammar lacks is taken to have only ids.
                std::mem::take(rest).iter().for_each(|&id| self.operand(IdRef, id, rest));
            }
            LiteralSpecConstantOpInteger => {
                if let Some((_, entry)) = self.grammar.instruction(word as u16) {
                    self.operands(entry.operands.get(2..).unwrap_or_default(), rest);
                }
            }
            _ => self.enumerant(kind, word, rest),
        }
    }

    fn enumerant(&mut self, kind: OperandKind, word: u32, rest: &mut &[u32]) {
        let entry = self.grammar.enumerant(kind, word);
        entry.needs.iter().for_each(|need| self.need(need.clone()));
        self.operands(&entry.operands, rest);
    }
}
