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
                Extension::SPV_KHR_cooperative_matrix => "VK_KHR_cooperative_matrix",
                _ => return None,
            })
        });
        names.collect()
    }
}

impl Capability {
    /// The device feature behind this capability, where it is used on workgroup memory or on other memory.
    pub fn device_feature(self, in_workgroup: bool) -> Option<&'static str> {
        Some(match (self, in_workgroup) {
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
            (Self::DotProduct, _) => "shaderIntegerDotProduct",
            (Self::CooperativeMatrixKHR, _) => "cooperativeMatrix",
            (Self::Int64Atomics, false) => "shaderBufferInt64Atomics",
            (Self::Int64Atomics, true) => "shaderSharedInt64Atomics",
            (Self::AtomicFloat32AddEXT, false) => "shaderBufferFloat32AtomicAdd",
            (Self::AtomicFloat32AddEXT, true) => "shaderSharedFloat32AtomicAdd",
            (Self::AtomicFloat64AddEXT, false) => "shaderBufferFloat64AtomicAdd",
            (Self::AtomicFloat64AddEXT, true) => "shaderSharedFloat64AtomicAdd",
            _ => return None,
        })
    }
}
