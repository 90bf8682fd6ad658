//! Tests of the structurizer. The main one structures thousands of random reducible graphs, and
//! checks that random walks through each result visit the same blocks as in the graph.

use super::*;
use crate::spirv::flow::dominators::Dominators;

fn graph(successors: &[&[usize]]) -> Graph {
    let successors = Vec::from_iter(successors.iter().map(|it| it.to_vec()));
    Graph { is_convergent: vec![false; successors.len()], successors, loop_members: Vec::new() }
}

fn random(seed: &mut u32, limit: usize) -> usize {
    *seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    (*seed >> 16) as usize % limit
}

/// Follows the structure with random choices, and checks each block against the graph.
fn walk(graph: &Graph, structure: &Structure, seed: &mut u32) {
    let (mut at, mut noted, mut expected) = (0, None, 0);
    for _ in 0..400 {
        let (node, mut choice) = (&structure.nodes[at], 0);
        if let Some(block) = node.block {
            assert_eq!(block, expected);
            noted = noted.filter(|_| !structure.is_guarded[block]);
            let Some(last) = graph.successors[block].len().checked_sub(1) else { return };
            choice = random(seed, last + 1);
            expected = graph.successors[block][choice];
        }
        noted = node.pending.or(noted);
        at = match &node.exit {
            Exit::Unreachable => panic!("the walk falls off {:?}", graph.successors),
            Exit::Jump(next) => *next,
            Exit::Own(arms) => arms[choice],
            Exit::IfPending(block, arms) => arms[usize::from(noted != Some(*block))],
        };
    }
}

#[test]
fn every_path_is_kept() {
    let (mut seed, mut guarded) = (1, 0);
    for round in 0..3000 {
        let count = if round % 50 == 0 { 300 } else { 3 + round % 14 };
        let mut graph = graph(&vec![&[][..]; count]);
        for block in 0..count - 1 {
            for _ in 0..=random(&mut seed, 3) {
                let span =
                    if round % 100 == 0 { 4.min(count - 1 - block) } else { count - 1 - block };
                graph.successors[block].push(block + 1 + random(&mut seed, span));
            }
            graph.successors[block].extend((count == 300).then_some(block + 1));
        }
        let dominators = Dominators::new(&graph.successors);
        for _ in 0..count {
            let [from, to] = [(); 2].map(|()| 1 + random(&mut seed, count - 1));
            match random(&mut seed, 4) {
                0 => graph.loop_members.push((from, to)),
                _ if dominators.dominates(to, from) => graph.successors[from].push(to),
                _ => {}
            }
        }
        let structure = structure(&graph).unwrap();
        guarded += usize::from(structure.is_guarded.contains(&true));
        (0..10).for_each(|_| walk(&graph, &structure, &mut seed));
    }
    assert!(guarded > 500, "only {guarded} graphs needed a guard");
}

#[test]
fn a_loop_with_break_and_continue_needs_no_guard() {
    let graph = graph(&[&[1], &[2, 7], &[3, 4], &[7], &[6, 5], &[6], &[1], &[]]);
    assert!(!structure(&graph).unwrap().is_guarded.contains(&true));
}

#[test]
fn a_loop_member_comes_before_its_loops_merge() {
    let mut graph = graph(&[&[1], &[2, 1], &[3], &[]]);
    let is_inside = |graph: &Graph| {
        let Structure { nodes, dominators, .. } = structure(graph).unwrap();
        let node = nodes.iter().position(|node| node.block == Some(2)).unwrap();
        !nodes.iter().any(
            |it| matches!(it.merge, Some(Merge::Loop { merge, .. }) if dominators.dominates(merge, node)),
        )
    };
    assert!(!is_inside(&graph));
    graph.loop_members.push((2, 1));
    assert!(is_inside(&graph));
}

#[test]
fn a_cycle_with_two_entries_is_refused() {
    let fault = structure(&graph(&[&[1, 2], &[2], &[1]])).err();
    assert_eq!(fault, Some(Fault::Irreducible(1)));
}
