//! Instructions that a shader does not translate one for one: what HLSL's headers spell out and
//! GLSL.std.450 has one instruction for, and float operations that Vulkan defines more loosely.

use khronos::Decoration;
use khronos::GlslStd450Op::{self, Distance, FaceForward};

use super::Shader;
use super::intrinsics::math::flags_of;
use super::pointers::intrinsic_name;
use super::types::has_long_vector;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, RealPredicate, Value};
use crate::llvm::select::has_odd_width;
use crate::spirv::module::Typed;
use crate::spirv::shader::convert::{Rounding, float_to_float, integer_to_float};
use crate::spirv::shader::{Function, glsl};
use crate::spirv::words::Opcode;

fn made_by(value: Value, operation: Operation) -> Option<Instruction> {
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

/// Whether it is a product that a sum takes, or that sum, and the other allows fusing.
fn is_fusible(instruction: Instruction) -> bool {
    use Operation::*;
    let may_fuse = |other| flags_of(other).may_fuse;
    if instruction.operation() == LLVMFMul {
        let is_sum = |user: &Instruction| matches!(user.operation(), LLVMFAdd | LLVMFSub);
        return instruction.value().users().filter(is_sum).any(may_fuse);
    }
    instruction.operands().filter_map(|it| made_by(it, LLVMFMul)).any(may_fuse)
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
            _ if has_long_vector(last) || has_odd_width(last) => return Ok(None),
            _ => return self.exact_form(last),
        };
        let Some(operands) = operands else { return Ok(None) };
        let operands: Vec<_> =
            operands.into_iter().map(|it| self.operand(it)).collect::<Result<_>>()?;
        let ty = self.select.type_of(last.value())?;
        glsl::call(self.select.out, op, ty, &operands).map(Some)
    }

    /// None if the selector's own instruction means the same.
    fn exact_form(&mut self, instruction: Instruction<'m>) -> Result<Option<Typed>> {
        use Operation::*;
        let (operation, flags) = (instruction.operation(), flags_of(instruction));
        let is_loose = match operation {
            LLVMFRem | LLVMFPTrunc | LLVMSIToFP | LLVMUIToFP => !flags.may_approximate,
            // The selector leaves these free, to be regrouped as well as fused.
            LLVMFAdd | LLVMFSub | LLVMFMul => {
                flags.may_fuse && flags.need_no_contraction(|| is_fusible(instruction))
            }
            _ => false,
        };
        if !is_loose {
            return Ok(None);
        }
        let operands: Vec<_> =
            instruction.operands().map(|it| self.operand(it)).collect::<Result<_>>()?;
        let ty = self.select.type_of(instruction.value())?;
        let out = &mut *self.select.out;
        let opcode = match operation {
            LLVMFRem => return Function::RemF.apply(out, flags, &operands).map(Some),
            LLVMFPTrunc => {
                return float_to_float(out, operands[0], ty, Rounding::NearestEven).map(Some);
            }
            LLVMSIToFP | LLVMUIToFP => {
                return integer_to_float(out, operands[0], ty, operation == LLVMSIToFP).map(Some);
            }
            LLVMFAdd => Opcode::FAdd,
            LLVMFSub => Opcode::FSub,
            _ => Opcode::FMul,
        };
        let made = out.binary(opcode, operands[0], operands[1])?;
        out.decorate(made.id, Decoration::NoContraction, &[]).map(|()| Some(made))
    }
}
