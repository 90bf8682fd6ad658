//! What a host must ask of its device to run a module.

use crate::reflection::{self, EntryPoint, Reflection};
use crate::spirv::Declaration;

pub fn reflection(declared: &Declaration, entry_points: Vec<EntryPoint>) -> Reflection {
    Reflection {
        version: reflection::VERSION,
        spirv_version: format!("1.{}", declared.version.0),
        capabilities: declared
            .capabilities
            .iter()
            .map(|&it| crate::spirv::capability_name(it))
            .collect(),
        extensions: declared.extensions.iter().map(ToString::to_string).collect(),
        vulkan_version: declared.vulkan_version(),
        device_extensions: declared.device_extensions(),
        device_features: Vec::new(),
        entry_points,
    }
}
