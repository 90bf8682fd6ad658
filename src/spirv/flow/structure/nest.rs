//! Finds a graph's loops, and which construct each block must follow.

use super::{Fault, Graph, MAX_DEPTH};
use crate::spirv::flow::dominators::{Dominators, postorder};

pub struct Nest {
    pub is_header: Vec<bool>,
    /// The header of the innermost loop around each block, other than one that it heads.
    pub scope: Vec<Option<usize>>,
    /// What each block immediately dominates in its own loop. Edges among them lead only forwards.
    pub after_block: Vec<Vec<usize>>,
    /// Likewise for each header, what its loop's blocks dominate just outside it.
    pub after_loop: Vec<Vec<usize>>,
    /// Each block's distinct predecessors, but for the latches of a loop that it heads.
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
        // A tied block is in the loop as if it were a latch.
        for &(block, header) in &graph.ties {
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

    /// The header of the innermost loop that has the block.
    fn home(&self, block: usize) -> Option<usize> {
        if self.is_header[block] { Some(block) } else { self.scope[block] }
    }

    /// The last steps before a `break` or `return` stay where the source has them, which saves a guard.
    fn keep_in_loop(&mut self, graph: &Graph, block: usize) {
        if let [from] = self.entries[block][..]
            && let Some(header) = self.home(from)
            && let [_, _] = graph.successors[from][..]
            && !(header == from || graph.successors[from].contains(&header))
            && !(self.is_header[block] || graph.is_convergent[block])
            && graph.successors[block].len() < 2
        {
            self.scope[block] = Some(header);
        }
    }

    fn attach(&mut self, block: usize) {
        let dominator = self.dominators.immediate[block];
        let around = std::iter::successors(self.home(dominator), |&header| self.scope[header]);
        match around.take_while(|&header| Some(header) != self.scope[block]).last() {
            Some(outermost) => self.after_loop[outermost].push(block),
            None => self.after_block[dominator].push(block),
        }
    }

    /// How many blocks `target` dominates, if it can go in an arm of `block`.
    pub fn weight_as_arm(&self, block: usize, target: usize) -> Option<usize> {
        (self.entries[target] == [block] && self.scope[target] == self.home(block))
            .then(|| self.dominators.count(target))
    }
}

/// Walks back from each loop's latches, inner loops first, and steps over those that are done.
fn scopes(
    order: &[usize],
    entries: &[Vec<usize>],
    mut latches: Vec<Vec<usize>>,
) -> Vec<Option<usize>> {
    let mut scope = vec![None; entries.len()];
    let mut outermost = Vec::from_iter(0..entries.len());
    for &header in order.iter().rev() {
        while let Some(mut block) = latches[header].pop() {
            while outermost[block] != block {
                outermost[block] = outermost[outermost[block]];
                block = outermost[block];
            }
            if block != header {
                (scope[block], outermost[block]) = (Some(header), header);
                latches[header].extend(&entries[block]);
            }
        }
    }
    scope
}
