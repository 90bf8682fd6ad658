//! Answers questions from the generated tables of Vulkan's registry.
//!
//! A module may declare only the capabilities and extensions that the "SPIR-V Environment" appendix
//! lists (VUID-VkShaderModuleCreateInfo-pCode-08739 and VUID-VkShaderModuleCreateInfo-pCode-08741).
//! These functions tell whether it lists one, and what enables it.

use khronos::Capability;

use super::generated::{CAPABILITIES, EXTENSIONS, MEMBERS, SPIRV_EXTENSIONS};
use super::registry::{DeviceMember, Enabler, VulkanExtension};
use crate::spirv::Version;

/// The latest version of SPIR-V that each version of Vulkan takes with no extension, indexed by
/// Vulkan's minor version.
pub const SPIRV_VERSIONS: [Version; 5] =
    [Version(0), Version(3), Version(5), Version(6), Version(6)];

/// Returns the first version of Vulkan that accepts this version of SPIR-V with no extension.
pub fn first_with(version: Version) -> u8 {
    SPIRV_VERSIONS.partition_point(|&latest| latest < version) as u8
}

/// Returns whether any Vulkan device can have the capability.
pub fn allows(capability: Capability) -> bool {
    capability_enablers(capability).is_some()
}

/// Returns whether any Vulkan device can have the SPIR-V extension.
pub fn allows_extension(extension: &str) -> bool {
    extension_enablers(extension).is_some()
}

/// Finds a row by binary search, since each table is sorted by name.
fn find<T>(table: &'static [(&str, T)], name: &str) -> Option<&'static (&'static str, T)> {
    table.binary_search_by_key(&name, |row| row.0).ok().map(|index| &table[index])
}

/// Returns the alternative ways to enable a capability, or `None` if Vulkan lacks it.
pub fn capability_enablers(capability: Capability) -> Option<&'static [Enabler]> {
    // The registry lists some capabilities under an alias, which parsing resolves.
    let by_alias = || CAPABILITIES.iter().find(|row| row.0.parse() == Ok(capability));
    Some(find(CAPABILITIES, &format!("{capability:?}")).or_else(by_alias)?.1)
}

/// Returns the alternative ways to enable a SPIR-V extension, or `None` if Vulkan lacks it.
pub fn extension_enablers(extension: &str) -> Option<&'static [Enabler]> {
    Some(find(SPIRV_EXTENSIONS, extension)?.1)
}

/// Returns the row for the device feature or property with this name.
pub fn member(name: &str) -> Option<&'static (&'static str, DeviceMember)> {
    find(MEMBERS, name)
}

/// Returns the Vulkan extension with this name.
pub fn extension(name: &str) -> Option<&'static VulkanExtension> {
    Some(&find(EXTENSIONS, name)?.1)
}
