//! Which functions of a module call which.
//!
//! The graph follows both `func.call` and `spirv.FunctionCall`, so it serves before and after the
//! lowering. The kernel compiler uses it to drop unused helpers, to visit callees before their
//! callers, and to find all that a kernel reaches.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::kernel::memory::cursor::Result;
use crate::kernel::queries::is_kernel;
use crate::mlir::{Context, Op, ops};

pub fn is_call(op: Op) -> bool {
    matches!(op.name(), ops::func::CALL | ops::spirv::FUNCTION_CALL)
}

/// The calls in each of a module's functions.
pub struct CallGraph<'c> {
    /// The functions, in the module's order.
    pub functions: Vec<Op<'c>>,
    by_name: FxHashMap<Cow<'c, str>, Op<'c>>,
    /// Each function's calls, in order, with their callees.
    calls: FxHashMap<Op<'c>, Vec<(Op<'c>, Op<'c>)>>,
}

impl<'c> CallGraph<'c> {
    pub fn of(module: Op<'c>) -> Self {
        let functions = Vec::from_iter(module.children().filter(|op| op.is_function()));
        let named = functions.iter().filter_map(|&op| Some((op.symbol_name()?, op)));
        let mut graph = Self { by_name: named.collect(), functions, calls: FxHashMap::default() };
        // Most modules have no helpers, and need no walk.
        if graph.functions.iter().all(|&function| is_kernel(function)) {
            return graph;
        }
        for &function in &graph.functions {
            let calls = function.walk().filter_map(|op| Some((op, graph.callee(op)?))).collect();
            graph.calls.insert(function, calls);
        }
        graph
    }

    /// Returns the function of the module that `op` calls, if it is such a call.
    pub fn callee(&self, op: Op<'c>) -> Option<Op<'c>> {
        is_call(op).then(|| self.by_name.get(&op.string("callee")?).copied())?
    }

    /// Returns each call in `function`, with its callee.
    pub fn calls_in(&self, function: Op<'c>) -> &[(Op<'c>, Op<'c>)] {
        self.calls.get(&function).map_or(&[], Vec::as_slice)
    }

    /// Returns the functions that some function calls.
    pub fn called(&self) -> FxHashSet<Op<'c>> {
        self.calls.values().flatten().map(|&(_, callee)| callee).collect()
    }

    /// Returns the functions that nothing calls, in the module's order.
    pub fn roots(&self) -> Vec<Op<'c>> {
        let called = self.called();
        self.functions.iter().copied().filter(|function| !called.contains(function)).collect()
    }

    /// Returns `roots`, followed by every function that they may call.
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

    /// Returns every function, each after all that it calls. Recursion is an error.
    pub fn callees_first(&self) -> Result<Vec<Op<'c>>> {
        let mut order = Vec::new();
        // A function is open while its callees are being visited.
        let mut is_open = FxHashMap::default();
        // Each function is pushed once to enter it, and again to leave it after its callees.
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
                    return Err(call.fail(unsupported!(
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

/// Erases the functions that none of `kernels` reaches through calls.
pub fn erase_unreachable<'c>(context: &Context<'c>, module: Op<'c>, kernels: &[Op<'c>]) {
    let graph = CallGraph::of(module);
    let reached = FxHashSet::from_iter(graph.reached_from(kernels));
    graph
        .functions
        .into_iter()
        .filter(|function| !reached.contains(function))
        .for_each(|op| context.builder.erase(op));
}
