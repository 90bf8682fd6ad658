//! Branches, loops and functions for [formulas](super::formula).
//!
//! A long formula is a *routine*: a SPIR-V function on scalars that is written once for each type,
//! so that each use costs only a call for each lane. The sine of an f32 becomes the function
//! `spirvane_sin_32`, for example:
//!
//! ```text
//! the sine of a vector<2xf32>    %y0 = OpFunctionCall %float %spirvane_sin_32 %x0
//!                                %y1 = OpFunctionCall %float %spirvane_sin_32 %x1
//!                                %y = OpCompositeConstruct %v2float %y0 %y1
//! ```
//!
//! Only a routine may branch, so the caller's current block never ends. Values leave a branch
//! through a variable, because MLIR 19 cannot deserialize a phi there:
//!
//! ```text
//! branch_if([a], c, || [b])      variable = a;  if c { variable = b };  load variable
//! ```

use std::mem;

use super::formula::Value;
use crate::spirv::module::{Kind, Result, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

/// Applies a formula on scalars to each lane.
pub fn each_lane<'f, const N: usize>(
    operands: [Value<'f>; N],
    formula: impl Fn([Value<'f>; N]) -> Value<'f>,
) -> Value<'f> {
    let lane = |index| formula(operands.map(|it| it.part(index)));
    match operands[0].lanes() {
        1 => formula(operands),
        lanes => Value::vector(&Vec::from_iter((0..lanes).map(lane))),
    }
}

/// Calls the routine with this name on each lane. Its result has the type of its first operand.
pub fn routine<'f, const N: usize>(
    name: &'static str,
    operands: [Value<'f>; N],
    body: impl Fn([Value<'f>; N]) -> Value<'f>,
) -> Value<'f> {
    each_lane(operands, |scalars| call(name, scalars[0].typed.ty, scalars, &body))
}

/// Calls a routine on scalars, whose result has the type `result`. `body` defines it at the first
/// call with these types.
pub fn call<'f, const N: usize>(
    name: &'static str,
    result: Id,
    arguments: [Value<'f>; N],
    body: impl FnOnce([Value<'f>; N]) -> Value<'f>,
) -> Value<'f> {
    let any = arguments[0];
    let types = [result].into_iter().chain(arguments.map(|it| it.typed.ty)).collect();
    let Some(signature) = any.try_emit(|out| out.ty(Kind::Other(Opcode::TypeFunction, types)))
    else {
        return any;
    };
    let known = any.with_builder(|out| out.helpers.get(&(name, signature)).copied());
    let function = known.unwrap_or_else(|| define(name, signature, result, arguments, body));
    let arguments = ids(&arguments.map(|it| it.typed));
    any.emit(|out| out.op(Opcode::FunctionCall, result, &[&[function], &arguments[..]].concat()))
}

/// Writes a routine's function and returns its id. The caller's unfinished function is set aside
/// meanwhile.
fn define<'f, const N: usize>(
    name: &'static str,
    signature: Id,
    result: Id,
    arguments: [Value<'f>; N],
    body: impl FnOnce([Value<'f>; N]) -> Value<'f>,
) -> Id {
    let any = arguments[0];
    let [function, entry] = new_ids(any);
    let caller =
        any.with_builder(|out| (mem::take(&mut out.code), mem::take(&mut out.locals), out.label));

    any.try_emit(|out| out.statement(Opcode::Function, &[result, function, 0, signature]));
    let parameter =
        |it: Value<'f>| it.emit(|out| out.op(Opcode::FunctionParameter, it.typed.ty, &[]));
    let parameters = arguments.map(parameter);
    any.try_emit(|out| out.start_block(entry));
    // The body's variables must come right after the first label, so the code so far is kept apart.
    let head = any.with_builder(|out| mem::take(&mut out.code));
    let returned = body(parameters).typed;
    any.try_emit(|out| {
        out.statement(Opcode::ReturnValue, &[returned.id])?;
        out.statement(Opcode::FunctionEnd, &[])?;
        let sections = [&head, &out.locals, &out.code];
        out.module.functions.0.extend(sections.into_iter().flat_map(|section| &section.0));
        let symbol = format!("spirvane_{name}_{}", out.bits(any.typed.ty));
        out.module.name(function, symbol.as_bytes());
        out.helpers.insert((name, signature), function);
        Ok(())
    });

    any.with_builder(|out| (out.code, out.locals, out.label) = caller);
    function
}

/// Allocates ids. `any` is any value of the formula, and only gives access to the builder.
fn new_ids<const N: usize>(any: Value) -> [Id; N] {
    any.with_builder(|out| std::array::from_fn(|_| out.module.new_id()))
}

/// Ends the current block with a branch to `target`, and starts the block `next`.
fn branch(out: &mut TypedBuilder, target: Id, next: Id) -> Result {
    out.statement(Opcode::Branch, &[target])?;
    out.start_block(next)
}

/// A function's variable that carries a value across branches.
#[derive(Clone, Copy)]
struct Variable<'f> {
    initial: Value<'f>,
    pointer: Typed,
}

impl<'f> Variable<'f> {
    fn new(initial: Value<'f>) -> Self {
        let pointer = initial.emit(|out| out.local(initial.typed.ty)).typed;
        let variable = Self { initial, pointer };
        variable.set(initial);
        variable
    }

    fn get(self) -> Value<'f> {
        self.initial.emit(|out| out.load(self.pointer))
    }

    fn set(self, value: Value<'f>) {
        value.try_emit(|out| out.statement(Opcode::Store, &[self.pointer.id, value.typed.id]));
    }
}

/// Returns `usual`, or the results of `rare` where `condition` holds. The code of `rare` is behind
/// a branch, so it costs nothing elsewhere.
pub fn branch_if<'f, const N: usize>(
    usual: [Value<'f>; N],
    condition: Value<'f>,
    rare: impl FnOnce() -> [Value<'f>; N],
) -> [Value<'f>; N] {
    let results = usual.map(Variable::new);
    let [then, merge] = new_ids(condition);
    condition.try_emit(|out| {
        out.statement(Opcode::SelectionMerge, &[merge, 0])?;
        out.statement(Opcode::BranchConditional, &[condition.typed.id, then, merge])?;
        out.start_block(then)
    });
    results.into_iter().zip(rare()).for_each(|(result, value)| result.set(value));
    condition.try_emit(|out| branch(out, merge, merge));
    results.map(Variable::get)
}

/// Emits a loop that replaces `state` by the result of `step` while `condition` holds, and returns
/// the final state. `condition` must not branch.
pub fn repeat<'f, const N: usize>(
    state: [Value<'f>; N],
    condition: impl FnOnce([Value<'f>; N]) -> Value<'f>,
    step: impl FnOnce([Value<'f>; N]) -> [Value<'f>; N],
) -> [Value<'f>; N] {
    let (any, variables) = (state[0], state.map(Variable::new));
    let [header, body, latch, merge] = new_ids(any);
    any.try_emit(|out| branch(out, header, header));
    let goes_on = condition(variables.map(Variable::get));
    any.try_emit(|out| {
        out.statement(Opcode::LoopMerge, &[merge, latch, 0])?;
        out.statement(Opcode::BranchConditional, &[goes_on.typed.id, body, merge])?;
        out.start_block(body)
    });
    let next = step(variables.map(Variable::get));
    variables.into_iter().zip(next).for_each(|(variable, value)| variable.set(value));
    any.try_emit(|out| branch(out, latch, latch).and_then(|()| branch(out, header, merge)));
    variables.map(Variable::get)
}
