//! Uniformity analysis: finds the blocks that a whole workgroup, or a whole subgroup, enters
//! together.
//!
//! A barrier in a block that only some invocations reach would hang, so emulating a subgroup in
//! workgroup memory needs this proof. Divergence starts at ops such as `gpu.thread_id`, and spreads
//! from operands to results, and from a branch's condition to the blocks under it. One walk builds
//! the graph of those dependences, and a worklist then spreads divergence along it.
//!
//! ```text
//! scf.for %i = %c0 to %n step %c1 {    // %n is an argument: uniform in the workgroup
//!   scf.if %is_subgroup_0 {            // uniform in each subgroup
//!     scf.if %is_lane_0 {              // divergent
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use crate::kernel::memory::calls::CallGraph;
use crate::mlir::{Block, Context, Op, TypeExt, TypeParts, Value, ops};

/// The invocations among which a value, or the path to a block, is the same. The widest comes
/// first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum UniformScope {
    Workgroup,
    Subgroup,
    None,
}

/// Something that may differ between invocations.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node<'c> {
    Value(Value<'c>),
    /// Whether an invocation enters the block.
    Entry(Block<'c>),
    /// Which way the branches between an op's blocks go.
    Branches(Op<'c>),
    /// A function's result of this number.
    Returned(Op<'c>, usize),
}

/// The result of the analysis, for one kernel and its helpers.
#[derive(Default)]
pub struct Uniformity<'c> {
    /// For each node, the nodes that diverge if it does.
    dependents: FxHashMap<Node<'c>, Vec<Node<'c>>>,
    /// The scope of each node. One that is not here is uniform in the whole workgroup.
    scopes: FxHashMap<Node<'c>, UniformScope>,
    /// The worklist. Each entry says that a node is uniform in no wider scope than this.
    pending: Vec<(Node<'c>, UniformScope)>,
    /// The entries of blocks with an op that the whole workgroup must reach, such as a barrier. A
    /// valid program enters those together, so divergence is not spread to them.
    with_workgroup: FxHashSet<Node<'c>>,
    /// The blocks with an op that promises that the whole subgroup reaches it.
    with_subgroup: FxHashSet<Block<'c>>,
}

impl<'c> Uniformity<'c> {
    /// Analyses `functions`, which are a kernel and all that it calls.
    pub fn of(context: &Context<'c>, graph: &CallGraph<'c>, functions: &[Op<'c>]) -> Self {
        let mut analysis = Self::default();
        for &function in functions {
            for op in function.walk() {
                analysis.add_blocks(context, op);
                if op != function {
                    analysis.add_op(context, graph, function, op);
                }
            }
        }
        while let Some((node, scope)) = analysis.pending.pop() {
            if analysis.scope_of(node) < scope && !analysis.with_workgroup.contains(&node) {
                analysis.scopes.insert(node, scope);
                let dependents = analysis.dependents.get(&node).into_iter().flatten();
                analysis.pending.extend(dependents.map(|&dependent| (dependent, scope)));
            }
        }
        analysis
    }

    /// Returns which invocations reach `op` together.
    pub fn at(&self, op: Op<'c>) -> UniformScope {
        let Some(block) = op.block() else { return UniformScope::None };
        match self.scope_of(Node::Entry(block)) {
            UniformScope::None if self.with_subgroup.contains(&block) => UniformScope::Subgroup,
            scope => scope,
        }
    }

    fn scope_of(&self, node: Node<'c>) -> UniformScope {
        self.scopes.get(&node).copied().unwrap_or(UniformScope::Workgroup)
    }

    fn link(&mut self, from: Node<'c>, to: Node<'c>) {
        self.dependents.entry(from).or_default().push(to);
    }

    /// Links each value of `from` to its counterpart in `to`. The lists are aligned at their last
    /// values, because one may start with extra values, such as a loop's counter or a condition.
    fn link_pairs(
        &mut self,
        from: impl Iterator<Item = Value<'c>>,
        to: impl Iterator<Item = Value<'c>>,
    ) {
        let pairs =
            Vec::from_iter(from).into_iter().rev().zip(Vec::from_iter(to).into_iter().rev());
        pairs.for_each(|(from, to)| self.link(Node::Value(from), Node::Value(to)));
    }

    /// Adds the control dependences of `op`'s blocks. Invocations that took different paths through
    /// `op` may also bring different values out of it.
    fn add_blocks(&mut self, context: &Context<'c>, op: Op<'c>) {
        let branches = Node::Branches(op);
        for (number, block) in op.blocks().enumerate() {
            let entry = Node::Entry(block);
            if number > 0 || !op.is_function() {
                self.link(branches, entry);
            }
            let outer = if op.is_function() { op.blocks().next() } else { op.block() };
            outer.into_iter().for_each(|outer| self.link(Node::Entry(outer), entry));
            // With `cf`, a value may also be used after a loop that invocations left at different
            // times.
            if number > 0 && !matches!(op.name(), ops::scf::IF | ops::scf::WHILE) {
                let values = block.arguments().chain(block.ops().flat_map(Op::results));
                values.for_each(|value| self.link(branches, Node::Value(value)));
            }
            // The arguments of a `gpu.func` are its parameters, its workgroup attributions, and
            // then its private attributions, which differ between invocations.
            let shared = op.integer("workgroup_attributions").unwrap_or(0) as usize;
            let has_attributions = op.name() == ops::gpu::FUNC && number == 0;
            let first = if has_attributions { op.signature().0.len() + shared } else { usize::MAX };
            let private = block
                .arguments()
                .enumerate()
                .filter(|&(at, value)| at >= first || is_private(context, value, op));
            self.pending.extend(private.map(|(_, value)| (Node::Value(value), UniformScope::None)));
        }
        if op.blocks().next().is_some() {
            op.results().for_each(|result| self.link(branches, Node::Value(result)));
        }
    }

    /// Adds the data dependences of `op`, following values into and out of regions and calls.
    fn add_op(
        &mut self,
        context: &Context<'c>,
        graph: &CallGraph<'c>,
        function: Op<'c>,
        op: Op<'c>,
    ) {
        let (Some(block), Some(parent)) = (op.block(), op.parent()) else { return };
        let arguments = |block: Option<Block<'c>>| block.into_iter().flat_map(Block::arguments);
        let link_conditions = |analysis: &mut Self, count, owner| {
            op.operands()
                .take(count)
                .for_each(|it| analysis.link(Node::Value(it), Node::Branches(owner)))
        };
        match op.name() {
            ops::gpu::BARRIER | ops::gpu::ALL_REDUCE => {
                self.with_workgroup.extend([Node::Entry(block)])
            }
            ops::scf::IF => link_conditions(self, 1, op),
            ops::scf::FOR => {
                link_conditions(self, 3, op);
                // The counter depends on the step and on the lower bound.
                self.link_pairs(op.operands_from(2), arguments(op.blocks().next()));
                self.link_pairs(op.operands().take(1), arguments(op.blocks().next()).take(1));
                self.link_pairs(arguments(op.blocks().next()), op.results());
            }
            ops::scf::WHILE => {
                self.link_pairs(op.operands(), arguments(op.blocks().next()));
                self.link_pairs(arguments(op.blocks().last()), op.results());
            }
            ops::scf::CONDITION => {
                link_conditions(self, 1, parent);
                self.link_pairs(op.operands_from(1), arguments(parent.blocks().last()));
            }
            ops::scf::YIELD if matches!(parent.name(), ops::scf::FOR | ops::scf::WHILE) => {
                self.link_pairs(op.operands(), arguments(parent.blocks().next()))
            }
            ops::scf::YIELD => self.link_pairs(op.operands(), parent.results()),
            ops::scf::EXECUTE_REGION => {}
            ops::func::RETURN | ops::spirv::RETURN_VALUE => {
                for (number, value) in op.operands().enumerate() {
                    self.link(Node::Value(value), Node::Returned(function, number));
                    self.link(Node::Branches(function), Node::Returned(function, number));
                }
            }
            _ if op.successors().next().is_some() => {
                link_conditions(
                    self,
                    usize::from(!matches!(op.name(), ops::cf::BR | ops::spirv::BRANCH)),
                    parent,
                );
                self.link_pairs(op.operands(), op.successors().flat_map(Block::arguments));
            }
            _ => {
                match graph.callee(op).and_then(|callee| Some((callee, callee.blocks().next()?))) {
                    Some((callee, entry)) => {
                        self.link(Node::Entry(block), Node::Entry(entry));
                        self.link_pairs(op.operands(), entry.arguments());
                        for (number, result) in op.results().enumerate() {
                            self.link(Node::Returned(callee, number), Node::Value(result));
                        }
                    }
                    None => self.add_computation(context, op, block),
                }
            }
        }
    }

    /// Adds an op that passes no values to blocks. One that is not known is taken to diverge.
    fn add_computation(&mut self, context: &Context<'c>, op: Op<'c>, block: Block<'c>) {
        let is_subgroup_wide = op.name() == ops::gpu::SUBGROUP_BROADCAST
            || op.name() == ops::gpu::SUBGROUP_REDUCE && op.attribute("cluster_size").is_none();
        if op.name() == ops::gpu::SUBGROUP_REDUCE && op.attribute("uniform").is_some() {
            self.with_subgroup.insert(block);
        }
        let own = match op.name() {
            _ if is_subgroup_wide => UniformScope::Subgroup,
            _ if op.blocks().next().is_some() => UniformScope::None,
            ops::gpu::SUBGROUP_ID => UniformScope::Subgroup,
            ops::gpu::BLOCK_ID
            | ops::gpu::BLOCK_DIM
            | ops::gpu::GRID_DIM
            | ops::gpu::SUBGROUP_SIZE
            | ops::gpu::NUM_SUBGROUPS
            | ops::spirv::CONSTANT => UniformScope::Workgroup,
            ops::memref::ATOMIC_RMW => UniformScope::None,
            _ if op.results().any(|result| is_private(context, result, op)) => UniformScope::None,
            // A load from one address gives one value, as a race on it would be undefined.
            _ if matches!(op.dialect(), "arith" | "math" | "memref" | "vector" | "complex") => {
                UniformScope::Workgroup
            }
            _ => UniformScope::None,
        };
        if op.blocks().next().is_some() {
            self.pending.push((Node::Branches(op), UniformScope::None));
        }
        for result in op.results().map(Node::Value) {
            self.pending.push((result, own));
            // A broadcast, or a reduction of the whole subgroup, gives every lane the same result
            // whatever its operands are, as long as the lanes reach it together.
            match is_subgroup_wide {
                true => self.link(Node::Entry(block), result),
                false => op.operands().for_each(|operand| self.link(Node::Value(operand), result)),
            }
        }
    }
}

/// Returns whether `value`, which `owner` defines, may be a memref of which each invocation has its
/// own.
fn is_private<'c>(context: &Context<'c>, value: Value<'c>, owner: Op<'c>) -> bool {
    let TypeParts::MemRef { space, .. } = value.ty().parts() else { return false };
    let is_allocation = matches!(owner.name(), ops::memref::ALLOC | ops::memref::ALLOCA);
    let Some(space) = space else {
        return is_allocation;
    };
    let syntax = context.syntax(space);
    match syntax.number::<u32>() {
        // These are the memory spaces that upstream maps to Private and Function.
        Some(number) => matches!(number, 5 | 6),
        None => {
            matches!(syntax.keyword(), "private" | "Private" | "Function")
                || syntax.keyword() == "global" && is_allocation
        }
    }
}
