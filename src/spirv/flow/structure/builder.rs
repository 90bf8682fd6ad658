//! The structurizer's main walk, which places each block in a nest of selections and loops.
//!
//! It emits nodes in their final order, and recurses only to enter a construct. An edge that cannot
//! be a direct branch is left *pending*: control falls out through the merges until it reaches the
//! target. The walk counts these edges. If all that arrive at a block are for that block, it is
//! placed as it is, and otherwise it is guarded. For the graph in the [parent module](super):
//!
//! ```text
//! after A and B   3 edges are pending, of which 2 are for C, so C is guarded
//! after C         2 edges are pending, and both are for D, so D is not guarded
//! ```

use std::mem::take;

use smallvec::SmallVec;

use super::graph::{Exit, Fault, Graph, MAX_DEPTH, Merge, Node, Structure};
use super::nest::Nest;
use crate::spirv::flow::dominators::Dominators;

/// Deeper than this, blocks follow one another under guards, and only loops nest further.
const PREFERRED_DEPTH: usize = 32;

/// Returns the structured form of `graph`. Unreachable blocks are left out.
pub fn structure(graph: &Graph) -> Result<Structure, Fault> {
    let count = graph.successors.len();
    let mut builder = Builder {
        nest: Nest::of(graph)?,
        graph,
        nodes: vec![Node::default()],
        order: vec![0],
        loops: Vec::new(),
        waiting: vec![0; count],
        is_guarded: vec![false; count],
        is_placed: vec![false; count],
        arms: vec![(0, 0); count],
    };
    builder.sequence(0, 0)?;
    Ok(builder.finish())
}

/// A loop that encloses the current node.
struct Loop {
    header: usize,
    merge: usize,
    continue_target: usize,
    /// How many edges have left it.
    leaving: usize,
}

/// The state of the walk. Each method that places blocks or edges returns how many pending edges
/// reach the end of the last node.
struct Builder<'g> {
    graph: &'g Graph,
    nest: Nest,
    nodes: Vec<Node>,
    order: Vec<usize>,
    /// The enclosing loops, innermost last.
    loops: Vec<Loop>,
    /// How many edges are pending for each block.
    waiting: Vec<usize>,
    is_guarded: Vec<bool>,
    is_placed: Vec<bool>,
    /// For each block, the merge node of the last selection with an arm for it, and that arm's
    /// node. It lets several edges from one terminator to the block share an arm.
    arms: Vec<(usize, usize)>,
}

impl Builder<'_> {
    fn new_nodes<const N: usize>(&mut self) -> [usize; N] {
        std::array::from_fn(|_| {
            self.nodes.push(Node::default());
            self.nodes.len() - 1
        })
    }

    /// Returns the node that is being filled in.
    fn last(&mut self) -> &mut Node {
        &mut self.nodes[self.order[self.order.len() - 1]]
    }

    /// Ends the last node, and starts another.
    fn end(&mut self, merge: Option<Merge>, exit: Exit, next: usize) {
        let last = self.last();
        (last.merge, last.exit) = (merge, exit);
        self.order.push(next);
    }

    /// Places a block and all that follow it.
    fn sequence(&mut self, first: usize, depth: usize) -> Result<usize, Fault> {
        let mut followers = Vec::new();
        let pending = self.place(first, &mut followers, depth)?;
        self.place_followers(followers, pending, depth)
    }

    /// Places the blocks of the stack `followers`, after code that ends with `pending` edges. A
    /// block is guarded if some of those edges are for another.
    fn place_followers(
        &mut self,
        mut followers: Vec<usize>,
        mut pending: usize,
        depth: usize,
    ) -> Result<usize, Fault> {
        while let Some(block) = followers.pop() {
            if self.is_placed[block] {
                continue;
            }
            pending -= take(&mut self.waiting[block]);
            if pending == 0 {
                pending = self.place(block, &mut followers, depth)?;
                continue;
            }
            self.is_guarded[block] = true;
            let [inside, merge] = self.new_nodes();
            self.end(
                Some(Merge::Selection(merge)),
                Exit::IfPending(block, [inside, merge]),
                inside,
            );
            let more = match depth < PREFERRED_DEPTH {
                true => self.sequence(block, depth + 1)?,
                false => self.place(block, &mut followers, depth + 1)?,
            };
            pending += self.exit_to_merge(merge, more);
            self.order.push(merge);
        }
        Ok(pending)
    }

    /// Ends an arm with a branch to `merge`, if any edge falls out of it.
    fn exit_to_merge(&mut self, merge: usize, pending: usize) -> usize {
        if pending > 0 {
            self.last().exit = Exit::Jump(merge);
        }
        pending
    }

    /// Places a block, or the whole loop that it heads, and pushes the blocks that must follow it
    /// on `rest`.
    fn place(&mut self, block: usize, rest: &mut Vec<usize>, depth: usize) -> Result<usize, Fault> {
        self.is_placed[block] = true;
        if !self.nest.is_header[block] {
            return self.place_block(block, rest, depth);
        }
        if depth >= MAX_DEPTH {
            return Err(Fault::TooDeep(block));
        }
        let [top, body, continue_target, merge] = self.new_nodes();
        self.end(None, Exit::Jump(top), top);
        self.end(
            Some(Merge::Loop { merge, continue_target, header: block }),
            Exit::Jump(body),
            body,
        );
        self.loops.push(Loop { header: block, merge, continue_target, leaving: 0 });
        let mut followers = Vec::new();
        let pending = self.place_block(block, &mut followers, depth + 1)?;
        let pending = self.place_followers(followers, pending, depth + 1)?;
        // The edges that are still pending have broken out of an inner loop. Those for this header
        // continue this loop, and the others must leave it too.
        let back_edges = take(&mut self.waiting[block]);
        match (back_edges, pending - back_edges) {
            (0, 0) => {}
            (0, _) => self.last().exit = Exit::Jump(merge),
            (_, 0) => self.last().exit = Exit::Jump(continue_target),
            _ => {
                self.is_guarded[block] = true;
                self.last().exit = Exit::IfPending(block, [continue_target, merge]);
            }
        }
        self.order.push(continue_target);
        self.end(None, Exit::Jump(top), merge);
        rest.extend(self.nest.after_loop[block].iter().rev());
        Ok(self.loops.pop().map_or(0, |it| it.leaving) + pending - back_edges)
    }

    /// Places one block and its terminator, and pushes the blocks that must follow it on `rest`.
    fn place_block(
        &mut self,
        block: usize,
        rest: &mut Vec<usize>,
        depth: usize,
    ) -> Result<usize, Fault> {
        if self.last().block.is_some() || self.last().pending.is_some() {
            let [next] = self.new_nodes();
            self.end(None, Exit::Jump(next), next);
        }
        self.last().block = Some(block);
        rest.extend(self.nest.after_block[block].iter().rev());
        match self.graph.successors[block][..] {
            [] => {
                self.last().exit = Exit::Own(SmallVec::new());
                Ok(0)
            }
            [only, ref others @ ..] if others.iter().all(|&it| it == only) => Ok(self.edge(only)),
            _ => self.select(block, depth),
        }
    }

    /// Makes a selection of a block that has several successors, with an arm for each distinct one.
    fn select(&mut self, block: usize, depth: usize) -> Result<usize, Fault> {
        let (header, [merge]) = (self.order[self.order.len() - 1], self.new_nodes());
        let (mut arms, mut targets) = (Vec::new(), SmallVec::new());
        for &target in &self.graph.successors[block] {
            if self.arms[target].0 != merge {
                self.arms[target] = (merge, self.new_nodes::<1>()[0]);
                arms.push((target, self.arms[target].1));
            }
            targets.push(self.arms[target].1);
        }
        self.nodes[header].merge = Some(Merge::Selection(merge));
        self.nodes[header].exit = Exit::Own(targets);
        // The largest arm goes last. If no edge falls out of the other arms, as when they all
        // return, its blocks can follow the selection, which keeps the nesting shallow.
        let weights = arms.iter().map(|&(target, _)| self.nest.weight_as_arm(block, target));
        let largest = weights.enumerate().max_by_key(|&(_, weight)| weight).map_or(0, |it| it.0);
        arms[largest..].rotate_left(1);
        let mut pending = 0;
        for (number, &(target, arm)) in arms.iter().enumerate() {
            self.order.push(arm);
            let is_nested = self.nest.weight_as_arm(block, target).is_some()
                && depth < PREFERRED_DEPTH
                && (pending > 0 || number + 1 < arms.len());
            let more =
                if is_nested { self.sequence(target, depth + 1)? } else { self.edge(target) };
            pending += self.exit_to_merge(merge, more);
        }
        self.order.push(merge);
        Ok(pending)
    }

    /// Ends the last node with an edge to `target`, which is a `continue`, a `break` or a pending
    /// edge.
    fn edge(&mut self, target: usize) -> usize {
        let break_target = match self.loops.last_mut() {
            Some(&mut Loop { header, continue_target, .. }) if header == target => {
                self.last().exit = Exit::Jump(continue_target);
                return 0;
            }
            Some(around) if self.nest.scope[target] != Some(around.header) => {
                around.leaving += 1;
                Some(around.merge)
            }
            _ => None,
        };
        self.waiting[target] += 1;
        let last = self.last();
        last.pending = Some(target);
        // For a pending edge, `Unreachable` is a placeholder that is replaced later.
        last.exit = break_target.map_or(Exit::Unreachable, Exit::Jump);
        usize::from(break_target.is_none())
    }

    /// Drops the stores that no guard reads, and then the arms that are empty.
    fn finish(self) -> Structure {
        let Self { mut nodes, mut order, is_guarded, .. } = self;
        nodes.iter_mut().for_each(|it| it.pending = it.pending.filter(|&to| is_guarded[to]));
        let mut is_dropped = vec![false; nodes.len()];
        for &header in &order {
            let Some(Merge::Selection(merge)) = nodes[header].merge else { continue };
            let mut exit = take(&mut nodes[header].exit);
            if let Exit::Own(arms) = &mut exit {
                for arm in arms {
                    let Node { block, pending, merge: inner, exit } = &nodes[*arm];
                    if block.or(*pending).is_none() && inner.is_none() && exit.targets() == [merge]
                    {
                        is_dropped[std::mem::replace(arm, merge)] = true;
                    }
                }
            }
            nodes[header].exit = exit;
        }
        order.retain(|&node| !is_dropped[node]);
        let successors = Vec::from_iter(nodes.iter().map(|node| node.exit.targets().to_vec()));
        Structure { nodes, order, is_guarded, dominators: Dominators::new(&successors) }
    }
}
