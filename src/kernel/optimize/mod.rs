//! Makes lowered kernels move memory as hand-written shaders do: up to 16 bytes at once, and with no
//! atomic for a word that one invocation writes whole.
//!
//! `memory` has left one access for each element, whatever op it came from, and has settled the ABI.
//! So vectors, copies and scalar loops all widen by the same steps, and `-O0` only leaves them out.
//!
//! 1. [`simplify`] folds what the [`Facts`] decide, and [`unroll`]s loops that step through neighbours,
//!    if need be after it [`unswitch`]es their guards.
//! 2. [`runs`] finds the accesses with no branch or barrier between them, and plans their pieces.
//!    Where those may overlap, [`versions`] tests that at run time.
//! 3. [`rows`] gives each piece a variable of its size, and [`widen`] emits it.
//! 4. [`dot`] sums products of bytes with the packed instruction.
//! 5. [`qualifiers`] tells the driver which buffers are written.

mod accesses;
mod callees;
mod dot;
mod needs;
mod qualifiers;
mod remarks;
mod rows;
mod runs;
mod simplify;
mod sums;
mod unroll;
mod unswitch;
mod versions;
mod widen;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::accesses::Memory;
use self::callees::Callees;
pub use self::needs::Needs;
pub use self::remarks::Remark;
use self::sums::Sums;
use super::facts::Facts;
use super::memory::calls::CallGraph;
use super::memory::{ASSUMED, Removable, Variable, erase_unused, is_kernel};
use crate::mlir::{Context, Failure, Op, OpKinds, Type, Value, ops};
use crate::passes::emitter::Emitter;
use crate::spirv::Target;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// False for `-O0`.
    pub optimizes: bool,
    pub remarks: bool,
}

pub struct Outcome<'c> {
    /// The barriers that need to order only workgroup memory.
    pub local_barriers: FxHashSet<Op<'c>>,
    pub remarks: Vec<Remark<'c>>,
}

struct Optimizer<'s, 'c> {
    context: &'s Context<'c>,
    module: Op<'c>,
    emit: Emitter<'c>,
    facts: Facts<'s, 'c>,
    sums: Sums<'c>,
    memory: Memory<'c>,
    callees: Callees<'c>,
    removable: OpKinds<'c, Removable>,
    has_matrix_units: bool,
    /// The function that is being simplified, and the constants that have been made at its start.
    function: Op<'c>,
    constants: FxHashMap<(Type<'c>, i64), Value<'c>>,
    /// See [`simplify`].
    source_constants: FxHashSet<Value<'c>>,
}

pub fn optimize<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    target: &Target,
    variables: &[Rc<Variable<'c>>],
    settings: Settings,
) -> Result<Outcome<'c>, Failure> {
    let graph = CallGraph::of(module);
    let mut functions = graph.callees_first()?;
    let mut it = Optimizer {
        context,
        module,
        emit: Emitter::new(context, module),
        facts: Facts::new(context),
        sums: Sums::default(),
        memory: Memory::of(context, module, variables),
        callees: Callees::default(),
        removable: OpKinds::default(),
        has_matrix_units: target.has(khronos::Capability::CooperativeMatrixKHR),
        function: module,
        constants: FxHashMap::default(),
        source_constants: FxHashSet::default(),
    };
    functions.iter().filter(|&&op| !is_kernel(op)).for_each(|&helper| it.summarize(helper));
    functions.reverse();
    let mut needs = needs::Survey::new(target);
    let mut outcome = Outcome { local_barriers: FxHashSet::default(), remarks: Vec::new() };
    // Each group goes through all of the steps while its ops are still in the cache.
    for group in it.independent_groups(&graph, functions) {
        let has_dot_products = needs.take(&group);
        if settings.optimizes {
            it.optimize_group(
                &graph,
                &group,
                has_dot_products,
                settings.remarks.then_some(&mut outcome.remarks),
            );
            it.qualify_buffers(&graph, &group, &mut outcome.local_barriers);
        } else {
            it.alias_every_buffer(&graph, &group);
        }
    }
    needs.declare(context, module);
    Ok(outcome)
}

impl<'c> Optimizer<'_, 'c> {
    /// A kernel that shares no helper and no workgroup memory is a group, and all the rest are one.
    fn independent_groups(
        &self,
        graph: &CallGraph<'c>,
        functions: Vec<Op<'c>>,
    ) -> Vec<Vec<Op<'c>>> {
        let shares_memory = self.memory.arrays.iter().any(|array| array.is_module_wide);
        let is_alone =
            |&op: &Op<'c>| !shares_memory && is_kernel(op) && graph.calls_in(op).is_empty();
        let (alone, rest): (Vec<_>, _) = functions.into_iter().partition(is_alone);
        alone.into_iter().map(|kernel| vec![kernel]).chain([rest]).collect()
    }

    /// Each of `functions` comes after its callers.
    fn optimize_group(
        &mut self,
        graph: &CallGraph<'c>,
        functions: &[Op<'c>],
        has_dot_products: bool,
        remarks: Option<&mut Vec<Remark<'c>>>,
    ) {
        let mut runs = Vec::new();
        for &function in functions {
            self.forget_all();
            self.simplify_function(function);
            self.note_calls(graph, function);
            self.plan_function(function, &mut runs);
        }
        self.choose_rows(&runs);
        if let Some(remarks) = remarks {
            remarks.extend(self.remarks(&runs));
        }
        self.widen(&runs);
        for &function in functions {
            for op in function.walk().filter(|op| op.has_discardable_attributes()) {
                op.attribute(ASSUMED).inspect(|_| op.result().replace_with(op.operand(0)));
            }
            if has_dot_products {
                self.use_dot_products(function);
            }
            erase_unused(self.context, function, &mut self.removable, drop);
        }
        self.forget_all();
    }

    fn forget_all(&mut self) {
        self.facts.clear();
        self.sums = Sums::default();
    }

    /// Outside a `gpu.module`, a function may also have callers that are not in sight.
    fn note_calls(&mut self, graph: &CallGraph<'c>, caller: Op<'c>) {
        if self.module.name() != ops::gpu::MODULE || graph.calls_in(caller).is_empty() {
            return;
        }
        // Simplifying has copied or erased some of the calls that the graph has.
        for call in caller.walk() {
            if let Some(entry) = graph.callee(call).and_then(|callee| callee.blocks().next()) {
                self.facts.note_call(call, entry);
            }
        }
    }

    /// Gives the emitter of a step, which must not reuse the ops that an earlier step has erased.
    fn restart_emitter(&mut self) {
        self.emit = Emitter::new(self.context, self.module);
    }
}
