//! Makes lowered kernels move memory as hand-written shaders do: up to 16 bytes at once, and with
//! no atomic for a word that one invocation writes whole.
//!
//! The previous step, `kernel::memory`, has left one access for each element, whatever op it came
//! from, and has settled the ABI. So vectors, copies and scalar loops are all vectorised by the
//! same steps, and `-O0` only leaves them out.
//!
//! ```text
//! for k in 0..4 { b[4i + k] = a[4i + k] }    =>    b_by_16[i] = a_by_16[i]
//! ```
//!
//! 1. [`simplify`] folds what the [`Facts`] decide, and [`unroll`]s loops that step through
//!    neighbouring elements, if need be after it [`unswitch`]es their guards.
//! 2. [`runs`] finds the accesses that may merge, and plans how. Where they may overlap,
//!    [`versions`] tests that at run time.
//! 3. [`wide_cells`] chooses the types to access memory through, and [`widen`] emits the accesses.
//! 4. [`dot`] sums products of bytes with the packed instruction.
//! 5. [`qualifiers`] tells the Vulkan driver which buffers are written, and which may alias.
//!
//! These terms are used throughout:
//!
//! - A *cell* is an element of the SPIR-V array behind a buffer or a workgroup variable.
//! - A *run* is a sequence of accesses in one block, with no branch or barrier between them.
//! - A *piece* is an aligned span of 4, 8 or 16 bytes whose accesses in one run become one access.
//! - A *wide cell* is the type through which a piece is accessed. It spans several cells.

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
use super::memory::{ASSUMED, Variable};
use super::queries::is_kernel;
use crate::mlir::{Context, Failure, Op, ops};
use crate::spirv::Target;

/// The compiler's options that this step applies.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Whether to optimise at all, which is false for `-O0`.
    pub optimizes: bool,
    /// Whether to explain the accesses that stay narrow.
    pub remarks: bool,
}

/// What the optimiser returns to its caller, besides changing the module.
pub struct Outcome<'c> {
    /// The barriers that need to order only workgroup memory.
    pub local_barriers: FxHashSet<Op<'c>>,
    pub remarks: Vec<Remark<'c>>,
}

/// Optimises the lowered `module`, whose memory is `variables`.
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
    // Each group goes through all of the steps while its ops are still in the CPU's cache.
    for group in independent_groups(&graph, &effects.arrays, functions) {
        let (effects, facts) = (&mut effects, &mut facts);
        let has_dot_products = survey.add(&group);
        if !settings.optimizes {
            Qualifier { context, effects, facts }.alias_every_buffer(&graph, &group);
            continue;
        }

        // Callers come first, so a helper is simplified with the facts of its arguments.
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
        let mut qualifier = Qualifier { context, effects, facts };
        qualifier.qualify_buffers(&graph, &group, &mut outcome.local_barriers);
    }
    if module.name() == ops::gpu::MODULE {
        survey.finish(context).write(context, module);
    }
    Ok(outcome)
}

/// Splits `functions` into groups that can be optimised apart, and keeps their order in each. A
/// kernel that calls no helper is a group by itself, unless some array of the module is a
/// `memref.global`, which kernels may share. All the other functions form one group.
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

/// Passes what is known of the arguments of `caller`'s calls on to its callees.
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

/// Bypasses the masks by which `kernel::memory` recorded the alignments that the source promises.
/// They have served their purpose once the accesses are merged.
fn drop_assumptions(function: Op) {
    for op in function.walk().filter(|op| op.has_discardable_attributes()) {
        if op.attribute(ASSUMED).is_some() {
            op.result().replace_with(op.operand(0));
        }
    }
}
