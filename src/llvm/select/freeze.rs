//! Gives meaning to `freeze`, which SPIR-V lacks.
//!
//! Every use of a frozen value must see the same bits. But each use of an `OpUndef` may see
//! different bits, and a driver that is built on LLVM turns a broken promise such as `NoSignedWrap`
//! into poison again. So the instructions that a `freeze` depends on, which we call *frozen*, are
//! selected so as never to make poison. They take zero for `undef` and `poison`, carry no flags,
//! and mask a shift's count. In a kernel, their conversions from floats also saturate.
//!
//! ```text
//! %s = shl nsw i32 %x, %n             %m = OpBitwiseAnd %n 31
//! %f = freeze i32 %s                  %s = OpShiftLeftLogical %x %m
//! ```

use khronos::Decoration;
use rustc_hash::FxHashSet;

use crate::llvm::Result;
use crate::llvm::ir::{Function, Instruction, Module, Operation, Value};
use crate::spirv::module::{Convention, Typed, TypedBuilder};
use crate::spirv::words::Opcode;
use crate::spirv::words::Opcode::*;

/// Returns each `freeze`, and all that it is computed from within its function. A load ends the
/// search.
pub fn frozen_instructions(module: &Module) -> FxHashSet<Instruction<'_>> {
    let all = module.functions().flat_map(Function::instructions);
    let mut pending = Vec::from_iter(all.filter(|it| it.operation() == Operation::LLVMFreeze));
    let mut frozen = FxHashSet::default();
    while let Some(instruction) = pending.pop() {
        if instruction.operation() != Operation::LLVMLoad && frozen.insert(instruction) {
            pending.extend(instruction.operands().filter_map(Value::as_instruction));
        }
    }
    frozen
}

/// Returns the second operand of a frozen binary instruction, masked into range if that
/// instruction is a shift.
pub fn bound_shift_count(out: &mut TypedBuilder, opcode: Opcode, count: Typed) -> Result<Typed> {
    let bits = u64::from(out.bits(count.ty));
    let is_shift = matches!(opcode, ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic);
    match is_shift && out.known(count).is_none_or(|it| it >= bits) {
        true => out.with_number(BitwiseAnd, count, bits - 1),
        false => Ok(count),
    }
}

/// Makes a frozen conversion from a float to an integer saturate. A shader has no decoration for
/// that.
pub fn saturate_conversion(out: &mut TypedBuilder, opcode: Opcode, converted: Typed) -> Result {
    match matches!(opcode, ConvertFToS | ConvertFToU) && out.convention != Convention::Shader {
        true => out.decorate(converted.id, Decoration::SaturatedConversion, &[]),
        false => Ok(()),
    }
}
