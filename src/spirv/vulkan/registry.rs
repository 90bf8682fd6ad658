//! What Vulkan's registry says: how a device comes to take each capability and extension of SPIR-V.
//! The tables are in `generated.rs`. Versions are minor numbers, so 2 is Vulkan 1.2.

use khronos::Capability;

use super::generated::{CAPABILITIES, EXTENSIONS, MEMBERS, SPIRV_EXTENSIONS};

/// One way to have a capability, or an extension of SPIR-V.
#[derive(Clone, Copy)]
pub enum Enabler {
    Version(u8),
    Extension(&'static str),
    /// A feature or a property that must be true.
    Member(&'static str),
    /// A bit of the property `subgroupSupportedOperations`.
    SubgroupOperation(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum MemberKind {
    /// A host must enable it.
    Feature,
    /// A host can only check it.
    Property,
}

pub struct DeviceMember {
    pub kind: MemberKind,
    /// The first version that has it with no extension.
    pub core: Option<u8>,
    pub extension: Option<&'static str>,
}

pub struct VulkanExtension {
    /// The first version that can have it.
    pub since: u8,
    /// The version that took it in.
    pub core: Option<u8>,
    pub is_of_instance: bool,
    pub needs: &'static [&'static str],
}

/// Each table is sorted by name.
fn find<T>(table: &'static [(&str, T)], name: &str) -> Option<&'static (&'static str, T)> {
    table.binary_search_by_key(&name, |row| row.0).ok().map(|index| &table[index])
}

/// None if no device can have it.
pub fn capability_enablers(capability: Capability) -> Option<&'static [Enabler]> {
    // The registry has some under another of their names, and parsing knows them all.
    let by_alias = || CAPABILITIES.iter().find(|row| row.0.parse() == Ok(capability));
    Some(find(CAPABILITIES, &format!("{capability:?}")).or_else(by_alias)?.1)
}

pub fn extension_enablers(extension: &str) -> Option<&'static [Enabler]> {
    Some(find(SPIRV_EXTENSIONS, extension)?.1)
}

pub fn member(name: &str) -> Option<&'static (&'static str, DeviceMember)> {
    find(MEMBERS, name)
}

pub fn extension(name: &str) -> Option<&'static VulkanExtension> {
    Some(&find(EXTENSIONS, name)?.1)
}
