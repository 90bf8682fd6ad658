//! Makes a result of each value that is used outside the region that defines it.

use rustc_hash::FxHashSet;

use super::dominators::Dominators;
use super::{Argument, Budget, Fault, Place, Region, Step, Target, Typed, Values, edges_to_merge};
use crate::spirv::words::Id;

pub fn route(
    regions: &mut [Region],
    places: &[Option<Place>],
    values: &impl Values,
    budget: &mut Budget,
) -> Result<(), Fault> {
    // For each region, the values that leave it and the nodes that they come from.
    let mut leaving = Vec::new();
    let mut seen = FxHashSet::default();
    let mut note_use = |id: Id, user: usize| {
        let Some(definition) = values.definition(id) else { return };
        let Some(mut place) = places[definition.block] else { return };
        while !(place.region..regions[place.region].end).contains(&user) {
            if seen.insert((id, place.region)) {
                let order = (place.region, place.node, definition.is_phi, definition.position);
                leaving.push((order, Typed { id, ty: definition.ty }));
            }
            place = regions[place.region].parent;
        }
    };
    for &(id, block) in values.distant_uses() {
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
    leaving.sort_unstable_by_key(|&(order, _)| order);
    for group in leaving.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
        let values = group.iter().map(|&((_, node, ..), value)| (node, value));
        add_results(&mut regions[group[0].0.0], values, budget)?;
    }
    Ok(())
}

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
    let is_leaving =
        |node: &usize| region.nodes[*node].exit.edges.iter().any(|edge| number(edge.to) == merge);
    let leaving = Vec::from_iter((0..merge).filter(is_leaving));
    let edges = edges_to_merge(&region.nodes);
    for (source, value) in values {
        if dominators.dominates(source, merge) {
            region.passed.push(value);
            continue;
        }
        // Whoever takes a path that skips the definition does not come to a use.
        budget.spend(1, edges, region.header)?;
        region.parameters.push(value);
        for &node in &leaving {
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
