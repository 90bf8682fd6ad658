//! The functions that say what a specialized size is, written as specialization constants.

use khronos::{BuiltIn, Decoration};

use super::instructions::{Kind, Special};
use super::{Blame, Writer, Written, literals};
use crate::binary::notation::{SIZE, WORKGROUP_SIZE};
use crate::mlir::{Failure, Op, ops};
use crate::spirv::grammar::Code;
use crate::spirv::words::{Id, Opcode};
use crate::spirv::{self, Scalar};

pub fn is_size_function(op: Op) -> bool {
    op.has_discardable_attributes()
        && op.is_function()
        && [SIZE, WORKGROUP_SIZE].iter().any(|mark| op.attribute(mark).is_some())
}

fn stand_in(function: Op) -> Written<Option<u32>> {
    match function.attribute(SIZE).map(literals).transpose()?.as_deref() {
        None => Ok(None),
        Some(&[number]) => Ok(Some(number)),
        Some(_) => Err(untyped!("its {SIZE} must be one integer")),
    }
}

impl<'c> Writer<'_, 'c> {
    /// The constant that a length, a matrix's size or a mode's operand refers to.
    pub(super) fn size_id(&mut self, number: u32) -> Written<Id> {
        match self.sizes.get(&number) {
            None => Ok(self.out.module.word_constant(number)?),
            Some(id) => id.ok_or_else(|| {
                untyped!("it uses the size {number} before the function whose {SIZE} that is")
            }),
        }
    }

    /// It must come before any other type is declared.
    pub(super) fn size_functions(&mut self, functions: &[Op<'c>]) -> Result<(), Failure> {
        for &function in functions {
            if let Some(number) = stand_in(function).at(function)?
                && self.sizes.insert(number, None).is_some()
            {
                return Err(untyped!("another function has the {SIZE} {number}")).at(function);
            }
        }
        let mut has_workgroup_size = false;
        for &function in functions {
            let id = self.returned_constant(function)?;
            self.sizes.extend(stand_in(function).at(function)?.map(|number| (number, Some(id))));
            if function.attribute(WORKGROUP_SIZE).is_some() {
                if std::mem::replace(&mut has_workgroup_size, true) {
                    return Err(untyped!("another function has {WORKGROUP_SIZE}")).at(function);
                }
                let built_in = [BuiltIn::WorkgroupSize as u32];
                self.out.module.decorate(id, Decoration::BuiltIn as u32, &built_in).at(function)?;
            }
        }
        Ok(())
    }

    fn returned_constant(&mut self, function: Op<'c>) -> Result<Id, Failure> {
        self.body.clear();
        let (inputs, results) = function.signature();
        let is_right = |ty| match function.attribute(SIZE) {
            Some(_) => matches!(ty, spirv::Type::Scalar(Scalar::Int(..))),
            None => matches!(ty, spirv::Type::Vector(Scalar::Int(32, _), 3)),
        };
        let entry = function.blocks().next().filter(|_| {
            inputs.is_empty()
                && matches!(results[..], [ty] if self.context.spirv_type(ty).is_ok_and(is_right))
        });
        for op in entry.iter().flat_map(|block| block.ops()) {
            if op.name() == ops::spirv::RETURN_VALUE {
                return self.value_id(op.operand(0)).at(op);
            }
            let id = self.as_constant(op).at(op)?;
            self.body.values.insert(op.result(), id);
        }
        Err(untyped!(
            "a size's function takes nothing, and returns an integer, or three for {WORKGROUP_SIZE}"
        ))
        .at(function)
    }

    fn as_constant(&mut self, op: Op<'c>) -> Written<Id> {
        const CONSTRUCT: Code = Code::Core(Opcode::CompositeConstruct as u16);
        const MATRIX_LENGTH: Code = Code::Core(Opcode::CooperativeMatrixLengthKHR as u16);
        match self.kinds.of(op) {
            Some(
                kind @ (Kind::Constant
                | Kind::Replicate
                | Kind::Undef
                | Kind::ReferenceOf
                | Kind::SpecConstantOperation),
            ) => self.global_value(op, kind),
            Some(Kind::Regular(info)) if info.code == CONSTRUCT => {
                let (ty, mut parts) = (self.type_id(op.result().ty())?, Vec::new());
                self.operands(op, info, &mut parts)?;
                Ok(self.out.module.constant(Opcode::SpecConstantComposite, ty, &parts)?)
            }
            // A shader's constants have no bitcast, but a sum may have either signedness.
            Some(Kind::Special(_, Special::Bitcast)) if self.changes_only_signedness(op)? => {
                let ty = self.type_id(op.result().ty())?;
                let zero = self.out.module.constant(Opcode::ConstantNull, ty, &[])?;
                let sum = [Opcode::IAdd as u32, self.value_id(op.operand(0))?, zero];
                Ok(self.out.module.constant(Opcode::SpecConstantOp, ty, &sum)?)
            }
            Some(Kind::Regular(info) | Kind::Special(info, _))
                if info.is_spec_constant_op || info.code == MATRIX_LENGTH =>
            {
                self.spec_constant_operation(op)
            }
            _ => Err(untyped!("it computes a size, but no specialization constant can do it")),
        }
    }

    fn changes_only_signedness(&self, cast: Op<'c>) -> Written<bool> {
        let shape = |ty| -> Written<_> {
            Ok(match self.context.spirv_type(ty)? {
                spirv::Type::Scalar(Scalar::Int(bits, _)) => Some((bits, 1)),
                spirv::Type::Vector(Scalar::Int(bits, _), lanes) => Some((bits, lanes)),
                _ => None,
            })
        };
        let from = shape(cast.operand(0).ty())?;
        Ok(from.is_some() && from == shape(cast.result().ty())?)
    }
}
