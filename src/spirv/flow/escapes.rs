//! Makes a result of each value that is used outside the region that defines it.
//!
//! SPIR-V requires only that a definition dominate its uses, but an MLIR value is invisible outside
//! its region. So an *escaping* value becomes a result of each region between its definition and
//! its use, under the same id:
//!
//! ```text
//! loop { %x = ... }            %x = loop { %x = ...  merge(%x) }
//! use %x                       use %x
//! ```

use rustc_hash::FxHashSet;

use super::dominators::Dominators;
use super::graph::{
    Argument, Budget, Fault, Place, Region, Step, Target, Typed, Values, edges_to_merge,
};
use crate::spirv::words::Id;

/// Adds results to `regions` for all escaping values. `places` has the node that holds each block.
pub fn route(
    regions: &mut [Region],
    places: &[Option<Place>],
    values: &impl Values,
    budget: &mut Budget,
) -> Result<(), Fault> {
    // This collects each escaping value once for each region that it leaves, with a sort key that
    // starts with that region and the node that the value comes from.
    let mut escaping = Vec::new();
    let mut seen = FxHashSet::default();
    let mut note_use = |id: Id, user: usize| {
        let Some(definition) = values.definition(id) else { return };
        let Some(mut place) = places[definition.block] else { return };
        // Regions are numbered in preorder, so this range is a region and all those inside it.
        while !(place.region..regions[place.region].end).contains(&user) {
            if seen.insert((id, place.region)) {
                let order = (place.region, place.node, definition.is_phi, definition.position);
                escaping.push((order, Typed { id, ty: definition.ty }));
            }
            place = regions[place.region].parent;
        }
    };
    for &(id, block) in values.cross_block_uses() {
        places[block].iter().for_each(|place| note_use(id, place.region));
    }
    for (number, region) in regions.iter().enumerate() {
        for node in &region.nodes {
            let bound = node.steps.iter().filter_map(|step| match *step {
                Step::Bind { old, .. } => Some(old),
                _ => None,
            });
            let passed =
                node.exit.edges.iter().flat_map(|edge| &edge.arguments).filter_map(|argument| {
                    match *argument {
                        Argument::Id(id) => Some(id),
                        _ => None,
                    }
                });
            bound.chain(node.exit.operand).chain(passed).for_each(|id| note_use(id, number));
        }
    }
    escaping.sort_unstable_by_key(|&(order, _)| order);
    for group in escaping.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
        let values = group.iter().map(|&((_, node, ..), value)| (node, value));
        add_results(&mut regions[group[0].0.0], values, budget)?;
    }
    Ok(())
}

/// Makes results of `values`, each of which comes with the node that defines it. If that node does
/// not dominate the merge, the value becomes a parameter of the merge.
fn add_results(
    region: &mut Region,
    values: impl Iterator<Item = (usize, Typed)>,
    budget: &mut Budget,
) -> Result<(), Fault> {
    let merge = region.nodes.len();
    let number = |to| match to {
        Target::Node(node) => node,
        Target::Merge(_) => merge,
    };
    let successors = region
        .nodes
        .iter()
        .map(|node| node.exit.edges.iter().map(|edge| number(edge.to)).collect());
    let dominators = Dominators::new(&Vec::from_iter(successors.chain([Vec::new()])));
    let branches_to_merge =
        |node: &usize| region.nodes[*node].exit.edges.iter().any(|edge| number(edge.to) == merge);
    let exiting = Vec::from_iter((0..merge).filter(branches_to_merge));
    let edges = edges_to_merge(&region.nodes);
    for (source, value) in values {
        if dominators.dominates(source, merge) {
            region.passed.push(value);
            continue;
        }
        // A path that skips the definition never reaches a use, so it can pass an undefined value.
        budget.spend(1, edges, region.header)?;
        region.parameters.push(value);
        for &node in &exiting {
            let argument = if dominators.dominates(source, node) {
                Argument::Id(value.id)
            } else {
                Argument::Undefined(value.ty)
            };
            let edges =
                region.nodes[node].exit.edges.iter_mut().filter(|edge| number(edge.to) == merge);
            edges.for_each(|edge| edge.arguments.push(argument));
        }
    }
    Ok(())
}
