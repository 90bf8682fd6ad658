//! The row types of the tables that are generated from Vulkan's registry, `vk.xml`.
//!
//! They describe how a device comes to accept each capability and extension of SPIR-V. The tables
//! are in `generated.rs`, and `lookup` searches them. Versions are minor numbers, so 2 is Vulkan
//! 1.2.

/// One way to enable a capability or an extension of SPIR-V.
#[derive(Clone, Copy)]
pub enum Enabler {
    /// This version of Vulkan, or a later one.
    Version(u8),
    /// An extension of Vulkan.
    Extension(&'static str),
    /// A feature or a property that must be true.
    Member(&'static str),
    /// A bit of the property `subgroupSupportedOperations`.
    SubgroupOperation(&'static str),
}

/// Whether a member of a device's structs is a feature or a property.
#[derive(Clone, Copy, PartialEq)]
pub enum MemberKind {
    /// The application must enable it.
    Feature,
    /// The application can only check it.
    Property,
}

/// A feature or property, such as `shaderFloat16`, and where it comes from.
pub struct DeviceMember {
    pub kind: MemberKind,
    /// The first version that has it with no extension, if any does.
    pub core: Option<u8>,
    /// The extension that provides it before that version.
    pub extension: Option<&'static str>,
}

/// An extension of Vulkan, and what it depends on.
pub struct VulkanExtension {
    /// The first version that can have it.
    pub since: u8,
    /// The version in which it became core.
    pub core: Option<u8>,
    /// Whether it is enabled on the instance rather than the device.
    pub is_of_instance: bool,
    /// The extensions that it depends on.
    pub needs: &'static [&'static str],
}
