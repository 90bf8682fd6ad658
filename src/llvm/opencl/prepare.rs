//! Has LLVM's own passes remove what the selector does not take.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::Result;
use crate::llvm::ir::{Function, Module};
use crate::spirv::flow::postorder;

/// How many instructions inlining may add.
const MAX_INLINED: usize = 1 << 22;

pub fn prepare(module: &mut Module, promotes_variables: bool) -> Result {
    module.resolve_aliases();
    let is_inlined = may_trap(module)?;
    if is_inlined.contains(&true) {
        module.inline(|number| is_inlined[number]);
    }
    let is_expanded = |it: Function| {
        ["llvm.masked.", "llvm.matrix."].iter().any(|start| it.name().starts_with(start))
    };
    if module.functions().any(is_expanded) {
        let passes = c"lower-matrix-intrinsics<minimal>,scalarize-masked-mem-intrin";
        module
            .simplify(passes, |it| it.instructions().filter_map(|it| it.callee()).any(is_expanded));
    }
    if promotes_variables {
        module.simplify(c"mem2reg", |_| true);
    }
    Ok(())
}

/// For each function in order, whether it may reach `llvm.trap`. Those are inlined, since a trap
/// becomes a return, which ends the invocation only in its kernel.
fn may_trap(module: &Module) -> Result<Vec<bool>> {
    let traps = module.functions().filter(|it| matches!(it.name(), "llvm.trap" | "llvm.ubsantrap"));
    // From the graph's entry, and from each function, an edge leads to each call of it.
    let mut functions = Vec::new();
    let (mut graph, mut numbers) = (vec![Vec::new()], FxHashMap::default());
    let mut callers = Vec::from_iter(traps.flat_map(Function::callers));
    for node in 0.. {
        for caller in callers {
            let number = *numbers.entry(caller).or_insert_with(|| {
                functions.push(caller);
                graph.push(Vec::new());
                functions.len()
            });
            graph[node].push(number);
        }
        let Some(next) = functions.get(node) else { break };
        callers = next.callers().collect();
    }
    let (mut copies, mut added) = (vec![0_usize; graph.len()], 0_usize);
    for node in postorder(&graph).into_iter().filter(|&it| it > 0) {
        copies[node] = graph[node].iter().fold(1, |sum, &it| copies[it].saturating_add(sum));
        let size = functions[node - 1].instructions().count();
        added = added.saturating_add(size.saturating_mul(copies[node] - 1));
    }
    if added > MAX_INLINED {
        return Err(untyped!(
            "inlining the functions that may trap passes the limit of {MAX_INLINED} instructions"
        ));
    }
    let called = FxHashSet::from_iter(functions.into_iter().filter(|it| it.value().is_used()));
    Ok(module.functions().map(|it| called.contains(&it)).collect())
}
