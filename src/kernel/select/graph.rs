//! Writes a region of several blocks, with `cf` or `spirv` branches between them.
//!
//! A shader must have structured control flow, and [`structure`] nests any reducible graph in
//! selections and loops. It may reroute an edge through merge blocks and through *guards*, which
//! test a variable that says where control is going. A phi would then no longer have the right
//! predecessors. So a block's arguments are variables, which each predecessor stores to:
//!
//! ```text
//!   cf.br ^next(%x : i32)             OpStore %argument %x
//!                               =>    OpBranch %next
//! ^next(%y: i32):                     %next = OpLabel
//!                                     %y = OpLoad %uint %argument
//! ```
//!
//! A guard can also come between a value and a use that it dominated. Such a value is *spilled* to
//! a variable too. Drivers turn both kinds back into registers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::constructs::Loop;
use super::values::TypedList;
use super::walk::{Result, Stop, Walk};
use crate::Error;
use crate::mlir::{AttributeExt, Block, Op, Value, ops};
use crate::spirv::flow::structure::{
    Constructs, Fault, Graph, Hints, MAX_DEPTH, Structure, structure,
};
use crate::spirv::module::{Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};
use crate::spirv::{self, StorageClass};

/// The most cases of an `OpSwitch`, from "Universal Limits" in the SPIR-V specification.
const MAX_CASES: usize = 16_383;

/// A node of the graph that is given to the structurizer.
struct Vertex<'c> {
    /// Its block, or None if it only splits an edge or is the region's exit.
    block: Option<Block<'c>>,
    /// The values that it passes on, as pairs of a destination and a value. A destination is an
    /// argument of a successor, or a result of the region.
    outgoing: Vec<(Value<'c>, Value<'c>)>,
    /// The values from other vertices that it must read from their variables.
    reloads: Vec<Value<'c>>,
    /// Its own values that other vertices read from variables.
    spills: Vec<Value<'c>>,
}

impl<'c> Vertex<'c> {
    fn new(block: Option<Block<'c>>) -> Self {
        Self { block, outgoing: Vec::new(), reloads: Vec::new(), spills: Vec::new() }
    }

    /// Returns every value that it reads, at any depth.
    fn uses(&self) -> impl Iterator<Item = Value<'c>> + use<'_, 'c> {
        let ops = self.block.into_iter().flat_map(Block::ops).flat_map(Op::walk);
        ops.flat_map(Op::operands).chain(self.outgoing.iter().map(|&(_, given)| given))
    }
}

fn is_jump(terminator: Op) -> bool {
    matches!(terminator.name(), ops::cf::BR | ops::spirv::BRANCH)
}

/// Returns the vertices and edges of a region. The first vertices are its `blocks`. If the region
/// `yields`, the next is the exit that each yield goes to.
fn build_graph<'c>(blocks: &[Block<'c>], yields: bool) -> (Vec<Vertex<'c>>, Graph) {
    let numbers = FxHashMap::from_iter(blocks.iter().copied().zip(0..));
    let mut vertices = Vec::from_iter(blocks.iter().map(|&block| Vertex::new(Some(block))));
    vertices.extend(yields.then(|| Vertex::new(None)));
    let mut successors = vec![Vec::new(); vertices.len()];
    for (number, last) in
        blocks.iter().enumerate().filter_map(|(at, it)| Some((at, it.terminator()?)))
    {
        if let Some(region) = last.parent().filter(|_| last.name() == ops::scf::YIELD) {
            vertices[number].outgoing.extend(region.results().zip(last.operands()));
            successors[number].push(blocks.len());
        }
        let mut operands = last.operands_from(usize::from(!is_jump(last)));
        let mut seen = FxHashSet::default();
        for target in last.successors() {
            let given = Vec::from_iter(target.arguments().zip(&mut operands));
            if given.is_empty() || seen.insert(target) {
                vertices[number].outgoing.extend(given);
                successors[number].push(numbers[&target]);
            } else {
                // A second edge to the same block passes other values, so it is split by a vertex
                // that stores those.
                successors[number].push(vertices.len());
                vertices.push(Vertex { outgoing: given, ..Vertex::new(None) });
                successors.push(vec![numbers[&target]]);
            }
        }
    }
    // No block is pulled into a loop that it follows, so invocations meet again before any barrier.
    let is_convergent = vec![true; vertices.len()];
    (vertices, Graph { successors, is_convergent, loop_members: Vec::new() })
}

/// Finds the values that no longer dominate a use, and notes where to spill and reload them.
fn plan_spills(vertices: &mut [Vertex], plan: &Structure) {
    let mut nodes = FxHashMap::default();
    for &node in &plan.order {
        let Some(number) = plan.nodes[node].block else { continue };
        nodes.extend(vertices[number].block.map(|block| (block, (node, number))));
        let mut seen = FxHashSet::default();
        let undominated = vertices[number].uses().filter_map(|value| {
            let block = value.argument_of().or_else(|| value.defining_op()?.block())?;
            let &(definition, owner) = nodes.get(&block)?;
            (!plan.dominators.dominates(definition, node) && seen.insert(value))
                .then_some((value, owner))
        });
        for (value, owner) in Vec::from_iter(undominated) {
            vertices[owner].spills.push(value);
            vertices[number].reloads.push(value);
        }
    }
}

fn error_for(fault: Fault) -> Error {
    match fault {
        Fault::Irreducible(block) => unsupported!(
            "its control flow is irreducible: block {block} is one of several ways into a cycle; \
             run -lift-cf-to-scf first"
        ),
        Fault::TooDeep(block) => {
            over_limit!("at block {block}, its loops nest deeper than the limit of {MAX_DEPTH}")
        }
    }
}

/// The variables that carry values between the blocks of one graph.
#[derive(Default)]
struct Variables<'c> {
    arguments: FxHashMap<Value<'c>, Typed>,
    spilled: FxHashMap<Value<'c>, Typed>,
}

/// Returns the variable that `all` has for `value`, and declares it if it is new.
fn variable<'c>(
    out: &mut TypedBuilder,
    all: &mut FxHashMap<Value<'c>, Typed>,
    value: Value<'c>,
    ty: Id,
) -> Result<Typed> {
    if let Some(&known) = all.get(&value) {
        return Ok(known);
    }
    Ok(*all.entry(value).or_insert(out.local(ty)?))
}

/// Declares a word, and zeroes it with a store. An initializer would not do, as the region may be
/// entered many times.
fn zeroed_variable(out: &mut TypedBuilder) -> Result<Typed> {
    let zero = out.word(0)?;
    let variable = out.local(zero.ty)?;
    out.statement(Opcode::Store, &[variable.id, zero.id])?;
    Ok(variable)
}

/// Writes `blocks`, which are a function's body or, if it `yields`, an `scf.execute_region`'s.
/// Returns the results of the latter.
pub fn select<'w, 'c: 'w>(
    walk: &mut impl Walk<'w, 'c>,
    blocks: &[Block<'c>],
    yields: bool,
) -> Result<TypedList> {
    let (mut vertices, graph) = build_graph(blocks, yields);
    let plan = structure(&graph).map_err(error_for)?;
    plan_spills(&mut vertices, &plan);

    // The region's exit may end up inside nested selections, and only a loop's merge block can be
    // reached from there. So a region that yields is wrapped in a loop that runs once.
    let around = yields.then(|| Loop::open(walk.out(), &[])).transpose()?;
    around.as_ref().map(|it| it.enter(walk.out(), None)).transpose()?;
    let pending = plan.has_guards().then(|| zeroed_variable(walk.out())).transpose()?;
    let constructs = Constructs::new(walk.out(), &plan, pending);
    let mut variables = Variables::default();
    for &number in &plan.order {
        let node = &plan.nodes[number];
        if number != 0 {
            walk.out().start_block(constructs.labels[number])?;
        }
        let vertex = node.block.map(|block| &vertices[block]);
        constructs.enter(walk.out(), &plan, node)?;
        let originals = vertex.map(|it| reload(walk, it, &variables)).transpose()?;
        let last = walk
            .scoped(|walk| vertex.map(|it| write_vertex(walk, it, &mut variables)).transpose())?;
        constructs.leave(walk.out(), node)?;
        let branch = match (constructs.branch(walk.out(), node)?, last.flatten(), &around) {
            (None, None, Some(around)) => Some((Opcode::Branch, vec![around.merge])),
            (None, Some(last), _) => terminator(walk, last, &constructs.targets(node))?,
            (branch, ..) => branch,
        };
        constructs.declare_merge(walk.out(), node, Hints::default())?;
        branch.map(|(opcode, operands)| walk.out().statement(opcode, &operands)).transpose()?;
        originals
            .into_iter()
            .flatten()
            .for_each(|(value, id)| walk.values().writer.bind(value, id));
    }

    let Some(around) = around else { return Ok(TypedList::new()) };
    around.close_without_back_edge(walk.out())?;
    let results = blocks[0].parent().into_iter().flat_map(Op::results);
    results.map(|result| read_argument(walk, result, &mut variables)).collect()
}

/// Binds each spilled value that `vertex` uses to a load. Returns their former ids, to restore.
fn reload<'w, 'c: 'w>(
    walk: &mut impl Walk<'w, 'c>,
    vertex: &Vertex<'c>,
    variables: &Variables<'c>,
) -> Result<Vec<(Value<'c>, Id)>> {
    let mut originals = Vec::new();
    for &value in &vertex.reloads {
        originals.push((value, walk.values().writer.value_id(value)?));
        let loaded = walk.out().load(variables.spilled[&value])?;
        walk.values().writer.bind(value, loaded.id);
    }
    Ok(originals)
}

fn read_argument<'w, 'c: 'w>(
    walk: &mut impl Walk<'w, 'c>,
    argument: Value<'c>,
    variables: &mut Variables<'c>,
) -> Result<Typed> {
    let ty = walk.values().type_of(argument.ty())?;
    let variable = variable(walk.out(), &mut variables.arguments, argument, ty)?;
    Ok(walk.out().load(variable)?)
}

/// Writes a vertex: the loads of its arguments, its ops, and its stores. Returns its block's
/// terminator, which is not written.
fn write_vertex<'w, 'c: 'w>(
    walk: &mut impl Walk<'w, 'c>,
    vertex: &Vertex<'c>,
    variables: &mut Variables<'c>,
) -> Result<Option<Op<'c>>> {
    let is_entry =
        |block: &Block<'c>| block.parent().and_then(|op| op.blocks().next()) == Some(*block);
    for argument in vertex.block.filter(|it| !is_entry(it)).into_iter().flat_map(Block::arguments) {
        let loaded = read_argument(walk, argument, variables)?;
        walk.values().writer.bind(argument, loaded.id);
    }
    let last = vertex.block.map(|block| walk.block(block)).transpose()?;
    for &value in &vertex.spills {
        store(walk, value, &mut variables.spilled, value)?;
    }
    for &(argument, given) in &vertex.outgoing {
        store(walk, given, &mut variables.arguments, argument)?;
    }
    Ok(last)
}

/// Stores `given` in the variable that `all` has for `key`.
fn store<'w, 'c: 'w>(
    walk: &mut impl Walk<'w, 'c>,
    given: Value<'c>,
    all: &mut FxHashMap<Value<'c>, Typed>,
    key: Value<'c>,
) -> Result {
    if let Ok(spirv::Type::Pointer(_, class)) = walk.values().writer.context.spirv_type(given.ty())
        && class != StorageClass::PhysicalStorageBuffer
    {
        return Err(unsupported!(
            "a pointer cannot cross its branches; compute it in the block that uses it"
        )
        .into());
    }
    let given = walk.values().operand(given)?;
    let variable = variable(walk.out(), all, key, given.ty)?;
    Ok(walk.out().statement(Opcode::Store, &[variable.id, given.id])?)
}

/// Returns the opcode and operands of the branch `op`, to the labels `targets`. A terminator that
/// leaves the function is written here instead, and the result is None.
fn terminator<'w, 'c: 'w>(
    walk: &mut impl Walk<'w, 'c>,
    op: Op<'c>,
    targets: &[Id],
) -> Result<Option<(Opcode, Vec<u32>)>> {
    let [first, others @ ..] = targets else {
        return walk.op(op).map(|()| None).map_err(Stop::Reported);
    };
    let cases = match op.name() {
        ops::cf::COND_BR | ops::spirv::BRANCH_CONDITIONAL => {
            let condition = walk.values().operand(op.operand(0))?;
            return Ok(Some((Opcode::BranchConditional, [&[condition.id], targets].concat())));
        }
        ops::spirv::SWITCH => op.attribute("literals"),
        _ => op.attribute("case_values"),
    };
    let cases = cases.and_then(AttributeExt::to_bits).unwrap_or_default();
    if others.len() > MAX_CASES {
        let count = others.len();
        let cause = over_limit!("it has {count} cases, and SPIR-V allows {MAX_CASES}; split it up");
        return Err(Stop::Reported(walk.blame(op, cause.into())));
    }
    let subject = walk.values().operand(op.operand(0))?;
    let (mut words, mut seen) = (vec![subject.id, *first], FxHashSet::default());
    // The first of two equal cases wins, and SPIR-V allows only one.
    for (&case, &target) in cases.iter().zip(others).filter(|&(case, _)| seen.insert(case)) {
        words.extend(walk.out().literal(subject.ty, case).into_iter().chain([target]));
    }
    Ok(Some((Opcode::Switch, words)))
}
