//! The intrinsics that move the bits of an integer: `bitreverse`, `bswap`, `fshl` and `fshr`.
//! Core SPIR-V for OpenCL has no instruction for any of them, so each is made of shifts and masks.

use crate::llvm::select::helpers::{Helper, Helpers};
use crate::llvm::{BYTE_SWAP, Result};
use crate::spirv::module::{Convention, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// Emits `llvm.bitreverse`.
///
/// Upstream's tests pin a call to an exported helper. `-r` keeps that helper as a function, so its
/// name ends with a hash that is unique to the module. Otherwise two modules that have it could not
/// be linked.
pub fn bit_reversal(out: &mut TypedBuilder, helpers: &mut Helpers, value: Typed) -> Result<Typed> {
    let Some(tag) = helpers.module_tag.filter(|_| out.convention == Convention::Translator) else {
        return reverse_bits(out, value);
    };
    let name = format!("llvm_bitreverse_{}_{tag:016x}", type_suffix(out, value.ty));
    call_unary(out, helpers, &name, value, reverse_bits)
}

/// Reverses an integer's bits by swapping neighbouring bits, then pairs, then nibbles, and so on.
fn reverse_bits(out: &mut TypedBuilder, mut value: Typed) -> Result<Typed> {
    let widths = std::iter::successors(Some(1_u32), |width| Some(width * 2));
    let bits = out.bits(value.ty);
    for width in widths.take_while(|&width| width < bits) {
        // This is 0x5555..., then 0x3333..., then 0x0f0f..., and so on.
        let lower_halves = u64::MAX / ((1 << width) + 1);
        let low = out.with_number(Opcode::BitwiseAnd, value, lower_halves)?;
        let raised = out.with_number(Opcode::ShiftLeftLogical, low, width.into())?;
        let high = out.with_number(Opcode::ShiftRightLogical, value, width.into())?;
        let lowered = out.with_number(Opcode::BitwiseAnd, high, lower_halves)?;
        value = out.binary(Opcode::BitwiseOr, raised, lowered)?;
    }
    Ok(value)
}

/// Emits `llvm.bswap` as a call to a helper, from whose name `-r` restores the intrinsic.
pub fn call_byte_swap(
    out: &mut TypedBuilder,
    helpers: &mut Helpers,
    value: Typed,
) -> Result<Typed> {
    let name = format!("{BYTE_SWAP}{}", type_suffix(out, value.ty));
    call_unary(out, helpers, &name, value, swap_bytes)
}

/// Calls the exported helper `name`, which returns `operation` of its argument.
fn call_unary(
    out: &mut TypedBuilder,
    helpers: &mut Helpers,
    name: &str,
    value: Typed,
    operation: fn(&mut TypedBuilder, Typed) -> Result<Typed>,
) -> Result<Typed> {
    // Khronos's `llvm-spirv -r` may drop the helper's body. What is left is a declaration, which
    // cannot have internal linkage, so the helper is exported.
    let helper = Helper { name, is_exported: true, result: value.ty };
    helpers.call(out, helper, &[value], |out, parameters| {
        let result = operation(out, parameters[0])?;
        out.statement(Opcode::ReturnValue, &[result.id])
    })
}

/// Spells an integer type as an intrinsic's name does: `i32`, or `v4i32`.
fn type_suffix(out: &TypedBuilder, ty: Id) -> String {
    match out.lanes(ty).1 {
        1 => format!("i{}", out.bits(ty)),
        lanes => format!("v{lanes}i{}", out.bits(ty)),
    }
}

/// Swaps the bytes of an integer with inline shifts and masks, and no call to a helper.
pub fn swap_bytes(out: &mut TypedBuilder, value: Typed) -> Result<Typed> {
    let (last, mut parts) = (u64::from(out.bits(value.ty)) - 8, Vec::new());
    for from in (0..=last).step_by(8) {
        let to = last - from;
        let shift = if to > from { Opcode::ShiftLeftLogical } else { Opcode::ShiftRightLogical };
        parts.push((out.with_number(shift, value, to.abs_diff(from))?, to));
    }
    // The first and the last byte need no mask, as their shifts have cleared all other bits.
    for (part, to) in parts.iter_mut().filter(|(_, to)| (8..last).contains(to)) {
        *part = out.with_number(Opcode::BitwiseAnd, *part, 0xff << *to)?;
    }
    let merge = |all, &(part, _): &_| or_disjoint(out, all, part);
    parts[1..].iter().try_fold(parts[0].0, merge)
}

/// Emits `fshl` or `fshr`.
///
/// The operand whose bits enter the result is shifted in two steps, by 1 and by `width - 1 - amount`.
/// In one step, an amount of zero would shift it by the whole width, which is undefined.
pub fn funnel_shift(
    out: &mut TypedBuilder,
    is_left: bool,
    high: Typed,
    low: Typed,
    amount: Typed,
) -> Result<Typed> {
    let (mut near, mut far) = ((Opcode::ShiftLeftLogical, high), (Opcode::ShiftRightLogical, low));
    if !is_left {
        std::mem::swap(&mut near, &mut far);
    }
    let last = u64::from(out.bits(high.ty) - 1);
    let amount = out.with_number(Opcode::BitwiseAnd, amount, last)?;
    let rest = out.with_number(Opcode::BitwiseXor, amount, last)?;
    let kept = out.binary(near.0, near.1, amount)?;
    let started = out.with_number(far.0, far.1, 1)?;
    let entered = out.binary(far.0, started, rest)?;
    or_disjoint(out, kept, entered)
}

/// Returns the bitwise or of two integers that have no set bit in common.
///
/// NVIDIA's Vulkan driver miscompiles an `or` that swaps the bytes of 16 bits, but not a sum.
fn or_disjoint(out: &mut TypedBuilder, a: Typed, b: Typed) -> Result<Typed> {
    let is_at_risk = out.convention == Convention::Shader && out.bits(a.ty) == 16;
    out.binary(if is_at_risk { Opcode::IAdd } else { Opcode::BitwiseOr }, a, b)
}
