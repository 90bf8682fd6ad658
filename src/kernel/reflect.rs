//! Puts together a compiled module's reflection, which tells an application how to run it.
//!
//! The binary declares SPIR-V capabilities and extensions, but an application enables Vulkan
//! features. This file translates the first into the second, and adds the entry points and the log.

use std::collections::BTreeSet;

use crate::reflection::{self, EntryPoint, Log, Reflection};
use crate::spirv::vulkan::DeviceNeeds;
use crate::spirv::{Declaration, capability_name};

/// Returns the reflection of a module. `declared` has its version, capabilities and extensions.
pub fn reflection(
    declared: &Declaration,
    entry_points: Vec<EntryPoint>,
    log: Option<Log>,
) -> Reflection {
    let requires_subgroup_size = entry_points.iter().any(|entry| entry.subgroup_size.is_some());
    let device = DeviceNeeds::of(declared, requires_subgroup_size);
    let owned = |names: BTreeSet<&str>| names.into_iter().map(String::from).collect();
    Reflection {
        version: reflection::VERSION,
        spirv_version: format!("1.{}", declared.version.0),
        capabilities: declared.capabilities.iter().copied().map(capability_name).collect(),
        extensions: declared.extensions.iter().map(ToString::to_string).collect(),
        vulkan_version: format!("1.{}", device.version),
        device_extensions: owned(device.extensions),
        device_features: owned(device.features),
        instance_extensions: owned(device.instance_extensions),
        device_properties: owned(device.properties),
        subgroup_operations: owned(device.subgroup_operations),
        entry_points,
        log,
    }
}
