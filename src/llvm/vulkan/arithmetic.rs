//! Translates the instructions that only compute: arithmetic, comparisons, casts and moves of
//! lanes.
//!
//! Most of them are left to the selector, which OpenCL shares. This file first tries the forms that
//! are particular to shaders, in [`idioms`], [`byte_swaps`], [`floats`] and [`long_vectors`].

use super::builder::Builder;
use super::types::has_long_vector;
use super::{byte_swaps, floats, idioms, long_vectors};
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation};
use crate::llvm::select::has_odd_width;
use crate::spirv::module::Typed;

/// Translates an instruction that does not touch memory, and returns its result if it has one.
pub fn translate<'m>(
    builder: &mut Builder<'_, 'm>,
    instruction: Instruction<'m>,
) -> Result<Option<Typed>> {
    use Operation::*;
    let special = match instruction.operation() {
        LLVMSelect => idioms::face_forward(builder, instruction)?,
        _ if has_long_vector(instruction) || has_odd_width(instruction) => None,
        LLVMOr | LLVMXor => byte_swaps::translate_as_sum(builder, instruction)?,
        _ => floats::exact_form(builder, instruction)?,
    };
    if special.is_some() { Ok(special) } else { translate_plainly(builder, instruction) }
}

/// Translates an instruction, or a call of an intrinsic, that has no special form in a shader.
pub fn translate_plainly<'m>(
    builder: &mut Builder<'_, 'm>,
    instruction: Instruction<'m>,
) -> Result<Option<Typed>> {
    use Operation::*;
    let moves_member = matches!(instruction.operation(), LLVMExtractValue | LLVMInsertValue);
    if has_long_vector(instruction) && !has_odd_width(instruction) && !moves_member {
        return long_vectors::move_lanes(builder, instruction).map(Some);
    }
    instruction.operands().try_for_each(|operand| builder.pass_to_selector(operand))?;
    builder.select.instruction(instruction)
}
