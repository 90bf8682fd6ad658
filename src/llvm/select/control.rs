//! Selects a kernel's blocks, branches and phis.
//!
//! OpenCL's SPIR-V needs no structured control flow, so the graph stays as it is. Two things
//! differ from LLVM. A block must come after its dominators (SPIR-V, "Universal Validation Rules").
//! And a phi's operand may need a cast, which goes at the end of the predecessor, and that block may
//! not have been selected yet. So a phi is written with blank operands, each terminator records what
//! it passes on, and the blanks are filled when the function ends.

use khronos::LoopControl;
use rustc_hash::{FxHashMap, FxHashSet};

use super::conversions::bool_as_word;
use super::decorations::set_name;
use super::loops::{Loop, hinted_loops};
use super::operands::Operands;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Block, Function, Instruction, Operation, Value};
use crate::spirv::module::{Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode, Section};

/// The control flow of the function that is being selected.
#[derive(Default)]
pub struct ControlFlow<'m> {
    labels: FxHashMap<Block<'m>, Id>,
    loops: FxHashMap<Block<'m>, Loop<'m>>,
    /// The values that each block passes to the phis of its successors.
    outgoing: FxHashMap<Block<'m>, Vec<(Instruction<'m>, Value<'m>)>>,
    /// The operands of each phi for each predecessor: a value, and the label that the predecessor
    /// ends under. That is not always its first label, as an intrinsic may add blocks.
    incoming: FxHashMap<(Instruction<'m>, Block<'m>), [Id; 2]>,
    /// Each phi, and the offset of its blank operands in the code.
    phis: Vec<(Instruction<'m>, usize)>,
}

impl<'m> ControlFlow<'m> {
    /// Gives a label to each block, in the order that [`dominators_first`] returns.
    pub fn new(out: &mut TypedBuilder, order: &[Block<'m>]) -> Self {
        let mut this = Self { loops: hinted_loops(order), ..Self::default() };
        for &block in order {
            let label = out.module.new_id();
            set_name(out, label, block.name());
            this.labels.insert(block, label);
            for phi in block.instructions().take_while(|it| it.operation() == Operation::LLVMPHI) {
                for (value, from) in distinct_incoming(phi) {
                    this.outgoing.entry(from).or_default().push((phi, value));
                }
            }
        }
        this
    }

    /// Emits a block's label.
    pub fn start(&self, out: &mut TypedBuilder, block: Block<'m>) -> Result {
        out.start_block(self.labels[&block])
    }

    /// Emits a phi with blank operands. In a block that has no predecessors, it becomes `OpUndef`.
    pub fn phi(&mut self, cx: &mut Operands<'_, 'm>, phi: Instruction<'m>) -> Result<Typed> {
        let (ty, count) = (cx.type_of(phi.value())?, 2 * distinct_incoming(phi).count());
        if count == 0 {
            return cx.out.constant(Opcode::Undef, ty, &[]);
        }
        let emitted = cx.out.op(Opcode::Phi, ty, &vec![0; count])?;
        self.phis.push((phi, cx.out.code.0.len() - count));
        Ok(emitted)
    }

    /// Emits what a block passes to phis, and then its terminator. `result` is the function's
    /// result type.
    pub fn end(&mut self, cx: &mut Operands<'_, 'm>, block: Block<'m>, result: Id) -> Result {
        for (phi, value) in self.outgoing.remove(&block).unwrap_or_default() {
            let ty = cx.type_of(phi.value())?;
            let passed = cx.within(phi, |cx| cx.operand_as(value, ty))?;
            self.incoming.insert((phi, block), [passed.id, cx.out.label]);
        }
        let targets = Vec::from_iter(block.successors().map(|next| self.labels[&next]));
        let (opcode, operands) = select_branch(cx, block.terminator(), &targets, result)?;
        if matches!(opcode, Opcode::Branch | Opcode::BranchConditional) {
            self.hint_loop(cx.out, block)?;
        }
        cx.out.statement(opcode, &operands)
    }

    /// Emits an `OpLoopMerge` if the block heads a loop that has a hint. It emits nothing if an
    /// intrinsic has split the block, as the back edge then leads to an earlier label.
    fn hint_loop(&self, out: &mut TypedBuilder, header: Block<'m>) -> Result {
        let Self { loops, labels, .. } = self;
        let Some(&Loop { exit, latch, mut control, count }) =
            loops.get(&header).filter(|_| labels[&header] == out.label)
        else {
            return Ok(());
        };
        let count = count.filter(|_| out.may_use(4));
        control.set(LoopControl::PARTIAL_COUNT, count.is_some());
        let operands = [&[labels[&exit], labels[&latch], control.bits()], count.as_slice()];
        out.statement(Opcode::LoopMerge, &operands.concat())
    }

    /// Fills in the operands of each phi in the function's finished code.
    pub fn complete_phis(self, code: &mut Section) {
        for &(phi, start) in &self.phis {
            let operands = distinct_incoming(phi).flat_map(|(_, from)| self.incoming[&(phi, from)]);
            code.0[start..].iter_mut().zip(operands).for_each(|(blank, word)| *blank = word);
        }
    }
}

/// Returns a phi's values and predecessors. LLVM lists a predecessor once for each edge from it,
/// and `OpPhi` only once.
fn distinct_incoming(phi: Instruction) -> impl Iterator<Item = (Value, Block)> {
    let mut seen = FxHashSet::default();
    phi.incoming().filter(move |&(_, block)| seen.insert(block))
}

/// Returns the blocks in the function's own order, except that each comes after one of its
/// predecessors, and so after its dominators. Unreachable blocks come last.
pub fn dominators_first(function: Function) -> Vec<Block> {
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

/// Returns the opcode and operands that a terminator becomes, given a label for each successor and
/// the function's result type.
pub fn select_branch<'m>(
    cx: &mut Operands<'_, 'm>,
    terminator: Instruction<'m>,
    targets: &[Id],
    result: Id,
) -> Result<(Opcode, Vec<u32>)> {
    Ok(match (terminator.operation(), targets) {
        (Operation::LLVMUnreachable, _) => (Opcode::Unreachable, vec![]),
        (Operation::LLVMRet, _) => match terminator.operands().next() {
            Some(value) => (Opcode::ReturnValue, vec![cx.operand_as(value, result)?.id]),
            None => (Opcode::Return, vec![]),
        },
        (Operation::LLVMBr, &[then, otherwise]) if then != otherwise => {
            let condition = cx.operand(terminator.operand(0))?;
            (Opcode::BranchConditional, vec![condition.id, then, otherwise])
        }
        (Operation::LLVMBr, _) => (Opcode::Branch, vec![targets[0]]),
        (Operation::LLVMSwitch, [default, cases @ ..]) => {
            let selector = cx.operand(terminator.operand(0))?;
            let selector = bool_as_word(cx.out, selector, 1)?;
            if cx.out.lanes(selector.ty).1 > 1 {
                return Err(unsupported!("SPIR-V can switch on at most 64 bits"));
            }
            let mut operands = vec![selector.id, *default];
            for (case, &target) in terminator.cases().zip(cases) {
                operands.extend(cx.out.literal(selector.ty, case.bits().unwrap_or(0)));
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
