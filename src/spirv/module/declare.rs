//! Chooses the least version, capabilities and extensions that meet a module's needs on a target.

use std::collections::BTreeSet;

use khronos::Capability;
use rspirv::dr::Operand;

use super::Unmet;
use super::needs::{Need, Needs};
use crate::spirv::words::Id;
use crate::spirv::{Declaration, Extension, Target, Version, extensions_of, vulkan};

struct Choice<'t> {
    target: &'t Target,
    version: Version,
    /// Without those that only follow from others.
    capabilities: BTreeSet<Capability>,
    implied: BTreeSet<Capability>,
    extensions: BTreeSet<Extension>,
    features: BTreeSet<String>,
}

pub fn declare(target: &Target, mut needs: Needs) -> Result<Declaration, Vec<Unmet>> {
    let mut choice = Choice {
        target,
        version: Version(0),
        capabilities: BTreeSet::new(),
        implied: BTreeSet::new(),
        extensions: BTreeSet::new(),
        features: BTreeSet::new(),
    };
    needs.add(Capability::Shader.into(), 0);
    // Those that leave no choice come first, as they may settle the others. A missing capability
    // is also a better cause to give than the version or the extension that comes with it.
    needs.all.sort_by_key(|(need, _)| match need {
        Need::Forbidden(_) => 0,
        Need::Capability(any) => any.len(),
        _ => usize::MAX,
    });
    let mut unmet = Vec::new();
    for (need, sites) in &needs.all {
        if let Err(cause) = choice.meet(need) {
            unmet.extend(sites.iter().map(|&near: &Id| Unmet { near, cause: cause.clone() }));
        }
    }
    unmet.sort_by_key(|it| it.near);
    unmet.dedup_by_key(|it| it.near);
    if unmet.is_empty() { Ok(choice.finish()) } else { Err(unmet) }
}

/// What it takes to declare the capability, other than those that it implies.
pub fn prerequisite(capability: Capability) -> Option<Need> {
    use Capability::*;
    let extensions = extensions_of(capability);
    match capability {
        _ if !extensions.is_empty() => Some(Need::Extension(extensions)),
        SubgroupDispatch | NamedBarrier | PipeStorage => Some(Need::Version(Version(1))),
        _ if (GroupNonUniform..=GroupNonUniformQuad).contains(&capability) => {
            Some(Need::Version(Version(3)))
        }
        ShaderLayer | ShaderViewportIndex => Some(Need::Version(Version(5))),
        UniformDecoration => Some(Need::Version(Version(6))),
        _ => None,
    }
}

impl Choice<'_> {
    fn has(&self, capability: &Capability) -> bool {
        self.capabilities.contains(capability) || self.implied.contains(capability)
    }

    fn meet(&mut self, need: &Need) -> Result<(), String> {
        match need {
            Need::Version(version) => self.raise(*version),
            Need::Capability(any) if any.iter().any(|one| self.has(one)) => Ok(()),
            Need::Capability(any) => self.choose_capability(any),
            Need::Extension(any) => self.choose_extension(any, false),
            Need::Feature(name) => {
                self.features.insert(name.clone());
                Ok(())
            }
            Need::DeviceScope if self.has(&Capability::VulkanMemoryModel) => {
                self.meet(&Capability::VulkanMemoryModelDeviceScope.into())
            }
            Need::DeviceScope => Ok(()),
            Need::Forbidden(what) => Err(format!("Vulkan does not allow {what}")),
        }
    }

    fn raise(&mut self, version: Version) -> Result<(), String> {
        if version > self.target.version {
            let (minor, vulkan) = (version.0, vulkan::first_with(version));
            return Err(format!(
                "it needs SPIR-V 1.{minor}; give the target that version, as --target vulkan1.{vulkan} does"
            ));
        }
        self.version = self.version.max(version);
        Ok(())
    }

    fn choose_capability(&mut self, any: &[Capability]) -> Result<(), String> {
        let allowed = Vec::from_iter(any.iter().copied().filter(|&one| vulkan::allows(one)));
        let Some(&chosen) = allowed.iter().find(|&&one| self.target.has_capability(one)) else {
            let Some(&first) = allowed.first() else {
                return Err(format!("it needs the capability {:?}, which Vulkan lacks", any[0]));
            };
            let offered = allowed.iter().copied().find(|&one| vulkan::option_for(one).is_some());
            return Err(format!("it needs {}", vulkan::remedy(offered.unwrap_or(first))));
        };
        self.capabilities.insert(chosen);
        self.admit(chosen)
    }

    /// Meets the needs of a capability that is declared, outright or by another.
    fn admit(&mut self, capability: Capability) -> Result<(), String> {
        match prerequisite(capability) {
            Some(Need::Extension(any)) => self.choose_extension(&any, true)?,
            Some(need) => self.meet(&need)?,
            None => {}
        }
        for implied in Operand::Capability(capability).required_capabilities() {
            self.implied.insert(implied);
            self.admit(implied)?;
        }
        match capability {
            Capability::CooperativeMatrixKHR => {
                // Before SPIR-V 1.6, the pipeline must ask for full subgroups
                // (VUID-RuntimeSpirv-OpTypeCooperativeMatrixKHR-10770).
                if self.raise(Version(6)).is_err() {
                    self.features.insert("computeFullSubgroups".into());
                }
                self.meet(&Capability::VulkanMemoryModel.into())
            }
            // Their extensions are written against these versions.
            Capability::VulkanMemoryModel => self.raise(Version(3)),
            Capability::WorkgroupMemoryExplicitLayoutKHR => self.raise(Version(4)),
            _ => Ok(()),
        }
    }

    /// One that the target lists is better than a later version. A target that has a capability
    /// has its extension too, listed or not: then `is_implied`.
    fn choose_extension(&mut self, names: &[&str], is_implied: bool) -> Result<(), String> {
        let any = Vec::from_iter(names.iter().filter_map(|name| name.parse::<Extension>().ok()));
        let core_in = (0..=6)
            .map(Version)
            .find(|version| version.core_extensions().any(|core| any.contains(&core)));
        match (any.iter().find(|&&one| self.target.lists(one)), core_in, any.first()) {
            (Some(&listed), ..) => drop(self.extensions.insert(listed)),
            (None, Some(version), _) if version <= self.target.version => self.raise(version)?,
            (None, _, Some(&first)) if is_implied => drop(self.extensions.insert(first)),
            (None, _, Some(&first)) if vulkan::allows_extension(first) => {
                return Err(format!("it needs {}", vulkan::extension_remedy(first)));
            }
            _ => return Err(format!("it needs the extension {}, which no target has", names[0])),
        }
        Ok(())
    }

    fn finish(mut self) -> Declaration {
        for core in self.version.core_extensions() {
            self.extensions.remove(&core);
        }
        Declaration {
            version: self.version,
            capabilities: &self.capabilities - &self.implied,
            implied: self.implied,
            extensions: self.extensions,
            features: self.features,
        }
    }
}
