//! Finds a graph's natural loops, and the construct that each block must follow.
//!
//! In reverse postorder, an edge to a block that has been seen is a back edge. Its target is a
//! loop's *header* and its source a *latch*, and the graph is irreducible unless the header
//! dominates the latch. Each block is then attached to its immediate dominator. If that is inside a
//! loop that the block is not in, the block follows the outermost such loop instead:
//!
//! ```text
//! A: to B
//! B: to C or D    a header, which follows the block A
//! C: to B         a latch in B's loop, which follows the block B
//! D: return       dominated by B but outside its loop, so it follows the whole loop
//! ```

use crate::spirv::union_find::UnionFind;

use super::graph::{Fault, Graph, MAX_DEPTH};
use crate::spirv::flow::dominators::{Dominators, postorder};

/// The loop forest of a graph, and the order in which its blocks are to be placed.
pub struct Nest {
    /// Whether each block heads a loop.
    pub is_header: Vec<bool>,
    /// The header of the innermost loop around each block, other than one that it heads.
    pub scope: Vec<Option<usize>>,
    /// The blocks that each block immediately dominates in its own loop, in reverse postorder.
    pub after_block: Vec<Vec<usize>>,
    /// For each header, the blocks just outside its loop whose immediate dominators are inside it.
    pub after_loop: Vec<Vec<usize>>,
    /// Each block's distinct predecessors, except the latches of a loop that it heads.
    entries: Vec<Vec<usize>>,
    dominators: Dominators,
}

impl Nest {
    pub fn of(graph: &Graph) -> Result<Self, Fault> {
        let (count, dominators) = (graph.successors.len(), Dominators::new(&graph.successors));
        let order = Vec::from_iter(postorder(&graph.successors).into_iter().rev());
        let [mut entries, mut latches] = [(); 2].map(|()| vec![Vec::new(); count]);
        let mut is_seen = vec![false; count];
        for &block in &order {
            is_seen[block] = true;
            for &next in &graph.successors[block] {
                let list = match is_seen[next] {
                    false => &mut entries[next],
                    true if dominators.dominates(next, block) => &mut latches[next],
                    true => return Err(Fault::Irreducible(next)),
                };
                if list.last() != Some(&block) {
                    list.push(block);
                }
            }
        }
        let is_header = Vec::from_iter(latches.iter().map(|it| !it.is_empty()));
        // A block that must run inside a loop is treated as one of its latches.
        for &(block, header) in &graph.loop_members {
            if is_header[header] && is_seen[block] && dominators.dominates(header, block) {
                latches[header].push(block);
            }
        }
        let mut nest = Self {
            is_header,
            scope: scopes(&order, &entries, latches),
            after_block: vec![Vec::new(); count],
            after_loop: vec![Vec::new(); count],
            entries,
            dominators,
        };
        let mut depths = vec![0; count];
        for &block in &order[1..] {
            nest.keep_in_loop(graph, block);
            depths[block] = nest.scope[block].map_or(0, |header| depths[header] + 1);
            if depths[block] > MAX_DEPTH {
                return Err(Fault::TooDeep(block));
            }
            nest.attach(block);
        }
        Ok(nest)
    }

    /// Returns the header of the innermost loop that contains the block, which may be the block
    /// itself.
    fn innermost_loop(&self, block: usize) -> Option<usize> {
        if self.is_header[block] { Some(block) } else { self.scope[block] }
    }

    /// Moves a block into its predecessor's loop if it holds the last steps before a `break` or
    /// `return`. That is where the source had it, and it saves a guard. A block that the header or
    /// a latch branches to is the loop's normal exit, and stays outside. So does a convergent one,
    /// because moving it would change which invocations run it together.
    fn keep_in_loop(&mut self, graph: &Graph, block: usize) {
        if let [from] = self.entries[block][..]
            && let Some(header) = self.innermost_loop(from)
            && let [_, _] = graph.successors[from][..]
            && !(header == from || graph.successors[from].contains(&header))
            && !(self.is_header[block] || graph.is_convergent[block])
            && graph.successors[block].len() < 2
        {
            self.scope[block] = Some(header);
        }
    }

    /// Adds a block to the followers of its immediate dominator, or of the outermost loop that it
    /// leaves.
    fn attach(&mut self, block: usize) {
        let dominator = self.dominators.immediate[block];
        let around =
            std::iter::successors(self.innermost_loop(dominator), |&header| self.scope[header]);
        match around.take_while(|&header| Some(header) != self.scope[block]).last() {
            Some(outermost) => self.after_loop[outermost].push(block),
            None => self.after_block[dominator].push(block),
        }
    }

    /// Returns how many blocks `target` dominates, or `None` if it cannot go in an arm of `block`
    /// because it has another way in or is outside `block`'s loop.
    pub fn weight_as_arm(&self, block: usize, target: usize) -> Option<usize> {
        (self.entries[target] == [block] && self.scope[target] == self.innermost_loop(block))
            .then(|| self.dominators.count(target))
    }
}

/// Returns the header of the innermost loop around each block. It walks backwards from each loop's
/// latches, inner loops first, and steps over a finished loop as one block.
fn scopes(
    order: &[usize],
    entries: &[Vec<usize>],
    mut latches: Vec<Vec<usize>>,
) -> Vec<Option<usize>> {
    let mut scope = vec![None; entries.len()];
    // The blocks of a finished loop form one set, and `outermost` maps its root to its header.
    let mut sets: UnionFind = UnionFind::new();
    let keys = Vec::from_iter(entries.iter().map(|_| sets.new_key(())));
    let mut outermost = Vec::from_iter(0..entries.len());
    for &header in order.iter().rev() {
        while let Some(member) = latches[header].pop() {
            let block = outermost[sets.find(keys[member]).number()];
            if block != header {
                scope[block] = Some(header);
                sets.union(keys[block], keys[header]);
                outermost[sets.find(keys[header]).number()] = header;
                latches[header].extend(&entries[block]);
            }
        }
    }
    scope
}
