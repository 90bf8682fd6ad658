//! Turns indirect calls of known functions into direct calls.
//!
//! SPIR-V has no pointers to functions, but a call through a `func.constant` needs none. This runs
//! before the call graph is built, so that the graph has these calls.

use crate::mlir::{Context, NewOp, Op, Place, Value, ops};

/// Makes each `func.call_indirect` of a `func.constant` a `func.call`. Any other indirect call is
/// reported later, as an op that has no form in SPIR-V.
pub fn make_calls_direct<'c>(context: &Context<'c>, module: Op<'c>) {
    if !module.children().any(|op| op.name() == ops::func::FUNC) {
        return;
    }
    for constant in Vec::from_iter(module.walk().filter(|op| op.name() == ops::func::CONSTANT)) {
        let callee = constant.attribute("value").map(|name| ("callee", name));
        let is_callee =
            |&(user, number): &(Op, usize)| user.name() == ops::func::CALL_INDIRECT && number == 0;
        for (call, _) in Vec::from_iter(constant.result().uses().into_iter().filter(is_callee)) {
            let operands = Vec::from_iter(call.operands_from(1));
            let types = Vec::from_iter(call.results().map(Value::ty));
            let new = NewOp::new(ops::func::CALL, &operands)
                .attributes(callee.as_slice())
                .results(&types);
            let new = context.builder.insert(new, call.location(), Place::Before(call));
            call.results().zip(new.results()).for_each(|(old, new)| old.replace_with(new));
            context.builder.erase(call);
        }
        if !constant.result().is_used() {
            context.builder.erase(constant);
        }
    }
}
