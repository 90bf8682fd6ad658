//! SPIR-V has no pointers to functions, but a call through a `func.constant` needs none.

use crate::mlir::{Context, NewOp, Op, Place, Value};

/// Makes each `func.call_indirect` of a `func.constant` a `func.call`. Any other is refused later.
pub fn make_calls_direct<'c>(context: &Context<'c>, module: Op<'c>) {
    if !module.children().any(|op| op.name() == "func.func") {
        return;
    }
    for constant in Vec::from_iter(module.walk().filter(|op| op.name() == "func.constant")) {
        let callee = constant.attribute("value").map(|name| ("callee", name));
        let is_callee =
            |&(user, number): &(Op, usize)| user.name() == "func.call_indirect" && number == 0;
        for (call, _) in Vec::from_iter(constant.result().uses().into_iter().filter(is_callee)) {
            let operands = Vec::from_iter(call.operands_from(1));
            let types = Vec::from_iter(call.results().map(Value::ty));
            let new =
                NewOp::new("func.call", &operands).attributes(callee.as_slice()).results(&types);
            let new = context.builder.insert(new, call.location(), Place::Before(call));
            call.results().zip(new.results()).for_each(|(old, new)| old.replace_with(new));
            call.erase();
        }
        if !constant.result().is_used() {
            constant.erase();
        }
    }
}
