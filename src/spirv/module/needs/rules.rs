//! The needs that depend on an instruction's types or constants, which the grammar cannot state.

use khronos::{Capability, Dim, ExecutionMode, GroupOperation, Scope, StorageClass};

use super::{Instruction, Need, Survey};
use crate::spirv::Version;
use crate::spirv::words::{Id, Opcode, string_of};

impl<'w> Survey<'w> {
    pub(super) fn apply_rules(&mut self) {
        use Opcode::*;
        use khronos::Capability;
        let current = self.current;
        let result_type = self.definition(current.ty);
        match current.opcode {
            TypeInt if current.operand(0) == 64 => self.need(Capability::Int64),
            TypeFloat if current.operand(0) == 64 => self.need(Capability::Float64),
            TypeVector if current.operand(1) > 4 => self.need(Capability::Vector16),
            TypeImage => self.image_type(),
            TypeCooperativeMatrixKHR if self.is_bfloat(current.operand(0)) => {
                self.need(Capability::BFloat16CooperativeMatrixKHR);
            }
            Dot if self.is_bfloat(current.ty) => self.need(Capability::BFloat16DotProductKHR),
            ExtInstImport if string_of(current.operands).starts_with("NonSemantic.") => {
                self.need(Need::Extension(vec!["SPV_KHR_non_semantic_info"]));
            }
            ExecutionMode | ExecutionModeId => self.execution_mode(),
            Variable if current.operands.len() > 1 && self.is_shared(result_type) => {
                self.need_feature("shaderZeroInitializeWorkgroupMemory");
            }
            SpecConstantOp if current.operand(0) == UConvert as u32 => self.need_version(4),
            Select if self.selects_whole(result_type) => self.need_version(4),
            Select | Phi | PtrAccessChain | FunctionCall | Load | ConstantNull
                if result_type.opcode == TypePointer =>
            {
                self.variable_pointer(result_type);
            }
            FunctionParameter if class_of(result_type) == Some(StorageClass::StorageBuffer) => {
                self.variable_pointer(result_type);
            }
            PtrEqual | PtrNotEqual | PtrDiff => {
                self.variable_pointer(self.type_of(current.operand(0)));
            }
            ImageRead => self.image_access(Capability::StorageImageReadWithoutFormat),
            ImageWrite => self.image_access(Capability::StorageImageWriteWithoutFormat),
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.dot_product(),
            AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => self.atomic(),
            GroupNonUniformRotateKHR => self.subgroup(),
            opcode if is_among(opcode, AtomicLoad, AtomicXor) => self.atomic(),
            opcode if is_among(opcode, GroupNonUniformElect, GroupNonUniformQuadSwap) => {
                self.subgroup();
            }
            _ => {}
        }
    }

    fn need_version(&mut self, minor: u8) {
        self.need(Need::Version(Version(minor)));
    }

    fn need_feature(&mut self, name: impl Into<String>) {
        self.need(Need::Feature(name.into()));
    }

    fn lane(&self, ty: Instruction<'w>) -> Instruction<'w> {
        if ty.opcode == Opcode::TypeVector { self.definition(ty.operand(0)) } else { ty }
    }

    fn is_bfloat(&self, ty: Id) -> bool {
        let ty = self.definition(ty);
        ty.opcode == Opcode::TypeFloat
            && ty.operands == [16, khronos::FPEncoding::BFloat16KHR as u32]
    }

    fn is_shared(&self, pointer_type: Instruction) -> bool {
        class_of(pointer_type) == Some(StorageClass::Workgroup)
    }

    /// Whether one condition chooses between two composites.
    fn selects_whole(&self, result_type: Instruction) -> bool {
        use Opcode::*;
        matches!(result_type.opcode, TypeVector | TypeMatrix | TypeArray | TypeStruct)
            && self.type_of(self.current.operand(0)).opcode == TypeBool
    }

    /// For a pointer whose variable is not evident from where it is made.
    fn variable_pointer(&mut self, ty: Instruction) {
        match class_of(ty) {
            Some(StorageClass::PhysicalStorageBuffer) => {}
            Some(StorageClass::StorageBuffer) => self.need(Capability::VariablePointersStorageBuffer),
            Some(StorageClass::Workgroup) => self.need(Capability::VariablePointers),
            _ => self.need(Need::Forbidden(
                "a pointer that is chosen at run time, unless it is to a buffer or to shared memory",
            )),
        }
    }

    fn execution_mode(&mut self) {
        use ExecutionMode::*;
        let stem = match ExecutionMode::from_u32(self.current.operand(1)) {
            Some(LocalSizeId) => return self.need_feature("maintenance4"),
            Some(
                mode @ (DenormPreserve
                | DenormFlushToZero
                | SignedZeroInfNanPreserve
                | RoundingModeRTE
                | RoundingModeRTZ),
            ) => format!("shader{mode:?}"),
            _ => return,
        };
        self.need_feature(format!("{stem}Float{}", self.current.operand(2)));
    }

    pub(super) fn scope(&mut self, id: Id) {
        match self.constant(id).and_then(Scope::from_u32) {
            Some(Scope::Device) => self.need(Need::DeviceScope),
            Some(Scope::QueueFamily) => self.need(Capability::VulkanMemoryModel),
            Some(Scope::Subgroup) => self.need_version(3),
            // VUID-StandaloneSpirv-None-04638
            Some(Scope::CrossDevice) => self.need(Need::Forbidden("the scope CrossDevice")),
            _ => {}
        }
    }

    /// Vulkan has a feature for each kind of atomic, width and memory.
    fn atomic(&mut self) {
        use Capability::*;
        let pointer = self.type_of(self.current.operand(0));
        let number = self.definition(pointer.operand(1));
        let memory = match class_of(pointer) {
            Some(StorageClass::Workgroup) => "Shared",
            Some(StorageClass::Image) => "Image",
            // VUID-StandaloneSpirv-None-04686
            Some(StorageClass::Function | StorageClass::Private) => {
                return self.need(Need::Forbidden("an atomic on an invocation's own memory"));
            }
            _ => "Buffer",
        };
        let bits = number.operand(0);
        if number.opcode == Opcode::TypeInt {
            if bits == 64 {
                self.need(Int64Atomics);
                self.need_feature(format!("shader{memory}Int64Atomics"));
            } else if bits < 32 {
                self.need(Need::Forbidden("an atomic on an integer of 8 or 16 bits"));
            }
            return;
        }
        let (kind, by_width) = match self.current.opcode {
            Opcode::AtomicFAddEXT => {
                self.need(Need::Extension(vec!["SPV_EXT_shader_atomic_float_add"]));
                ("AtomicAdd", [AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT])
            }
            Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT => (
                "AtomicMinMax",
                [AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT],
            ),
            _ => ("Atomics", [Shader; 3]),
        };
        self.need(by_width[(bits as usize / 32).min(2)]);
        self.need_feature(format!("shader{memory}Float{bits}{kind}"));
    }

    fn dot_product(&mut self) {
        let input = self.type_of(self.current.operand(0));
        let any: &[_] = match (input.opcode, self.lane(input).operand(0), input.operand(1)) {
            (Opcode::TypeInt, ..) => &[Capability::DotProductInput4x8BitPacked],
            (_, 8, 4) => &[Capability::DotProductInput4x8Bit, Capability::DotProductInputAll],
            _ => &[Capability::DotProductInputAll],
        };
        self.need(Need::Capability(any.into()));
    }

    fn subgroup(&mut self) {
        use Opcode::*;
        use khronos::Capability;
        let current = self.current;
        let ty = match current.opcode {
            GroupNonUniformAllEqual => self.type_of(current.operand(1)),
            _ => self.definition(current.ty),
        };
        let lane = self.lane(ty);
        // VUID-RuntimeSpirv-None-06275
        if matches!((lane.opcode, lane.operand(0)), (TypeInt, 8 | 16 | 64) | (TypeFloat, 16)) {
            self.need_feature("shaderSubgroupExtendedTypes");
        }
        match current.opcode {
            GroupNonUniformRotateKHR if current.operands.len() > 3 => {
                self.need_feature("shaderSubgroupRotateClustered");
            }
            GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast
                if !self.definition(current.operand(2)).opcode.is_constant() =>
            {
                self.need_version(5);
                self.need_feature("subgroupBroadcastDynamicId");
            }
            // The grammar offers these a choice, which only their group operation settles.
            opcode if is_among(opcode, GroupNonUniformIAdd, GroupNonUniformLogicalXor) => {
                if current.operand(1) <= GroupOperation::ExclusiveScan as u32 {
                    self.need(Capability::GroupNonUniformArithmetic);
                }
            }
            _ => {}
        }
    }

    fn image_type(&mut self) {
        use Capability::*;
        let &[texel, dim, _, arrayed, multisampled, sampled, ..] = self.current.operands else {
            return;
        };
        let (is_arrayed, is_storage) = (arrayed == 1, sampled == 2);
        match (Dim::from_u32(dim), is_storage) {
            (Some(Dim::Dim1D), true) => self.need(Image1D),
            (Some(Dim::DimBuffer), true) => self.need(ImageBuffer),
            (Some(Dim::DimCube), true) if is_arrayed => self.need(ImageCubeArray),
            (Some(Dim::DimCube), false) if is_arrayed => self.need(SampledCubeArray),
            _ => {}
        }
        if multisampled == 1 && is_storage {
            self.need(StorageImageMultisample);
            if is_arrayed {
                self.need(ImageMSArray);
            }
        }
        let texel = self.definition(texel);
        if texel.opcode == Opcode::TypeInt && texel.operand(0) == 64 {
            self.need(Int64ImageEXT);
        }
    }

    fn image_access(&mut self, without_format: Capability) {
        if self.type_of(self.current.operand(0)).operand(6) == khronos::ImageFormat::Unknown as u32
        {
            self.need(without_format);
        }
    }
}

fn is_among(opcode: Opcode, first: Opcode, last: Opcode) -> bool {
    (first as u32..=last as u32).contains(&(opcode as u32))
}

fn class_of(ty: Instruction) -> Option<StorageClass> {
    StorageClass::from_u32(ty.operand(0)).filter(|_| ty.opcode == Opcode::TypePointer)
}
