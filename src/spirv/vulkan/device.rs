//! What an application must ask of a Vulkan device before it can give it a module.
//!
//! The answer depends on the version. `Float16` always takes the feature `shaderFloat16`, but in
//! Vulkan 1.1 that feature exists only with the extension `VK_KHR_shader_float16_int8`, and in 1.0
//! that extension needs `VK_KHR_get_physical_device_properties2` of the instance.
//!
//! Each capability and SPIR-V extension that a module declares must be enabled in one of the ways
//! that Vulkan lists (VUID-VkShaderModuleCreateInfo-pCode-08740 and
//! VUID-VkShaderModuleCreateInfo-pCode-08742). The result goes in the module's reflection.

use std::collections::BTreeSet;

use super::lookup;
use super::registry::{Enabler, MemberKind};
use crate::spirv::Declaration;

type Names = BTreeSet<&'static str>;

/// The version, extensions, features and properties that a module needs, by their names in Vulkan.
#[derive(Default)]
pub struct DeviceNeeds {
    /// Vulkan's minor version.
    pub version: u8,
    pub instance_extensions: Names,
    pub extensions: Names,
    pub features: Names,
    pub properties: Names,
    pub subgroup_operations: Names,
    /// The least version that all of the extensions and features allow.
    least_version: u8,
}

impl DeviceNeeds {
    /// Returns the needs of a module under the earliest version of Vulkan that can run it.
    /// `requires_subgroup_size` tells that an entry point asks for a particular subgroup size.
    ///
    /// A need may force a later version, in which other needs are core, so the search then starts
    /// again.
    pub fn of(declared: &Declaration, requires_subgroup_size: bool) -> Self {
        let mut version = lookup::first_with(declared.version);
        loop {
            let mut needs = Self { version, ..Self::default() };
            needs.add_declared(declared);
            if requires_subgroup_size {
                needs.add_member("subgroupSizeControl");
            }
            if needs.least_version <= version {
                return needs;
            }
            version = needs.least_version;
        }
    }

    fn add_declared(&mut self, declared: &Declaration) {
        let extensions = declared.extensions.iter().copied();
        extensions.filter_map(lookup::extension_enablers).for_each(|any| self.add_any(any));
        // Several features may enable one capability. Adding the module's own features first keeps
        // `add_any` from choosing another one as well.
        declared.features.iter().for_each(|name| self.add_member(name));
        let capabilities = declared.capabilities.iter().chain(&declared.implied).copied();
        capabilities.filter_map(lookup::capability_enablers).for_each(|any| self.add_any(any));
    }

    /// Adds one of the alternatives in `any`, unless one is already met.
    fn add_any(&mut self, any: &[Enabler]) {
        let is_met = |one: &Enabler| match *one {
            Enabler::Version(version) => version <= self.version,
            Enabler::Member(name) => self.features.contains(name) || self.properties.contains(name),
            Enabler::Extension(_) | Enabler::SubgroupOperation(_) => false,
        };
        if any.iter().any(is_met) {
            return;
        }
        // A later version excludes more devices than anything else does, so it is the last choice.
        match any.iter().min_by_key(|one| matches!(one, Enabler::Version(_))) {
            Some(&Enabler::Version(version)) => self.need_version(version),
            Some(Enabler::Extension(name)) => self.add_extension(name),
            Some(Enabler::Member(name)) => self.add_member(name),
            Some(Enabler::SubgroupOperation(bit)) => drop(self.subgroup_operations.insert(bit)),
            None => {}
        }
    }

    fn need_version(&mut self, version: u8) {
        self.least_version = self.least_version.max(version);
    }

    /// Returns whether something that became core in the version `core` is core here.
    fn is_core(&self, core: Option<u8>) -> bool {
        core.is_some_and(|version| version <= self.version)
    }

    /// Adds a feature or a property, and the extension or version that provides it.
    fn add_member(&mut self, name: &str) {
        let Some((name, member)) = lookup::member(name) else { return };
        match member.kind {
            MemberKind::Feature => self.features.insert(name),
            MemberKind::Property => self.properties.insert(name),
        };
        match member.extension {
            _ if self.is_core(member.core) => {}
            // Both extensions have a feature of this name, and only one may be enabled
            // (VUID-VkDeviceCreateInfo-ppEnabledExtensionNames-03328).
            Some("VK_KHR_buffer_device_address")
                if self.extensions.contains("VK_EXT_buffer_device_address") => {}
            Some(extension) => self.add_extension(extension),
            None => self.need_version(member.core.unwrap_or(0)),
        }
    }

    /// Adds an extension that is not core, with those that it depends on
    /// (VUID-vkCreateDevice-ppEnabledExtensionNames-01387).
    fn add_extension(&mut self, name: &'static str) {
        let Some(extension) = lookup::extension(name).filter(|it| !self.is_core(it.core)) else {
            return;
        };
        self.need_version(extension.since);
        match extension.is_of_instance {
            true => self.instance_extensions.insert(name),
            false => self.extensions.insert(name),
        };
        extension.needs.iter().for_each(|other| self.add_extension(other));
    }
}
