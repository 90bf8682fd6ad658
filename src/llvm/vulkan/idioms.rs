//! What HLSL's headers spell out, and GLSL.std.450 has one instruction for.

use khronos::GlslStd450Op::{self, Distance, FaceForward};

use super::Shader;
use super::pointers::intrinsic_name;
use super::types::has_long_vector;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, RealPredicate, Value};
use crate::spirv::module::Typed;
use crate::spirv::shader::glsl;

pub fn made_by(value: Value, operation: Operation) -> Option<Instruction> {
    value.as_instruction().filter(|it| it.operation() == operation && !has_long_vector(*it))
}

/// `dot(i, n) < 0 ? x : -x`, as its operands `x`, `i` and `n`.
fn face_forward(select: Instruction) -> Option<[Value; 3]> {
    use Operation::*;
    let (test, kept) = (made_by(select.operand(0), LLVMFCmp)?, select.operand(1));
    let is_product =
        |it: &Instruction| it.operation() == LLVMFMul || intrinsic_name(*it) == Some("fdot");
    let product = test.operand(0).as_instruction().filter(is_product)?;
    let is_idiom = made_by(select.operand(2), LLVMFNeg)?.operand(0) == kept
        && test.real_predicate() == RealPredicate::LLVMRealOLT
        && test.operand(1).is_zero()
        && test.value().ty().lanes().is_none()
        && product.operand(0).ty() == kept.ty();
    is_idiom.then(|| [kept, product.operand(0), product.operand(1)])
}

impl<'m> Shader<'_, 'm> {
    /// None unless it is the last instruction of one.
    pub(super) fn idiom(&mut self, last: Instruction<'m>) -> Result<Option<Typed>> {
        let (op, operands): (GlslStd450Op, Option<Vec<_>>) = match last.operation() {
            Operation::LLVMSelect => (FaceForward, face_forward(last).map(Vec::from)),
            Operation::LLVMCall if intrinsic_name(last) == Some("length") => {
                let difference = made_by(last.operand(0), Operation::LLVMFSub);
                (Distance, difference.map(|it| it.operands().collect()))
            }
            _ => return Ok(None),
        };
        let Some(operands) = operands else { return Ok(None) };
        let operands: Vec<_> =
            operands.into_iter().map(|it| self.operand(it)).collect::<Result<_>>()?;
        let ty = self.select.type_of(last.value())?;
        glsl::call(self.select.out, op, ty, &operands).map(Some)
    }
}
