//! Blocks, branches and phis.

use khronos::LoopControl;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Selector;
use super::loops::{self, Loop};
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Block, Function, Instruction, Operation, Value};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode, Section};

/// The function that is being translated.
#[derive(Default)]
pub struct Body<'m> {
    pub values: FxHashMap<Value<'m>, Typed>,
    pub callees: Vec<Function<'m>>,
    /// The variable of each `alloca`, before any cast.
    pub allocated: FxHashMap<Value<'m>, Typed>,
    /// For a bool that was computed as a word of 0 or 1, that word.
    pub words_of_bools: FxHashMap<Id, Typed>,
    /// The type that it returns.
    result: Id,
    /// They all go at the start of the first block.
    pub variables: Section,
    /// The variables that hold its copies of private tables, in the order of their first uses.
    pub tables: Vec<Section>,
    /// Of the block that is being written. An intrinsic may split one of LLVM's into several.
    label: Id,
    labels: FxHashMap<Block<'m>, Id>,
    loops: FxHashMap<Block<'m>, Loop<'m>>,
    /// Whole functions that come after it.
    pub helpers: Section,
    /// What each block gives to the phis of its successors.
    outgoing: FxHashMap<Block<'m>, Vec<(Instruction<'m>, Value<'m>)>>,
    /// The id of that, and the label that the block ends under.
    given: FxHashMap<(Instruction<'m>, Block<'m>), [Id; 2]>,
    /// Each phi, and where in the code its operands go once they are known.
    phis: Vec<(Instruction<'m>, usize)>,
}

/// A block may be listed once for each edge from it, but in SPIR-V only once.
fn distinct_incoming(phi: Instruction) -> impl Iterator<Item = (Value, Block)> {
    let mut seen = FxHashSet::default();
    phi.incoming().filter(move |&(_, block)| seen.insert(block))
}

/// The function's own order, but with each block after one of its predecessors, and so after its dominators.
fn dominators_first(function: Function) -> Vec<Block> {
    let mut reached = FxHashSet::from_iter(function.blocks().next());
    let (mut order, mut waiting) = (Vec::new(), FxHashSet::default());
    for block in function.blocks() {
        waiting.insert(block);
        let mut ready = Vec::from_iter(reached.contains(&block).then_some(block));
        while let Some(block) = ready.pop() {
            if waiting.remove(&block) {
                order.push(block);
                ready.extend(block.successors().filter(|&next| reached.insert(next)));
            }
        }
    }
    order.extend(function.blocks().filter(|block| waiting.contains(block)));
    order
}

impl<'m> Selector<'_, 'm> {
    pub(super) fn blocks(
        &mut self,
        function: Function<'m>,
        result: Id,
        code: &mut Section,
    ) -> Result {
        let order = dominators_first(function);
        (self.body.loops, self.body.result) = (loops::hinted(&order), result);
        for &block in &order {
            let label = self.out.module.new_id();
            self.name(label, block.name());
            self.body.labels.insert(block, label);
            for phi in block.instructions().take_while(|it| it.operation() == Operation::LLVMPHI) {
                for (value, from) in distinct_incoming(phi) {
                    self.body.outgoing.entry(from).or_default().push((phi, value));
                }
            }
        }
        for block in order {
            self.start(self.body.labels[&block])?;
            for instruction in block.instructions() {
                let first = self.out.module.peek_id();
                let outcome = match instruction == block.terminator() {
                    true => self.terminator(block, result),
                    false => self.statement(instruction),
                };
                outcome.map_err(|cause| cause.at(instruction))?;
                self.credit(first, instruction);
            }
        }
        let mut words = std::mem::take(&mut self.out.code).0;
        for &(phi, start) in &self.body.phis {
            let operands =
                distinct_incoming(phi).flat_map(|(_, from)| self.body.given[&(phi, from)]);
            words[start..].iter_mut().zip(operands).for_each(|(place, word)| *place = word);
        }
        let (first_label, rest) = words.split_at(2);
        code.0.extend(first_label);
        // Khronos's translator puts each new copy at the very start, so the last comes first.
        code.0.extend(self.body.tables.iter().rev().flat_map(|table| &table.0));
        code.0.extend([&self.body.variables.0, rest].concat());
        Ok(())
    }

    fn statement(&mut self, instruction: Instruction<'m>) -> Result {
        let value = instruction.value();
        if self.input_at(value).is_some() {
            return Ok(());
        }
        let first_id = self.out.module.peek_id();
        if let Some(made) = self.instruction(instruction)? {
            self.body.values.insert(value, made);
            // An older value has its name already, and a constant is shared.
            if made.id >= first_id && self.out.known(made).is_none() {
                self.name(made.id, value.name());
                self.add_hints(instruction, made)?;
                let given = instruction.metadata(c"spirv.Decorations").map(Value::node_operands);
                self.decorate_as_given(made.id, given)?;
            }
        }
        Ok(())
    }

    fn start(&mut self, label: Id) -> Result {
        self.body.label = label;
        self.out.statement(Opcode::Label, &[label])
    }

    pub(super) fn phi(&mut self, phi: Instruction<'m>) -> Result<Typed> {
        let (ty, count) = (self.type_of(phi.value())?, 2 * distinct_incoming(phi).count());
        if count == 0 {
            return self.out.constant(Opcode::Undef, ty, &[]);
        }
        let made = self.out.op(Opcode::Phi, ty, &vec![0; count])?;
        self.body.phis.push((phi, self.out.code.0.len() - count));
        Ok(made)
    }

    fn terminator(&mut self, block: Block<'m>, result: Id) -> Result {
        for (phi, value) in self.body.outgoing.remove(&block).unwrap_or_default() {
            let ty = self.type_of(phi.value())?;
            self.is_frozen = self.frozen.contains(&phi);
            let given = [self.operand_as(value, ty)?.id, self.body.label];
            self.is_frozen = false;
            self.body.given.insert((phi, block), given);
        }
        let targets = Vec::from_iter(block.successors().map(|next| self.body.labels[&next]));
        let (opcode, operands) = self.branch(block.terminator(), &targets, result)?;
        if matches!(opcode, Opcode::Branch | Opcode::BranchConditional) {
            self.hint_loop(block)?;
        }
        self.out.statement(opcode, &operands)
    }

    /// What a terminator becomes, given a label for each successor and the function's result type.
    pub fn branch(
        &mut self,
        terminator: Instruction<'m>,
        targets: &[Id],
        result: Id,
    ) -> Result<(Opcode, Vec<u32>)> {
        Ok(match (terminator.operation(), targets) {
            (Operation::LLVMUnreachable, _) => (Opcode::Unreachable, vec![]),
            (Operation::LLVMRet, _) => match terminator.operands().next() {
                Some(value) => (Opcode::ReturnValue, vec![self.operand_as(value, result)?.id]),
                None => (Opcode::Return, vec![]),
            },
            (Operation::LLVMBr, &[then, otherwise]) if then != otherwise => {
                let condition = self.operand(terminator.operand(0))?;
                (Opcode::BranchConditional, vec![condition.id, then, otherwise])
            }
            (Operation::LLVMBr, _) => (Opcode::Branch, vec![targets[0]]),
            (Operation::LLVMSwitch, [default, cases @ ..]) => {
                let selector = self.operand(terminator.operand(0))?;
                let selector = self.bool_as_word(selector, 1)?;
                if self.out.lanes(selector.ty).1 > 1 {
                    return Err(untyped!("SPIR-V can switch on at most 64 bits"));
                }
                let mut operands = vec![selector.id, *default];
                for (case, &target) in terminator.cases().zip(cases) {
                    operands.extend(self.out.literal(selector.ty, case.bits().unwrap_or(0)));
                    operands.push(target);
                }
                (Opcode::Switch, operands)
            }
            _ => {
                return Err(Error::of_instruction(
                    "SPIR-V has neither exceptions nor jumps to an address",
                ));
            }
        })
    }

    /// SPIR-V cannot stop an invocation, but it can return. What follows is in a block that nothing reaches.
    pub(super) fn trap(&mut self) -> Result {
        if self.out.kind(self.body.result) == Kind::Void {
            self.out.statement(Opcode::Return, &[])?;
        } else {
            let nothing = self.out.constant(Opcode::Undef, self.body.result, &[])?;
            self.out.statement(Opcode::ReturnValue, &[nothing.id])?;
        }
        let label = self.out.module.new_id();
        self.start(label)
    }

    fn hint_loop(&mut self, header: Block<'m>) -> Result {
        let Body { loops, labels, label, .. } = &self.body;
        let Some(&Loop { exit, latch, mut control, count }) =
            loops.get(&header).filter(|_| labels[&header] == *label)
        else {
            return Ok(());
        };
        let count = count.filter(|_| self.out.may_use(4));
        control.set(LoopControl::PARTIAL_COUNT, count.is_some());
        let operands = [&[labels[&exit], labels[&latch], control.bits()], count.as_slice()];
        self.out.statement(Opcode::LoopMerge, &operands.concat())
    }

    /// Emits `body` in a loop that counts from zero up to `count`.
    pub(super) fn repeat(
        &mut self,
        count: Typed,
        body: impl FnOnce(&mut Self, Typed) -> Result,
    ) -> Result {
        let [header, inside, after, next] = std::array::from_fn(|_| self.out.module.new_id());
        let (zero, one) = (self.out.number(count.ty, 0)?, self.out.number(count.ty, 1)?);
        let before = self.body.label;
        self.out.statement(Opcode::Branch, &[header])?;
        self.start(header)?;
        let counter = self.out.op(Opcode::Phi, count.ty, &[zero.id, before, next, inside])?;
        let goes_on = self.out.test(Opcode::ULessThan, &[counter, count])?;
        self.out.statement(Opcode::BranchConditional, &[goes_on.id, inside, after])?;
        self.start(inside)?;
        body(self, counter)?;
        self.out.statement(Opcode::IAdd, &[count.ty, next, counter.id, one.id])?;
        self.out.statement(Opcode::Branch, &[header])?;
        self.start(after)
    }

    /// Anything but a bool stays as it is.
    pub fn bool_as_word(&mut self, value: Typed, truth: u64) -> Result<Typed> {
        if self.out.lane_kind(value.ty) != Kind::Bool {
            return Ok(value);
        }
        let ty = self.out.with_lanes_of(value.ty, Kind::Int(32))?;
        self.out.bool_to_number(value, ty, truth)
    }
}
