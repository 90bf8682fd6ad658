//! Writes labels and branches, and turns block arguments into phis.
//!
//! In MLIR a branch passes values to its successor. In SPIR-V the successor has an `OpPhi` for each
//! value, which lists its predecessors:
//!
//! ```text
//! ^a: spirv.Branch ^join(%x)         %a = OpLabel; OpBranch %join
//! ^b: spirv.Branch ^join(%y)    =>   %b = OpLabel; OpBranch %join
//! ^join(%v):                         %join = OpLabel; %v = OpPhi %x %a %y %b
//! ```
//!
//! A predecessor may be written after its successor, so each branch only records its values, and
//! the phis are spliced in when the function is complete. One MLIR block may become several,
//! because the regions in it are written inline. So a branch records the label that is current, and
//! not its own block's.
//!
//! A phi has one value for each predecessor, so it cannot tell two edges from one block apart. If
//! those carry different values, the second edge is split by a block of its own.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::attributes::literals;
use super::error::WriteResult;
use super::kind::Kind;
use super::tables::{KEPT_ENTRIES, Tables};
use crate::mlir::{AttributeExt, Block, Context, Op, Value, ops};
use crate::spirv;
use crate::spirv::module::TypedBuilder;
use crate::spirv::words::{Id, ModuleBuilder, Opcode, Section};

/// The SPIR-V block that an MLIR block starts with.
struct Label {
    id: Id,
    /// Whether the block has been written, or is reserved for its selection or loop to write.
    is_claimed: bool,
    /// For each predecessor, its label and then a value for each argument.
    incoming: Vec<Id>,
}

/// The merge instruction of a selection or a loop, which goes right before its header's branch.
#[derive(Clone, Copy)]
pub struct Merge<'c> {
    /// The `spirv.mlir.selection` or `spirv.mlir.loop`.
    pub op: Op<'c>,
    /// The label of the merge block.
    pub block: Id,
    /// The label of the continue block, if it is a loop.
    pub continue_target: Option<Id>,
    /// The selection or loop control flags.
    pub control: u32,
}

/// The label of a block that splits an edge, and the label that it branches to.
type SplitEdge = (Id, Id);

/// The literal of a switch's case, which is one word or two.
type Literal = SmallVec<[u32; 2]>;

/// A branch to a block, with the values of its arguments.
type Edge<'c> = (Block<'c>, SmallVec<[Id; 4]>);

/// The blocks of the function that is being written.
#[derive(Default)]
pub struct Branches<'c> {
    labels: FxHashMap<Block<'c>, Label>,
    /// The position in the function's code where the phis of each block with arguments go.
    phi_places: Vec<(usize, Block<'c>)>,
}

impl<'c> Branches<'c> {
    /// Forgets the blocks of the previous function.
    pub fn clear(&mut self) {
        self.labels.clear();
        self.labels.shrink_to(KEPT_ENTRIES);
        self.phi_places.clear();
    }

    /// Marks `block` as claimed. Returns true if it was not claimed before, in which case the
    /// caller must write it.
    pub fn claim(&mut self, out: &mut TypedBuilder, block: Block<'c>) -> bool {
        !std::mem::replace(&mut self.label(out, block).is_claimed, true)
    }

    /// Claims a block that its construct writes at a fixed place, and returns its label.
    pub fn reserve(&mut self, out: &mut TypedBuilder, block: Block<'c>) -> Id {
        let label = self.label(out, block);
        label.is_claimed = true;
        label.id
    }

    fn label(&mut self, out: &mut TypedBuilder, block: Block<'c>) -> &mut Label {
        let new = || Label { id: out.module.new_id(), is_claimed: false, incoming: Vec::new() };
        self.labels.entry(block).or_insert_with(new)
    }

    /// Writes the label of `block`, and gives ids to its arguments.
    pub fn start_block(
        &mut self,
        out: &mut TypedBuilder,
        tables: &mut Tables<'_, 'c>,
        block: Block<'c>,
    ) -> WriteResult {
        let id = self.label(out, block).id;
        out.start_block(id)?;
        if block.arguments().map(|argument| tables.new_value(out, argument)).count() > 0 {
            self.phi_places.push((out.code.0.len(), block));
        }
        Ok(())
    }

    /// Writes a branch or a switch. If it ends the header of a construct, `merge` goes before it.
    pub fn branch(
        &mut self,
        out: &mut TypedBuilder,
        tables: &mut Tables<'_, 'c>,
        op: Op<'c>,
        merge: Option<Merge<'c>>,
    ) -> WriteResult {
        let kind = tables.kinds.of(op);
        let mut operands = op.operands();
        let mut words = SmallVec::<[u32; 8]>::new();
        if kind != Some(Kind::Branch) {
            words.push(tables.value_id(out, op.operand(0))?);
            operands.next();
        }
        let mut edges = SmallVec::<[Edge; 2]>::new();
        for block in op.successors() {
            let values =
                block.arguments().zip(&mut operands).map(|(_, value)| tables.value_id(out, value));
            edges.push((block, values.collect::<WriteResult<_>>()?));
        }
        if tables.is_shader && edges.len() > 1 {
            self.unify_edges(out, tables, op, words[0], &mut edges, merge)?;
        }
        let (targets, split_edges) = self.record_edges(out, edges)?;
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
                for (literal, &target) in
                    case_literals(tables.context, op)?.into_iter().zip(&targets[1..])
                {
                    words.extend(literal.into_iter().chain([target]));
                }
                Opcode::Switch
            }
            // `OpSelectionMerge` cannot precede an `OpBranch`. So write an `OpSwitch` on a
            // constant, with only a default target.
            _ if merge.is_some_and(|merge| merge.continue_target.is_none()) => {
                words.insert(0, out.module.word_constant(0)?);
                Opcode::Switch
            }
            _ => Opcode::Branch,
        };
        merge.map(|merge| merge_instruction(out, tables, merge)).transpose()?;
        out.code.push(opcode, &words)?;
        for (label, target) in split_edges {
            out.start_block(label)?;
            out.code.push(Opcode::Branch, &[target])?;
        }
        Ok(())
    }

    /// Records the values of `edges` for the phis. Returns the label that each edge must name, and
    /// the blocks that must be written to split edges.
    fn record_edges(
        &mut self,
        out: &mut TypedBuilder,
        edges: SmallVec<[Edge<'c>; 2]>,
    ) -> WriteResult<(SmallVec<[Id; 2]>, Vec<SplitEdge>)> {
        let (mut targets, mut split_edges) = (SmallVec::new(), Vec::new());
        let mut first_edges = FxHashMap::default();
        for (block, values) in &edges {
            let (mut source, mut target) = (out.label, self.label(out, *block).id);
            if !values.is_empty() && edges.len() > 1 {
                match first_edges.get(block) {
                    Some(&first) if first == values => {
                        targets.push(target);
                        continue;
                    }
                    Some(_) => {
                        source = out.module.new_id();
                        split_edges.push((source, std::mem::replace(&mut target, source)));
                    }
                    None => _ = first_edges.insert(*block, values),
                }
            }
            if !values.is_empty() {
                self.label(out, *block)
                    .incoming
                    .extend([source].into_iter().chain(values.iter().copied()));
            }
            targets.push(target);
        }
        Ok((targets, split_edges))
    }

    /// Gives the same values to edges that go to one block, where they cannot be split.
    ///
    /// In structured control flow, splitting an edge must not make a second back edge, or a second
    /// case that falls through to one target. So [`choose_values`] picks the values of the edge
    /// that will be taken ahead of the branch, and all those edges pass its results.
    fn unify_edges(
        &mut self,
        out: &mut TypedBuilder,
        tables: &mut Tables<'_, 'c>,
        op: Op<'c>,
        selector: Id,
        edges: &mut [Edge<'c>],
        merge: Option<Merge<'c>>,
    ) -> WriteResult {
        if matches!(edges, [first, second] if first.0 != second.0) {
            return Ok(());
        }
        let is_switch = tables.kinds.of(op) == Some(Kind::Switch);
        let loop_op = op.parent().filter(|parent| parent.name() == ops::spirv::MLIR_LOOP);
        let header = loop_op.and_then(|parent| parent.blocks().nth(1));
        let mut by_block = FxHashMap::<_, Vec<usize>>::default();
        for (number, &(block, _)) in edges.iter().enumerate().filter(|(_, it)| !it.1.is_empty()) {
            let is_case =
                is_switch && merge.is_some_and(|it| it.block != self.label(out, block).id);
            if is_case || header == Some(block) {
                by_block.entry(block).or_default().push(number);
            }
        }
        let mut groups = Vec::from_iter(by_block.into_values());
        groups.retain(|group| group.iter().any(|&number| edges[number].1 != edges[group[0]].1));
        groups.sort_unstable();
        let literals = (is_switch && !groups.is_empty()).then(|| case_literals(tables.context, op));
        let literals = literals.transpose()?;
        for group in groups {
            let values = choose_values(out, tables, selector, literals.as_deref(), edges, &group)?;
            group.iter().for_each(|&number| edges[number].1.clone_from(&values));
        }
        Ok(())
    }

    /// Moves the function's variables and code to `section`, with the phis spliced in.
    pub fn finish_body(
        &mut self,
        out: &mut TypedBuilder,
        tables: &mut Tables<'_, 'c>,
        section: &mut Section,
    ) -> WriteResult {
        section.0.append(&mut out.locals.0);
        let mut copied = 0;
        for (place, block) in std::mem::take(&mut self.phi_places) {
            section.0.extend_from_slice(&out.code.0[copied..place]);
            self.phis(out, tables, block, section)?;
            copied = place;
        }
        section.0.extend_from_slice(&out.code.0[copied..]);
        out.code.0.clear();
        Ok(section.push(Opcode::FunctionEnd, &[])?)
    }

    /// Writes a phi for each argument of `block`, or an `OpUndef` if it has no predecessor.
    fn phis(
        &mut self,
        out: &mut TypedBuilder,
        tables: &mut Tables<'_, 'c>,
        block: Block<'c>,
        section: &mut Section,
    ) -> WriteResult {
        let incoming = std::mem::take(&mut self.label(out, block).incoming);
        let count = block.arguments().count();
        for (number, argument) in block.arguments().enumerate() {
            let head = [tables.types.id(out, argument.ty())?, tables.value_id(out, argument)?];
            let pairs = incoming.chunks(1 + count).flat_map(|edge| [edge[1 + number], edge[0]]);
            let opcode = if incoming.is_empty() { Opcode::Undef } else { Opcode::Phi };
            section.push_parts(opcode as u16, &[&head, &SmallVec::<[_; 8]>::from_iter(pairs)])?;
        }
        Ok(())
    }
}

/// Ends the current block with a branch to a new one, and starts that.
pub fn continue_in_new_block(out: &mut TypedBuilder) -> WriteResult {
    let next = out.module.new_id();
    out.code.push(Opcode::Branch, &[next])?;
    out.start_block(next)
}

/// Writes an `OpLoopMerge` or an `OpSelectionMerge`.
pub fn merge_instruction<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    Merge { op, block, continue_target, control }: Merge<'c>,
) -> WriteResult {
    tables.lines.mark(out, op, |out| &mut out.code)?;
    Ok(match continue_target {
        Some(target) => out.code.push(Opcode::LoopMerge, &[block, target, control]),
        None => out.code.push(Opcode::SelectionMerge, &[block, control]),
    }?)
}

/// Writes a selection whose phis are the values of whichever edge in `group` will be taken, and
/// returns them. `OpSelect` would not do, because it takes only some types.
///
/// `group` holds indices into `edges`. `literals` has the cases of a switch, and is `None` for a
/// conditional branch.
fn choose_values<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    selector: Id,
    literals: Option<&[Literal]>,
    edges: &[Edge<'c>],
    group: &[usize],
) -> WriteResult<SmallVec<[Id; 4]>> {
    let join = out.module.new_id();
    let arms = Vec::from_iter(group.iter().map(|&number| (number, out.module.new_id())));
    let mut words = vec![selector, arms[0].1];
    for &(number, label) in &arms[1..] {
        // A switch's first edge is its default.
        words.extend(literals.into_iter().flat_map(|all| &all[number - 1]).chain([&label]));
    }
    out.code.push(Opcode::SelectionMerge, &[join, 0])?;
    let opcode = if literals.is_some() { Opcode::Switch } else { Opcode::BranchConditional };
    out.code.push(opcode, &words)?;
    for &(_, label) in &arms {
        out.start_block(label)?;
        out.code.push(Opcode::Branch, &[join])?;
    }
    out.start_block(join)?;
    let phi = |(at, argument): (usize, Value<'c>)| {
        let (ty, id) = (tables.types.id(out, argument.ty())?, out.module.new_id());
        let pairs = arms.iter().flat_map(|&(number, label)| [edges[number].1[at], label]);
        out.code.push(Opcode::Phi, &Vec::from_iter([ty, id].into_iter().chain(pairs)))?;
        Ok(id)
    };
    edges[group[0]].0.arguments().enumerate().map(phi).collect()
}

/// Returns the literal of each case of a `spirv.Switch`, or an error if two are equal.
fn case_literals<'c>(context: &Context<'c>, op: Op<'c>) -> WriteResult<Vec<Literal>> {
    let spirv::Type::Scalar(scalar) = context.spirv_type(op.operand(0).ty())? else {
        return Err(invalid!("its selector is no integer"));
    };
    let numbers = op.attribute("literals").and_then(|all| all.to_bits()).unwrap_or_default();
    if FxHashSet::from_iter(&numbers).len() + 1 != op.successors().count() {
        return Err(invalid!("two of its cases have the same number"));
    }
    Ok(numbers.into_iter().map(|bits| ModuleBuilder::literal(scalar, bits)).collect())
}
