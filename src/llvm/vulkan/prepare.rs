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

use super::calls::{callees, is_entry_point, is_trap};
use super::stages::stages_of;
use super::types::{has_long_vector, holds_reference, is_long_vector};
use crate::llvm::Result;
use crate::llvm::inlining::{self, Choice, MAX_INLINED, Recursion, Refusal, transitive_callers};
use crate::llvm::ir::{Function, Inlining, Instruction, Module, Operation, Type};

/// The most times that `sroa` is run. It cannot remove a variable whose address is stored in
/// another, so each level of such nesting may need another run.
const MAX_ROUNDS: usize = 8;

/// Runs the passes that the module needs. A library keeps its exported functions, even inlined
/// ones.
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

/// Returns whether an instruction is the `alloca` of a variable that holds a pointer or a resource.
fn keeps_reference(it: Instruction) -> bool {
    it.operation() == Operation::LLVMAlloca && holds_reference(it.element_type())
}

fn needs_scalarizer(it: Instruction) -> bool {
    let is_on_matrix = |it: Function| it.name().starts_with("llvm.matrix.");
    has_long_vector(it) || it.called_function().is_some_and(is_on_matrix)
}

/// Returns whether a function takes or returns a long vector, or anything that holds a pointer or a
/// resource. A call in a shader cannot freely pass those.
pub fn must_be_inlined(function: Function) -> bool {
    let is_awkward = |ty: Type| holds_reference(ty) || is_long_vector(ty);
    function.parameters().map(|it| it.ty()).chain([function.result_type()]).any(is_awkward)
}

/// Decides whether and when to inline each of the module's functions, in their order.
fn plan_inlining(module: &Module, is_library: bool) -> Result<Vec<Option<Inlining>>> {
    let callees = callees(module);
    let stages = stages_of(&callees);
    let trapping = transitive_callers(module.functions().filter(|&it| is_trap(it)));
    let is_called = |it: Function| it.has_body() && it.value().is_used() && !is_entry_point(it);
    let is_needed = |it: Function| {
        let is_shared = stages.get(&it).is_some_and(|it| it.len() > 1);
        is_called(it) && (must_be_inlined(it) || is_shared || trapping.contains(&it))
    };
    let will_inline = module.functions().any(is_needed);
    let choose = |function: Function| {
        // If LLVM's inliner runs at all, it also inlines the functions that the source has marked
        // `alwaysinline`, so the plan must include them.
        let is_marked = is_called(function) && function.attributes().has("alwaysinline");
        match will_inline && (is_marked || is_needed(function)) {
            false => Choice::Call,
            true if is_library && function.value().is_exported() => Choice::InlineAndKeep,
            true => Choice::InlineAndRemove,
        }
    };
    inlining::plan(module, &callees, Recursion::Refused, choose).map_err(|refusal| match refusal {
        // VUID-StandaloneSpirv-None-04634 forbids a cycle of calls.
        Refusal::Recursive(function) => invalid!("a shader cannot be recursive").in_function(function),
        Refusal::TooLarge(function) => over_limit!(
            "inlining the functions that a shader cannot call passes the limit of {MAX_INLINED} instructions"
        )
        .in_function(function),
    })
}
