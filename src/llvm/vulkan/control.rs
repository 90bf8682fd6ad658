//! A function's blocks, in the [`structure`] that a shader needs.
//!
//! A phi is a variable, which each predecessor stores to. So is a value with a use that it no longer dominates.

use std::rc::Rc;

use khronos::SelectionControl;
use rustc_hash::FxHashMap;

use super::Shader;
use super::merges::Merges;
use super::pointers::{Pointer, intrinsic_name};
use super::stages::Stage;
use super::survey::{Survey, makes_token};
use super::types::is_reference;
use super::variables::Object;
use crate::llvm::Result;
use crate::llvm::ir::{Function, Instruction, Value, ValueKind};
use crate::spirv::flow::structure::{
    Constructs, Exit, Fault, Hints, MAX_DEPTH, Merge, Node, Structure, structure,
};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode, Section};

/// A value, with the node of the structure that makes it.
#[derive(Clone, Copy)]
pub struct Local {
    pub value: Typed,
    node: usize,
}

/// The function that is being translated.
#[derive(Default)]
pub struct Body<'m> {
    pub survey: Rc<Survey<'m>>,
    pub pointers: FxHashMap<Value<'m>, Pointer<'m>>,
    /// For each `alloca`.
    pub objects: FxHashMap<Value<'m>, Rc<Object<'m>>>,
    pub merges: Merges<'m>,
    /// What the first block starts with.
    pub prologue: Section,
    /// Of the block that is being written. An access may split a node into several.
    pub label: Id,
    /// How many accesses the present instruction has been split into.
    pub pieces: usize,
    structure: Option<Rc<Structure>>,
    node: usize,
    values: FxHashMap<Value<'m>, Local>,
    phis: FxHashMap<Instruction<'m>, Typed>,
    /// The variable that keeps a value, and the stores that are to go at the end of each node.
    spilled: FxHashMap<Id, Typed>,
    spills: FxHashMap<usize, Section>,
}

pub fn is_trap(function: Function) -> bool {
    matches!(function.name(), "llvm.trap" | "llvm.ubsantrap")
}

impl<'m> Shader<'_, 'm> {
    pub(super) fn local(&self, value: Typed) -> Local {
        let is_constant = self.select.out.known(value).is_some();
        Local { value, node: if is_constant { 0 } else { self.body.node } }
    }

    pub(super) fn is_visible(&self, local: Local) -> bool {
        let structure = self.body.structure.as_ref();
        structure.is_none_or(|it| it.dominators.dominates(local.node, self.body.node))
    }

    pub(super) fn here(&mut self, local: Local) -> Result<Typed> {
        let Local { value, node } = local;
        if self.is_visible(local) {
            return Ok(value);
        }
        if !self.body.spilled.contains_key(&value.id) {
            let variable = self.select.variable(value.ty)?;
            self.body
                .spills
                .entry(node)
                .or_default()
                .push(Opcode::Store, &[variable.id, value.id])?;
            self.body.spilled.insert(value.id, variable);
        }
        self.select.out.op(Opcode::Load, value.ty, &[self.body.spilled[&value.id].id])
    }

    pub(super) fn bind(&mut self, value: Value<'m>, made: Typed) {
        self.body.values.insert(value, self.local(made));
    }

    /// Gives the selector an operand, in a form that can be used here.
    pub(super) fn bring(&mut self, value: Value<'m>) -> Result {
        match self.body.values.get(&value) {
            Some(&local) => self.here(local).map(|made| self.select.bind(value, made)),
            None if matches!(value.kind(), ValueKind::Global(_) | ValueKind::Expression(_)) => {
                Err(untyped!(
                    "a pointer in a shader has no address, and cannot be kept in a struct or array"
                ))
            }
            None => Ok(()),
        }
    }

    pub(super) fn operand(&mut self, value: Value<'m>) -> Result<Typed> {
        match self.body.values.get(&value) {
            Some(&local) => self.here(local),
            None => self.bring(value).and_then(|()| self.select.operand(value)),
        }
    }

    fn phi_variable(&mut self, phi: Instruction<'m>) -> Result<Typed> {
        if let Some(&known) = self.body.phis.get(&phi) {
            return Ok(known);
        }
        let is_pointer = is_reference(phi.value().ty());
        let ty = if is_pointer { self.packed_type()? } else { self.select.type_of(phi.value())? };
        let variable = self.select.variable(ty)?;
        Ok(*self.body.phis.entry(phi).or_insert(variable))
    }

    pub(super) fn phi(&mut self, phi: Instruction<'m>) -> Result<Typed> {
        let variable = self.phi_variable(phi)?;
        self.select.out.load(variable)
    }

    pub(super) fn open(&mut self, label: Id) -> Result {
        self.body.label = label;
        self.select.out.statement(Opcode::Label, &[label])
    }

    pub(super) fn jump_to(&mut self, label: Id) -> Result {
        self.select.out.statement(Opcode::Branch, &[label]).and_then(|()| self.open(label))
    }

    /// Emits each way under branches, so that the last one whose start is not above `key` runs.
    /// `first` is the number of the first way.
    pub(super) fn dispatch(
        &mut self,
        key: Typed,
        starts: &[u64],
        first: usize,
        way: &mut dyn FnMut(&mut Self, usize) -> Result<Option<Typed>>,
    ) -> Result<Option<Typed>> {
        let (low, high) = starts.split_at(starts.len() / 2);
        if low.is_empty() {
            return way(self, first);
        }
        let out = &mut *self.select.out;
        let (is_low, [then, otherwise, merge]) = (
            out.test_number(Opcode::ULessThan, key, high[0])?,
            [(); 3].map(|()| out.module.new_id()),
        );
        out.statement(Opcode::SelectionMerge, &[merge, SelectionControl::NONE.bits()])?;
        out.statement(Opcode::BranchConditional, &[is_low.id, then, otherwise])?;
        let (mut ty, mut incoming) = (None, Vec::new());
        for (label, starts, first) in [(then, low, first), (otherwise, high, first + low.len())] {
            self.open(label)?;
            if let Some(value) = self.dispatch(key, starts, first, way)? {
                ty = Some(value.ty);
                incoming.extend([value.id, self.body.label]);
            }
            self.select.out.statement(Opcode::Branch, &[merge])?;
        }
        self.open(merge)?;
        ty.map(|ty| self.select.out.op(Opcode::Phi, ty, &incoming)).transpose()
    }

    /// Whether nothing after it in its block runs.
    fn ends_invocation(&self, instruction: Instruction) -> bool {
        instruction.callee().is_some_and(is_trap)
            || intrinsic_name(instruction) == Some("discard") && !self.can_demote()
    }

    /// The terminator for such a call. Only a pixel shader can stop anywhere, so what traps has been
    /// inlined, and returns.
    fn end_invocation(&mut self, call: Instruction, result: Id) -> Result<(Opcode, Vec<u32>)> {
        let out = &mut *self.select.out;
        match out.kind(result) {
            _ if self.stage == Some(Stage::Pixel) || !call.callee().is_some_and(is_trap) => {
                self.check_discard().map(|()| (Opcode::Kill, Vec::new()))
            }
            Kind::Void => Ok((Opcode::Return, Vec::new())),
            _ => Ok((Opcode::ReturnValue, vec![out.constant(Opcode::Undef, result, &[])?.id])),
        }
    }

    /// Writes them after `code`.
    pub(super) fn blocks(
        &mut self,
        function: Function<'m>,
        result: Id,
        code: &mut Section,
    ) -> Result {
        let survey = Rc::new(Survey::of(function, |call| self.ends_invocation(call)));
        self.body.survey = survey.clone();
        let plan = Rc::new(structure(&survey.graph).map_err(|fault| self.refuse_flow(fault))?);
        self.body.structure = Some(plan.clone());
        let pending = plan.has_guards().then(|| self.pending_variable()).transpose()?;
        let constructs = Constructs::new(self.select.out, &plan, pending);
        let mut ends = Vec::with_capacity(plan.order.len());
        for &number in &plan.order {
            let node = &plan.nodes[number];
            self.body.node = number;
            self.open(constructs.labels[number])?;
            if number == 0 {
                self.select.out.code.0.append(&mut self.body.prologue.0);
                self.open_constant_buffers(function)?;
            }
            constructs.enter(self.select.out, &plan, node)?;
            let last = node.block.map_or(Ok(None), |block| self.block_body(block, &survey))?;
            constructs.leave(self.select.out, node)?;
            let (opcode, operands) = match (last, constructs.branch(self.select.out, node)?) {
                (Some(call), _) => self.end_invocation(call, result).map_err(|it| it.at(call))?,
                (None, Some(branch)) => branch,
                (None, None) => self.own_branch(node, &constructs.targets(node), result)?,
            };
            ends.push(self.select.out.code.0.len());
            constructs.declare_merge(self.select.out, node, hints(node, &survey))?;
            self.select.out.statement(opcode, &operands)?;
        }
        let (words, mut start) = (std::mem::take(&mut self.select.out.code).0, 2);
        code.0.extend([&words[..start], &self.select.finish_function().0].concat());
        for (node, end) in plan.order.iter().zip(ends) {
            code.0.extend(&words[std::mem::replace(&mut start, end)..end]);
            code.0.extend(self.body.spills.remove(node).unwrap_or_default().0);
        }
        code.0.extend(&words[start..]);
        Ok(())
    }

    fn refuse_flow(&self, fault: Fault) -> crate::Error {
        let (Fault::Irreducible(block) | Fault::TooDeep(block)) = fault;
        let name = match self.body.survey.stretches[block].block.name() {
            [] => format!("block number {block}"),
            name => format!("%{}", String::from_utf8_lossy(name)),
        };
        match fault {
            Fault::Irreducible(_) => untyped!(
                "its control flow is irreducible: {name} is one of several ways into a cycle; run `opt -passes=fix-irreducible` first"
            ),
            Fault::TooDeep(_) => {
                untyped!("at {name}, its loops nest deeper than the limit of {MAX_DEPTH}")
            }
        }
    }

    /// Gives the call that ends the invocation, if there is one.
    fn block_body(
        &mut self,
        number: usize,
        survey: &Survey<'m>,
    ) -> Result<Option<Instruction<'m>>> {
        let stretch = &survey.stretches[number];
        self.select.name(self.body.label, stretch.block.name());
        for &instruction in survey.instructions_of(stretch) {
            if self.ends_invocation(instruction) {
                return Ok(Some(instruction));
            }
            let first = self.select.out.module.peek_id();
            self.statement(instruction).map_err(|cause| cause.at(instruction))?;
            self.select.credit(first, instruction);
        }
        for &(phi, value) in &stretch.outgoing {
            self.give_to_phi(phi, value).map_err(|cause| cause.at(phi))?;
        }
        Ok(None)
    }

    fn statement(&mut self, instruction: Instruction<'m>) -> Result {
        self.body.pieces = 0;
        let first_id = self.select.out.module.peek_id();
        if !makes_token(instruction)
            && let Some(made) = self.instruction(instruction)?
        {
            self.bind(instruction.value(), made);
            // An older value has its name already, and a constant is shared.
            if made.id >= first_id && self.select.out.known(made).is_none() {
                self.select.name(made.id, instruction.value().name());
            }
        }
        Ok(())
    }

    fn give_to_phi(&mut self, phi: Instruction<'m>, value: Value<'m>) -> Result {
        if matches!(value.kind(), ValueKind::Undefined) {
            return Ok(());
        }
        let given = if is_reference(value.ty()) { self.pack(value)? } else { self.operand(value)? };
        let variable = self.phi_variable(phi)?;
        self.select.out.statement(Opcode::Store, &[variable.id, given.id])
    }

    fn pending_variable(&mut self) -> Result<Typed> {
        let zero = self.select.out.word(0)?;
        let variable = self.select.initialized_variable(zero.ty, Some(zero))?;
        self.select.name(variable.id, b"next_block");
        Ok(variable)
    }

    /// The terminator of the node's block, with a label for each successor.
    fn own_branch(
        &mut self,
        node: &Node,
        targets: &[Id],
        result: Id,
    ) -> Result<(Opcode, Vec<u32>)> {
        let Some(block) = node.block else { return Ok((Opcode::Unreachable, Vec::new())) };
        let terminator = self.body.survey.stretches[block].block.terminator();
        let brought = terminator.operands().next().map_or(Ok(()), |it| self.bring(it));
        brought
            .and_then(|()| self.select.branch(terminator, targets, result))
            .map_err(|cause| cause.at(terminator))
    }
}

/// What the source says of the construct that a node heads.
fn hints(node: &Node, survey: &Survey) -> Hints {
    let mut hints = Hints::default();
    if let (Some(block), Exit::Own(_)) = (node.block, &node.exit) {
        hints.selection = survey.stretches[block].selection_control();
    }
    if let Some(Merge::Loop { header, .. }) = node.merge
        && let Some(unrolling) = survey.stretches[header].unrolling
    {
        (hints.unrolling, hints.partial_count) = unrolling;
    }
    hints
}
