//! Writes a function's blocks, nested as a shader's must be.
//!
//! SPIR-V's rules for "Structured Control Flow" make every branch a part of a selection or a loop
//! that names its merge block. [`structure`] finds that nesting on the function's [`Cfg`], and adds
//! empty nodes where it needs them. This file writes the nodes in its order:
//!
//! ```text
//! entry:  br i1 %c, label %then, label %end      %entry:  OpStore %x.var %a
//! then:   br label %end                                   OpSelectionMerge %end None
//! end:    %x = phi [%a, %entry], [%b, %then]              OpBranchConditional %c %then %end
//!                                                %then:   OpStore %x.var %b
//!                                                         OpBranch %end
//!                                                %end:    %x = OpLoad %int %x.var
//! ```
//!
//! A phi is a variable, so that the added nodes need no phis of their own.

use std::rc::Rc;

use super::builder::{Builder, ENTRY_NODE};
use super::calls::is_trap;
use super::discard::kills;
use super::instructions::Instructions;
use super::segments::Cfg;
use super::stages::{Stage, check_discard};
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Function, Instruction};
use crate::spirv::flow::structure::{
    Constructs, Exit, Fault, Hints, MAX_DEPTH, Merge, Node, structure,
};
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode, Section};

/// The number of words in an `OpLabel`.
const LABEL_WORDS: usize = 2;

/// The opcode and the operands of a block's last instruction.
type Terminator = (Opcode, Vec<u32>);

/// Returns whether nothing runs after an instruction: it is a trap, or a `discard` that cannot
/// leave the invocation running as a helper.
pub fn ends_invocation(out: &TypedBuilder, instruction: Instruction) -> bool {
    instruction.callee().is_some_and(is_trap) || kills(out, instruction)
}

/// Writes the blocks of one function.
pub struct BlockWriter<'a, 's, 'm> {
    pub builder: &'a mut Builder<'s, 'm>,
    pub instructions: Instructions<'a, 'm>,
    pub function: Function<'m>,
    pub cfg: &'a Cfg<'m>,
    /// The type that the function returns.
    pub result: Id,
}

impl<'m> BlockWriter<'_, '_, 'm> {
    /// Appends the function's blocks to `code`. The first of them starts with `prologue`.
    pub fn write(mut self, mut prologue: Section, code: &mut Section) -> Result {
        let plan = Rc::new(structure(&self.cfg.graph).map_err(|it| unstructurable(self.cfg, it))?);
        self.builder.start_function(plan.clone());
        // Only a function with an edge that cannot branch straight to its target needs this.
        let pending = plan.has_guards().then(|| self.next_block_variable()).transpose()?;
        let constructs = Constructs::new(self.builder.out(), &plan, pending);
        // For each node, this is where its merge instruction or else its terminator starts.
        let mut ends = Vec::with_capacity(plan.order.len());
        for &number in &plan.order {
            let node = &plan.nodes[number];
            self.builder.start_node(number, constructs.labels[number])?;
            if number == ENTRY_NODE {
                self.builder.out().code.0.append(&mut prologue.0);
                self.bind_constants()?;
            }
            constructs.enter(self.builder.out(), &plan, node)?;
            let last_call = node.block.map_or(Ok(None), |segment| self.write_segment(segment))?;
            constructs.leave(self.builder.out(), node)?;
            let (opcode, operands) = match (last_call, constructs.branch(self.builder.out(), node)?)
            {
                (Some(call), _) => self.end_invocation(call).map_err(|cause| cause.at(call))?,
                (None, Some(branch)) => branch,
                (None, None) => self.source_terminator(node, &constructs.targets(node))?,
            };
            let out = self.builder.out();
            ends.push(out.code.0.len());
            constructs.declare_merge(out, node, hints(node, self.cfg))?;
            out.statement(opcode, &operands)?;
        }

        // Only now are the variables and the spills known. The variables go after the first label,
        // and each node's spills before its end.
        let words = std::mem::take(&mut self.builder.out().code).0;
        let (mut spills, mut start) = (self.builder.finish_function(), LABEL_WORDS);
        code.0.extend(&words[..start]);
        code.0.extend(self.builder.select.finish_function().0);
        for (node, end) in plan.order.iter().zip(ends) {
            code.0.extend(&words[start..end]);
            code.0.extend(spills.remove(node).unwrap_or_default().0);
            start = end;
        }
        code.0.extend(&words[start..]);
        Ok(())
    }

    /// Declares the variable in which an edge that cannot branch straight to its target records
    /// that target.
    fn next_block_variable(&mut self) -> Result<Typed> {
        let zero = self.builder.out().word(0)?;
        let variable = self.builder.select.initialized_variable(zero.ty, Some(zero))?;
        self.builder.select.name(variable.id, b"next_block");
        Ok(variable)
    }

    /// Makes the pointers to the members of constant buffers that the function uses.
    fn bind_constants(&mut self) -> Result {
        let pointers = &mut self.instructions.pointers;
        for (global, address) in
            pointers.resources.constant_addresses(self.builder, self.function)?
        {
            pointers.bind(global.value(), address);
        }
        Ok(())
    }

    /// Writes a segment's instructions, and its stores to phis. If a call in it ends the
    /// invocation, this stops there and returns that call.
    fn write_segment(&mut self, number: usize) -> Result<Option<Instruction<'m>>> {
        let (segment, builder) = (&self.cfg.segments[number], &mut *self.builder);
        builder.select.name(builder.current_label(), segment.block.name());
        for &instruction in self.cfg.instructions_of(segment) {
            if ends_invocation(builder.out(), instruction) {
                return Ok(Some(instruction));
            }
            self.instructions.translate(builder, instruction).map_err(|it| it.at(instruction))?;
        }
        for &(phi, value) in &segment.phi_inputs {
            self.instructions.store_to_phi(builder, phi, value).map_err(|it| it.at(phi))?;
        }
        Ok(None)
    }

    /// Returns the terminator for a call that ends the invocation. Only a pixel shader can stop
    /// wherever it is. In other stages, a trap has been inlined into the entry point, and returns.
    fn end_invocation(&mut self, call: Instruction) -> Result<Terminator> {
        let (stage, out) = (self.builder.stage, self.builder.out());
        if stage == Some(Stage::Pixel) || !call.callee().is_some_and(is_trap) {
            return check_discard(stage).map(|()| (Opcode::Kill, Vec::new()));
        }
        Ok(match out.kind(self.result) {
            Kind::Void => (Opcode::Return, Vec::new()),
            _ => (Opcode::ReturnValue, vec![out.constant(Opcode::Undef, self.result, &[])?.id]),
        })
    }

    /// Translates LLVM's terminator for a node, with `targets` as the labels of its successors.
    fn source_terminator(&mut self, node: &Node, targets: &[Id]) -> Result<Terminator> {
        let Some(segment) = node.block else { return Ok((Opcode::Unreachable, Vec::new())) };
        let terminator = self.cfg.segments[segment].block.terminator();
        // Only the first operand can be a computed value: a condition, or what is returned.
        let passed =
            terminator.operands().take(1).try_for_each(|it| self.builder.pass_to_selector(it));
        passed
            .and_then(|()| self.builder.select.branch(terminator, targets, self.result))
            .map_err(|cause| cause.at(terminator))
    }
}

/// Returns the error for a graph that cannot be structured.
fn unstructurable(cfg: &Cfg, fault: Fault) -> Error {
    let (Fault::Irreducible(segment) | Fault::TooDeep(segment)) = fault;
    let name = match cfg.segments[segment].block.name() {
        [] => format!("block number {segment}"),
        name => format!("%{}", String::from_utf8_lossy(name)),
    };
    match fault {
        Fault::Irreducible(_) => unsupported!(
            "its control flow is irreducible: {name} is one of several ways into a cycle; run `opt -passes=fix-irreducible` first"
        ),
        Fault::TooDeep(_) => {
            over_limit!("at {name}, its loops nest deeper than the limit of {MAX_DEPTH}")
        }
    }
}

/// Returns the source's hints, such as `[unroll]`, for the construct that a node heads.
fn hints(node: &Node, cfg: &Cfg) -> Hints {
    let mut hints = Hints::default();
    if let (Some(segment), Exit::Own(_)) = (node.block, &node.exit) {
        hints.selection = cfg.segments[segment].selection_control();
    }
    if let Some(Merge::Loop { header, .. }) = node.merge
        && let Some(unrolling) = cfg.segments[header].unrolling
    {
        (hints.unrolling, hints.partial_count) = unrolling;
    }
    hints
}
