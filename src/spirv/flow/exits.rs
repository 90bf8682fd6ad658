//! Gives a region one way out, and a loop one back edge, as MLIR's structured ops require.
//!
//! A `break` or `continue` from an inner construct is an *early exit*. It is redirected to the
//! construct's own merge, which gains a flag for it and a copy of its target's phis. With one early
//! exit, the edges change like this:
//!
//! ```text
//! to the merge block, with a       merge(a, false, undef)
//! to the early exit, with b        merge(undef, true, b)
//! ```

use super::graph::{Argument, Arguments, Edge, Exit, Node, Target, Typed, ids};

/// A loop's header is its second node, after the one that enters it.
const HEADER: Target = Target::Node(1);

/// Makes every edge to the merge say which exit it is for, and returns the merge's parameters.
/// `carried` has the parameters for the merge block's own phis. `early` has, for each early exit,
/// its target block, the parameter for its flag, and the parameters for that block's phis.
pub fn join_exits(
    nodes: &mut Vec<Node>,
    carried: &[Typed],
    early: &[(usize, Typed, Vec<Typed>)],
) -> Vec<Typed> {
    let mut parameters = carried.to_vec();
    if early.is_empty() {
        return parameters;
    }
    early.iter().for_each(|(_, flag, values)| parameters.extend([flag].into_iter().chain(values)));
    (0..nodes.len()).for_each(|node| separate_exits(nodes, node));
    for edge in nodes.iter_mut().flat_map(|node| &mut node.exit.edges) {
        let Target::Merge(taken) = edge.to else { continue };
        let given = std::mem::take(&mut edge.arguments);
        let lists = [carried].into_iter().chain(early.iter().map(|(.., values)| &values[..]));
        for (exit, values) in lists.enumerate() {
            edge.arguments.extend((exit > 0).then_some(Argument::Flag(exit == taken)));
            match exit == taken {
                true => edge.arguments.extend_from_slice(&given),
                false => {
                    edge.arguments.extend(values.iter().map(|value| Argument::Undefined(value.ty)))
                }
            }
        }
    }
    parameters
}

/// Splits edges so that `node` branches directly to the merge for only one exit, because a phi
/// cannot tell two edges from one block apart.
fn separate_exits(nodes: &mut Vec<Node>, node: usize) {
    let mut edges = std::mem::take(&mut nodes[node].exit.edges);
    // The first exit keeps its direct edges. Each other exit is reached through a new node.
    let mut routes = Vec::new();
    for edge in edges.iter_mut().filter(|edge| matches!(edge.to, Target::Merge(_))) {
        let known = routes.iter().find(|(exit, _)| *exit == edge.to).map(|&(_, route)| route);
        let route = known.unwrap_or_else(|| {
            let route = if routes.is_empty() { edge.to } else { Target::Node(nodes.len()) };
            if route != edge.to {
                let exit = Exit::jump(Edge { to: edge.to, arguments: edge.arguments.clone() });
                nodes.push(Node { exit, rank: nodes.len(), ..Node::default() });
            }
            routes.push((edge.to, route));
            route
        });
        if route != edge.to {
            *edge = Edge { to: route, arguments: Arguments::new() };
        }
    }
    nodes[node].exit.edges = edges;
}

/// Ensures that exactly one node branches back to the header, and that it is emitted last, as the
/// continue block. If a new node is needed for that, it gets `parameters`.
pub fn close_loop(nodes: &mut Vec<Node>, parameters: Vec<Typed>) {
    let goes_back = |node: &Node| node.exit.edges.iter().any(|edge| edge.to == HEADER);
    let stays_inside = |edge: &Edge| edge.to != HEADER && edge.to != Target::Merge(0);
    // An existing node will do if it alone branches back, is not the header itself, and otherwise
    // branches only to the merge block.
    if let [last @ (2..)] =
        Vec::from_iter((1..nodes.len()).filter(|&node| goes_back(&nodes[node])))[..]
        && !nodes[last].exit.edges.iter().any(stays_inside)
    {
        nodes[last].rank = usize::MAX;
        return;
    }
    let last = Target::Node(nodes.len());
    let back_edges = nodes[1..]
        .iter_mut()
        .flat_map(|node| &mut node.exit.edges)
        .filter(|edge| edge.to == HEADER);
    back_edges.for_each(|edge| edge.to = last);
    let exit = Exit::jump(Edge { to: HEADER, arguments: ids(&parameters) });
    nodes.push(Node { parameters, exit, rank: usize::MAX, ..Node::default() });
}
