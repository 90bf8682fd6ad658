mod accesses;
mod addresses;
mod casts;
mod dot;
mod editor;
mod effects;
mod fold;
mod loops;
mod qualifiers;
mod remarks;
mod runs;
mod simplify;
mod sums;
mod survey;
mod unroll;
mod unswitch;
mod versions;
mod wide_cells;
mod widen;

use std::rc::Rc;

use rustc_hash::FxHashSet;

use self::accesses::Arrays;
use self::effects::Effects;
use self::qualifiers::Qualifier;
pub use self::remarks::Remark;
use self::survey::Survey;
use self::wide_cells::WideCells;
use super::facts::Facts;
use super::memory::calls::CallGraph;
use super::memory::{ASSUMED, Variable, is_kernel};
use crate::mlir::{Context, Failure, Op, ops};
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

pub fn optimize<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    target: &Target,
    variables: &[Rc<Variable<'c>>],
    settings: Settings,
) -> Result<Outcome<'c>, Failure> {
    let graph = CallGraph::of(module);
    let mut functions = graph.callees_first()?;
    let mut effects = Effects::new(context, target, Arrays::of(context, module, variables));
    functions.iter().filter(|&&op| !is_kernel(op)).for_each(|&helper| effects.summarize(helper));
    functions.reverse();

    let (mut facts, mut wide_cells) = (Facts::new(context), WideCells::new(context, module));
    let mut survey = Survey::new(target);
    let mut outcome = Outcome { local_barriers: FxHashSet::default(), remarks: Vec::new() };
    // Each group goes through all of the steps while its ops are still in the processor's cache.
    for group in independent_groups(&graph, &effects.arrays, functions) {
        let (effects, facts) = (&mut effects, &mut facts);
        let has_dot_products = survey.add(&group);
        if !settings.optimizes {
            Qualifier { context, effects, facts }.alias_every_buffer(&graph, &group);
            continue;
        }

        let mut runs = Vec::new();
        for &function in &group {
            facts.clear();
            simplify::simplify_function(context, effects, facts, function);
            // Outside a `gpu.module`, a function may also have callers that are not in sight.
            if module.name() == ops::gpu::MODULE {
                note_calls(&graph, facts, function);
            }
            runs.extend(runs::plan_runs(context, effects, facts, function));
        }
        wide_cells.retype_workgroup_arrays(&effects.arrays, facts, &runs);
        if settings.remarks {
            outcome.remarks.extend(remarks::remarks(&effects.arrays, &wide_cells, facts, &runs));
        }
        widen::widen(context, module, &mut effects.arrays, &mut wide_cells, &runs);
        for &function in &group {
            drop_assumptions(function);
            if has_dot_products {
                dot::use_dot_products(context, function);
            }
            effects.erase_unused_in(function);
        }
        facts.clear();
        Qualifier { context, effects, facts }.qualify_buffers(
            &graph,
            &group,
            &mut outcome.local_barriers,
        );
    }
    if module.name() == ops::gpu::MODULE {
        survey.finish(context).write(context, module);
    }
    Ok(outcome)
}

/// A kernel that shares no helper and no workgroup memory is a group, and all the rest are one.
fn independent_groups<'c>(
    graph: &CallGraph<'c>,
    arrays: &Arrays,
    functions: Vec<Op<'c>>,
) -> Vec<Vec<Op<'c>>> {
    let shares_memory = arrays.iter().any(|array| array.is_module_wide);
    let is_alone = |&op: &Op<'c>| !shares_memory && is_kernel(op) && graph.calls_in(op).is_empty();
    let (alone, rest): (Vec<_>, _) = functions.into_iter().partition(is_alone);
    alone.into_iter().map(|kernel| vec![kernel]).chain([rest]).collect()
}

/// Outside a `gpu.module`, a function may also have callers that are not in sight.
fn note_calls<'c>(graph: &CallGraph<'c>, facts: &mut Facts<'_, 'c>, caller: Op<'c>) {
    if graph.calls_in(caller).is_empty() {
        return;
    }
    // Simplifying has copied or erased some of the calls that the graph has.
    for call in caller.walk() {
        if let Some(entry) = graph.callee(call).and_then(|callee| callee.blocks().next()) {
            facts.note_call(call, entry);
        }
    }
}

fn drop_assumptions(function: Op) {
    for op in function.walk().filter(|op| op.has_discardable_attributes()) {
        if op.attribute(ASSUMED).is_some() {
            op.result().replace_with(op.operand(0));
        }
    }
}
