//! A target environment: the version, capabilities and extensions that code may use.

use std::collections::BTreeSet;

use super::availability::op_requirements;
use super::{Capability, Extension, Requirement, StorageClass, Type, Version};

#[derive(Clone, Debug)]
pub struct Target {
    pub version: Version,
    /// With all that they imply.
    capabilities: BTreeSet<Capability>,
    /// With those that are core in the version.
    extensions: BTreeSet<Extension>,
    /// Without those.
    listed: BTreeSet<Extension>,
}

/// The least that a module must declare.
pub struct Declaration {
    pub version: Version,
    pub capabilities: BTreeSet<Capability>,
    pub extensions: BTreeSet<Extension>,
}

impl Default for Target {
    fn default() -> Self {
        Self::new(Version(0), [Capability::Shader], [])
    }
}

impl Target {
    pub fn new(
        version: Version,
        declared: impl IntoIterator<Item = Capability>,
        extensions: impl IntoIterator<Item = Extension>,
    ) -> Self {
        let mut capabilities = BTreeSet::new();
        let mut pending = Vec::from_iter(declared);
        while let Some(capability) = pending.pop() {
            if capabilities.insert(capability) {
                pending.extend(capability.implies());
            }
        }
        let listed = BTreeSet::from_iter(extensions);
        Self {
            version,
            capabilities,
            extensions: version.core_extensions().chain(listed.clone()).collect(),
            listed,
        }
    }

    /// Reads a printed `#spirv.target_env`. Names that only a newer MLIR has
    /// are skipped, as nothing here can require them.
    pub fn parse(text: &str) -> Option<Self> {
        let triple = text.strip_prefix("#spirv.target_env<#spirv.vce<v1.")?;
        let (minor, lists) = triple.split_once(", [")?;
        let (capabilities, lists) = lists.split_once("], [")?;
        let (extensions, _) = lists.split_once(']')?;
        Some(Self::new(
            Version(minor.parse().ok()?),
            capabilities.split(", ").flat_map(str::parse),
            extensions.split(", ").flat_map(str::parse),
        ))
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// The first of `needs` that this target does not meet.
    pub fn lacks(&self, needs: &[Requirement]) -> Option<Requirement> {
        needs.iter().copied().find(|&need| !match need {
            Requirement::MinVersion(version) => self.version >= version,
            Requirement::MaxVersion(version) => self.version <= version,
            Requirement::AnyCapability(any) => any.iter().any(|&one| self.has(one)),
            Requirement::AnyExtension(any) => any.iter().any(|one| self.extensions.contains(one)),
        })
    }

    /// The least that meets `needs`, all of which this target must meet in a way that Vulkan allows.
    pub fn least(&self, needs: &[Requirement]) -> Declaration {
        let mut needs = needs.to_vec();
        // Those that leave no choice come first, as they may settle the others.
        needs.sort_by_key(|need| match need {
            Requirement::AnyCapability(any) => any.len(),
            _ => 0,
        });
        let mut chosen = Self::new(Version(0), [], []);
        let mut declared = BTreeSet::new();
        while let Some(need) = chosen.lacks(&needs) {
            let (mut version, mut listed) = (chosen.version, chosen.listed);
            needs.retain(|&other| other != need);
            match need {
                Requirement::MinVersion(least) => version = least,
                Requirement::MaxVersion(_) => {}
                Requirement::AnyCapability(any) => {
                    let mut had = any.iter().copied().filter(|&one| self.has(one));
                    let capability = had.find(|one| one.in_vulkan(false).is_some());
                    declared.extend(capability);
                    needs.extend(
                        capability
                            .into_iter()
                            .flat_map(Capability::requirements)
                            .filter(|need| self.lacks(&[**need]).is_none()),
                    );
                }
                Requirement::AnyExtension(any) => match any
                    .iter()
                    .find(|one| self.listed.contains(one))
                {
                    Some(&extension) => drop(listed.insert(extension)),
                    None => {
                        let mut later = (version.0..=self.version.0).map(Version);
                        version = later
                            .find(|later| later.core_extensions().any(|core| any.contains(&core)))
                            .unwrap_or(version);
                    }
                },
            }
            chosen = Self::new(version, declared.iter().copied(), listed);
        }
        let implied =
            Self::new(Version(0), declared.iter().flat_map(|one| one.implies()).copied(), []);
        let core = BTreeSet::from_iter(chosen.version.core_extensions());
        Declaration {
            version: chosen.version,
            capabilities: &declared - &implied.capabilities,
            extensions: &chosen.listed - &core,
        }
    }

    pub fn allows_op(&self, name: &str) -> bool {
        self.lacks(op_requirements(name)).is_none()
    }

    pub fn allows_value(&self, ty: &Type) -> bool {
        self.lacks(&ty.requirements(None)).is_none()
    }

    pub fn allows_stored(&self, ty: &Type, class: StorageClass) -> bool {
        self.lacks(&ty.requirements(Some(class))).is_none()
    }
}

#[cfg(test)]
impl Target {
    /// A target from the inside of a `#spirv.vce`.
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
        let lacking = Target::default().lacks(op_requirements("spirv.ConvertPtrToU"));
        assert_eq!(
            lacking.unwrap().to_string(),
            "the capability Addresses or PhysicalStorageBufferAddresses"
        );
    }
}
