//! What Vulkan promises of every device, and what a device must enable to take a module.

mod options;

use khronos::Capability;

pub use self::options::{extension_remedy, option_for, remedy};
use super::{Declaration, Extension, Version};

/// The first version of Vulkan that takes this version of SPIR-V with no extension.
pub fn first_with(version: Version) -> &'static str {
    match version.0 {
        0 => "1.0",
        1..=3 => "1.1",
        4 | 5 => "1.2",
        _ => "1.3",
    }
}

/// Whether some device can have it.
pub fn allows(capability: Capability) -> bool {
    use Capability::*;
    !matches!(capability, Kernel | Addresses | Linkage | Groups | Vector16 | GenericPointer)
}

pub fn allows_extension(extension: Extension) -> bool {
    !extension.to_string().contains("INTEL")
}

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
        first_with(self.version)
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
