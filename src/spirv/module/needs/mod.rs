//! Finds what a module needs, from its words alone, so that it does not matter who wrote them.
//!
//! One pass reads each instruction. Khronos's [`grammar`] says what its opcode and enumerants need.
//! SPIR-V's [`rules`] and those of [`vulkan`] add what depends on its types, and [`narrow`] tells
//! storing an 8- or 16-bit number from computing with it.
//!
//! ```text
//! %r = OpAtomicIAdd %i64 %workgroup_pointer ...
//!
//! grammar   nothing
//! rules     the capability Int64Atomics
//! vulkan    the device feature shaderSharedInt64Atomics
//! ```
//!
//! The same pass notes which variables each function uses, for the entry points' [`Interfaces`].

mod context;
mod grammar;
mod interfaces;
mod narrow;
mod need;
mod rules;
mod vulkan;

use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};

use self::context::{Context, Instruction};
use self::grammar::Grammar;
pub use self::interfaces::Interfaces;
use self::narrow::Narrow;
pub use self::need::{Environment, Need, Needs};
use crate::spirv::words::ModuleBuilder;

/// The pass. It decodes each instruction by the grammar, and shows it to each analysis.
struct Survey<'w> {
    context: Context<'w>,
    grammar: Grammar,
    narrow: Narrow,
    interfaces: Interfaces,
}

/// Returns what `module` needs in `environment`, and which variables its functions use.
pub fn survey(module: &ModuleBuilder, environment: Environment) -> (Needs, Interfaces) {
    let bound = module.peek_id() as usize;
    let mut survey = Survey {
        context: Context::new(environment, bound),
        grammar: Grammar::default(),
        narrow: Narrow::new(bound),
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
    survey.narrow.finish(&mut survey.context);
    (survey.context.needs, survey.interfaces)
}

impl<'w> Survey<'w> {
    /// Applies every analysis to one instruction. `words` starts with the word that has its opcode.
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
        self.context.enter(Instruction { opcode, ty, result, operands });
        self.interfaces.enter(self.context.current);
        rules::apply(&mut self.context);
        if self.context.environment != Environment::OpenCl {
            vulkan::apply(&mut self.context);
        }
        entry.needs.iter().for_each(|need| self.context.need(need.clone()));
        self.narrow.visit_result(&mut self.context);
        self.operands(expected, &mut operands);
    }

    /// Consumes from `words` the operands that the grammar lists in `expected`.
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

    /// Handles an operand that starts with `word`, and consumes any more of it from `rest`.
    fn operand(&mut self, kind: OperandKind, word: u32, rest: &mut &[u32]) {
        use OperandKind::*;
        match kind {
            IdRef | PairIdRefIdRef => {
                self.interfaces.note_use(word);
                self.narrow.visit_operand(&mut self.context, word);
            }
            LiteralInteger | LiteralFloat => {}
            // Only numbers and labels follow these.
            LiteralContextDependentNumber | PairLiteralIntegerIdRef | PairIdRefLiteralInteger => {
                *rest = &[];
            }
            LiteralString => {
                // A string is padded with zeros, so it ends at a word whose highest byte is zero.
                let mut last = word;
                while last >> 24 != 0 {
                    last = rest.split_off_first().copied().unwrap_or(0);
                }
            }
            IdScope | IdMemorySemantics if self.context.environment == Environment::OpenCl => {}
            // For Vulkan, what a `Dim` needs depends on the rest of the image type.
            Dim if self.context.environment != Environment::OpenCl => {}
            IdScope => vulkan::scope(&mut self.context, word),
            IdMemorySemantics => {
                self.enumerant(
                    MemorySemantics,
                    self.context.constant(word).unwrap_or(0),
                    &mut &[][..],
                );
            }
            LiteralExtInstInteger => {
                let set = self.context.definition(self.context.current.operand(0));
                if let Some(entry) = self.grammar.extended(set.result, set.operands, word) {
                    entry.needs.iter().for_each(|need| self.context.need(need.clone()));
                    self.operands(&entry.operands, rest);
                }
                // A set that the grammar lacks is taken to have only ids.
                std::mem::take(rest).iter().for_each(|&id| self.operand(IdRef, id, rest));
            }
            LiteralSpecConstantOpInteger => {
                if let Some((_, entry)) = self.grammar.instruction(word as u16) {
                    // The wrapped instruction has no result type or result of its own.
                    self.operands(entry.operands.get(2..).unwrap_or_default(), rest);
                }
            }
            _ => self.enumerant(kind, word, rest),
        }
    }

    /// Adds the needs of an enum's case or flags, and consumes the operands that those take.
    fn enumerant(&mut self, kind: OperandKind, word: u32, rest: &mut &[u32]) {
        let entry = self.grammar.enumerant(kind, word);
        entry.needs.iter().for_each(|need| self.context.need(need.clone()));
        self.operands(&entry.operands, rest);
    }
}
