//! Has LLVM's own passes remove what a shader cannot have, before translation starts.
//!
//! | What the module has | What removes it |
//! |---|---|
//! | A pointer, a resource or a long vector that is passed to or from a function | Inlining |
//! | A function that runs in several stages, whose rules differ | Inlining |
//! | A trap in a callee, which outside a pixel shader must become a return from the entry point | Inlining |
//! | A pointer or a resource that is kept in a local variable | `sroa` |
//! | Arithmetic on long vectors and matrices | The scalarizer |
//!
//! A function that needs none of this is left as it is.

use rustc_hash::FxHashMap;

use super::calls::{callees, is_entry_point, is_trap, transitive_callers};
use super::stages::stages_of;
use super::types::{has_long_vector, holds_reference, is_long_vector};
use crate::llvm::Result;
use crate::llvm::ir::{Function, Inlining, Instruction, Module, Operation, Type};
use crate::spirv::flow::postorder;

/// How many instructions inlining may add.
const MAX_INLINED: usize = 1 << 22;

/// How often `sroa` is run. Each run frees the variables whose addresses were held only by those
/// that the run before removed.
const MAX_ROUNDS: usize = 8;

/// Runs the passes that the module needs. A library keeps its exported functions, even inlined ones.
pub fn prepare(module: &mut Module, is_library: bool) -> Result {
    module.inline_in_rounds(&plan_inlining(module, is_library)?);
    // Most modules need neither pass, and one walk over the code tells.
    let mut all = module.functions().flat_map(Function::instructions);
    if !all.any(|it| keeps_reference(it) || needs_scalarizer(it)) {
        return Ok(());
    }
    drop(all);
    for _ in 0..MAX_ROUNDS {
        if !module.simplify(c"sroa<preserve-cfg>", |it| it.instructions().any(keeps_reference)) {
            break;
        }
    }
    let passes = c"lower-matrix-intrinsics<minimal>,expand-reductions,scalarizer<load-store>,dce";
    module.simplify(passes, |it| it.instructions().any(needs_scalarizer));
    Ok(())
}

/// Returns whether it is a local variable that holds a pointer or a resource.
fn keeps_reference(it: Instruction) -> bool {
    it.operation() == Operation::LLVMAlloca && holds_reference(it.element_type())
}

fn needs_scalarizer(it: Instruction) -> bool {
    let is_on_matrix = |it: Function| it.name().starts_with("llvm.matrix.");
    has_long_vector(it) || it.called_function().is_some_and(is_on_matrix)
}

/// Returns whether its signature has something that a call in a shader cannot freely pass.
pub fn must_be_inlined(function: Function) -> bool {
    let is_awkward = |ty: Type| holds_reference(ty) || is_long_vector(ty);
    function.parameters().map(|it| it.ty()).chain([function.result_type()]).any(is_awkward)
}

/// Decides whether and when to inline each of the module's functions, in their order.
///
/// To inline a chain from its far end would copy that end once for each link. So each round takes
/// every second link that is left, and removes those that have no other use.
fn plan_inlining(module: &Module, is_library: bool) -> Result<Vec<Option<Inlining>>> {
    let functions = Vec::from_iter(module.functions());
    let numbers = FxHashMap::from_iter(functions.iter().copied().zip(1..));
    let callees = callees(module);
    let stages = stages_of(&callees);
    let trapping = transitive_callers(module.functions().filter(|&it| is_trap(it)));
    // The graph's entry calls every function.
    let mut graph = vec![Vec::from_iter(1..=functions.len())];
    graph.extend(functions.iter().map(|it| callees[it].iter().map(|it| numbers[it]).collect()));
    let is_called = |it: Function| it.has_body() && it.value().is_used() && !is_entry_point(it);
    let is_needed = |it: Function| {
        let is_shared = stages.get(&it).is_some_and(|it| it.len() > 1);
        is_called(it) && (must_be_inlined(it) || is_shared || trapping.contains(&it))
    };
    let will_inline = functions.iter().copied().any(is_needed);

    // For each function: how many instructions a call of it adds, and the longest chain of inlined
    // calls that starts with it.
    let mut copies = vec![None::<(usize, u32)>; graph.len()];
    let (mut plan, mut added) = (vec![None; functions.len()], 0_usize);
    for caller in postorder(&graph).into_iter().filter(|&it| it > 0) {
        let (function, mut size, mut links) = (functions[caller - 1], 0_usize, 1);
        // Callees come first, unless they are in a cycle (VUID-StandaloneSpirv-None-04634).
        let recursive =
            || invalid!("in function @{}: a shader cannot be recursive", function.name());
        for &callee in &graph[caller] {
            let inner = copies[callee].ok_or_else(recursive)?;
            (size, links) = (size.saturating_add(inner.0), links.max(inner.1 + 1));
        }
        // LLVM's pass also takes those that the source has marked.
        let is_marked = is_called(function) && function.attributes().has("alwaysinline");
        let is_inlined = will_inline && (is_marked || is_needed(function));
        let is_kept = !is_inlined || is_library && function.value().is_exported();
        added = added.saturating_add(if is_kept { size } else { 0 });
        if added.max(size) > MAX_INLINED {
            return Err(over_limit!(
                "in function @{}: inlining the functions that a shader cannot call passes the limit of {MAX_INLINED} instructions",
                function.name()
            ));
        }
        copies[caller] =
            Some(if is_inlined { (size + function.instructions().count(), links) } else { (0, 0) });
        plan[caller - 1] = is_inlined.then(|| Inlining { round: links.trailing_zeros(), is_kept });
    }
    Ok(plan)
}
