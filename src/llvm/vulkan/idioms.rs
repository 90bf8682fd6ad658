//! Recognises two functions that HLSL's headers spell out, and that GLSL.std.450 has one
//! instruction for.
//!
//! ```text
//! dot(i, n) < 0 ? x : -x       FaceForward x i n
//! length(a - b)                Distance a b
//! ```

use khronos::GlslStd450Op::{self, Distance, FaceForward};

use super::builder::Builder;
use super::calls::intrinsic_name;
use super::types::has_long_vector;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, RealPredicate, Value};
use crate::spirv::module::Typed;
use crate::spirv::shader::glsl;

/// Returns the instruction that defines a value, if it is this operation and has no long vector.
pub fn defined_by(value: Value, operation: Operation) -> Option<Instruction> {
    value.as_instruction().filter(|it| it.operation() == operation && !has_long_vector(*it))
}

/// Translates a `select` that ends a `faceforward`, or returns None for any other.
pub fn face_forward<'m>(
    builder: &mut Builder<'_, 'm>,
    select: Instruction<'m>,
) -> Result<Option<Typed>> {
    face_forward_operands(select).map(|it| emit(builder, FaceForward, select, it)).transpose()
}

/// Translates a call of `llvm.spv.length` on a difference, or returns None for any other.
pub fn distance<'m>(
    builder: &mut Builder<'_, 'm>,
    length: Instruction<'m>,
) -> Result<Option<Typed>> {
    let difference = defined_by(length.operand(0), Operation::LLVMFSub);
    difference.map(|it| emit(builder, Distance, length, it.operands())).transpose()
}

/// Matches `dot(i, n) < 0 ? x : -x`, and returns `x`, `i` and `n`.
fn face_forward_operands(select: Instruction) -> Option<[Value; 3]> {
    use Operation::*;
    let (test, x) = (defined_by(select.operand(0), LLVMFCmp)?, select.operand(1));
    let is_product =
        |it: &Instruction| it.operation() == LLVMFMul || intrinsic_name(*it) == Some("fdot");
    let product = test.operand(0).as_instruction().filter(is_product)?;
    let is_idiom = defined_by(select.operand(2), LLVMFNeg)?.operand(0) == x
        && test.real_predicate() == RealPredicate::LLVMRealOLT
        && test.operand(1).is_zero()
        && test.value().ty().lanes().is_none()
        && product.operand(0).ty() == x.ty();
    is_idiom.then(|| [x, product.operand(0), product.operand(1)])
}

/// Emits `op` in place of the idiom's `last` instruction.
fn emit<'m>(
    builder: &mut Builder<'_, 'm>,
    op: GlslStd450Op,
    last: Instruction<'m>,
    operands: impl IntoIterator<Item = Value<'m>>,
) -> Result<Typed> {
    let (operands, ty) = (builder.operands(operands)?, builder.select.type_of(last.value())?);
    glsl::call(builder.out(), op, ty, &operands)
}
