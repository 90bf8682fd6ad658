//! Turns what a class of devices offers into a `#spirv.target_env`.
//!
//! An [`Offer`] starts from the baseline of a Vulkan version. `options` adds the features in a
//! target's name to it, or `profile` adds those in a device's profile. The kernel compiler then
//! attaches its text to the module.

use khronos::Capability;

use super::lookup::SPIRV_VERSIONS;
use crate::spirv::{Extension, Limits, Version, capability_name, extensions_of};

/// What some devices have in common, according to a target's name or a profile.
pub struct Offer {
    pub(super) version: Version,
    pub(super) capabilities: Vec<Capability>,
    /// The extensions beyond those that provide the capabilities.
    pub(super) extensions: Vec<Extension>,
    pub(super) limits: Limits,
}

impl Offer {
    /// Returns what every device of Vulkan 1.`vulkan` offers to compute kernels.
    pub(super) fn baseline(vulkan: u8) -> Self {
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

    /// Returns the extension for storage buffers, if the version is too early to have them in core.
    pub(super) fn storage_buffers(&self) -> Option<Extension> {
        (self.version < Version(3)).then_some(Extension::SPV_KHR_storage_buffer_storage_class)
    }

    /// Returns the text of the `#spirv.target_env`. Every name in it is one that MLIR has had since
    /// release 19.
    pub fn environment(mut self) -> String {
        self.capabilities.sort();
        self.capabilities.dedup();
        let brought = self
            .capabilities
            .iter()
            .filter_map(|&it| extensions_of(it).first()?.parse::<Extension>().ok());
        self.extensions.extend(brought);
        // The extension for f16 adds only a capability. `OpAtomicFAddEXT` itself comes from the
        // extension for wider floats.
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
