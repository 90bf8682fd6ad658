//! A region of several blocks, with `cf` or `spirv` branches between them.
//!
//! [`structure`] nests any reducible graph in the selections and loops that a shader must have.
//! It may send an edge through merge blocks and guards on its way, so a block's arguments are
//! variables, which each predecessor stores to. A guard can also part a value from a use that it
//! dominated; such a value is *spilled* to a variable too. Drivers turn both back into registers.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::structured::Loop;
use super::{Result, Selector, Stop};
use crate::Error;
use crate::mlir::{AttributeExt, Block, Op, Value, ops};
use crate::spirv::flow::structure::{
    Constructs, Fault, Graph, Hints, MAX_DEPTH, Structure, structure,
};
use crate::spirv::module::{Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// From "Universal Limits" in the SPIR-V specification.
const MAX_CASES: usize = 16_383;

/// A block of the graph that is structured.
struct Vertex<'c> {
    /// None for one that only passes values on, or that is the region's exit.
    block: Option<Block<'c>>,
    /// The arguments of its successors, or the region's results, with what it gives to each.
    outgoing: Vec<(Value<'c>, Value<'c>)>,
    /// The values from other vertices that it must read from their variables.
    reloads: Vec<Value<'c>>,
    /// Its own values that others read so.
    spills: Vec<Value<'c>>,
}

impl<'c> Vertex<'c> {
    fn new(block: Option<Block<'c>>) -> Self {
        Self { block, outgoing: Vec::new(), reloads: Vec::new(), spills: Vec::new() }
    }

    /// Every value that it reads, at any depth.
    fn uses(&self) -> impl Iterator<Item = Value<'c>> + use<'_, 'c> {
        let ops = self.block.into_iter().flat_map(Block::ops).flat_map(Op::walk);
        ops.flat_map(Op::operands).chain(self.outgoing.iter().map(|&(_, given)| given))
    }
}

fn is_jump(terminator: Op) -> bool {
    matches!(terminator.name(), ops::cf::BR | ops::spirv::BRANCH)
}

/// The blocks come first. If the region yields, the next vertex is the exit that each yield goes to.
fn survey<'c>(blocks: &[Block<'c>], yields: bool) -> (Vec<Vertex<'c>>, Graph) {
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
                // A second edge to the same block has values of its own.
                successors[number].push(vertices.len());
                vertices.push(Vertex { outgoing: given, ..Vertex::new(None) });
                successors.push(vec![numbers[&target]]);
            }
        }
    }
    // No block is pulled into a loop that it follows, so invocations meet again before any barrier.
    let is_convergent = vec![true; vertices.len()];
    (vertices, Graph { successors, is_convergent, ties: Vec::new() })
}

/// Finds the values that no longer dominate a use.
fn plan_spills(vertices: &mut [Vertex], plan: &Structure) {
    let mut nodes = FxHashMap::default();
    for &node in &plan.order {
        let Some(number) = plan.nodes[node].block else { continue };
        nodes.extend(vertices[number].block.map(|block| (block, (node, number))));
        let mut seen = FxHashSet::default();
        let parted = vertices[number].uses().filter_map(|value| {
            let block = value.argument_of().or_else(|| value.defining_op()?.block())?;
            let &(home, owner) = nodes.get(&block)?;
            (!plan.dominators.dominates(home, node) && seen.insert(value)).then_some((value, owner))
        });
        for (value, owner) in Vec::from_iter(parted) {
            vertices[owner].spills.push(value);
            vertices[number].reloads.push(value);
        }
    }
}

fn refuse(fault: Fault) -> Error {
    match fault {
        Fault::Irreducible(block) => untyped!(
            "its control flow is irreducible: block {block} is one of several ways into a cycle; run -lift-cf-to-scf first"
        ),
        Fault::TooDeep(block) => {
            untyped!("at block {block}, its loops nest deeper than the limit of {MAX_DEPTH}")
        }
    }
}

/// The variables that carry values between the blocks of one graph.
#[derive(Default)]
struct Variables<'c> {
    arguments: FxHashMap<Value<'c>, Typed>,
    spilled: FxHashMap<Value<'c>, Typed>,
}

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

/// A store zeroes it, as the region may be entered many times.
fn zeroed_variable(out: &mut TypedBuilder) -> Result<Typed> {
    let zero = out.word(0)?;
    let variable = out.local(zero.ty)?;
    out.statement(Opcode::Store, &[variable.id, zero.id])?;
    Ok(variable)
}

impl<'c> Selector<'_, '_, '_, 'c> {
    /// The body of a function, or, if it `yields`, of an op whose results this gives.
    pub(super) fn graph(
        &mut self,
        blocks: &[Block<'c>],
        yields: bool,
    ) -> Result<SmallVec<[Typed; 4]>> {
        let (mut vertices, graph) = survey(blocks, yields);
        let plan = structure(&graph).map_err(refuse)?;
        plan_spills(&mut vertices, &plan);

        // The exit may be inside a selection, and only a loop can be left from within one.
        let around = yields.then(|| Loop::open(self.out(), &[])).transpose()?;
        around.as_ref().map(|it| it.enter(self.out(), None)).transpose()?;
        let pending = plan.has_guards().then(|| zeroed_variable(self.out())).transpose()?;
        let constructs = Constructs::new(self.out(), &plan, pending);
        let mut variables = Variables::default();
        for &number in &plan.order {
            let node = &plan.nodes[number];
            if number != 0 {
                self.out().start_block(constructs.labels[number])?;
            }
            let vertex = node.block.map(|block| &vertices[block]);
            constructs.enter(self.out(), &plan, node)?;
            let originals = vertex.map(|it| self.reload(it, &variables)).transpose()?;
            let last =
                self.scoped(|this| vertex.map(|it| this.vertex(it, &mut variables)).transpose())?;
            constructs.leave(self.out(), node)?;
            let branch = match (constructs.branch(self.out(), node)?, last.flatten(), &around) {
                (None, None, Some(around)) => Some((Opcode::Branch, vec![around.merge])),
                (None, Some(last), _) => self.terminator(last, &constructs.targets(node))?,
                (branch, ..) => branch,
            };
            constructs.declare_merge(self.out(), node, Hints::default())?;
            branch.map(|(opcode, operands)| self.out().statement(opcode, &operands)).transpose()?;
            originals.into_iter().flatten().for_each(|(value, id)| self.writer.bind(value, id));
        }

        let Some(around) = around else { return Ok(SmallVec::new()) };
        around.close_unrepeated(self.out())?;
        let results = blocks[0].parent().into_iter().flat_map(Op::results);
        results.map(|result| self.read_argument(result, &mut variables)).collect()
    }

    /// Binds each spilled value that the vertex uses to a load, and gives their own ids.
    fn reload(
        &mut self,
        vertex: &Vertex<'c>,
        variables: &Variables<'c>,
    ) -> Result<Vec<(Value<'c>, Id)>> {
        let mut originals = Vec::new();
        for &value in &vertex.reloads {
            originals.push((value, self.writer.value_id(value)?));
            let loaded = self.out().load(variables.spilled[&value])?;
            self.writer.bind(value, loaded.id);
        }
        Ok(originals)
    }

    fn read_argument(
        &mut self,
        argument: Value<'c>,
        variables: &mut Variables<'c>,
    ) -> Result<Typed> {
        let ty = self.type_of(argument.ty())?;
        let variable = variable(self.out(), &mut variables.arguments, argument, ty)?;
        Ok(self.out().load(variable)?)
    }

    /// Writes all but its block's terminator, and gives that.
    fn vertex(
        &mut self,
        vertex: &Vertex<'c>,
        variables: &mut Variables<'c>,
    ) -> Result<Option<Op<'c>>> {
        let is_entry =
            |block: &Block<'c>| block.parent().and_then(|op| op.blocks().next()) == Some(*block);
        for argument in
            vertex.block.filter(|it| !is_entry(it)).into_iter().flat_map(Block::arguments)
        {
            let loaded = self.read_argument(argument, variables)?;
            self.writer.bind(argument, loaded.id);
        }
        let last = vertex.block.map(|block| self.block(block)).transpose()?;
        for &value in &vertex.spills {
            self.store(value, &mut variables.spilled, value)?;
        }
        for &(argument, given) in &vertex.outgoing {
            self.store(given, &mut variables.arguments, argument)?;
        }
        Ok(last)
    }

    fn store(
        &mut self,
        given: Value<'c>,
        all: &mut FxHashMap<Value<'c>, Typed>,
        key: Value<'c>,
    ) -> Result {
        if let Ok(crate::spirv::Type::Pointer(_, class)) =
            self.writer.context.spirv_type(given.ty())
            && class != crate::spirv::StorageClass::PhysicalStorageBuffer
        {
            return Err(untyped!(
                "a pointer cannot cross its branches; compute it in the block that uses it"
            )
            .into());
        }
        let given = self.operand(given)?;
        let variable = variable(self.out(), all, key, given.ty)?;
        Ok(self.out().statement(Opcode::Store, &[variable.id, given.id])?)
    }

    /// The branch that `op` is. One that leaves the function is written here, and gives None.
    fn terminator(&mut self, op: Op<'c>, targets: &[Id]) -> Result<Option<(Opcode, Vec<u32>)>> {
        let [first, others @ ..] = targets else {
            return self.op(op).map(|()| None).map_err(Stop::Reported);
        };
        let cases = match op.name() {
            ops::cf::COND_BR | ops::spirv::BRANCH_CONDITIONAL => {
                let condition = self.operand(op.operand(0))?;
                return Ok(Some((Opcode::BranchConditional, [&[condition.id], targets].concat())));
            }
            ops::spirv::SWITCH => op.attribute("literals"),
            _ => op.attribute("case_values"),
        };
        let cases = cases.and_then(AttributeExt::to_bits).unwrap_or_default();
        if others.len() > MAX_CASES {
            let count = others.len();
            let cause =
                untyped!("it has {count} cases, and SPIR-V allows {MAX_CASES}; split it up");
            return Err(Stop::Reported(self.blame(op, cause.into())));
        }
        let subject = self.operand(op.operand(0))?;
        let (mut words, mut seen) = (vec![subject.id, *first], FxHashSet::default());
        // The first of two equal cases wins, and SPIR-V allows only one.
        for (&case, &target) in cases.iter().zip(others).filter(|&(case, _)| seen.insert(case)) {
            words.extend(self.out().literal(subject.ty, case).into_iter().chain([target]));
        }
        Ok(Some((Opcode::Switch, words)))
    }
}
