//! Chooses the version, capabilities and extensions that meet a module's needs.
//!
//! The choosing is the same for every module. What there is to choose from is a [`Supply`]: a
//! kernel's target, or what the command line of `llc` or `llvm-spirv` allows.

use std::collections::BTreeSet;

use khronos::Capability;
use rspirv::dr::Operand;

use super::Unmet;
use super::needs::{Need, Needs};
use super::supply::{Source, Supply};
use crate::spirv::{Declaration, Version, extensions_of};

struct Choice<'s> {
    supply: &'s dyn Supply,
    declared: Declaration,
}

/// Meets the needs in their order, starting from `version`.
pub fn declare(
    supply: &dyn Supply,
    version: Version,
    needs: &Needs,
) -> Result<Declaration, Vec<Unmet>> {
    let declared = Declaration {
        version,
        capabilities: Vec::new(),
        implied: BTreeSet::new(),
        extensions: BTreeSet::new(),
        features: BTreeSet::new(),
    };
    let mut choice = Choice { supply, declared };
    let mut unmet = Vec::new();
    for (need, sites) in &needs.all {
        if let Err(cause) = choice.meet(need) {
            unmet.extend(sites.iter().map(|&near| Unmet { near, cause: cause.clone().into() }));
        }
    }
    if !unmet.is_empty() {
        unmet.sort_by_key(|it| it.near);
        unmet.dedup_by_key(|it| it.near);
        return Err(unmet);
    }
    let mut declared = choice.declared;
    declared.extensions.retain(|name| !declared.version.has_extension(name));
    Ok(declared)
}

impl Choice<'_> {
    fn has(&self, capability: Capability) -> bool {
        self.declared.capabilities.contains(&capability)
    }

    fn meet(&mut self, need: &Need) -> Result<(), String> {
        match need {
            Need::Version(version) => self.raise(*version),
            Need::Capability(any) if any.iter().any(|&one| self.has(one)) => Ok(()),
            Need::Capability(any) => self.add_capability(self.supply.capability(any)?),
            Need::Extension(any) => self.add_extension(any, false),
            Need::Feature(name) => {
                self.declared.features.insert(name.clone());
                Ok(())
            }
            Need::DeviceScope if self.has(Capability::VulkanMemoryModel) => {
                self.meet(&Capability::VulkanMemoryModelDeviceScope.into())
            }
            Need::DeviceScope => Ok(()),
            // VUID-RuntimeSpirv-OpTypeCooperativeMatrixKHR-10770
            Need::FullSubgroups => self
                .raise(Version(6))
                .or_else(|_| self.meet(&Need::Feature("computeFullSubgroups".into()))),
            Need::Forbidden(what) => Err(format!("Vulkan does not allow {what}")),
        }
    }

    fn raise(&mut self, version: Version) -> Result<(), String> {
        self.supply.check_version(version)?;
        self.declared.version = self.declared.version.max(version);
        Ok(())
    }

    fn add_capability(&mut self, capability: Capability) -> Result<(), String> {
        self.declared.capabilities.push(capability);
        let extensions = extensions_of(capability);
        if !extensions.is_empty() {
            self.add_extension(&extensions, true)?;
        }
        self.raise(Version::first_with(capability))?;
        for implied in Operand::Capability(capability).required_capabilities() {
            self.declared.implied.insert(implied);
            if self.supply.declares_implied() && !self.has(implied) {
                self.add_capability(implied)?;
            }
        }
        Ok(())
    }

    fn add_extension(&mut self, any: &[&'static str], is_implied: bool) -> Result<(), String> {
        match self.supply.extension(any, is_implied)? {
            Source::Core(version) => self.raise(version)?,
            Source::Extension(name) => drop(self.declared.extensions.insert(name)),
        }
        Ok(())
    }
}
