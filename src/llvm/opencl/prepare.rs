//! Has LLVM's own passes remove what the selector does not take: aliases, the matrix and masked
//! memory intrinsics, and calls to functions that may trap.
//!
//! A trap becomes a return, which ends the invocation only if it is in the kernel itself. So every
//! function that may reach one is inlined.

use crate::llvm::Result;
use crate::llvm::inlining::{self, Choice, MAX_INLINED, Recursion};
use crate::llvm::ir::{Function, Module};

/// Rewrites the module for the selector. With `promotes_variables`, it also runs `mem2reg`.
pub fn prepare(module: &mut Module, promotes_variables: bool) -> Result {
    module.resolve_aliases();
    inline_trapping_functions(module)?;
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

fn inline_trapping_functions(module: &mut Module) -> Result {
    let traps = module.functions().filter(|it| matches!(it.name(), "llvm.trap" | "llvm.ubsantrap"));
    let mut trapping = inlining::transitive_callers(traps);
    trapping.retain(|function| function.value().is_used());
    if trapping.is_empty() {
        return Ok(());
    }
    let callees = inlining::callees(module, |it| trapping.contains(&it));
    let choose = |it| if trapping.contains(&it) { Choice::InlineAndKeep } else { Choice::Call };
    let plan = inlining::plan(module, &callees, Recursion::Ignored, choose).map_err(|_| {
        over_limit!(
            "inlining the functions that may trap passes the limit of {MAX_INLINED} instructions"
        )
    })?;
    module.inline(|number| plan[number].is_some());
    Ok(())
}
