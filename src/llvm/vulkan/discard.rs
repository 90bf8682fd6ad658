//! Refuses a derivative after a `discard`, if the target cannot keep the pixel as a helper.
//!
//! A derivative subtracts the values of neighbouring pixels. HLSL's `discard` leaves its pixel
//! running as a helper invocation for that reason, which is `OpDemoteToHelperInvocation`. Before
//! SPIR-V 1.6 that needs an extension. The only other instruction is `OpKill`, which stops the
//! invocation, so that its neighbours' later derivatives are undefined (Vulkan, "Derivative
//! Operations"):
//!
//! ```text
//! d = ddx(x);  if (x < 0) discard;      OpKill is right
//! if (x < 0) discard;  d = ddx(x);      refused
//! ```

use rustc_hash::FxHashSet;

use super::calls::intrinsic_name;
use super::intrinsics::is_derivative;
use crate::llvm::Result;
use crate::llvm::inlining::transitive_callers;
use crate::llvm::ir::{Function, Instruction};
use crate::spirv::module::TypedBuilder;

const EXTENSION: &str = "SPV_EXT_demote_to_helper_invocation";

/// Returns whether the instruction is a `discard` that must become `OpKill`.
pub fn kills(out: &TypedBuilder, instruction: Instruction) -> bool {
    intrinsic_name(instruction) == Some("discard") && !out.permits(EXTENSION)
}

/// Checks that no derivative in `functions` can run after an `OpKill`. `derivative_users` are those
/// that take a derivative, themselves or through a call.
pub fn check_derivatives<'m>(
    out: &TypedBuilder,
    functions: impl Iterator<Item = Function<'m>>,
    derivative_users: &FxHashSet<Function<'m>>,
) -> Result {
    if derivative_users.is_empty() {
        return Ok(());
    }
    let functions = Vec::from_iter(functions);
    let has_kill = |function: &Function| function.instructions().any(|it| kills(out, it));
    let mut killers = FxHashSet::from_iter(functions.iter().copied().filter(has_kill));
    killers.extend(transitive_callers(killers.iter().copied()));
    let calls = |call: Instruction<'m>, callees: &FxHashSet<Function<'m>>| {
        call.callee().is_some_and(|callee| callees.contains(&callee))
    };

    for function in functions.into_iter().filter(|it| killers.contains(it)) {
        let may_kill = |it| kills(out, it) || calls(it, &killers);
        let derives = |&it: &Instruction<'m>| is_derivative(it) || calls(it, derivative_users);
        if let Some(late) = instructions_after(function, may_kill).into_iter().find(derives) {
            let cause = unsupported!(
                "a derivative after a discard needs the discarded pixel as a helper; pass \
                 --spirv-ext=+{EXTENSION}, or compile for SPIR-V 1.6"
            );
            return Err(cause.at(late).in_function(function));
        }
    }
    Ok(())
}

/// Lists the instructions of `function` that can run after one that `is_start` accepts.
fn instructions_after<'m>(
    function: Function<'m>,
    is_start: impl Fn(Instruction<'m>) -> bool,
) -> Vec<Instruction<'m>> {
    let (mut after, mut pending, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    for block in function.blocks() {
        let mut rest = block.instructions().skip_while(|&it| !is_start(it));
        if rest.next().is_some() {
            after.extend(rest);
            pending.extend(block.successors());
        }
    }
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            after.extend(block.instructions());
            pending.extend(block.successors());
        }
    }
    after
}
