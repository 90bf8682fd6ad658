//! Expands the ops of the `gpu` dialect in which invocations work together, and `gpu.printf`.
//!
//! Targets differ in which subgroup instructions they have, and devices in how many lanes make a
//! subgroup. So the [`planner`] first decides whether each kernel's subgroups are the device's, or
//! are emulated in workgroup memory. Each op is then written once, against a [`group::Group`] of
//! either kind:
//!
//! ```text
//! %y, %valid = gpu.shuffle xor %x, %c1, %c32
//!
//! on the device:    %y = spirv.GroupNonUniformShuffleXor <Subgroup> %x, %c1
//! emulated:         scratch[me] = %x;  barrier;  %y = scratch[me ^ 1];  barrier
//! ```
//!
//! Emulation needs barriers, so [`converge`] first takes such ops out of divergent control flow.
//! `docs/collectives.md` gives the rules. What is left maps to one instruction each, which the
//! target has:
//!
//! - the `spirv` dialect's shuffles and rotation, and `gpu.subgroup_broadcast`, each of an i32;
//! - `gpu.subgroup_reduce` of a 32- or 64-bit scalar, with no stride and no float minimum or
//!   maximum;
//! - loads and stores of cooperative matrices, `gpu.barrier`, and `gpu.printf`.

mod converge;
mod demand;
mod emit;
mod exchange;
mod group;
mod ids;
mod kernel;
mod matrix;
mod needs;
mod plan;
mod planner;
mod printf;
mod reduce;
mod uniformity;
mod words;

use rustc_hash::FxHashMap;

use self::kernel::{Kind, kernels};
use self::matrix::Matrices;
use super::rewriter::{Result, Rewriter};
use crate::kernel::memory::calls::{CallGraph, depends_on_workgroup, erase_unreachable};
use crate::mlir::{Op, ops};
use crate::passes::symbols::Symbols;

/// Expands those of `ops` that need it. `ops` lists every `gpu` op in `module`, in order.
///
/// It runs after the other dialects' expansions, so it must make only core ops. No two kernels may
/// share a helper that has any of these ops, as their plans may differ.
pub fn expand<'c>(rewriter: &mut Rewriter<'_, 'c>, module: Op<'c>, ops: &[Op<'c>]) -> Result {
    for &op in ops.iter().filter(|op| op.name() == ops::gpu::PRINTF) {
        rewriter.begin(op);
        printf::expand(rewriter);
    }
    let has_work = ops.iter().any(|&op| depends_on_workgroup(op));
    rewriter.erase_replaced();
    if !has_work {
        return Ok(());
    }

    let mut graph = CallGraph::of(module);
    let order = FxHashMap::from_iter(graph.callees_first()?.into_iter().zip(0..));
    let converged = kernels(&graph).into_iter().filter_map(|kernel| {
        Some((kernel.root(), planner::converge_if_needed(&kernel, rewriter, &graph, &order)?))
    });
    let mut converged = FxHashMap::from_iter(converged);
    // Converging inlines helpers, which changes the call graph and may leave some of them unused.
    if !converged.is_empty() {
        erase_unreachable(rewriter.context, module, &graph.roots());
        graph = CallGraph::of(module);
    }

    let kernels = kernels(&graph);
    let mut matrices = Matrices::survey(rewriter, module, &kernels)?;
    let mut symbols = Symbols::of(&[module]);
    let plans = Vec::from_iter(kernels.iter().map(|kernel| {
        let converged = converged.remove(&kernel.root());
        planner::plan(rewriter, &graph, kernel, converged, matrices.representation(), &mut symbols)
    }));
    let plans = plans.into_iter().collect::<Result<Vec<_>>>()?;

    let mut outcome = Ok(());
    matrices.retype(rewriter, &graph, &plans);
    for (kernel, plan) in kernels.into_iter().zip(plans) {
        for (op, kind) in kernel.ops {
            rewriter.begin(op);
            let values = match kind {
                Kind::LaneId | Kind::SubgroupId | Kind::SubgroupSize | Kind::NumSubgroups => {
                    Ok(ids::expand(rewriter, &plan, kind))
                }
                Kind::Shuffle => exchange::shuffle(rewriter, &plan).map(Some),
                Kind::Rotate => exchange::rotate(rewriter, &plan).map(Some),
                Kind::SubgroupBroadcast => exchange::broadcast(rewriter, &plan).map(Some),
                Kind::SubgroupReduce => reduce::in_subgroup(rewriter, &plan).map(Some),
                Kind::AllReduce => reduce::in_workgroup(rewriter, &plan),
                Kind::Matrix(kind) => matrices.expand(rewriter, &plan, kind),
            };
            match values {
                Ok(values) => values.iter().for_each(|values| rewriter.replace(values)),
                Err(failure) => outcome = Err(failure),
            }
        }
        plan.declare_scratch(rewriter);
    }
    outcome
}
