//! Reads a function's control-flow graph, in the form that the structurizer takes.
//!
//! The graph's nodes are *segments*. A segment is usually a whole block. But LLVM may merge the
//! code before a `break` into the block after the loop, and a call in that code, such as a wave
//! operation, must still run inside the loop. Its convergence token says so, and a block is cut
//! wherever the token changes:
//!
//! ```text
//! exit:  call @wave_sum() [ "convergencectrl"(%loop) ]      first segment, inside the loop
//!        call @wave_sum() [ "convergencectrl"(%entry) ]     second segment, after it
//! ```

use std::ops::Range;

use khronos::{LoopControl, SelectionControl};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::ir::{Block, Function, Instruction, Operation, Value};
use crate::llvm::select::unrolling;
use crate::spirv::flow::structure::Graph;

/// A block, or a part of one.
pub struct Segment<'m> {
    pub block: Block<'m>,
    /// Where its instructions are in [`Cfg::instructions`].
    range: Range<usize>,
    /// Each phi of its successors, with the value that it takes from here.
    pub phi_inputs: Vec<(Instruction<'m>, Value<'m>)>,
    /// The source's hint on unrolling, if this is a loop's header.
    pub unrolling: Option<(LoopControl, Option<u32>)>,
}

/// A function's segments and the edges between them.
#[derive(Default)]
pub struct Cfg<'m> {
    /// All of the function's instructions but the terminators.
    pub instructions: Vec<Instruction<'m>>,
    pub segments: Vec<Segment<'m>>,
    /// Its nodes are numbered as the segments are.
    pub graph: Graph,
}

impl<'m> Cfg<'m> {
    /// Reads a function. A segment has no successors if `ends_invocation` picks one of its calls.
    pub fn of(function: Function<'m>, ends_invocation: impl Fn(Instruction) -> bool) -> Self {
        let mut cfg = Self::default();
        let numbers = FxHashMap::from_iter(function.blocks().map(|it| (it, cfg.add_segments(it))));
        for number in 0..cfg.segments.len() {
            let (mut falls_through, mut is_convergent) = (true, false);
            for &instruction in &cfg.instructions[cfg.segments[number].range.clone()] {
                if instruction.operation() == Operation::LLVMPHI {
                    // A phi lists a predecessor once for each of its edges.
                    let mut seen = FxHashSet::default();
                    for (value, from) in instruction.incoming().filter(|it| seen.insert(it.1)) {
                        cfg.segments[numbers[&from].end - 1].phi_inputs.push((instruction, value));
                    }
                } else if let Some(callee) = instruction.callee() {
                    let token = instruction.token_block();
                    falls_through &= !ends_invocation(instruction);
                    is_convergent |= token.is_some() || callee.attributes().has("convergent");
                    // The call must run in the loop whose header defines its token.
                    cfg.graph.loop_members.extend(token.map(|it| (number, numbers[&it].start)));
                }
            }
            let block = cfg.segments[number].block;
            let successors = match number + 1 {
                _ if !falls_through => Vec::new(),
                next if next < numbers[&block].end => vec![next],
                _ => block.successors().map(|it| numbers[&it].start).collect(),
            };
            let properties = block.terminator().metadata(c"llvm.loop").map(Value::node_operands);
            if let Some(hint) = properties.into_iter().flatten().find_map(unrolling) {
                // The header comes before its latch, as clang lays loops out.
                let headers = successors.iter().filter(|&&it| it <= number);
                headers.for_each(|&it| cfg.segments[it].unrolling = Some(hint));
            }
            cfg.graph.successors.push(successors);
            cfg.graph.is_convergent.push(is_convergent);
        }
        cfg
    }

    /// Cuts a block wherever its calls change their convergence token, and returns the numbers of
    /// the new segments.
    fn add_segments(&mut self, block: Block<'m>) -> Range<usize> {
        let (first, terminator) = (self.segments.len(), block.terminator());
        let (mut starts, mut token) = (vec![self.instructions.len()], None);
        for instruction in block.instructions().take_while(|&it| it != terminator) {
            if instruction.operation() == Operation::LLVMCall
                && !instruction.value().ty().is_token()
                && let Some(current) = instruction.token_block()
                && token.replace(current).is_some_and(|other| other != current)
            {
                starts.push(self.instructions.len());
            }
            self.instructions.push(instruction);
        }
        starts.push(self.instructions.len());
        self.segments.extend(starts.windows(2).map(|ends| Segment {
            block,
            range: ends[0]..ends[1],
            phi_inputs: Vec::new(),
            unrolling: None,
        }));
        first..self.segments.len()
    }

    pub fn instructions_of(&self, segment: &Segment) -> &[Instruction<'m>] {
        &self.instructions[segment.range.clone()]
    }
}

impl Segment<'_> {
    /// Returns the hint on its branch. In the metadata, 1 is `[branch]`, and 2 is `[flatten]`.
    pub fn selection_control(&self) -> SelectionControl {
        let hint = self.block.terminator().metadata(c"hlsl.controlflow.hint");
        match hint.and_then(|hint| hint.node_operands().get(1)?.word()) {
            Some(1) => SelectionControl::DONT_FLATTEN,
            Some(2) => SelectionControl::FLATTEN,
            _ => SelectionControl::NONE,
        }
    }
}
