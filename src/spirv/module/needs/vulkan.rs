//! The needs that only a module for Vulkan has: the rules of logical addressing and of images, and
//! the device features that no capability implies.
//!
//! One capability often covers several features. `Int64Atomics` is enabled by either
//! `shaderBufferInt64Atomics` or `shaderSharedInt64Atomics`, for example, and only the pointer's
//! storage class tells which the application must enable. The VUIDs are those of the Vulkan
//! specification's "SPIR-V Environment" appendix.

use khronos::{Capability, Dim, ExecutionMode, ImageFormat, Scope, StorageClass};

use super::context::{Context, Instruction};
use super::need::{Environment, Need};
use crate::spirv::purity::is_atomic;
use crate::spirv::words::{Id, Opcode, string_words};

/// The `Sampled` operand of an `OpTypeImage` that is read and written with no sampler.
const STORAGE_IMAGE: u32 = 2;

/// The most members that a struct may have (SPIR-V specification, "Universal Limits").
const MAX_MEMBERS: usize = 16_383;

/// Adds the needs of the current instruction.
pub fn apply(cx: &mut Context) {
    use Opcode::*;
    use khronos::Capability;
    let current = cx.current;
    let class = class_of(cx.definition(current.ty));
    match current.opcode {
        TypeImage => image_type(cx),
        TypeCooperativeMatrixKHR if cx.environment == Environment::VulkanKernel => {
            // The order decides the error for a target that has neither capability. It should name
            // `CooperativeMatrixKHR`, because adding that to a target brings the memory model too.
            cx.need(Capability::CooperativeMatrixKHR);
            cx.need(Capability::VulkanMemoryModel);
            cx.need(Need::FullSubgroups);
        }
        ExtInstImport if is_opencl_std(current.operands) => {
            forbid(cx, "OpenCL's functions; use those of spirv.GL or math");
        }
        TypeStruct if current.operands.len() > MAX_MEMBERS => {
            forbid(cx, "a struct, or a function's results, of more than 16,383 values");
        }
        Undef if class.is_some_and(|it| it != StorageClass::PhysicalStorageBuffer) => {
            forbid(cx, "a pointer that is undefined");
        }
        Kill | TerminateInvocation => forbid(cx, "a kernel to discard, as it has no fragment"),
        // See VUID-RuntimeSpirv-apiVersion-07955 and VUID-RuntimeSpirv-apiVersion-07954.
        ImageRead => image_access(cx, Capability::StorageImageReadWithoutFormat),
        ImageWrite => image_access(cx, Capability::StorageImageWriteWithoutFormat),
        ExecutionMode | ExecutionModeId => execution_mode(cx),
        // A second operand is an initializer. See
        // VUID-RuntimeSpirv-shaderZeroInitializeWorkgroupMemory-06372.
        Variable if current.operands.len() > 1 && class == Some(StorageClass::Workgroup) => {
            need_feature(cx, "shaderZeroInitializeWorkgroupMemory");
        }
        // A shader's `OpSpecConstantOp` can be an `OpUConvert` only from SPIR-V 1.4.
        SpecConstantOp if current.operand(0) == UConvert as u32 => cx.need_version(4),
        Select | Phi | PtrAccessChain | FunctionCall | Load | ConstantNull => {
            variable_pointer(cx, class);
        }
        FunctionParameter if class == Some(StorageClass::StorageBuffer) => {
            variable_pointer(cx, class);
        }
        PtrEqual | PtrNotEqual | PtrDiff => {
            variable_pointer(cx, class_of(cx.type_of(current.operand(0))));
        }
        GroupNonUniformRotateKHR => subgroup_features(cx),
        _ if current.is_among(GroupNonUniformElect, GroupNonUniformQuadSwap) => {
            subgroup_features(cx);
        }
        _ if is_atomic(current.opcode) => atomic_feature(cx),
        _ => {}
    }
}

fn need_feature(cx: &mut Context, name: impl Into<String>) {
    cx.need(Need::Feature(name.into()));
}

/// Rejects a kernel for using `what`. A shader from `llc` is let through, as upstream lets it.
fn forbid(cx: &mut Context, what: &'static str) {
    if cx.environment == Environment::VulkanKernel {
        cx.need(Need::Forbidden(what));
    }
}

/// Adds the needs of a pointer into `class` that is chosen at run time (SPIR-V specification,
/// "Universal Validation Rules"; VUID-StandaloneSpirv-Base-07651 and
/// VUID-StandaloneSpirv-Base-07652). `class` is `None` if the value is not a pointer.
fn variable_pointer(cx: &mut Context, class: Option<StorageClass>) {
    match class {
        None | Some(StorageClass::PhysicalStorageBuffer) => {}
        Some(StorageClass::StorageBuffer) => cx.need(Capability::VariablePointersStorageBuffer),
        Some(StorageClass::Workgroup) => cx.need(Capability::VariablePointers),
        Some(_) => forbid(
            cx,
            "a pointer that is chosen at run time, unless it is to a buffer or to shared memory",
        ),
    }
}

/// Adds the feature for `LocalSizeId` (VUID-RuntimeSpirv-LocalSizeId-06434), or the property for a
/// float control in one width (VUID-RuntimeSpirv-shaderDenormPreserveFloat16-06296 and those after
/// it).
fn execution_mode(cx: &mut Context) {
    use ExecutionMode::*;
    match ExecutionMode::from_u32(cx.current.operand(1)) {
        Some(LocalSizeId) => need_feature(cx, "maintenance4"),
        Some(mode) if (DenormPreserve..=RoundingModeRTZ).contains(&mode) => {
            need_feature(cx, format!("shader{mode:?}Float{}", cx.current.operand(2)));
        }
        _ => {}
    }
}

/// Adds the needs of the scope that is the constant `id`.
pub fn scope(cx: &mut Context, id: Id) {
    match cx.constant(id).and_then(Scope::from_u32) {
        Some(Scope::Device) => cx.need(Need::DeviceScope),
        // See VUID-RuntimeSpirv-vulkanMemoryModel-06266.
        Some(Scope::QueueFamily) => cx.need(Capability::VulkanMemoryModel),
        Some(Scope::Subgroup) => cx.need_version(3),
        // VUID-StandaloneSpirv-None-04638 lists the memory scopes that are allowed.
        Some(Scope::CrossDevice) => forbid(cx, "the scope CrossDevice"),
        _ => {}
    }
}

/// Adds the feature for an atomic instruction. There is one for each operation, type and kind of
/// memory (VUID-RuntimeSpirv-None-06278 and VUID-RuntimeSpirv-None-06279 for integers, and
/// VUID-RuntimeSpirv-None-06284 and those after it for floats).
fn atomic_feature(cx: &mut Context) {
    let pointer = cx.type_of(cx.current.operand(0));
    let pointee = cx.definition(pointer.operand(1));
    let memory = match class_of(pointer) {
        Some(StorageClass::Workgroup) => "Shared",
        Some(StorageClass::Image) => "Image",
        // VUID-StandaloneSpirv-None-04686 lists the storage classes that are allowed.
        Some(StorageClass::Function | StorageClass::Private) => {
            return forbid(cx, "an atomic on an invocation's own memory");
        }
        _ => "Buffer",
    };
    let kind = match cx.current.opcode {
        Opcode::AtomicFAddEXT => "AtomicAdd",
        Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT => "AtomicMinMax",
        _ => "Atomics",
    };
    match (pointee.opcode, pointee.operand(0)) {
        (Opcode::TypeInt, 32) => {}
        (Opcode::TypeInt, 64) => need_feature(cx, format!("shader{memory}Int64Atomics")),
        (Opcode::TypeInt, _) => forbid(cx, "an atomic on an integer of 8 or 16 bits"),
        (_, bits) => need_feature(cx, format!("shader{memory}Float{bits}{kind}")),
    }
}

/// Adds the features for a subgroup instruction's type and operands.
fn subgroup_features(cx: &mut Context) {
    use Opcode::*;
    let current = cx.current;
    let lane = cx.lane(match current.opcode {
        GroupNonUniformAllEqual => cx.type_of(current.operand(1)),
        _ => cx.definition(current.ty),
    });
    // See VUID-RuntimeSpirv-None-06275.
    if matches!((lane.opcode, lane.operand(0)), (TypeInt, 8 | 16 | 64) | (TypeFloat, 16)) {
        need_feature(cx, "shaderSubgroupExtendedTypes");
    }
    match current.opcode {
        // A fourth operand is a cluster size. See
        // VUID-RuntimeSpirv-shaderSubgroupRotateClustered-09566.
        GroupNonUniformRotateKHR if current.operands.len() > 3 => {
            need_feature(cx, "shaderSubgroupRotateClustered");
        }
        // See VUID-RuntimeSpirv-subgroupBroadcastDynamicId-06276 and -06277.
        GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast if cx.has_dynamic_lane() => {
            need_feature(cx, "subgroupBroadcastDynamicId");
        }
        _ => {}
    }
}

/// Adds the capabilities for an image type. The grammar gives each `Dim` only its capability for
/// sampled images, and storage images have others.
fn image_type(cx: &mut Context) {
    use Capability::*;
    let &[texel, dim, _, arrayed, multisampled, sampled, ..] = cx.current.operands else {
        return;
    };
    let texel = cx.definition(texel);
    if texel.opcode == Opcode::TypeInt && texel.operand(0) == 64 {
        cx.need(Int64ImageEXT);
    }
    let is_storage = sampled == STORAGE_IMAGE;
    let by_use = |if_sampled, if_storage| if is_storage { if_storage } else { if_sampled };
    match Dim::from_u32(dim) {
        Some(Dim::Dim1D) => cx.need(by_use(Sampled1D, Image1D)),
        Some(Dim::DimCube) if arrayed == 1 => cx.need(by_use(SampledCubeArray, ImageCubeArray)),
        Some(Dim::DimRect) => cx.need(by_use(SampledRect, ImageRect)),
        Some(Dim::DimBuffer) => cx.need(by_use(SampledBuffer, ImageBuffer)),
        Some(Dim::DimSubpassData) => return cx.need(InputAttachment),
        _ => {}
    }
    if is_storage && multisampled == 1 {
        cx.need(StorageImageMultisample);
        if arrayed == 1 {
            cx.need(ImageMSArray);
        }
    }
}

/// Adds the capability `without_format` if the image that is accessed has no declared format.
fn image_access(cx: &mut Context, without_format: Capability) {
    if cx.type_of(cx.current.operand(0)).operand(6) == ImageFormat::Unknown as u32 {
        cx.need(without_format);
    }
}

fn is_opencl_std(name: &[u32]) -> bool {
    string_words(b"OpenCL.std").is_ok_and(|words| words == name)
}

/// Returns the storage class of `ty`, if it is a pointer type.
fn class_of(ty: Instruction) -> Option<StorageClass> {
    (ty.opcode == Opcode::TypePointer).then(|| StorageClass::from_u32(ty.operand(0)))?
}
