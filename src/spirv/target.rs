//! A target environment: the version, capabilities and extensions that code may use.
//!
//! A [`Target`] is read from a `#spirv.target_env`, and the passes consult it to choose between an
//! instruction and its emulation. A [`Declaration`] is the part of it that a finished module turns
//! out to need.

use std::collections::BTreeSet;

use super::availability::{Extension, Requirement, implied_by};
use super::grammar::CAPABILITY;
use super::limits::Limits;
use super::syntax::Syntax;
use super::types::Type;
use super::version::Version;
use super::{Capability, StorageClass};

/// What a module may use. The default is SPIR-V 1.0 with only `Shader`, as in MLIR.
#[derive(Clone, Debug)]
pub struct Target {
    pub version: Version,
    pub limits: Limits,
    /// Whether the attribute says `api = Vulkan`.
    pub names_vulkan: bool,
    /// The listed capabilities, and all that they imply.
    capabilities: BTreeSet<Capability>,
    /// The listed extensions, and those that are core in the version.
    extensions: BTreeSet<Extension>,
    /// Only the extensions that are listed.
    listed: BTreeSet<Extension>,
}

/// The version, capabilities and extensions that a module declares.
pub struct Declaration {
    pub version: Version,
    pub capabilities: Vec<Capability>,
    /// The capabilities that the declared ones imply.
    pub implied: BTreeSet<Capability>,
    pub extensions: BTreeSet<&'static str>,
    /// The Vulkan features and properties that it needs, beyond those that its capabilities imply.
    pub features: BTreeSet<String>,
}

impl Default for Target {
    fn default() -> Self {
        Self::new(Version(0), [Capability::Shader], [])
    }
}

impl Target {
    /// Makes a target with no stated limits, adding what the capabilities and the version imply.
    pub fn new(
        version: Version,
        declared: impl IntoIterator<Item = Capability>,
        extensions: impl IntoIterator<Item = Extension>,
    ) -> Self {
        let mut capabilities = BTreeSet::new();
        let mut pending = Vec::from_iter(declared);
        while let Some(capability) = pending.pop() {
            if capabilities.insert(capability) {
                pending.extend(implied_by(capability));
                // A device that has cooperative matrices has the memory model that they need.
                if capability == Capability::CooperativeMatrixKHR {
                    pending.push(Capability::VulkanMemoryModel);
                    pending.push(Capability::VulkanMemoryModelDeviceScope);
                }
            }
        }
        let listed = BTreeSet::from_iter(extensions);
        Self {
            version,
            limits: Limits::default(),
            names_vulkan: false,
            capabilities,
            extensions: version.core_extensions().chain(listed.clone()).collect(),
            listed,
        }
    }

    /// Reads a printed `#spirv.target_env`, or returns `None` if `text` is not one. Capabilities
    /// and extensions that only a newer MLIR has are skipped, as nothing here can require them.
    pub fn parse(text: &str) -> Option<Self> {
        let environment = Syntax::parse(text);
        let triple = environment.of_kind("#spirv.target_env")?.items.first()?;
        let [version, capabilities, extensions] = &triple.items[..] else { return None };
        let target = Self::new(
            Version(version.head.strip_prefix("v1.")?.parse().ok()?),
            capabilities.words().flat_map(|name| Capability::from_u32(CAPABILITY.number(name)?)),
            extensions.words().flat_map(str::parse),
        );
        let limits = environment.items.iter().find_map(|it| it.of_kind("#spirv.resource_limits"));
        let names_vulkan = environment.field("api").is_some_and(|api| api.head == "Vulkan");
        Some(Self { limits: limits.map(Limits::parse).unwrap_or_default(), names_vulkan, ..target })
    }

    /// Returns whether the extension is listed, or is core in the target's version.
    pub fn has_extension(&self, extension: Extension) -> bool {
        self.extensions.contains(&extension)
    }

    /// Returns whether the extension is listed explicitly.
    pub fn lists(&self, extension: Extension) -> bool {
        self.listed.contains(&extension)
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// Returns the first of `needs` that this target does not meet.
    pub fn lacks(&self, needs: &[Requirement]) -> Option<Requirement> {
        needs.iter().copied().find(|&need| !match need {
            Requirement::MinVersion(version) => self.version >= version,
            Requirement::MaxVersion(version) => self.version <= version,
            Requirement::AnyCapability(any) => any.iter().any(|&one| self.has(one)),
            Requirement::AnyExtension(any) => any.iter().any(|one| self.extensions.contains(one)),
        })
    }

    /// Fails with the first of `needs` that this target does not meet.
    pub fn require(&self, needs: &[Requirement]) -> Result<(), Requirement> {
        self.lacks(needs).map_or(Ok(()), Err)
    }

    /// Returns whether code may compute with values of this type.
    pub fn allows_value(&self, ty: &Type) -> bool {
        self.lacks(&ty.requirements(None)).is_none()
    }

    /// Returns whether memory of `class` may hold this type. A target may be able to store a type
    /// that it cannot compute with.
    pub fn allows_stored(&self, ty: &Type, class: StorageClass) -> bool {
        self.lacks(&ty.requirements(Some(class))).is_none()
    }
}

#[cfg(test)]
impl Target {
    /// Makes a target from the text inside a `#spirv.vce<...>`.
    pub fn of(triple: &str) -> Self {
        Self::parse(&format!("#spirv.target_env<#spirv.vce<{triple}>>")).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn capabilities_include_all_that_they_imply() {
        let target = Target::of("v1.0, [Vector16, Geometry, FromTheFuture], []");
        assert!(target.has(Capability::Kernel));
        assert!(target.has(Capability::Matrix));
        assert!(!target.has(Capability::Int8));
    }

    #[test]
    fn versions_imply_their_core_extensions() {
        let buffer = Type::parse("!spirv.ptr<f32, StorageBuffer>");
        assert!(!Target::default().allows_value(&buffer));
        assert!(!Target::of("v1.2, [Shader], []").allows_value(&buffer));
        assert!(Target::of("v1.3, [Shader], []").allows_value(&buffer));
    }

    #[test]
    fn storage_and_arithmetic_capabilities_are_separate() {
        let target = Target::of("v1.5, [StorageBuffer8BitAccess, Float16], []");
        let (byte, half) = (Type::parse("i8"), Type::parse("vector<2xf16>"));
        assert!(target.allows_stored(&byte, StorageClass::StorageBuffer));
        assert!(!target.allows_stored(&byte, StorageClass::Uniform));
        assert!(!target.allows_value(&byte));
        assert!(target.allows_stored(&half, StorageClass::Workgroup));
        assert!(!target.allows_stored(&half, StorageClass::StorageBuffer));
    }

    #[test]
    fn what_is_lacking_is_named() {
        let lacking = Target::default()
            .lacks(crate::spirv::availability::op_requirements("spirv.ConvertPtrToU"));
        assert_eq!(
            lacking.unwrap().to_string(),
            "the capability Addresses or PhysicalStorageBufferAddresses"
        );
    }
}
