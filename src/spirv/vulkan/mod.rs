//! Vulkan's side of a target: what a device offers a module, and what a module asks of a device.
//!
//! ```text
//! options, profile ── Target ── spirv::module ── Declaration ── DeviceNeeds
//! ```
//!
//! Both ends go through the [`registry`], so that a device whose profile gave the target has all
//! that the module then asks for. A version of Vulkan is its minor number throughout.

mod device;
mod generated;
mod options;
mod profile;
mod registry;

use khronos::Capability;

pub use self::device::DeviceNeeds;
pub use self::options::{extension_remedy, option_for, remedy};
use super::{Extension, Limits, Version, capability_name, extensions_of};

/// The latest version of SPIR-V that each version of Vulkan takes with no extension.
const SPIRV_VERSIONS: [Version; 5] = [Version(0), Version(3), Version(5), Version(6), Version(6)];

/// The first version of Vulkan that takes this version of SPIR-V with no extension.
pub fn first_with(version: Version) -> u8 {
    SPIRV_VERSIONS.partition_point(|&latest| latest < version) as u8
}

/// Whether some device can have it.
pub fn allows(capability: Capability) -> bool {
    registry::capability_enablers(capability).is_some()
}

pub fn allows_extension(extension: &str) -> bool {
    registry::extension_enablers(extension).is_some()
}

/// What some devices have in common, as a target's name or a profile tells it.
pub struct Offer {
    version: Version,
    capabilities: Vec<Capability>,
    /// Other than those that the capabilities bring.
    extensions: Vec<Extension>,
    limits: Limits,
}

impl Offer {
    /// What every device of a version has, as far as kernels are concerned.
    fn baseline(vulkan: u8) -> Self {
        let mut offer = Self {
            version: SPIRV_VERSIONS[usize::from(vulkan).min(SPIRV_VERSIONS.len() - 1)],
            capabilities: vec![Capability::Shader],
            extensions: Vec::new(),
            limits: Limits::default(),
        };
        if vulkan > 0 {
            offer.capabilities.push(Capability::GroupNonUniform);
        }
        offer
    }

    /// The extension for storage buffers, if the version is too early to have them.
    fn storage_buffers(&self) -> Option<Extension> {
        (self.version < Version(3)).then_some(Extension::SPV_KHR_storage_buffer_storage_class)
    }

    /// As a `#spirv.target_env`. Every name in it is one that MLIR has had since release 19.
    pub fn environment(mut self) -> String {
        self.capabilities.sort();
        self.capabilities.dedup();
        let brought = self
            .capabilities
            .iter()
            .filter_map(|&it| extensions_of(it).first()?.parse::<Extension>().ok());
        self.extensions.extend(brought);
        // The instruction itself is from the extension for wider floats.
        if self.capabilities.contains(&Capability::AtomicFloat16AddEXT) {
            self.extensions.push(Extension::SPV_EXT_shader_atomic_float_add);
        }
        self.extensions.retain(|&it| self.version.core_extensions().all(|core| core != it));
        self.extensions.sort();
        self.extensions.dedup();
        let capabilities = Vec::from_iter(self.capabilities.into_iter().map(capability_name));
        let extensions = Vec::from_iter(self.extensions.iter().map(Extension::to_string));
        format!(
            "#spirv.target_env<#spirv.vce<{}, [{}], [{}]>, {}>",
            self.version,
            capabilities.join(", "),
            extensions.join(", "),
            self.limits
        )
    }
}
