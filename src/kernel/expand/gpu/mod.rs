//! The ops of the `gpu` dialect in which invocations work together, and `gpu.printf`.
//!
//! Targets differ in which subgroup instructions they have, and devices in how many lanes make a
//! subgroup. So each kernel first gets a [`plan`], which says whether its subgroups are the
//! device's or are emulated in workgroup memory. Each op is then written once, against a
//! [`group::Group`] of either kind. Emulated ops are first taken out of divergent control flow:
//! see [`converge`]. docs/collectives.md gives the rules.
//!
//! What is left maps to one instruction each, which the target has:
//! - the `spirv` dialect's shuffles and rotation, and `gpu.subgroup_broadcast`, each of an i32;
//! - `gpu.subgroup_reduce` of a 32- or 64-bit scalar, with no stride and no float minimum or maximum;
//! - loads and stores of cooperative matrices, `gpu.barrier`, and `gpu.printf`.

mod converge;
mod exchange;
mod group;
mod matrix;
mod needs;
mod plan;
mod printf;
mod reduce;
mod uniformity;
mod words;

use rustc_hash::FxHashMap;

use self::matrix::Matrices;
use self::plan::{Kernel, Plan};
use super::Result;
use super::rewriter::Rewriter;
use crate::kernel::memory::calls::{CallGraph, depends_on_workgroup, erase_unreachable};
use crate::mlir::{Attribute, Op, ops};
use crate::passes::symbols::Symbols;

#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
enum Kind {
    LaneId,
    SubgroupId,
    SubgroupSize,
    NumSubgroups,
    Shuffle,
    Rotate,
    SubgroupBroadcast,
    SubgroupReduce,
    AllReduce,
    #[strum(disabled)]
    Matrix(matrix::Kind),
}

impl Kind {
    fn of(op: Op) -> Option<Self> {
        let name = op.name().strip_prefix("gpu.")?;
        match name.strip_prefix("subgroup_mma_") {
            Some(name) => name.parse().ok().map(Self::Matrix),
            None => name.parse().ok(),
        }
    }
}

/// Runs after the other dialects' expansions, so it must make only core ops. `ops` are those of
/// this dialect in `module`, in order. No two kernels may share a helper that has any of them.
pub fn expand<'c>(r: &mut Rewriter<'_, 'c>, module: Op<'c>, ops: &[Op<'c>]) -> Result {
    for &op in ops.iter().filter(|op| op.name() == ops::gpu::PRINTF) {
        r.begin(op);
        printf::expand(r);
    }
    let has_work = ops.iter().any(|&op| depends_on_workgroup(op));
    r.erase_replaced();
    if !has_work {
        return Ok(());
    }

    let mut graph = CallGraph::of(module);
    let order = FxHashMap::from_iter(graph.callees_first()?.into_iter().zip(0..));
    let converged = kernels(&graph)
        .into_iter()
        .filter_map(|kernel| Some((kernel.functions[0], kernel.converge(r, &graph, &order)?)));
    let mut converged = FxHashMap::from_iter(converged);
    if !converged.is_empty() {
        erase_unreachable(r.context, module, &graph.roots());
        graph = CallGraph::of(module);
    }

    let kernels = kernels(&graph);
    let mut matrices = Matrices::survey(r, module, &kernels)?;
    let mut symbols = Symbols::of(&[module]);
    let plans = Vec::from_iter(kernels.iter().map(|kernel| {
        let converged = converged.remove(&kernel.functions[0]);
        Plan::new(r, &graph, kernel, converged, matrices.form, &mut symbols)
    }));
    let plans = plans.into_iter().collect::<Result<Vec<_>>>()?;

    let mut outcome = Ok(());
    matrices.retype(r, &graph, &plans);
    for (kernel, plan) in kernels.into_iter().zip(plans) {
        for (op, kind) in kernel.ops {
            r.begin(op);
            let values = match kind {
                Kind::LaneId | Kind::SubgroupId | Kind::SubgroupSize | Kind::NumSubgroups => {
                    Ok(group::expand_id(r, &plan, kind))
                }
                Kind::Shuffle => exchange::shuffle(r, &plan).map(Some),
                Kind::Rotate => exchange::rotate(r, &plan).map(Some),
                Kind::SubgroupBroadcast => exchange::broadcast(r, &plan).map(Some),
                Kind::SubgroupReduce => reduce::in_subgroup(r, &plan).map(Some),
                Kind::AllReduce => reduce::in_workgroup(r, &plan),
                Kind::Matrix(kind) => matrices.expand(r, &plan, kind),
            };
            match values {
                Ok(values) => values.iter().for_each(|values| r.replace(values)),
                Err(failure) => outcome = Err(failure),
            }
        }
        plan.declare_scratch(r);
    }
    outcome
}

/// Those that have any op to expand.
fn kernels<'c>(graph: &CallGraph<'c>) -> Vec<Kernel<'c>> {
    let mut own_ops = FxHashMap::from_iter(graph.functions.iter().map(|&function| {
        (function, Vec::from_iter(function.walk().filter_map(|op| Some((op, Kind::of(op)?)))))
    }));
    let kernels = graph.roots().into_iter().map(|root| {
        let functions = graph.reached_from(&[root]);
        let ops = functions.iter().filter_map(|function| own_ops.remove(function));
        Kernel { ops: ops.flatten().collect(), functions }
    });
    kernels.filter(|kernel| !kernel.ops.is_empty()).collect()
}

/// A case of one of the dialect's enums, as in `#gpu<dim x>`.
fn enum_case<'c>(r: &Rewriter<'_, 'c>, family: &str, case: &str) -> Attribute<'c> {
    r.context.dialect_case("gpu", family, case).expect("the dialect has the case")
}
