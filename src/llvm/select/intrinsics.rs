//! Selects calls to LLVM's intrinsics on types that SPIR-V has.
//!
//! This file has those that act on memory or control, or that must look at the call itself. Those
//! that are functions of their arguments' values go on to [`Math`](super::math::Math).

use super::annotations::annotate_pointer;
use super::bytes::{mark_lifetime, move_bytes};
use super::constrained::select_constrained;
use super::conversions::{demote, promote};
use super::helpers::Helpers;
use super::intrinsic_names::{is_ignored, is_transparent};
use super::math::argument_count;
use super::operands::Operands;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, ValueKind};
use crate::spirv::module::{Convention, Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

const EXPECT_ASSUME: &str = "SPV_KHR_expect_assume";

/// LLVM's fast-math flag `afn`, which allows approximate functions.
const APPROXIMATE: u32 = 1 << 6;

/// The library functions that have a faster `native_` form, which that flag allows.
const NATIVE: [&str; 10] =
    ["cos", "exp", "exp10", "exp2", "log", "log10", "log2", "sin", "sqrt", "tan"];

/// Selects an intrinsic that is called only for its effect, and returns false for any other.
/// `result` is the result type of the calling function.
pub fn select_effect<'m>(
    cx: &mut Operands<'_, 'm>,
    helpers: &mut Helpers,
    call: Instruction<'m>,
    name: &str,
    result: Id,
) -> Result<bool> {
    let is_translator = cx.out.convention == Convention::Translator;
    match name {
        "trap" | "ubsantrap" if cx.out.convention != Convention::Shader => trap(cx.out, result)?,
        "assume" if cx.out.permits(EXPECT_ASSUME) => {
            let truth = cx.operand(call.operand(0))?;
            cx.out.statement(Opcode::AssumeTrueKHR, &[truth.id])?
        }
        "lifetime.start" if is_translator => mark_lifetime(cx, call, Opcode::LifetimeStart)?,
        "lifetime.end" if is_translator => mark_lifetime(cx, call, Opcode::LifetimeStop)?,
        "var.annotation" => annotate_pointer(cx, call)?,
        "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
            move_bytes(cx, helpers, call, name)?
        }
        _ => return Ok(is_ignored(name)),
    }
    Ok(true)
}

/// Emits a trap. SPIR-V cannot stop an invocation, but it can return, and every function that may
/// trap has been inlined into its kernel. What follows goes in a block that nothing reaches.
fn trap(out: &mut TypedBuilder, result: Id) -> Result {
    if out.kind(result) == Kind::Void {
        out.statement(Opcode::Return, &[])?;
    } else {
        let undefined = out.constant(Opcode::Undef, result, &[])?;
        out.statement(Opcode::ReturnValue, &[undefined.id])?;
    }
    let label = out.module.new_id();
    out.start_block(label)
}

/// Selects an intrinsic that has a value, and returns `None` for an unknown name.
pub fn select_intrinsic<'m>(
    cx: &mut Operands<'_, 'm>,
    helpers: &mut Helpers,
    call: Instruction<'m>,
    name: &str,
) -> Result<Option<Typed>> {
    if name == "ptr.annotation" {
        annotate_pointer(cx, call)?;
    }
    if name == "expect" && cx.out.permits(EXPECT_ASSUME) {
        let (value, expected) = (cx.operand(call.operand(0))?, cx.operand(call.operand(1))?);
        return cx.out.binary(Opcode::ExpectKHR, value, expected).map(Some);
    }
    if is_transparent(name) {
        return cx.operand(call.operand(0)).map(Some);
    }
    let ty = cx.type_of(call.value())?;
    let constrained = name.strip_prefix("experimental.constrained.");
    if let Some(name) = constrained.or((name == "fptrunc.round").then_some(name)) {
        return select_constrained(cx, helpers, call, name, ty).map(Some);
    }
    // Every variable has a fixed size, so there is no stack to restore.
    if name == "stacksave" {
        return cx.out.constant(Opcode::ConstantNull, ty, &[]).map(Some);
    }
    match constant_answer(call, name) {
        Some(bits) => cx.out.number(ty, bits).map(Some),
        None => function_of_arguments(cx, helpers, call, name, ty),
    }
}

/// Returns the value of an intrinsic that asks a question which the compiler can answer.
fn constant_answer(call: Instruction, name: &str) -> Option<u64> {
    Some(match name {
        "is.constant" => {
            (!matches!(call.operand(0).kind(), ValueKind::Local | ValueKind::Global(_))).into()
        }
        // The size is always reported as unknown. That is -1 if the argument `min` is false, and
        // otherwise 0.
        "objectsize" if call.operand(1).is_zero() => u64::MAX,
        "objectsize" => 0,
        // LangRef gives zero for a target that has no such counter.
        "readcyclecounter" | "readsteadycounter" => 0,
        // The rounding is always to nearest, which LangRef numbers 1.
        "get.rounding" => 1,
        _ if name == "experimental.widenable.condition" || name.starts_with("allow.") => 1,
        _ => return None,
    })
}

/// Selects an intrinsic that depends only on its arguments. One on `bfloat` is computed in f32.
fn function_of_arguments<'m>(
    cx: &mut Operands<'_, 'm>,
    helpers: &mut Helpers,
    call: Instruction<'m>,
    name: &str,
    ty: Id,
) -> Result<Option<Typed>> {
    // An ordered reduction must round after each step, so it does its own promotion.
    if matches!(name, "vector.reduce.fadd" | "vector.reduce.fmul") {
        let arguments = [cx.operand(call.operand(0))?, cx.operand(call.operand(1))?];
        return cx.math(helpers).known_computation(name, ty, &arguments);
    }
    let arguments = call.arguments().take(argument_count(name).unwrap_or(usize::MAX));
    let arguments = arguments.map(|it| cx.operand(it).and_then(|it| promote(cx.out, it)));
    let arguments: Vec<_> = arguments.collect::<Result<_>>()?;
    let is_approximate = call.fast_math_flags() & APPROXIMATE != 0 && cx.out.bits(ty) == 32;
    if is_approximate && NATIVE.contains(&name) {
        return cx.flavour.math_like(cx.out, &format!("native_{name}"), &arguments).map(Some);
    }
    let Kind::OtherFloat(..) = cx.out.lane_kind(ty) else {
        return cx.math(helpers).known_computation(name, ty, &arguments);
    };
    let wide = cx.out.with_lanes_of(ty, Kind::Float(32))?;
    let emitted = cx.math(helpers).known_computation(name, wide, &arguments)?;
    emitted.map(|it| demote(cx.out, it, ty)).transpose()
}
