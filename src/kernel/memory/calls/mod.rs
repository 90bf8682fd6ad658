//! The call graph, through both `func.call` and `spirv.FunctionCall`.

mod direct;
mod specialize;

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::direct::make_calls_direct;
pub use self::specialize::give_each_kernel_its_callees;
use super::{Result, is_kernel};
use crate::mlir::Op;
use crate::mlir::{Context, ops};

/// On a kernel that is right only if the device's subgroups have at least so many lanes.
pub const MIN_SUBGROUP_SIZE: &str = "spirvane.min_subgroup_size";

/// Whether what `op` becomes depends on its kernel's workgroup or subgroups.
pub fn depends_on_workgroup(op: Op) -> bool {
    let name = op.name().strip_prefix("gpu.").unwrap_or_default();
    name.starts_with("subgroup_")
        || matches!(name, "lane_id" | "num_subgroups" | "shuffle" | "rotate" | "all_reduce")
}

pub fn is_call(op: Op) -> bool {
    matches!(op.name(), ops::func::CALL | ops::spirv::FUNCTION_CALL)
}

/// The calls in each of a module's functions.
pub struct CallGraph<'c> {
    /// In the module's order.
    pub functions: Vec<Op<'c>>,
    by_name: FxHashMap<Cow<'c, str>, Op<'c>>,
    /// Each call, in order, with its callee.
    calls: FxHashMap<Op<'c>, Vec<(Op<'c>, Op<'c>)>>,
}

impl<'c> CallGraph<'c> {
    pub fn of(module: Op<'c>) -> Self {
        let functions = Vec::from_iter(module.children().filter(|op| op.is_function()));
        let named = functions.iter().filter_map(|&op| Some((op.string("sym_name")?, op)));
        let mut graph = Self { by_name: named.collect(), functions, calls: FxHashMap::default() };
        if graph.functions.iter().all(|&function| is_kernel(function)) {
            return graph;
        }
        for &function in &graph.functions {
            let calls = function.walk().filter_map(|op| Some((op, graph.callee(op)?))).collect();
            graph.calls.insert(function, calls);
        }
        graph
    }

    /// None unless `op` calls a function of the module.
    pub fn callee(&self, op: Op<'c>) -> Option<Op<'c>> {
        is_call(op).then(|| self.by_name.get(&op.string("callee")?).copied())?
    }

    /// Each call in `function`, with its callee.
    pub fn calls_in(&self, function: Op<'c>) -> &[(Op<'c>, Op<'c>)] {
        self.calls.get(&function).map_or(&[], Vec::as_slice)
    }

    /// The functions that nothing calls.
    pub fn roots(&self) -> Vec<Op<'c>> {
        let called = FxHashSet::from_iter(self.calls.values().flatten().map(|&(_, callee)| callee));
        self.functions.iter().copied().filter(|function| !called.contains(function)).collect()
    }

    /// `roots`, and then every function that they may call.
    pub fn reached_from(&self, roots: &[Op<'c>]) -> Vec<Op<'c>> {
        let mut reached = roots.to_vec();
        let mut seen = FxHashSet::from_iter(reached.iter().copied());
        let mut next = 0;
        while let Some(&caller) = reached.get(next) {
            let callees = self.calls_in(caller).iter().map(|&(_, callee)| callee);
            reached.extend(callees.filter(|&callee| seen.insert(callee)));
            next += 1;
        }
        reached
    }

    /// Every function, after all that it calls. Recursion is an error.
    pub fn callees_first(&self) -> Result<Vec<Op<'c>>> {
        let mut order = Vec::new();
        // True while a function's callees are being visited.
        let mut is_open = FxHashMap::default();
        let mut pending = Vec::from_iter(self.functions.iter().map(|&function| (function, true)));
        while let Some((function, is_entering)) = pending.pop() {
            if is_entering && is_open.contains_key(&function) {
                continue;
            }
            is_open.insert(function, is_entering);
            if !is_entering {
                order.push(function);
                continue;
            }
            pending.push((function, false));
            for &(call, callee) in self.calls_in(function) {
                if is_open.get(&callee) == Some(&true) {
                    return Err(call.fail(format_args!(
                        "cannot lower '{}': SPIR-V has no recursion; use a loop",
                        call.name()
                    )));
                }
                pending.push((callee, true));
            }
        }
        Ok(order)
    }
}

/// Erases the functions that no kernel calls.
pub fn erase_unreachable<'c>(context: &Context<'c>, module: Op<'c>, kernels: &[Op<'c>]) {
    let graph = CallGraph::of(module);
    let reached = FxHashSet::from_iter(graph.reached_from(kernels));
    graph
        .functions
        .into_iter()
        .filter(|function| !reached.contains(function))
        .for_each(|op| context.builder.erase(op));
}
