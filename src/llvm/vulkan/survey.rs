//! What is known of a function's control flow before any of it is written.

use std::ops::Range;

use khronos::{LoopControl, SelectionControl};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::ir::{Block, Function, Instruction, Operation, Value};
use crate::llvm::select::unrolling;
use crate::spirv::flow::structure::Graph;

/// A block, or a part of one: LLVM may join the last steps before a `break` to those after the loop.
pub struct Stretch<'m> {
    pub block: Block<'m>,
    range: Range<usize>,
    /// What it gives to the phis of its successors.
    pub outgoing: Vec<(Instruction<'m>, Value<'m>)>,
    /// How the source would have the loop that it heads unrolled.
    pub unrolling: Option<(LoopControl, Option<u32>)>,
}

#[derive(Default)]
pub struct Survey<'m> {
    /// All but the terminators.
    pub instructions: Vec<Instruction<'m>>,
    pub stretches: Vec<Stretch<'m>>,
    /// Of the stretches.
    pub graph: Graph,
}

pub fn makes_token(instruction: Instruction) -> bool {
    instruction.value().ty().is_token()
}

impl<'m> Survey<'m> {
    /// Nothing runs after a call that `is_last` picks.
    pub fn of(function: Function<'m>, is_last: impl Fn(Instruction) -> bool) -> Self {
        let mut survey = Self::default();
        let numbers = FxHashMap::from_iter(function.blocks().map(|it| (it, survey.divide(it))));
        for number in 0..survey.stretches.len() {
            let (mut goes_on, mut is_convergent) = (true, false);
            for &instruction in &survey.instructions[survey.stretches[number].range.clone()] {
                if instruction.operation() == Operation::LLVMPHI {
                    let mut seen = FxHashSet::default();
                    for (value, from) in instruction.incoming().filter(|it| seen.insert(it.1)) {
                        survey.stretches[numbers[&from].end - 1]
                            .outgoing
                            .push((instruction, value));
                    }
                } else if let Some(callee) = instruction.callee() {
                    let token = instruction.token_block();
                    goes_on &= !is_last(instruction);
                    is_convergent |= token.is_some() || callee.attributes().has("convergent");
                    survey.graph.ties.extend(token.map(|it| (number, numbers[&it].start)));
                }
            }
            let block = survey.stretches[number].block;
            let successors = match number + 1 {
                _ if !goes_on => Vec::new(),
                next if next < numbers[&block].end => vec![next],
                _ => block.successors().map(|it| numbers[&it].start).collect(),
            };
            let properties = block.terminator().metadata(c"llvm.loop").map(Value::node_operands);
            if let Some(hint) = properties.into_iter().flatten().find_map(unrolling) {
                // The header comes before its latch, as clang lays loops out.
                let headers = successors.iter().filter(|&&it| it <= number);
                headers.for_each(|&it| survey.stretches[it].unrolling = Some(hint));
            }
            survey.graph.successors.push(successors);
            survey.graph.is_convergent.push(is_convergent);
        }
        survey
    }

    /// Starts a stretch wherever the calls change their convergence token, and gives their numbers.
    fn divide(&mut self, block: Block<'m>) -> Range<usize> {
        let (first, terminator) = (self.stretches.len(), block.terminator());
        let (mut starts, mut token) = (vec![self.instructions.len()], None);
        for instruction in block.instructions().take_while(|&it| it != terminator) {
            if instruction.operation() == Operation::LLVMCall
                && !makes_token(instruction)
                && let Some(own) = instruction.token_block()
                && token.replace(own).is_some_and(|other| other != own)
            {
                starts.push(self.instructions.len());
            }
            self.instructions.push(instruction);
        }
        starts.push(self.instructions.len());
        self.stretches.extend(starts.windows(2).map(|ends| Stretch {
            block,
            range: ends[0]..ends[1],
            outgoing: Vec::new(),
            unrolling: None,
        }));
        first..self.stretches.len()
    }

    pub fn instructions_of(&self, stretch: &Stretch) -> &[Instruction<'m>] {
        &self.instructions[stretch.range.clone()]
    }
}

impl Stretch<'_> {
    /// The hint on its branch: 1 is `[branch]`, and 2 is `[flatten]`.
    pub fn selection_control(&self) -> SelectionControl {
        let hint = self.block.terminator().metadata(c"hlsl.controlflow.hint");
        match hint.and_then(|hint| hint.node_operands().get(1)?.word()) {
            Some(1) => SelectionControl::DONT_FLATTEN,
            Some(2) => SelectionControl::FLATTEN,
            _ => SelectionControl::NONE,
        }
    }
}
