//! The dominator tree of a control-flow graph. A node *dominates* another if every path from the
//! entry to the other passes through it.
//!
//! The tree is found by the iterative algorithm of Cooper, Harvey and Kennedy ("A Simple, Fast
//! Dominance Algorithm"). It is then numbered in preorder, so that a query is one test of a range.
//! A graph is the list of each node's successors, and node 0 is its entry.
//!
//! ```text
//! graph           immediate dominator    subtree
//! 0: to 1 or 2                           0..5
//! 1: to 3         0                      2..3
//! 2: to 3         0                      1..2
//! 3: to 4         0                      3..5      so 3 dominates 4
//! 4: return       3                      4..5
//! ```

use std::ops::Range;

/// A dominator tree that answers queries in constant time.
pub struct Dominators {
    /// Each node's subtree as a range of preorder numbers, or `None` if the node is unreachable.
    subtrees: Vec<Option<Range<usize>>>,
    /// Each node's immediate dominator. It is 0 for the entry and for unreachable nodes.
    pub immediate: Vec<usize>,
}

impl Dominators {
    /// Computes the tree of a graph that has at least one node.
    pub fn new(successors: &[Vec<usize>]) -> Self {
        let order = postorder(successors);
        let mut rank = vec![0; successors.len()];
        let mut predecessors = vec![Vec::new(); successors.len()];
        for (number, &node) in order.iter().enumerate() {
            rank[node] = number;
            successors[node].iter().for_each(|&next| predecessors[next].push(number));
        }
        // From here on a node is named by its postorder number, so a dominator is greater than the
        // nodes that it dominates.
        let entry = order.len() - 1;
        let mut parents = vec![None; order.len()];
        parents[entry] = Some(entry);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for node in (0..entry).rev() {
                let known =
                    predecessors[order[node]].iter().copied().filter(|&it| parents[it].is_some());
                // The immediate dominator is the nearest common ancestor of the predecessors.
                let parent = known.reduce(|mut a, mut b| {
                    while a != b {
                        (a, b) = (parents[a.min(b)].unwrap_or(entry), a.max(b));
                    }
                    a
                });
                has_changed |= std::mem::replace(&mut parents[node], parent) != parent;
            }
        }
        let parent = |node: usize| parents[node].unwrap_or(entry);
        let mut sizes = vec![1; order.len()];
        (0..entry).for_each(|node| sizes[parent(node)] += sizes[node]);
        let mut subtrees = vec![None; successors.len()];
        subtrees[0] = Some(0..order.len());
        let mut immediate = vec![0; successors.len()];
        // For each node, this is the preorder number at which its next child's subtree starts.
        let mut next_start = vec![1; order.len()];
        for node in (0..entry).rev() {
            let start = next_start[parent(node)];
            next_start[parent(node)] += sizes[node];
            next_start[node] = start + 1;
            immediate[order[node]] = order[parent(node)];
            subtrees[order[node]] = Some(start..start + sizes[node]);
        }
        Self { subtrees, immediate }
    }

    /// Returns how many nodes `node` dominates, including itself.
    pub fn count(&self, node: usize) -> usize {
        self.subtrees[node].as_ref().map_or(0, Range::len)
    }

    /// Returns whether `a` dominates `b`. Every node dominates one that is unreachable.
    pub fn dominates(&self, a: usize, b: usize) -> bool {
        self.subtrees[b]
            .as_ref()
            .is_none_or(|b| self.subtrees[a].as_ref().is_some_and(|a| a.contains(&b.start)))
    }
}

/// Returns the nodes that are reachable from node 0, in depth-first postorder.
pub fn postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; successors.len()]);
    let mut path = vec![(0, successors[0].iter())];
    is_seen[0] = true;
    while let Some((node, rest)) = path.last_mut() {
        match rest.find(|&&next| !std::mem::replace(&mut is_seen[next], true)) {
            Some(&next) => path.push((next, successors[next].iter())),
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_dominates_what_is_unreachable_without_it() {
        let mut seed = 1_u32;
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (seed >> 16) as usize % limit
        };
        for _ in 0..200 {
            let graph =
                Vec::from_iter((0..8).map(|_| Vec::from_iter((0..=below(2)).map(|_| below(8)))));
            let dominators = Dominators::new(&graph);
            for cut in 0..8 {
                let mut without = graph.clone();
                without[cut].clear();
                let reached = postorder(&without);
                for node in (0..8).filter(|&node| node != cut) {
                    assert_eq!(
                        dominators.dominates(cut, node),
                        !reached.contains(&node),
                        "{graph:?}"
                    );
                }
            }
        }
    }
}
