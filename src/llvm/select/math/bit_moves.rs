//! The intrinsics that move the bits of an integer: `bitreverse`, `bswap`, `fshl` and `fshr`.
//! Core SPIR-V for OpenCL has no instruction for any of them, so each is made of shifts and masks.

use rustc_hash::FxHashMap;

use crate::llvm::BYTE_SWAP;
use crate::llvm::Result;
use crate::llvm::ir::Linkage;
use crate::llvm::select::decorations::{set_linkage, set_name};
use crate::spirv::module::{Convention, Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode, Section};

/// Reverses an integer's bits by swapping neighbouring bits, then pairs, then nibbles, and so on.
pub fn reverse_bits(out: &mut TypedBuilder, mut value: Typed) -> Result<Typed> {
    let widths = std::iter::successors(Some(1_u32), |width| Some(width * 2));
    let bits = out.bits(value.ty);
    for width in widths.take_while(|&width| width < bits) {
        let lower_halves = u64::MAX / ((1 << width) + 1);
        let low = out.with_number(Opcode::BitwiseAnd, value, lower_halves)?;
        let raised = out.with_number(Opcode::ShiftLeftLogical, low, width.into())?;
        let high = out.with_number(Opcode::ShiftRightLogical, value, width.into())?;
        let lowered = out.with_number(Opcode::BitwiseAnd, high, lower_halves)?;
        value = out.binary(Opcode::BitwiseOr, raised, lowered)?;
    }
    Ok(value)
}

/// The helper functions that stand for `llvm.bswap`, one for each type.
///
/// The swap is a function of its own so that a reader can recognise the name, and restore the
/// intrinsic.
#[derive(Default)]
pub struct ByteSwaps {
    functions: FxHashMap<Id, Id>,
    /// The definitions that have not yet been placed in the module.
    pending: Section,
}

impl ByteSwaps {
    /// Emits a call that swaps the bytes of `value`, and defines the function if it is new.
    pub fn call(&mut self, out: &mut TypedBuilder, value: Typed) -> Result<Typed> {
        use Opcode::*;
        let ty = value.ty;
        if !self.functions.contains_key(&ty) {
            let id = out.module.new_id();
            let lanes = Some(out.lanes(ty).1).filter(|&lanes| lanes > 1);
            let lanes = lanes.map(|lanes| format!("v{lanes}")).unwrap_or_default();
            let name = format!("{BYTE_SWAP}{lanes}i{}", out.bits(ty));
            set_name(out, id, name.as_bytes());
            // Khronos's reader drops the body, and then needs the linkage of a declaration.
            set_linkage(out, id, name.as_bytes(), Linkage::LLVMExternalLinkage, true)?;
            let caller = std::mem::take(&mut out.code);
            let signature = out.ty(Kind::Other(TypeFunction, [ty, ty].into()))?;
            out.statement(Opcode::Function, &[ty, id, 0, signature])?;
            let (parameter, label) = (out.op(FunctionParameter, ty, &[])?, out.module.new_id());
            out.statement(Label, &[label])?;
            let swapped = swap_bytes(out, parameter)?;
            out.statement(ReturnValue, &[swapped.id])?;
            out.statement(FunctionEnd, &[])?;
            self.pending.0.extend(std::mem::replace(&mut out.code, caller).0);
            self.functions.insert(ty, id);
        }
        out.op(FunctionCall, ty, &[self.functions[&ty], value.id])
    }

    /// Takes the definitions that are new since the last time. They go after their first caller.
    pub fn take_definitions(&mut self) -> Section {
        std::mem::take(&mut self.pending)
    }
}

/// Swaps the bytes of an integer in place, with no call.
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
    let merge = |all, &(part, _): &_| join_disjoint(out, all, part);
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
    join_disjoint(out, kept, entered)
}

/// Combines two integers that have no set bit in common.
///
/// NVIDIA's Vulkan driver miscompiles an `or` that swaps the bytes of 16 bits, but not a sum.
fn join_disjoint(out: &mut TypedBuilder, a: Typed, b: Typed) -> Result<Typed> {
    let is_at_risk = out.convention == Convention::Shader && out.bits(a.ty) == 16;
    out.binary(if is_at_risk { Opcode::IAdd } else { Opcode::BitwiseOr }, a, b)
}
