//! Passes on the flags that permit optimisations: `nsw`, `nuw`, the fast-math flags and
//! `nofpclass`.
//!
//! To drop one is always correct, so each is kept only where the module's version or extensions
//! have a decoration for it.

use khronos::{Decoration, FPFastMathMode};

use super::legality::{is_split, odd_width};
use super::opcodes::binary_opcodes;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, TypeKind};
use crate::spirv::module::{Kind, Typed, TypedBuilder};

/// Decorates the value that an instruction became with that instruction's flags.
pub fn decorate_with_flags(
    out: &mut TypedBuilder,
    instruction: Instruction,
    emitted: Typed,
) -> Result {
    let is_plain = matches!(out.lane_kind(emitted.ty), Kind::Int(_) | Kind::Float(_));
    if !is_plain || is_split(out, instruction.value().ty()) {
        return Ok(());
    }
    let wraps = [Decoration::NoSignedWrap, Decoration::NoUnsignedWrap];
    for (decoration, is_promised) in wraps.into_iter().zip(instruction.no_wraps()) {
        if is_promised
            && odd_width(instruction.value()).is_none()
            && out.permits("SPV_KHR_no_integer_wrap_decoration")
        {
            out.decorate(emitted.id, decoration, &[])?;
        }
    }
    // LLVM's `nnan`, `ninf`, `nsz` and `arcp`, in bits 1 to 4, are SPIR-V's bits 0 to 3. All seven
    // of LLVM's flags together are `fast`.
    let mode = match instruction.fast_math_flags() {
        0x7f => FPFastMathMode::FAST.bits(),
        flags => flags >> 1 & 0xf | excluded_classes(instruction).bits(),
    };
    let is_arithmetic = binary_opcodes(instruction.operation()).is_some();
    // A call to the library can have this decoration only from SPIR-V 1.6.
    if mode != 0 && (is_arithmetic || out.is_last_ext_inst(emitted) && out.may_use(6)) {
        out.decorate(emitted.id, Decoration::FPFastMathMode, &[mode])?;
    }
    Ok(())
}

/// Returns `NotNaN` and `NotInf` where `nofpclass` rules out those values for both a callee's
/// result and its float parameters.
fn excluded_classes(call: Instruction) -> FPFastMathMode {
    // These are masks of LangRef's floating-point classes, as `llvm.is.fpclass` numbers them.
    const NANS: u64 = 0x3;
    const INFINITIES: u64 = 0x204;
    let mut mode = FPFastMathMode::NONE;
    if let Some(callee) = call.callee() {
        let floats = (callee.parameters().enumerate())
            .filter(|(_, it)| {
                it.ty() == callee.result_type() || matches!(it.ty().kind(), TypeKind::Float(_))
            })
            .map(|(number, _)| callee.parameter_attributes(number));
        let all = floats.chain([callee.result_attributes()]);
        let excluded = all.fold(u64::MAX, |all, one| all & one.number("nofpclass").unwrap_or(0));
        mode.set(FPFastMathMode::NOT_NAN, excluded & NANS == NANS);
        mode.set(FPFastMathMode::NOT_INF, excluded & INFINITIES == INFINITIES);
    }
    mode
}
