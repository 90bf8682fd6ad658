//! Writes a function's code, and keeps each value usable wherever LLVM uses it.
//!
//! Structuring a function reroutes its edges through merge blocks, so a definition may no longer
//! dominate a use that it dominated in LLVM. The builder notes which node of the structured graph,
//! a [`Structure`], defines each value. When that node does not dominate a use, the value is
//! spilled to a variable:
//!
//! ```text
//! a:  %x = add ...              %a:      %x = OpIAdd ...
//!     br label %b                        OpStore %spill %x        ; added afterwards
//!                               %merge:  ...                      ; other edges come here too
//! b:  use %x                    %b:      %y = OpLoad %int %spill
//! ```
//!
//! Each of LLVM's phis is a variable too, which every predecessor stores to. The builder also
//! makes the branches and loops that a single instruction can expand into.

use std::rc::Rc;

use khronos::{Decoration, LoopControl, SelectionControl};
use rustc_hash::{FxHashMap, FxHashSet};

use super::laid_out::{LaidOutType, Placement};
use super::layouter::{LayoutCache, Layouter};
use super::ranges::Ranges;
use super::retyping::{Retypable, Retyping};
use super::stages::{Stage, common_workgroup_size};
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Module, Type, Value, ValueKind};
use crate::llvm::select::Selector;
use crate::spirv::flow::structure::Structure;
use crate::spirv::module::{Typed, TypedBuilder};
use crate::spirv::words::{Id, MAX_CONSTITUENTS, Opcode, Section};

/// How many pieces one access or copy may be split into. This is the most parts that one
/// `OpCompositeConstruct` can put together.
pub const MAX_PIECES: usize = MAX_CONSTITUENTS as usize;

/// The node that a function starts with, which dominates all the others.
pub const ENTRY_NODE: usize = 0;

/// A SPIR-V value, with the node of the structure that defines it. Read it with
/// [`Builder::use_def`].
#[derive(Clone, Copy)]
pub struct Def {
    value: Typed,
    node: usize,
}

/// The selector, with what a shader needs on top of it to write instructions.
pub struct Builder<'s, 'm> {
    pub module: &'m Module,
    pub select: Selector<'s, 'm>,
    /// The stage that the current function runs in, if an entry point reaches it.
    pub stage: Option<Stage>,
    pub ranges: Ranges,
    pub retyping: &'s mut Retyping<'m>,
    /// Whether a write may give fewer lanes than an image's format has, if the source's texel has
    /// fewer. LLVM's `BufferLoadStore.ll` requires that of a library.
    pub writes_short_texels: bool,
    layouts: LayoutCache<'m>,
    /// The ids that have been decorated `NonUniform`.
    non_uniform: FxHashSet<Id>,
    body: Body<'m>,
}

/// The state of the function that is being written.
#[derive(Default)]
struct Body<'m> {
    /// None until the first block is started.
    structure: Option<Rc<Structure>>,
    /// The node of the structure that is being written.
    node: usize,
    /// The label of the current block. An instruction may split its node into several blocks.
    label: Id,
    /// How many pieces the current instruction has been split into.
    pieces: usize,
    values: FxHashMap<Value<'m>, Def>,
    phi_variables: FxHashMap<Instruction<'m>, Typed>,
    /// The variable that each spilled value is kept in.
    spill_variables: FxHashMap<Id, Typed>,
    /// The stores to those variables, which go at the end of the defining node.
    spill_stores: FxHashMap<usize, Section>,
}

/// A callback of [`Builder::switch_on_ranges`]. It writes the code of the case with the given
/// number, and returns its result if it has one.
pub type Case<'f, 's, 'm> = dyn FnMut(&mut Builder<'s, 'm>, usize) -> Result<Option<Typed>> + 'f;

impl<'s, 'm> Builder<'s, 'm> {
    pub fn new(
        module: &'m Module,
        select: Selector<'s, 'm>,
        retyping: &'s mut Retyping<'m>,
    ) -> Self {
        Self {
            module,
            select,
            stage: None,
            ranges: Ranges { workgroup_size: common_workgroup_size(module) },
            retyping,
            writes_short_texels: false,
            layouts: LayoutCache::default(),
            non_uniform: FxHashSet::default(),
            body: Body::default(),
        }
    }

    pub fn out(&mut self) -> &mut TypedBuilder {
        self.select.out
    }

    pub fn layouter(&mut self) -> Layouter<'_, 's, 'm> {
        Layouter::new(self.module, &mut self.select, &mut self.layouts)
    }

    /// Returns the layout that a type has as a value, or in a variable that the application does
    /// not see.
    pub fn plain_layout(&mut self, ty: Type<'m>) -> Result<Rc<LaidOutType<'m>>> {
        self.layouter().lay_out(ty, Placement::Plain)
    }

    /// Returns the layout of enough words to hold `variable` if it is to be retyped, and otherwise
    /// its own `layout`.
    pub fn as_words_if_requested(
        &mut self,
        variable: Option<Retypable<'m>>,
        layout: Rc<LaidOutType<'m>>,
    ) -> Result<Rc<LaidOutType<'m>>> {
        if variable.is_none_or(|it| self.retyping.replaced_in(it).is_empty()) {
            return Ok(layout);
        }
        // The padding at its end is part of it too.
        let padded = layout.source.and_then(|ty| self.module.size_of(ty)).unwrap_or(0);
        self.plain_layout(self.module.integer_type(32).array(padded.max(layout.size).div_ceil(4)))
    }

    /// Decorates a value `NonUniform`, unless it is already.
    pub fn mark_non_uniform(&mut self, value: Typed) -> Result {
        match self.non_uniform.insert(value.id) {
            true => self.out().decorate(value.id, Decoration::NonUniform, &[]),
            false => Ok(()),
        }
    }

    /// Starts the count of pieces afresh, for the next instruction.
    pub fn reset_pieces(&mut self) {
        self.body.pieces = 0;
    }

    /// Counts more pieces of the current instruction, and returns whether it is still within
    /// [`MAX_PIECES`].
    pub fn take_pieces(&mut self, count: usize) -> bool {
        self.body.pieces += count;
        self.body.pieces <= MAX_PIECES
    }

    /// Notes that a value is defined in the current node. A constant number is usable everywhere.
    pub fn def(&self, value: Typed) -> Def {
        let is_constant = self.select.out.known(value).is_some();
        Def { value, node: if is_constant { ENTRY_NODE } else { self.body.node } }
    }

    /// Returns the value if its definition dominates the current node.
    pub fn dominating(&self, def: Def) -> Option<Typed> {
        let structure = self.body.structure.as_ref();
        let dominates =
            structure.is_none_or(|it| it.dominators.dominates(def.node, self.body.node));
        dominates.then_some(def.value)
    }

    /// Returns the value for use in the current node, by way of a variable if it must be spilled.
    pub fn use_def(&mut self, def: Def) -> Result<Typed> {
        if let Some(value) = self.dominating(def) {
            return Ok(value);
        }
        let Def { value, node } = def;
        if !self.body.spill_variables.contains_key(&value.id) {
            let variable = self.select.variable(value.ty)?;
            let stores = self.body.spill_stores.entry(node).or_default();
            stores.push(Opcode::Store, &[variable.id, value.id])?;
            self.body.spill_variables.insert(value.id, variable);
        }
        let variable = self.body.spill_variables[&value.id];
        self.out().op(Opcode::Load, value.ty, &[variable.id])
    }

    /// Records what one of LLVM's values has been translated to.
    pub fn bind(&mut self, value: Value<'m>, translated: Typed) {
        self.body.values.insert(value, self.def(translated));
    }

    /// Makes an operand available to the selector, for an instruction in the current node.
    pub fn pass_to_selector(&mut self, value: Value<'m>) -> Result {
        match self.body.values.get(&value) {
            Some(&def) => self.use_def(def).map(|usable| self.select.bind(value, usable)),
            None if matches!(value.kind(), ValueKind::Global(_) | ValueKind::Expression(_)) => {
                Err(unsupported!(
                    "a pointer in a shader has no address, and cannot be kept in a struct or array"
                ))
            }
            None => Ok(()),
        }
    }

    /// Returns the translation of an operand that is neither a pointer nor a resource.
    pub fn operand(&mut self, value: Value<'m>) -> Result<Typed> {
        match self.body.values.get(&value) {
            Some(&def) => self.use_def(def),
            None => self.pass_to_selector(value).and_then(|()| self.select.operand(value)),
        }
    }

    pub fn operands(&mut self, values: impl IntoIterator<Item = Value<'m>>) -> Result<Vec<Typed>> {
        values.into_iter().map(|it| self.operand(it)).collect()
    }

    /// Returns the variable that stands for a phi, and declares it to hold a `ty` at its first use.
    pub fn phi_variable(&mut self, phi: Instruction<'m>, ty: Id) -> Result<Typed> {
        if let Some(&known) = self.body.phi_variables.get(&phi) {
            return Ok(known);
        }
        let variable = self.select.variable(ty)?;
        self.body.phi_variables.insert(phi, variable);
        Ok(variable)
    }

    /// Loads the value of a phi, which is a `ty`.
    pub fn load_phi(&mut self, phi: Instruction<'m>, ty: Id) -> Result<Typed> {
        let variable = self.phi_variable(phi, ty)?;
        self.out().load(variable)
    }

    /// Sets the structure whose nodes are about to be written.
    pub fn start_function(&mut self, structure: Rc<Structure>) {
        self.body.structure = Some(structure);
    }

    /// Forgets the current function, and returns the spills' stores that go at the end of each
    /// node.
    pub fn finish_function(&mut self) -> FxHashMap<usize, Section> {
        self.stage = None;
        std::mem::take(&mut self.body).spill_stores
    }

    pub fn start_node(&mut self, node: usize, label: Id) -> Result {
        self.body.node = node;
        self.start_block(label)
    }

    pub fn current_label(&self) -> Id {
        self.body.label
    }

    fn start_block(&mut self, label: Id) -> Result {
        self.body.label = label;
        self.out().statement(Opcode::Label, &[label])
    }

    /// Ends the current block with a branch to a new one.
    fn continue_in(&mut self, label: Id) -> Result {
        self.out().statement(Opcode::Branch, &[label])?;
        self.start_block(label)
    }

    /// Writes a binary search that runs the last case whose start is not above `key`, or else the
    /// first case. `starts` must ascend. Returns a phi of the cases' results, if they have any.
    pub fn switch_on_ranges(
        &mut self,
        key: Typed,
        starts: &[u64],
        case: &mut Case<'_, 's, 'm>,
    ) -> Result<Option<Typed>> {
        self.bisect(key, starts, 0, case)
    }

    /// Writes the part of the search in [`Self::switch_on_ranges`] that chooses among the cases
    /// from number `first` on.
    fn bisect(
        &mut self,
        key: Typed,
        starts: &[u64],
        first: usize,
        case: &mut Case<'_, 's, 'm>,
    ) -> Result<Option<Typed>> {
        let (low, high) = starts.split_at(starts.len() / 2);
        if low.is_empty() {
            return case(self, first);
        }
        let out = self.out();
        let is_low = out.test_number(Opcode::ULessThan, key, high[0])?;
        let [then, otherwise, merge] = std::array::from_fn(|_| out.module.new_id());
        out.statement(Opcode::SelectionMerge, &[merge, SelectionControl::NONE.bits()])?;
        out.statement(Opcode::BranchConditional, &[is_low.id, then, otherwise])?;
        let (mut ty, mut incoming) = (None, Vec::new());
        for (label, starts, first) in [(then, low, first), (otherwise, high, first + low.len())] {
            self.start_block(label)?;
            if let Some(value) = self.bisect(key, starts, first, case)? {
                ty = Some(value.ty);
                incoming.extend([value.id, self.body.label]);
            }
            self.out().statement(Opcode::Branch, &[merge])?;
        }
        self.start_block(merge)?;
        ty.map(|ty| self.out().op(Opcode::Phi, ty, &incoming)).transpose()
    }

    /// Writes a loop that runs `body` with each 32-bit counter from zero to `count - 1`.
    pub fn counted_loop(
        &mut self,
        count: Typed,
        body: impl FnOnce(&mut Self, Typed) -> Result,
    ) -> Result {
        let (preheader, out) = (self.body.label, self.out());
        let [header, inside, latch, exit, next] = std::array::from_fn(|_| out.module.new_id());
        let (zero, one) = (out.word(0)?, out.word(1)?);
        self.continue_in(header)?;
        let out = self.out();
        let counter = out.op(Opcode::Phi, count.ty, &[zero.id, preheader, next, latch])?;
        let is_in_range = out.test(Opcode::ULessThan, &[counter, count])?;
        out.statement(Opcode::LoopMerge, &[exit, latch, LoopControl::NONE.bits()])?;
        out.statement(Opcode::BranchConditional, &[is_in_range.id, inside, exit])?;
        self.start_block(inside)?;
        body(self, counter)?;
        self.continue_in(latch)?;
        self.out().statement(Opcode::IAdd, &[count.ty, next, counter.id, one.id])?;
        self.out().statement(Opcode::Branch, &[header])?;
        self.start_block(exit)
    }
}
