//! The needs that depend on an instruction's types or constants, which the grammar cannot state.
//! These are SPIR-V's own, and OpenCL's. Vulkan's are in [`super::vulkan`].

use khronos::{AccessQualifier, Capability, GroupOperation};

use super::{Environment, Instruction, Need, Survey};
use crate::spirv::words::{Id, Opcode, string_of};

impl Survey<'_> {
    pub(super) fn apply_rules(&mut self) {
        use Opcode::*;
        use khronos::Capability;
        let current = self.current;
        match current.opcode {
            TypeInt if current.operand(0) == 64 => self.need(Capability::Int64),
            TypeFloat if current.operand(0) == 64 => self.need(Capability::Float64),
            TypeVector => match current.operand(1) {
                2..=4 => {}
                8 | 16 => self.need(Capability::Vector16),
                _ => self.need(Need::Capability(smallvec::smallvec![
                    Capability::LongVectorEXT,
                    Capability::VectorAnyINTEL
                ])),
            },
            TypeCooperativeMatrixKHR if self.is_float8(current.operand(0)) => {
                self.need(Capability::Float8CooperativeMatrixEXT);
            }
            TypeImage if self.environment == Environment::OpenCl => self.opencl_image(),
            TypeCooperativeMatrixKHR if self.is_bfloat(current.operand(0)) => {
                self.need(Capability::BFloat16CooperativeMatrixKHR);
            }
            Dot if self.is_bfloat(current.ty) => self.need(Capability::BFloat16DotProductKHR),
            ExtInstImport if string_of(current.operands).starts_with("NonSemantic.") => {
                self.need(Need::Extension(vec!["SPV_KHR_non_semantic_info"]));
            }
            Select if self.selects_whole() => self.need_version(4),
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.dot_product(),
            GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast if self.has_dynamic_lane() => {
                self.need_version(5);
            }
            // The grammar offers these a choice, which only their group operation settles.
            _ if current.is_among(GroupNonUniformIAdd, GroupNonUniformLogicalXor) => {
                match GroupOperation::from_u32(current.operand(1)) {
                    Some(GroupOperation::ClusteredReduce) => {
                        self.need(Capability::GroupNonUniformClustered);
                    }
                    Some(operation) if operation > GroupOperation::ClusteredReduce => {}
                    _ => self.need(Capability::GroupNonUniformArithmetic),
                }
            }
            _ if current.is_atomic() => self.atomic(),
            _ => {}
        }
    }

    fn is_bfloat(&self, ty: Id) -> bool {
        let (ty, encoding) = (self.definition(ty), khronos::FPEncoding::BFloat16KHR);
        ty.opcode == Opcode::TypeFloat && ty.operands == [16, encoding as u32]
    }

    fn is_float8(&self, ty: Id) -> bool {
        self.definition(ty).opcode == Opcode::TypeFloat && self.definition(ty).operand(0) == 8
    }

    /// Whether one condition chooses between two composites.
    fn selects_whole(&self) -> bool {
        use Opcode::*;
        let ty = self.definition(self.current.ty);
        matches!(ty.opcode, TypeVector | TypeMatrix | TypeArray | TypeStruct)
            && self.type_of(self.current.operand(0)).opcode == TypeBool
    }

    /// Of a broadcast.
    pub(super) fn has_dynamic_lane(&self) -> bool {
        !self.definition(self.current.operand(2)).opcode.is_constant()
    }

    fn atomic(&mut self) {
        use Capability::*;
        let number = match self.current.opcode {
            Opcode::AtomicStore => self.type_of(self.current.operand(3)),
            _ => self.definition(self.current.ty),
        };
        let bits = number.operand(0);
        let by_width = |choices: [Capability; 3]| choices[(bits as usize / 32).min(2)];
        match self.current.opcode {
            Opcode::AtomicFAddEXT => {
                self.need(by_width([
                    AtomicFloat16AddEXT,
                    AtomicFloat32AddEXT,
                    AtomicFloat64AddEXT,
                ]));
                // The extension for f16 adds only a capability to this one.
                if bits == 16 {
                    self.need(Need::Extension(vec!["SPV_EXT_shader_atomic_float_add"]));
                }
            }
            Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT => self.need(by_width([
                AtomicFloat16MinMaxEXT,
                AtomicFloat32MinMaxEXT,
                AtomicFloat64MinMaxEXT,
            ])),
            // Vulkan has a feature for floats instead.
            _ if number.opcode == Opcode::TypeFloat && self.environment != Environment::OpenCl => {}
            _ if bits == 64 => self.need(Int64Atomics),
            _ => {}
        }
    }

    fn dot_product(&mut self) {
        let input = self.type_of(self.current.operand(0));
        let any: &[_] = match (input.opcode, self.lane(input).operand(0), input.operand(1)) {
            (Opcode::TypeInt, ..) => &[Capability::DotProductInput4x8BitPacked],
            (_, 8, 4) => &[Capability::DotProductInput4x8Bit, Capability::DotProductInputAll],
            _ => &[Capability::DotProductInputAll],
        };
        self.need(Capability::DotProduct);
        self.need(Need::Capability(any.into()));
    }

    fn opencl_image(&mut self) {
        self.need(Capability::ImageBasic);
        if self.current.operand(7) == AccessQualifier::ReadWrite as u32 {
            self.need(Capability::ImageReadWrite);
        }
    }
}

impl Instruction<'_> {
    pub(super) fn is_among(&self, first: Opcode, last: Opcode) -> bool {
        (first..=last).contains(&self.opcode)
    }

    pub(super) fn is_atomic(&self) -> bool {
        use Opcode::*;
        self.is_among(AtomicLoad, AtomicXor)
            || matches!(self.opcode, AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT)
    }
}
