//! Assigns each block of a function to the region of its innermost construct.
//!
//! A construct is searched breadth first from its header, up to its merge block (SPIR-V
//! specification, "Structured Control Flow"). An inner construct is searched recursively, and
//! becomes a single step of a node. Its merge block then usually continues that same node:
//!
//! ```text
//! A: selection, merge C, to B or C        region 0: a node with A, then one with region 1 and C
//! B: to C                                 region 1: a node with A's branch, then one with B
//! C: return
//! ```
//!
//! An edge to the merge, header or continue target of an outer construct is an early exit, which
//! [`super::exits`] reroutes. Where MLIR's own deserializer succeeds, the nodes are the blocks that
//! it makes.

use std::collections::VecDeque;

use super::exits::{close_loop, join_exits};
use super::graph::{
    Argument, Arguments, Block, Budget, Edge, Exit, FLAG_TYPE, Fault, MAX_NESTING, Merge, Node,
    Place, Region, Step, Target, Typed, Values, edges_to_merge, ids,
};
use crate::spirv::words::Id;

/// Returns the regions, and the node that holds each reachable block's body.
pub fn find(
    blocks: &mut [Block],
    values: &impl Values,
    last_id: &mut Id,
    budget: &mut Budget,
) -> Result<(Vec<Region>, Vec<Option<Place>>), Fault> {
    let mut states = vec![BlockState::default(); blocks.len()];
    for block in blocks.iter() {
        block.edges.iter().for_each(|&(target, _)| states[target].entries += 1);
        block.merge.iter().for_each(|merge| states[merge.block].is_merge = true);
    }
    let places = vec![None; blocks.len()];
    let mut finder = Finder {
        blocks,
        values,
        states,
        places,
        regions: vec![Region::default()],
        last_id,
        budget,
    };
    let mut body = OpenRegion::new(0, None, 0);
    finder.states[0].claim = Claim::Inline;
    body.add(Vec::new(), 0, Start::Body(0));
    finder.fill_all(&mut body)?;
    finder.regions[0] =
        Region { nodes: body.nodes, end: finder.regions.len(), ..Region::default() };
    Ok((finder.regions, finder.places))
}

/// What the search knows about one block.
#[derive(Clone, Default)]
struct BlockState {
    claim: Claim,
    /// How many edges lead to it.
    entries: usize,
    is_merge: bool,
    /// How many of the open regions it is the merge, header or continue target of.
    exit_of: usize,
}

/// Whether a block has been given to a node yet.
#[derive(Clone, Copy, Default)]
enum Claim {
    #[default]
    None,
    /// It starts this node.
    Start(Place),
    /// It continues another block within a node, so no edge can reach it.
    Inline,
}

/// The next thing to add to a node.
#[derive(Clone, Copy)]
enum Start {
    /// A block whose phis are already bound. It may turn out to start with a construct.
    Enter(usize),
    /// A block's instructions.
    Body(usize),
    /// The construct that this block heads.
    Construct(usize),
}

/// A region whose nodes are still being found.
struct OpenRegion {
    /// Its index among the regions.
    number: usize,
    /// Its header and that block's merge instruction, or `None` for the function's body.
    construct: Option<(usize, Merge)>,
    depth: usize,
    nodes: Vec<Node>,
    /// The nodes that are still to be filled in.
    pending: VecDeque<(usize, Start)>,
    /// The blocks beyond its merge that edges lead to.
    early_exits: Vec<usize>,
    /// The node into which the blocks of a continue construct are concatenated, because MLIR's loop
    /// has only one continue block.
    fused: Option<usize>,
}

impl OpenRegion {
    fn new(number: usize, construct: Option<(usize, Merge)>, depth: usize) -> Self {
        Self {
            number,
            construct,
            depth,
            nodes: Vec::new(),
            pending: VecDeque::new(),
            early_exits: Vec::new(),
            fused: None,
        }
    }

    /// Adds an empty node, and returns its index. `block` only decides its rank.
    fn add_node(&mut self, parameters: Vec<Typed>, block: usize) -> usize {
        // MLIR orders a function's blocks by their first mention, and a construct's in the order
        // that it reaches them.
        let rank = if self.construct.is_some() { self.nodes.len() } else { block };
        self.nodes.push(Node { parameters, rank, ..Node::default() });
        self.nodes.len() - 1
    }

    /// Adds a node, and queues it to be filled in from `start`.
    fn add(&mut self, parameters: Vec<Typed>, block: usize, start: Start) -> usize {
        let node = self.add_node(parameters, block);
        self.pending.push_back((node, start));
        node
    }
}

/// The state of the search over one function.
struct Finder<'f, V> {
    blocks: &'f mut [Block],
    values: &'f V,
    states: Vec<BlockState>,
    places: Vec<Option<Place>>,
    regions: Vec<Region>,
    last_id: &'f mut Id,
    budget: &'f mut Budget,
}

impl<V: Values> Finder<'_, V> {
    /// Fills in the queued nodes of a region, and those that they lead to.
    fn fill_all(&mut self, open: &mut OpenRegion) -> Result<(), Fault> {
        while let Some((mut node, start)) = open.pending.pop_front() {
            let mut next = Some(start);
            while let Some(start) = next {
                next = match start {
                    Start::Enter(block) if self.starts_with_construct(block) => {
                        Some(Start::Construct(block))
                    }
                    Start::Enter(block) => Some(Start::Body(block)),
                    Start::Body(block) => self.body(open, node, block)?,
                    Start::Construct(header) => self.construct(open, &mut node, header)?,
                };
            }
        }
        Ok(())
    }

    fn is_loop(&self, block: usize) -> bool {
        self.blocks[block].merge.is_some_and(|merge| merge.continue_target.is_some())
    }

    /// Returns whether a block heads a construct and has nothing to emit before it. That is true of
    /// every loop's header, whose instructions belong inside the loop's region.
    fn starts_with_construct(&self, number: usize) -> bool {
        let block = &self.blocks[number];
        let arguments = block.edges.iter().flat_map(|(_, arguments)| arguments.iter().copied());
        let mut taken = block.operand.map(Argument::Id).into_iter().chain(arguments);
        self.is_loop(number)
            || block.merge.is_some()
                && block.is_empty
                && block.phis.is_empty()
                && !self.states[number].is_merge
                && !taken.any(
                    |value| matches!(value, Argument::Id(id) if self.values.is_rematerialized(id)),
                )
    }

    /// Adds a block's instructions to `node`. Returns what continues that node, or `None` if it has
    /// been ended.
    fn body(
        &mut self,
        open: &mut OpenRegion,
        node: usize,
        block: usize,
    ) -> Result<Option<Start>, Fault> {
        open.nodes[node].steps.push(Step::Body(block));
        self.places[block] = Some(Place { region: open.number, node });
        match (self.blocks[block].merge, &self.blocks[block].edges[..]) {
            (Some(merge @ Merge { continue_target: None, .. }), _) => {
                self.hoist_constants(&mut open.nodes[node], block);
                if open.fused == Some(node) {
                    return Ok(Some(Start::Construct(block)));
                }
                let to = Target::Node(open.add(Vec::new(), merge.block, Start::Construct(block)));
                open.nodes[node].exit = Exit::jump(Edge { to, arguments: Arguments::new() });
            }
            (_, [(target, arguments)]) if self.can_fuse(open, node, *target) => {
                return Ok(Some(self.fuse(&mut open.nodes[node], *target, arguments.clone())));
            }
            _ => open.nodes[node].exit = self.terminator(open, block)?,
        }
        Ok(None)
    }

    /// Moves the constants that a selection's branch uses to `node`, in front of the selection, by
    /// binding them to new ids. A selection's first block may hold nothing but that branch.
    fn hoist_constants(&mut self, node: &mut Node, block: usize) {
        let Block { operand, edges, .. } = &mut self.blocks[block];
        let arguments =
            edges.iter_mut().flat_map(|(_, arguments)| arguments).filter_map(|argument| {
                match argument {
                    Argument::Id(id) => Some(id),
                    _ => None,
                }
            });
        for id in
            operand.iter_mut().chain(arguments).filter(|id| self.values.is_rematerialized(**id))
        {
            *self.last_id += 1;
            node.steps.push(Step::Bind { new: *self.last_id, old: *id });
            *id = *self.last_id;
        }
    }

    /// Returns whether a block is in no node yet, and is not an exit of an open region.
    fn is_unclaimed(&self, block: usize) -> bool {
        matches!(self.states[block], BlockState { claim: Claim::None, exit_of: 0, .. })
    }

    /// Returns whether the block `target` can be appended to `node`. It can if `node` is the fused
    /// continue node, and is the only way into `target`.
    fn can_fuse(&self, open: &OpenRegion, node: usize, target: usize) -> bool {
        // A loop's header also has its back edge.
        let entries = 1 + usize::from(self.is_loop(target));
        open.fused == Some(node)
            && self.is_unclaimed(target)
            && self.states[target].entries <= entries
    }

    /// Appends `target` to `node`, and binds its phis to `arguments`.
    fn fuse(&mut self, node: &mut Node, target: usize, arguments: Arguments) -> Start {
        self.states[target].claim = Claim::Inline;
        for (phi, argument) in self.blocks[target].phis.iter().zip(arguments) {
            if let Argument::Id(old) = argument {
                node.steps.push(Step::Bind { new: phi.id, old });
            }
        }
        Start::Enter(target)
    }

    /// Converts a block's terminator to the exit of a node.
    fn terminator(&mut self, open: &mut OpenRegion, block: usize) -> Result<Exit, Fault> {
        let edges = std::mem::take(&mut self.blocks[block].edges);
        // A continue construct that is entered by a single plain branch needs no fusing. Its last
        // block becomes the continue block.
        let merge = open.construct.map(|(_, merge)| merge.block);
        let is_plain = edges.iter().filter(|(target, _)| Some(*target) != merge).count() == 1;
        let edges = edges
            .into_iter()
            .map(|(target, arguments)| self.edge(open, target, arguments, is_plain));
        let edges = edges.collect::<Result<_, _>>()?;
        Ok(Exit { block: Some(block), operand: self.blocks[block].operand, edges })
    }

    /// Converts an edge to the block `target`, and queues a node for that block if it is new.
    /// `is_plain` tells that the branch has no other target but the merge.
    fn edge(
        &mut self,
        open: &mut OpenRegion,
        target: usize,
        arguments: Arguments,
        is_plain: bool,
    ) -> Result<Edge, Fault> {
        let continue_target = open.construct.and_then(|(_, merge)| merge.continue_target);
        let BlockState { claim, exit_of, entries, .. } = self.states[target];
        let to = match (open.construct, claim) {
            (Some((_, merge)), _) if merge.block == target => Target::Merge(0),
            // This is a back edge, and a loop's header is always node 1.
            (Some((header, _)), _) if header == target && continue_target.is_some() => {
                Target::Node(1)
            }
            // The target belongs to an outer construct, so this is an early exit.
            _ if exit_of > 0 && continue_target != Some(target) => {
                let known = open.early_exits.iter().position(|&exit| exit == target);
                Target::Merge(
                    1 + known.unwrap_or_else(|| {
                        open.early_exits.push(target);
                        open.early_exits.len() - 1
                    }),
                )
            }
            (_, Claim::Start(place)) if place.region == open.number => Target::Node(place.node),
            (_, Claim::None) => {
                let node = open.add(self.blocks[target].phis.clone(), target, Start::Enter(target));
                self.states[target].claim = Claim::Start(Place { region: open.number, node });
                // MLIR's loop has one continue block, so the continue construct is fused into this
                // node, unless its only entry is a plain branch.
                if continue_target == Some(target) && !(is_plain && entries == 1) {
                    open.fused = Some(node);
                }
                Target::Node(node)
            }
            _ => return Err(Fault::Unstructured(target)),
        };
        Ok(Edge { to, arguments })
    }

    /// Adds the construct at `header` as a step of `node`, and then a branch on the flag of each of
    /// its early exits. `node` is advanced past those branches. Returns what continues it, if
    /// anything.
    fn construct(
        &mut self,
        open: &mut OpenRegion,
        node: &mut usize,
        header: usize,
    ) -> Result<Option<Start>, Fault> {
        let merge = self.blocks[header].merge.expect("a header has a merge instruction");
        // If the merge block can continue this node, its own phis become the region's results.
        // Otherwise the results are new values, which are then passed on to those phis.
        let is_inline = self.is_unclaimed(merge.block) && !self.is_loop(merge.block);
        let carried = if is_inline {
            self.blocks[merge.block].phis.clone()
        } else {
            self.copy_phis(merge.block)
        };
        if is_inline {
            self.states[merge.block].claim = Claim::Inline;
        }
        let mut inner = self.region(header, merge, open.depth + 1)?;
        let mut early_exits = Vec::new();
        for &target in &inner.early_exits {
            *self.last_id += 1;
            early_exits.push((
                target,
                Typed { id: *self.last_id, ty: FLAG_TYPE },
                self.copy_phis(target),
            ));
        }
        if !early_exits.is_empty() {
            let count = early_exits
                .iter()
                .fold(carried.len(), |count, (.., values)| count + 1 + values.len());
            self.budget.spend(count, edges_to_merge(&inner.nodes), header)?;
        }
        let parameters = join_exits(&mut inner.nodes, &carried, &early_exits);
        let reaches_merge = early_exits.is_empty()
            || inner
                .nodes
                .iter()
                .flat_map(|node| &node.exit.edges)
                .any(|edge| edge.to == Target::Merge(0));
        let (parent, end) = (Place { region: open.number, node: *node }, self.regions.len());
        self.regions[inner.number] =
            Region { header, nodes: inner.nodes, parameters, passed: Vec::new(), parent, end };
        open.nodes[*node].steps.push(Step::Region(inner.number));
        if open.construct.is_none() {
            open.nodes[*node].rank = merge.block;
        }

        for (number, (target, flag, values)) in early_exits.iter().enumerate() {
            let taken = self.edge(open, *target, ids(values), false)?;
            // If every way out is an early exit, the last one needs no test.
            if !reaches_merge && number + 1 == early_exits.len() {
                open.nodes[*node].exit = Exit::jump(taken);
                return Ok(None);
            }
            let next = open.add_node(Vec::new(), merge.block);
            let edges = [taken, Edge { to: Target::Node(next), arguments: Arguments::new() }];
            open.nodes[*node].exit =
                Exit { block: None, operand: Some(flag.id), edges: edges.into_iter().collect() };
            *node = next;
        }
        if is_inline {
            return Ok(Some(Start::Body(merge.block)));
        }
        if self.can_fuse(open, *node, merge.block) {
            return Ok(Some(self.fuse(&mut open.nodes[*node], merge.block, ids(&carried))));
        }
        open.nodes[*node].exit = Exit::jump(self.edge(open, merge.block, ids(&carried), false)?);
        Ok(None)
    }

    /// Finds the nodes of the construct at `header`, which is nested `depth` deep.
    fn region(&mut self, header: usize, merge: Merge, depth: usize) -> Result<OpenRegion, Fault> {
        if depth > MAX_NESTING {
            return Err(Fault::TooDeep(header));
        }
        let mut open = OpenRegion::new(self.regions.len(), Some((header, merge)), depth);
        self.regions.push(Region::default());
        let exits =
            [Some(merge.block), merge.continue_target, merge.continue_target.and(Some(header))];
        exits.iter().flatten().for_each(|&block| self.states[block].exit_of += 1);
        let entry = open.add_node(Vec::new(), header);
        if merge.continue_target.is_some() {
            let phis = self.blocks[header].phis.clone();
            let arguments = ids(&phis);
            let to = Target::Node(open.add(phis, header, Start::Body(header)));
            open.nodes[entry].exit = Exit::jump(Edge { to, arguments });
        } else {
            open.nodes[entry].exit = self.terminator(&mut open, header)?;
        }
        self.fill_all(&mut open)?;
        exits.iter().flatten().for_each(|&block| self.states[block].exit_of -= 1);
        if merge.continue_target.is_some() {
            let parameters = self.copy_phis(header);
            close_loop(&mut open.nodes, parameters);
        }
        Ok(open)
    }

    /// Returns new values that have the types of a block's phis.
    fn copy_phis(&mut self, block: usize) -> Vec<Typed> {
        let copy = |phi: &Typed| {
            *self.last_id += 1;
            Typed { id: *self.last_id, ty: phi.ty }
        };
        self.blocks[block].phis.iter().map(copy).collect()
    }
}
