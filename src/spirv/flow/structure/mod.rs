//! Gives any reducible graph the selections and loops that a shader must have. No block is copied.
//!
//! A block with one way in goes in the arm that leads to it. Any other *follows* its dominator's
//! construct. An edge to it leaves its arm by the merge, and is *pending* until it gets there.
//! If edges to other blocks pass that way too, the block is *guarded*: its edges note its number in
//! a variable, a selection tests for that, and the block clears it. Ordinary `if`, `while`, `break`
//! and `continue` need no guard.

mod constructs;
mod nest;

use std::mem::take;

use smallvec::SmallVec;

pub use self::constructs::{Constructs, Hints};
use self::nest::Nest;
use super::dominators::Dominators;

/// How deeply constructs may nest: what SPIR-V promises, less a few for the insides of a block.
pub const MAX_DEPTH: usize = 1000;

/// Deeper than this, blocks follow one another under guards, and only loops nest further.
const PREFERRED_DEPTH: usize = 32;

/// A function's blocks. The first is its entry, and has no predecessor.
#[derive(Default)]
pub struct Graph {
    pub successors: Vec<Vec<usize>>,
    /// Whether it matters which invocations run each block together.
    pub is_convergent: Vec<bool>,
    /// Each block that must run within an iteration of a loop, with that loop's header.
    pub ties: Vec<(usize, usize)>,
}

#[derive(Debug, PartialEq)]
pub enum Fault {
    /// This block is one of several ways into a cycle.
    Irreducible(usize),
    /// This block heads a loop past [`MAX_DEPTH`].
    TooDeep(usize),
}

/// A block of the result.
#[derive(Default)]
pub struct Node {
    /// The block whose instructions it has.
    pub block: Option<usize>,
    /// The block whose number it notes, at its end.
    pub pending: Option<usize>,
    pub merge: Option<Merge>,
    pub exit: Exit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Merge {
    Selection(usize),
    Loop { merge: usize, continue_target: usize, header: usize },
}

#[derive(Default)]
pub enum Exit {
    #[default]
    Unreachable,
    Jump(usize),
    /// The block's own terminator, with a node for each of its successors.
    Own(SmallVec<[usize; 2]>),
    /// To the first node if the block's number has been noted, and otherwise to the second.
    IfPending(usize, [usize; 2]),
}

impl Exit {
    fn targets(&self) -> &[usize] {
        match self {
            Self::Unreachable => &[],
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Own(targets) => targets,
            Self::IfPending(_, targets) => targets,
        }
    }
}

pub struct Structure {
    pub nodes: Vec<Node>,
    /// The nodes in use. Each comes after those that dominate it, here and in the graph.
    pub order: Vec<usize>,
    /// For each block.
    pub is_guarded: Vec<bool>,
    /// Of the nodes. A guard can part a value from uses that it dominated in the graph.
    pub dominators: Dominators,
}

impl Structure {
    pub fn has_guards(&self) -> bool {
        self.is_guarded.contains(&true)
    }
}

/// Unreachable blocks are left out.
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

struct Loop {
    header: usize,
    merge: usize,
    continue_target: usize,
    /// How many edges have left it.
    leaving: usize,
}

/// Each method that gives a number says how many pending edges reach the end of the last node.
struct Builder<'g> {
    graph: &'g Graph,
    nest: Nest,
    nodes: Vec<Node>,
    order: Vec<usize>,
    loops: Vec<Loop>,
    /// How many edges are pending for each block.
    waiting: Vec<usize>,
    is_guarded: Vec<bool>,
    is_placed: Vec<bool>,
    /// For each block, the merge of the last selection with an arm for it, and that arm.
    arms: Vec<(usize, usize)>,
}

impl Builder<'_> {
    fn new_nodes<const N: usize>(&mut self) -> [usize; N] {
        std::array::from_fn(|_| {
            self.nodes.push(Node::default());
            self.nodes.len() - 1
        })
    }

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
        self.follow(followers, pending, depth)
    }

    /// `followers` has the next one last.
    fn follow(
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
            pending += self.leave_by(merge, more);
            self.order.push(merge);
        }
        Ok(pending)
    }

    fn leave_by(&mut self, merge: usize, pending: usize) -> usize {
        if pending > 0 {
            self.last().exit = Exit::Jump(merge);
        }
        pending
    }

    /// Places a block, or the loop that it heads, and adds what must follow.
    fn place(&mut self, block: usize, rest: &mut Vec<usize>, depth: usize) -> Result<usize, Fault> {
        self.is_placed[block] = true;
        if !self.nest.is_header[block] {
            return self.place_alone(block, rest, depth);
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
        let pending = self.place_alone(block, &mut followers, depth + 1)?;
        let pending = self.follow(followers, pending, depth + 1)?;
        // What is still pending has come out of an inner loop.
        let again = take(&mut self.waiting[block]);
        match (again, pending - again) {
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
        Ok(self.loops.pop().map_or(0, |it| it.leaving) + pending - again)
    }

    fn place_alone(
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
        // If the others all leave early, the largest arm need not be nested.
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
            pending += self.leave_by(merge, more);
        }
        self.order.push(merge);
        Ok(pending)
    }

    fn edge(&mut self, target: usize) -> usize {
        let way_out = match self.loops.last_mut() {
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
        last.exit = way_out.map_or(Exit::Unreachable, Exit::Jump);
        usize::from(way_out.is_none())
    }

    /// Drops the notes that no guard reads, and then the arms that are empty.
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

#[cfg(test)]
mod tests;
