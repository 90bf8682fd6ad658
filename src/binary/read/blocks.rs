//! Splits a function into basic blocks, for the control-flow planner.
//!
//! [`flow`] decides how a function's blocks nest into regions, and which values must be passed in
//! and out of each. It works on ids alone, and knows nothing of instructions. This module gives it
//! the graph: each block's phis, merge instruction and edges, and each use of a value that another
//! block defines.
//!
//! A phi lists a value for each predecessor. MLIR has the predecessor pass the value instead, so
//! the values are moved onto the edges here:
//!
//! ```text
//! %a = OpLabel                            a: merges at c, and has edges to b and to c(%x)
//!      OpSelectionMerge %c None
//!      OpBranchConditional %test %b %c
//! %b = OpLabel                            b: has an edge to c(%y)
//! %y = OpIAdd %int %x %x
//!      OpBranch %c
//! %c = OpLabel                            c: has the phi %z
//! %z = OpPhi %int %x %a %y %b
//! ```

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::error::ReadResult;
use super::index::{Index, Role, is_rematerialized};
use super::operands::used_ids;
use super::recompute::Recomputed;
use crate::spirv::flow::{self, Argument, Arguments, Definition, Merge, Typed};
use crate::spirv::words::{Id, Instruction, Opcode};

/// The positions of a block's instructions, as offsets in words.
#[derive(Clone, Default)]
pub struct BlockOffsets {
    pub label: u32,
    /// The merge instruction if there is one, or else the terminator.
    pub body_end: u32,
    pub terminator: u32,
    /// The `OpLine` or `OpNoLine` that is in effect at the end of the body, or 0 if there is none.
    pub line: u32,
}

/// The blocks of one function, numbered in the order in which they are first mentioned.
pub struct Blocks<'w> {
    index: &'w Index<'w>,
    /// The range of the function's words in the binary.
    extent: Range<usize>,
    /// The number of each block, by its label.
    numbers: FxHashMap<Id, usize>,
    /// Where each block is in the binary, by its number.
    pub sources: Vec<BlockOffsets>,
    /// The offset of each label, in order, and its block's number.
    starts: Vec<(usize, usize)>,
    /// Each use of an id outside the block that defines it, as the id and the number of the using
    /// block. Ids from the first block are left out, because they are visible everywhere. The
    /// planner finds the uses by phis and branches for itself.
    cross_block_uses: Vec<(Id, usize)>,
}

impl flow::Values for Blocks<'_> {
    fn definition(&self, id: Id) -> Option<Definition> {
        let source = self.index.find(id).filter(|_| !self.is_rematerialized(id))?;
        let (_, block) = self.starts
            [self.starts.partition_point(|&(start, _)| start < source.offset).checked_sub(1)?];
        Some(Definition {
            block,
            ty: source.words[0],
            is_phi: source.opcode() == Opcode::Phi,
            position: source.offset,
        })
    }

    fn is_rematerialized(&self, id: Id) -> bool {
        self.index.find(id).is_some_and(|source| is_rematerialized(&self.extent, source))
    }

    fn cross_block_uses(&self) -> &[(Id, usize)] {
        &self.cross_block_uses
    }
}

impl<'w> Blocks<'w> {
    /// Reads the blocks in `body`, which starts at the function's first label. Returns them with
    /// the graph for the planner.
    pub fn of(
        index: &'w Index<'w>,
        extent: Range<usize>,
        body: Range<usize>,
        recomputed: &Recomputed,
    ) -> ReadResult<(Self, Vec<flow::Block>)> {
        let mut this = Self {
            index,
            extent,
            numbers: FxHashMap::default(),
            sources: Vec::new(),
            starts: Vec::new(),
            cross_block_uses: Vec::new(),
        };
        let mut blocks = Vec::new();
        let mut incoming = FxHashMap::default();
        let mut instructions = index.binary.instructions(body);
        while let Some(label) = instructions.next() {
            match index.role(label)? {
                Role::Ignored => {}
                Role::Label => {
                    let number = this.number(label.words[0], label)?;
                    this.starts.push((label.offset, number));
                    let block =
                        this.scan(label, number, &mut instructions, &mut incoming, recomputed)?;
                    blocks.resize_with(this.sources.len(), flow::Block::default);
                    blocks[number] = block;
                }
                _ => return Err(label.fail("it is in no block")),
            }
        }
        let phi_counts = Vec::from_iter(blocks.iter().map(|block| block.phis.len()));
        for (from, block) in blocks.iter_mut().enumerate() {
            for (to, arguments) in block.edges.iter_mut().filter(|(to, _)| phi_counts[*to] > 0) {
                *arguments = incoming.get(&(from, *to)).cloned().unwrap_or_default();
                if arguments.len() != phi_counts[*to] {
                    let branch = index.binary.at(this.sources[from].terminator as usize);
                    return Err(branch.fail("an OpPhi in its target has no value for it"));
                }
            }
        }
        if phi_counts.first().is_some_and(|&count| count > 0) {
            return Err(this.label(0).fail("the first block cannot have an OpPhi"));
        }
        Ok((this, blocks))
    }

    /// Returns the `OpLabel` of the block with this number.
    pub fn label(&self, block: usize) -> Instruction<'w> {
        self.index.binary.at(self.sources[block].label as usize)
    }

    /// Returns the number of the block `label`, which the instruction `user` mentions.
    fn number(&mut self, label: Id, user: Instruction) -> ReadResult<usize> {
        let source = self.index.expect(label, Opcode::Label, user)?;
        if !self.extent.contains(&source.offset) {
            return Err(user.fail(format_args!("%{label} is a block of another function")));
        }
        Ok(*self.numbers.entry(label).or_insert_with(|| {
            self.sources
                .push(BlockOffsets { label: source.offset as u32, ..BlockOffsets::default() });
            self.sources.len() - 1
        }))
    }

    /// Reads the block that starts at `label`, up to its terminator. `incoming` collects the values
    /// that phis take on each edge, keyed by the numbers of its source and target blocks.
    fn scan(
        &mut self,
        label: Instruction,
        number: usize,
        instructions: &mut impl Iterator<Item = Instruction<'w>>,
        incoming: &mut FxHashMap<(usize, usize), Arguments>,
        recomputed: &Recomputed,
    ) -> ReadResult<flow::Block> {
        let mut block = flow::Block { is_empty: true, ..flow::Block::default() };
        for instruction in instructions {
            let offset = instruction.offset as u32;
            let is_terminator = self.terminator(instruction, &mut block)?;
            match instruction.opcode() {
                _ if is_terminator => {
                    let source = &mut self.sources[number];
                    source.terminator = offset;
                    source.body_end = if block.merge.is_some() { source.body_end } else { offset };
                    return Ok(block);
                }
                Opcode::Line | Opcode::NoLine if block.merge.is_none() => {
                    self.sources[number].line = offset
                }
                Opcode::Line | Opcode::NoLine | Opcode::Undef => {}
                _ if block.merge.is_some() => {
                    return Err(
                        instruction.fail("a merge instruction must be followed by a branch")
                    );
                }
                Opcode::SelectionMerge | Opcode::LoopMerge => {
                    // The second word is a loop's continue target, or a selection's control mask.
                    let ([merge, second], _) = instruction.leading()?;
                    let merge = self.number(merge, instruction)?;
                    let continue_target = (instruction.opcode() == Opcode::LoopMerge)
                        .then(|| self.number(second, instruction));
                    block.merge =
                        Some(Merge { block: merge, continue_target: continue_target.transpose()? });
                    self.sources[number].body_end = offset;
                }
                Opcode::Phi => self.phi(instruction, number, &mut block, incoming)?,
                Opcode::Label => break,
                _ => {
                    block.is_empty &= self.index.role(instruction)? == Role::Ignored;
                    // The first block is in no selection or loop, so its values are visible
                    // everywhere. It can use no other block's, so it has nothing to record.
                    if number > 0 {
                        let (index, own) = (self.index, label.offset..instruction.offset);
                        let later_blocks = self.sources[0].terminator as usize..self.extent.end;
                        let is_from_other_block = |&id: &Id| {
                            index
                                .offset(id)
                                .is_some_and(|at| later_blocks.contains(&at) && !own.contains(&at))
                        };
                        // A pointer that is recomputed here counts as a use of its indices.
                        for &used in used_ids(index, instruction) {
                            recomputed.for_each_input(used, index, |id| {
                                self.cross_block_uses
                                    .extend(is_from_other_block(&id).then_some((id, number)))
                            });
                        }
                    }
                }
            }
        }
        Err(label.fail("its block has no terminator"))
    }

    /// Adds an `OpPhi` to `block`, whose number is `number`, and its values to `incoming`.
    fn phi(
        &mut self,
        instruction: Instruction,
        number: usize,
        block: &mut flow::Block,
        incoming: &mut FxHashMap<(usize, usize), Arguments>,
    ) -> ReadResult {
        let ([ty, id], mut pairs) = instruction.leading()?;
        while !pairs.rest.is_empty() {
            let [value, parent] = pairs.several()?;
            self.index.definition(value, instruction)?;
            let arguments =
                incoming.entry((self.number(parent, instruction)?, number)).or_default();
            match arguments.get(block.phis.len()) {
                // An earlier phi that lacks this parent leaves the edge short, which `Blocks::of`
                // reports.
                None if arguments.len() < block.phis.len() => {}
                None => arguments.push(Argument::Id(value)),
                Some(&earlier) if earlier == Argument::Id(value) => {}
                Some(_) => {
                    return Err(instruction.fail(format_args!("it has two values for %{parent}")));
                }
            }
        }
        block.phis.push(Typed { id, ty });
        Ok(())
    }

    /// Adds the edges of `instruction` to `block`. Returns false if it is no terminator.
    fn terminator(
        &mut self,
        instruction: Instruction,
        block: &mut flow::Block,
    ) -> ReadResult<bool> {
        let mut operands = instruction.operands();
        let labels = match instruction.opcode() {
            Opcode::Branch => instruction.exactly::<1>()?.to_vec(),
            Opcode::BranchConditional => {
                block.operand = Some(operands.word()?);
                operands.several::<2>()?.to_vec()
            }
            Opcode::Switch => {
                let [selector, default] = operands.several()?;
                block.operand = Some(selector);
                let (_, cases) = switch_cases(self.index, instruction)?;
                [default].into_iter().chain(cases.into_iter().map(|(_, label)| label)).collect()
            }
            Opcode::ReturnValue => {
                block.operand = Some(operands.word()?);
                Vec::new()
            }
            Opcode::Return
            | Opcode::Kill
            | Opcode::TerminateInvocation
            | Opcode::Unreachable
            | Opcode::EmitMeshTasksEXT => Vec::new(),
            _ => return Ok(false),
        };
        block.operand.map(|id| self.index.definition(id, instruction)).transpose()?;
        // This terminator has several operands, and `block.operand` has room for one.
        if instruction.opcode() == Opcode::EmitMeshTasksEXT {
            let number = self.starts[self.starts.len() - 1].1;
            self.cross_block_uses.extend(instruction.words.iter().map(|&id| (id, number)));
        }
        for label in labels {
            block.edges.push((self.number(label, instruction)?, Arguments::new()));
        }
        Ok(true)
    }
}

/// Returns the type id of an `OpSwitch`'s selector, and the value and label of each case.
pub fn switch_cases(index: &Index, switch: Instruction) -> ReadResult<(Id, Vec<(u64, Id)>)> {
    let ([selector, _], mut operands) = switch.leading()?;
    let ty = index.definition(selector, switch)?.words[0];
    let [_, bits @ 1..=64, _] = index.expect(ty, Opcode::TypeInt, switch)?.exactly()? else {
        return Err(switch.fail("its selector is no integer of 64 bits or fewer"));
    };
    let mut cases = Vec::new();
    while !operands.rest.is_empty() {
        cases.push((operands.literal(bits)?, operands.word()?));
    }
    Ok((ty, cases))
}
