//! What Vulkan promises of every device, and what a device must enable to take a module.

use super::{Capability, Declaration, Extension, Version};

/// The `#spirv.vce` that every device of this Vulkan version has.
pub fn baseline(name: &str) -> Option<String> {
    let minor = match name {
        "vulkan1.1" => 3,
        "vulkan1.2" => 5,
        "vulkan1.3" => 6,
        _ => return None,
    };
    Some(format!("#spirv.vce<{}, [Shader, GroupNonUniform], []>", Version(minor)))
}

impl Declaration {
    pub fn vulkan_version(&self) -> &'static str {
        match self.version.0 {
            0 => "1.0",
            1..=3 => "1.1",
            4 | 5 => "1.2",
            _ => "1.3",
        }
    }

    pub fn device_extensions(&self) -> Vec<&'static str> {
        let names = self.extensions.iter().filter_map(|extension| {
            Some(match extension {
                Extension::SPV_KHR_storage_buffer_storage_class => {
                    "VK_KHR_storage_buffer_storage_class"
                }
                Extension::SPV_KHR_variable_pointers => "VK_KHR_variable_pointers",
                Extension::SPV_KHR_16bit_storage => "VK_KHR_16bit_storage",
                Extension::SPV_KHR_8bit_storage => "VK_KHR_8bit_storage",
                Extension::SPV_EXT_shader_atomic_float_add => "VK_EXT_shader_atomic_float",
                Extension::SPV_KHR_integer_dot_product => "VK_KHR_shader_integer_dot_product",
                Extension::SPV_EXT_shader_atomic_float16_add => "VK_EXT_shader_atomic_float2",
                Extension::SPV_KHR_shader_ballot => "VK_EXT_shader_subgroup_ballot",
                Extension::SPV_KHR_subgroup_rotate => "VK_KHR_shader_subgroup_rotate",
                Extension::SPV_KHR_expect_assume => "VK_KHR_shader_expect_assume",
                Extension::SPV_KHR_physical_storage_buffer => "VK_KHR_buffer_device_address",
                Extension::SPV_EXT_physical_storage_buffer => "VK_EXT_buffer_device_address",
                Extension::SPV_KHR_float_controls => "VK_KHR_shader_float_controls",
                Extension::SPV_KHR_bfloat16 => "VK_KHR_shader_bfloat16",
                _ => return None,
            })
        });
        names.collect()
    }
}

impl Capability {
    /// None if a compute shader with GLSL's memory model cannot have it. Otherwise the device
    /// feature behind it, if any, where it is used on workgroup memory or on other memory.
    pub fn in_vulkan(self, in_workgroup: bool) -> Option<Option<&'static str>> {
        Some(Some(match (self, in_workgroup) {
            (
                Self::Shader
                | Self::Matrix
                | Self::SignedZeroInfNanPreserve
                | Self::GroupNonUniform
                | Self::GroupNonUniformArithmetic
                | Self::GroupNonUniformBallot
                | Self::GroupNonUniformClustered
                | Self::GroupNonUniformQuad
                | Self::GroupNonUniformShuffle
                | Self::GroupNonUniformShuffleRelative
                | Self::GroupNonUniformVote
                | Self::SubgroupBallotKHR,
                _,
            ) => return Some(None),
            (Self::Int8, _) => "shaderInt8",
            (Self::Int16, _) => "shaderInt16",
            (Self::Int64, _) => "shaderInt64",
            (Self::Float16, _) => "shaderFloat16",
            (Self::Float64, _) => "shaderFloat64",
            (Self::StorageBuffer8BitAccess, _) => "storageBuffer8BitAccess",
            (Self::StorageBuffer16BitAccess, _) => "storageBuffer16BitAccess",
            (Self::UniformAndStorageBuffer8BitAccess, _) => "uniformAndStorageBuffer8BitAccess",
            (Self::StorageUniform16, _) => "uniformAndStorageBuffer16BitAccess",
            (Self::StoragePushConstant8, _) => "storagePushConstant8",
            (Self::StoragePushConstant16, _) => "storagePushConstant16",
            (
                Self::DotProduct
                | Self::DotProductInput4x8Bit
                | Self::DotProductInput4x8BitPacked
                | Self::DotProductInputAll,
                _,
            ) => "shaderIntegerDotProduct",
            (Self::BFloat16TypeKHR, _) => "shaderBFloat16Type",
            (Self::GroupNonUniformRotateKHR, _) => "shaderSubgroupRotate",
            (Self::ExpectAssumeKHR, _) => "shaderExpectAssume",
            (Self::PhysicalStorageBufferAddresses, _) => "bufferDeviceAddress",
            (Self::AtomicFloat16AddEXT, false) => "shaderBufferFloat16AtomicAdd",
            (Self::AtomicFloat16AddEXT, true) => "shaderSharedFloat16AtomicAdd",
            (Self::Int64Atomics, false) => "shaderBufferInt64Atomics",
            (Self::Int64Atomics, true) => "shaderSharedInt64Atomics",
            (Self::AtomicFloat32AddEXT, false) => "shaderBufferFloat32AtomicAdd",
            (Self::AtomicFloat32AddEXT, true) => "shaderSharedFloat32AtomicAdd",
            (Self::AtomicFloat64AddEXT, false) => "shaderBufferFloat64AtomicAdd",
            (Self::AtomicFloat64AddEXT, true) => "shaderSharedFloat64AtomicAdd",
            _ => return None,
        }))
    }
}
