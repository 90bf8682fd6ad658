//! Blocks, branches and phis; and regions as merge instructions.
//!
//! A region's blocks go in line, so one MLIR block may become several. A phi therefore
//! names the label that was current when each branch to it was written.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::instructions::Kind;
use super::{Blame, Others, Writer, Written, literals};
use crate::mlir::{AttributeExt, Block, Failure, Op, Value, ops};
use crate::spirv::flow::MAX_NESTING;
use crate::spirv::words::{Id, ModuleBuilder, Opcode, Section};
use crate::spirv::{self, grammar};

pub struct Label {
    id: Id,
    is_placed: bool,
    /// For each predecessor, its label and then a value for each argument.
    incoming: Vec<Id>,
}

/// The merge instruction that is to come before a header's terminator.
#[derive(Clone, Copy)]
struct Merge<'c> {
    op: Op<'c>,
    block: Id,
    continue_target: Option<Id>,
    control: u32,
}

/// The label of a block that only branches, and of its target.
type Detour = (Id, Id);

/// The words of a case's number.
type Literal = SmallVec<[u32; 2]>;

/// A branch to a block, with the values of its arguments.
type Edge<'c> = (Block<'c>, SmallVec<[Id; 4]>);

impl<'c> Writer<'_, 'c> {
    fn label(&mut self, block: Block<'c>) -> &mut Label {
        let new = || Label { id: self.out.module.new_id(), is_placed: false, incoming: Vec::new() };
        self.body.labels.entry(block).or_insert_with(new)
    }

    /// Ends the current block with a branch to a new one.
    fn split(&mut self) -> Written {
        let next = self.out.module.new_id();
        self.out.code.push(Opcode::Branch, &[next])?;
        self.out.start_block(next)
    }

    fn place(&mut self, block: Block<'c>) -> Written {
        let id = self.label(block).id;
        self.out.start_block(id)?;
        if block.arguments().map(|argument| self.new_value(argument)).count() > 0 {
            self.body.phi_places.push((self.out.code.0.len(), block));
        }
        Ok(())
    }

    pub(super) fn function_blocks(
        &mut self,
        entry: Block<'c>,
        others: Others<'_, 'c>,
    ) -> Result<(), Failure> {
        let last = self.ops(entry, None, others)?;
        self.blocks_after(last, others)
    }

    /// Writes what a terminator leads to, depth first, so that each block follows its dominators.
    fn blocks_after(
        &mut self,
        terminator: Option<Op<'c>>,
        others: Others<'_, 'c>,
    ) -> Result<(), Failure> {
        let mut pending = SmallVec::<[_; 8]>::new();
        let mut last = terminator;
        loop {
            let known = pending.len();
            pending
                .extend(last.iter().flat_map(|&op| op.successors().map(move |block| (op, block))));
            pending[known..].reverse();
            let Some((branch, block)) = pending.pop() else {
                return Ok(());
            };
            last = None;
            if !std::mem::replace(&mut self.label(block).is_placed, true) {
                self.place(block).at(branch)?;
                last = self.ops(block, None, others)?;
            }
        }
    }

    /// Gives the terminator.
    fn ops(
        &mut self,
        block: Block<'c>,
        merge: Option<Merge<'c>>,
        others: Others<'_, 'c>,
    ) -> Result<Option<Op<'c>>, Failure> {
        let mut last = None;
        for op in block.ops() {
            if let Some(merge) = merge.filter(|_| op.next().is_none()) {
                self.header_terminator(op, merge, others)?;
            } else {
                self.op(op, others)?;
            }
            last = Some(op);
        }
        Ok(last)
    }

    pub(super) fn construct(
        &mut self,
        op: Op<'c>,
        is_loop: bool,
        others: Others<'_, 'c>,
    ) -> Result<(), Failure> {
        let blocks = SmallVec::<[_; 8]>::from_iter(op.blocks());
        let [entry, .., merge_block] = blocks[..] else {
            return Ok(());
        };
        if self.body.depth == MAX_NESTING {
            return Err(untyped!("it nests deeper than the limit of {MAX_NESTING} constructs"))
                .at(op);
        }
        self.body.depth += 1;
        let mut reserve = |block| {
            let label = self.label(block);
            label.is_placed = true;
            label.id
        };
        let block = reserve(merge_block);
        if let [_, header, .., continue_block, _] = blocks[..]
            && is_loop
        {
            let (_, continue_target) = (reserve(header), Some(reserve(continue_block)));
            let control = self.enum_attribute(op, "loop_control", &grammar::LOOP_CONTROL).at(op)?;
            self.loop_blocks(
                entry,
                header,
                continue_block,
                Merge { op, block, continue_target, control },
                others,
            )?;
        } else {
            let control =
                self.enum_attribute(op, "selection_control", &grammar::SELECTION_CONTROL).at(op)?;
            self.split().at(op)?;
            let last =
                self.ops(entry, Some(Merge { op, block, continue_target: None, control }), others)?;
            self.blocks_after(last, others)?;
        }
        self.body.depth -= 1;
        self.place(merge_block).at(op)?;
        for (result, value) in op.results().zip(merge_block.ops().flat_map(Op::operands)) {
            let id = self.value_id(value).at(op)?;
            self.body.values.insert(result, id);
        }
        Ok(())
    }

    fn loop_blocks(
        &mut self,
        entry: Block<'c>,
        header: Block<'c>,
        continue_block: Block<'c>,
        merge: Merge<'c>,
        others: Others<'_, 'c>,
    ) -> Result<(), Failure> {
        for branch in entry.ops() {
            self.branch(branch, None).at(branch)?;
        }
        self.place(header).at(merge.op)?;
        // The back edge comes to this label, so the merge instruction must be under it.
        let is_plain = header.ops().all(|op| match self.kinds.of(op) {
            Some(Kind::Selection | Kind::Loop | Kind::Switch) => false,
            Some(Kind::Branch | Kind::BranchConditional) => true,
            // Another dialect's op may need blocks of its own.
            kind => kind.is_some() && op.next().is_some(),
        });
        if !is_plain {
            self.merge_instruction(merge).and_then(|()| self.split()).at(merge.op)?;
        }
        let last = self.ops(header, is_plain.then_some(merge), others)?;
        self.blocks_after(last, others)?;
        self.place(continue_block).at(merge.op)?;
        let last = self.ops(continue_block, None, others)?;
        self.blocks_after(last, others)
    }

    fn merge_instruction(
        &mut self,
        Merge { op, block, continue_target, control }: Merge<'c>,
    ) -> Written {
        self.line(op, |this| &mut this.out.code)?;
        Ok(match continue_target {
            Some(target) => self.out.code.push(Opcode::LoopMerge, &[block, target, control]),
            None => self.out.code.push(Opcode::SelectionMerge, &[block, control]),
        }?)
    }

    fn header_terminator(
        &mut self,
        op: Op<'c>,
        merge: Merge<'c>,
        others: Others<'_, 'c>,
    ) -> Result<(), Failure> {
        match op.successors().next() {
            Some(_) => self.branch(op, Some(merge)).at(op),
            // A selection that only returns selects nothing.
            None => self.op(op, others),
        }
    }

    pub(super) fn lone_branch(&mut self, op: Op<'c>) -> Written {
        self.line(op, |this| &mut this.out.code)?;
        self.branch(op, None)
    }

    fn branch(&mut self, op: Op<'c>, merge: Option<Merge<'c>>) -> Written {
        let kind = self.kinds.of(op);
        let mut operands = op.operands();
        let mut words = SmallVec::<[u32; 8]>::new();
        if kind != Some(Kind::Branch) {
            words.push(self.value_id(op.operand(0))?);
            operands.next();
        }
        let mut edges = SmallVec::<[Edge; 2]>::new();
        for block in op.successors() {
            let values =
                block.arguments().zip(&mut operands).map(|(_, value)| self.value_id(value));
            edges.push((block, values.collect::<Written<_>>()?));
        }
        if self.is_shader && edges.len() > 1 {
            self.settle_edges(op, words[0], &mut edges, merge)?;
        }
        let (targets, detours) = self.record_edges(edges)?;
        words.push(targets[0]);
        let opcode = match kind {
            Some(Kind::BranchConditional) => {
                words.push(targets[1]);
                words.extend(
                    op.attribute("branch_weights").map(literals).transpose()?.unwrap_or_default(),
                );
                Opcode::BranchConditional
            }
            Some(Kind::Switch) => {
                for (literal, &target) in self.case_literals(op)?.into_iter().zip(&targets[1..]) {
                    words.extend(literal.into_iter().chain([target]));
                }
                Opcode::Switch
            }
            // A selection cannot start with a plain branch, but a switch with no cases does the same.
            _ if merge.is_some_and(|merge| merge.continue_target.is_none()) => {
                words.insert(0, self.out.module.word_constant(0)?);
                Opcode::Switch
            }
            _ => Opcode::Branch,
        };
        merge.map(|merge| self.merge_instruction(merge)).transpose()?;
        self.out.code.push(opcode, &words)?;
        for (detour, target) in detours {
            self.out.start_block(detour)?;
            self.out.code.push(Opcode::Branch, &[target])?;
        }
        Ok(())
    }

    /// Gives the label for each edge to name. A phi cannot tell two edges from one block apart,
    /// so one with other values goes by a detour. Those are given too.
    fn record_edges(
        &mut self,
        edges: SmallVec<[Edge<'c>; 2]>,
    ) -> Written<(SmallVec<[Id; 2]>, Vec<Detour>)> {
        let (mut targets, mut detours) = (SmallVec::new(), Vec::new());
        let mut first_edges = FxHashMap::default();
        for (block, values) in &edges {
            let (mut source, mut target) = (self.out.label, self.label(*block).id);
            if !values.is_empty() && edges.len() > 1 {
                match first_edges.get(block) {
                    Some(&first) if first == values => {
                        targets.push(target);
                        continue;
                    }
                    Some(_) => {
                        source = self.out.module.new_id();
                        detours.push((source, std::mem::replace(&mut target, source)));
                    }
                    None => _ = first_edges.insert(*block, values),
                }
            }
            if !values.is_empty() {
                self.label(*block)
                    .incoming
                    .extend([source].into_iter().chain(values.iter().copied()));
            }
            targets.push(target);
        }
        Ok((targets, detours))
    }

    /// In a shader, a detour must not become a second back edge, or a second case that falls
    /// through. So such edges to one block all get the same values, which are chosen first.
    fn settle_edges(
        &mut self,
        op: Op<'c>,
        selector: Id,
        edges: &mut [Edge<'c>],
        merge: Option<Merge<'c>>,
    ) -> Written {
        if matches!(edges, [first, second] if first.0 != second.0) {
            return Ok(());
        }
        let is_switch = self.kinds.of(op) == Some(Kind::Switch);
        let loop_op = op.parent().filter(|parent| parent.name() == ops::spirv::MLIR_LOOP);
        let header = loop_op.and_then(|parent| parent.blocks().nth(1));
        let mut by_block = FxHashMap::<_, Vec<usize>>::default();
        for (number, &(block, _)) in edges.iter().enumerate().filter(|(_, it)| !it.1.is_empty()) {
            let is_case = is_switch && merge.is_some_and(|it| it.block != self.label(block).id);
            if is_case || header == Some(block) {
                by_block.entry(block).or_default().push(number);
            }
        }
        let mut groups = Vec::from_iter(by_block.into_values());
        groups.retain(|group| group.iter().any(|&number| edges[number].1 != edges[group[0]].1));
        groups.sort_unstable();
        let literals = (is_switch && !groups.is_empty()).then(|| self.case_literals(op));
        let literals = literals.transpose()?;
        for group in groups {
            let values = self.choose_values(selector, literals.as_deref(), edges, &group)?;
            group.iter().for_each(|&number| edges[number].1.clone_from(&values));
        }
        Ok(())
    }

    /// Writes a selection that gives the values of whichever edge in `group` will be taken, and
    /// otherwise the first's. `OpSelect` would not do, as it takes only some types.
    fn choose_values(
        &mut self,
        selector: Id,
        literals: Option<&[Literal]>,
        edges: &[Edge<'c>],
        group: &[usize],
    ) -> Written<SmallVec<[Id; 4]>> {
        let join = self.out.module.new_id();
        let arms = Vec::from_iter(group.iter().map(|&number| (number, self.out.module.new_id())));
        let mut words = vec![selector, arms[0].1];
        for &(number, label) in &arms[1..] {
            // A switch's first edge is its default.
            words.extend(literals.into_iter().flat_map(|all| &all[number - 1]).chain([&label]));
        }
        self.out.code.push(Opcode::SelectionMerge, &[join, 0])?;
        let opcode = if literals.is_some() { Opcode::Switch } else { Opcode::BranchConditional };
        self.out.code.push(opcode, &words)?;
        for &(_, label) in &arms {
            self.out.start_block(label)?;
            self.out.code.push(Opcode::Branch, &[join])?;
        }
        self.out.start_block(join)?;
        let phi = |(at, argument): (usize, Value<'c>)| {
            let (ty, id) = (self.type_id(argument.ty())?, self.out.module.new_id());
            let pairs = arms.iter().flat_map(|&(number, label)| [edges[number].1[at], label]);
            self.out.code.push(Opcode::Phi, &Vec::from_iter([ty, id].into_iter().chain(pairs)))?;
            Ok(id)
        };
        edges[group[0]].0.arguments().enumerate().map(phi).collect()
    }

    fn case_literals(&mut self, op: Op<'c>) -> Written<Vec<Literal>> {
        let spirv::Type::Scalar(scalar) = self.context.spirv_type(op.operand(0).ty())? else {
            return Err(untyped!("its selector is no integer"));
        };
        let numbers = op.attribute("literals").and_then(|all| all.to_bits()).unwrap_or_default();
        if FxHashSet::from_iter(&numbers).len() + 1 != op.successors().count() {
            return Err(untyped!("two of its cases have the same number"));
        }
        Ok(numbers.into_iter().map(|bits| ModuleBuilder::literal(scalar, bits)).collect())
    }

    pub(super) fn phis(&mut self, block: Block<'c>, section: &mut Section) -> Written {
        let incoming = std::mem::take(&mut self.label(block).incoming);
        let count = block.arguments().count();
        for (number, argument) in block.arguments().enumerate() {
            let head = [self.type_id(argument.ty())?, self.value_id(argument)?];
            let pairs = incoming.chunks(1 + count).flat_map(|edge| [edge[1 + number], edge[0]]);
            let opcode = if incoming.is_empty() { Opcode::Undef } else { Opcode::Phi };
            section.push_parts(opcode as u16, &[&head, &SmallVec::<[_; 8]>::from_iter(pairs)])?;
        }
        Ok(())
    }
}
