//! The needs that only a module for Vulkan has: the rules of logical addressing and of images, and
//! the device features that no capability names.

use khronos::{Capability, Dim, ExecutionMode, ImageFormat, Scope, StorageClass};

use super::{Environment, Instruction, Need, Survey};
use crate::spirv::words::{Id, Opcode, string_words};

/// `OpTypeImage`'s word for an image that is read and written with no sampler.
const STORAGE_IMAGE: u32 = 2;

/// From "Universal Limits" in the SPIR-V specification.
const MAX_MEMBERS: usize = 16_383;

impl Survey<'_> {
    pub(super) fn apply_vulkan_rules(&mut self) {
        use Opcode::*;
        use khronos::Capability;
        let current = self.current;
        let class = class_of(self.definition(current.ty));
        match current.opcode {
            TypeImage => self.image_type(),
            TypeCooperativeMatrixKHR if self.environment == Environment::VulkanKernel => {
                // In this order, a target with neither is told of the one that brings both.
                self.need(Capability::CooperativeMatrixKHR);
                self.need(Capability::VulkanMemoryModel);
                self.need(Need::FullSubgroups);
            }
            ExtInstImport if is_opencl_std(current.operands) => {
                self.forbid("OpenCL's functions; use those of spirv.GL or math");
            }
            TypeStruct if current.operands.len() > MAX_MEMBERS => {
                self.forbid("a struct, or a function's results, of more than 16,383 values");
            }
            Undef if class.is_some_and(|it| it != StorageClass::PhysicalStorageBuffer) => {
                self.forbid("a pointer that is undefined");
            }
            Kill | TerminateInvocation => self.forbid("a kernel to discard, as it has no fragment"),
            ImageRead => self.image_access(Capability::StorageImageReadWithoutFormat),
            ImageWrite => self.image_access(Capability::StorageImageWriteWithoutFormat),
            ExecutionMode | ExecutionModeId => self.execution_mode(),
            Variable if current.operands.len() > 1 && class == Some(StorageClass::Workgroup) => {
                self.need_feature("shaderZeroInitializeWorkgroupMemory");
            }
            SpecConstantOp if current.operand(0) == UConvert as u32 => self.need_version(4),
            Select | Phi | PtrAccessChain | FunctionCall | Load | ConstantNull => {
                self.variable_pointer(class);
            }
            FunctionParameter if class == Some(StorageClass::StorageBuffer) => {
                self.variable_pointer(class);
            }
            PtrEqual | PtrNotEqual | PtrDiff => {
                self.variable_pointer(class_of(self.type_of(current.operand(0))));
            }
            GroupNonUniformRotateKHR => self.subgroup_features(),
            _ if current.is_among(GroupNonUniformElect, GroupNonUniformQuadSwap) => {
                self.subgroup_features();
            }
            _ if current.is_atomic() => self.atomic_feature(),
            _ => {}
        }
    }

    fn need_feature(&mut self, name: impl Into<String>) {
        self.need(Need::Feature(name.into()));
    }

    fn forbid(&mut self, what: &'static str) {
        if self.environment == Environment::VulkanKernel {
            self.need(Need::Forbidden(what));
        }
    }

    /// For a value whose variable is not evident from where it is made, if it is a pointer.
    fn variable_pointer(&mut self, class: Option<StorageClass>) {
        match class {
            None | Some(StorageClass::PhysicalStorageBuffer) => {}
            Some(StorageClass::StorageBuffer) => self.need(Capability::VariablePointersStorageBuffer),
            Some(StorageClass::Workgroup) => self.need(Capability::VariablePointers),
            Some(_) => self.forbid(
                "a pointer that is chosen at run time, unless it is to a buffer or to shared memory",
            ),
        }
    }

    fn execution_mode(&mut self) {
        use ExecutionMode::*;
        match ExecutionMode::from_u32(self.current.operand(1)) {
            Some(LocalSizeId) => self.need_feature("maintenance4"),
            Some(mode) if (DenormPreserve..=RoundingModeRTZ).contains(&mode) => {
                self.need_feature(format!("shader{mode:?}Float{}", self.current.operand(2)));
            }
            _ => {}
        }
    }

    pub(super) fn scope(&mut self, id: Id) {
        match self.constant(id).and_then(Scope::from_u32) {
            Some(Scope::Device) => self.need(Need::DeviceScope),
            Some(Scope::QueueFamily) => self.need(Capability::VulkanMemoryModel),
            Some(Scope::Subgroup) => self.need_version(3),
            // VUID-StandaloneSpirv-None-04638
            Some(Scope::CrossDevice) => self.forbid("the scope CrossDevice"),
            _ => {}
        }
    }

    /// There is one for each kind of atomic, width and memory.
    fn atomic_feature(&mut self) {
        let pointer = self.type_of(self.current.operand(0));
        let number = self.definition(pointer.operand(1));
        let memory = match class_of(pointer) {
            Some(StorageClass::Workgroup) => "Shared",
            Some(StorageClass::Image) => "Image",
            // VUID-StandaloneSpirv-None-04686
            Some(StorageClass::Function | StorageClass::Private) => {
                return self.forbid("an atomic on an invocation's own memory");
            }
            _ => "Buffer",
        };
        let kind = match self.current.opcode {
            Opcode::AtomicFAddEXT => "AtomicAdd",
            Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT => "AtomicMinMax",
            _ => "Atomics",
        };
        match (number.opcode, number.operand(0)) {
            (Opcode::TypeInt, 32) => {}
            (Opcode::TypeInt, 64) => self.need_feature(format!("shader{memory}Int64Atomics")),
            (Opcode::TypeInt, _) => self.forbid("an atomic on an integer of 8 or 16 bits"),
            (_, bits) => self.need_feature(format!("shader{memory}Float{bits}{kind}")),
        }
    }

    fn subgroup_features(&mut self) {
        use Opcode::*;
        let current = self.current;
        let lane = self.lane(match current.opcode {
            GroupNonUniformAllEqual => self.type_of(current.operand(1)),
            _ => self.definition(current.ty),
        });
        // VUID-RuntimeSpirv-None-06275
        if matches!((lane.opcode, lane.operand(0)), (TypeInt, 8 | 16 | 64) | (TypeFloat, 16)) {
            self.need_feature("shaderSubgroupExtendedTypes");
        }
        match current.opcode {
            GroupNonUniformRotateKHR if current.operands.len() > 3 => {
                self.need_feature("shaderSubgroupRotateClustered");
            }
            GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast if self.has_dynamic_lane() => {
                self.need_feature("subgroupBroadcastDynamicId");
            }
            _ => {}
        }
    }

    /// Stands in for the grammar, which gives each `Dim` only its capability for sampled images.
    fn image_type(&mut self) {
        use Capability::*;
        let &[texel, dim, _, arrayed, multisampled, sampled, ..] = self.current.operands else {
            return;
        };
        let texel = self.definition(texel);
        if texel.opcode == Opcode::TypeInt && texel.operand(0) == 64 {
            self.need(Int64ImageEXT);
        }
        let is_storage = sampled == STORAGE_IMAGE;
        let by_use = |if_sampled, if_storage| if is_storage { if_storage } else { if_sampled };
        match Dim::from_u32(dim) {
            Some(Dim::Dim1D) => self.need(by_use(Sampled1D, Image1D)),
            Some(Dim::DimCube) if arrayed == 1 => {
                self.need(by_use(SampledCubeArray, ImageCubeArray))
            }
            Some(Dim::DimRect) => self.need(by_use(SampledRect, ImageRect)),
            Some(Dim::DimBuffer) => self.need(by_use(SampledBuffer, ImageBuffer)),
            Some(Dim::DimSubpassData) => return self.need(InputAttachment),
            _ => {}
        }
        if is_storage && multisampled == 1 {
            self.need(StorageImageMultisample);
            if arrayed == 1 {
                self.need(ImageMSArray);
            }
        }
    }

    fn image_access(&mut self, without_format: Capability) {
        if self.type_of(self.current.operand(0)).operand(6) == ImageFormat::Unknown as u32 {
            self.need(without_format);
        }
    }
}

fn is_opencl_std(name: &[u32]) -> bool {
    string_words(b"OpenCL.std").is_ok_and(|words| words == name)
}

fn class_of(ty: Instruction) -> Option<StorageClass> {
    (ty.opcode == Opcode::TypePointer).then(|| StorageClass::from_u32(ty.operand(0)))?
}
