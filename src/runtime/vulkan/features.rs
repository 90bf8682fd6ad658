//! The rows of the generated table of Vulkan's feature structs.
//!
//! `scripts/vulkan_tables.py` writes that table from `vk.xml`, and
//! [`feature_chain`](super::feature_chain) uses it to find a feature by its name.

/// One of the `VkPhysicalDevice...Features` structs.
pub struct Struct {
    /// Its `sType`. `VkPhysicalDeviceFeatures` has none, and no header either.
    pub tag: Option<i32>,
    /// The minor version of Vulkan from which it is core, if it is.
    pub core: Option<u32>,
    /// The extension that has it, if one does.
    pub extension: Option<&'static str>,
    /// The names of its flags, in order.
    pub members: &'static [&'static str],
}
