//! Chooses the version, capabilities and extensions that meet a module's needs.
//!
//! The choice is greedy: a need that is not yet met adds the best alternative, and then whatever
//! that depends on. For example, `StorageBuffer8BitAccess` adds `SPV_KHR_8bit_storage`, or SPIR-V
//! 1.5, where that is core. The alternatives come from a [`Supply`], which is a kernel's target or
//! what the command line of `llc` or `llvm-spirv` allows.

use std::collections::BTreeSet;

use khronos::Capability;
use rspirv::dr::Operand;

use super::needs::{Need, Needs};
use super::supply::{Source, Supply};
use crate::Error;
use crate::spirv::words::Id;
use crate::spirv::{Declaration, Version, extensions_of};

/// An instruction's need that could not be met.
pub struct Unmet {
    /// An id by which the front end can find the source: the instruction's result, what it
    /// decorates, or else the nearest result before it.
    pub near: Id,
    pub cause: Error,
}

/// What has been chosen so far.
struct Choice<'s> {
    supply: &'s dyn Supply,
    declared: Declaration,
}

/// Meets the needs in their order, starting from `version`. On failure it returns one cause for
/// each instruction at fault.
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
            unmet.extend(sites.iter().map(|&near| Unmet { near, cause: cause.clone() }));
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

    fn meet(&mut self, need: &Need) -> Result<(), Error> {
        match need {
            Need::Version(version) => self.raise(*version),
            Need::Capability(any) if any.iter().any(|&one| self.has(one)) => Ok(()),
            Need::Capability(any) => self.add_capability(self.supply.capability(any)?),
            Need::Extension(any) => self.add_extension(any, false),
            Need::Feature(name) => {
                self.declared.features.insert(name.clone());
                Ok(())
            }
            // VUID-RuntimeSpirv-vulkanMemoryModel-06265 applies only under Vulkan's memory model.
            Need::DeviceScope if self.has(Capability::VulkanMemoryModel) => {
                self.meet(&Capability::VulkanMemoryModelDeviceScope.into())
            }
            Need::DeviceScope => Ok(()),
            // VUID-RuntimeSpirv-OpTypeCooperativeMatrixKHR-10770 accepts SPIR-V 1.6, or a pipeline
            // that asks for full subgroups, which takes this feature.
            Need::FullSubgroups => self
                .raise(Version(6))
                .or_else(|_| self.meet(&Need::Feature("computeFullSubgroups".into()))),
            Need::Forbidden(what) => Err(unsupported!("Vulkan does not allow {what}")),
        }
    }

    /// Makes the module's version at least `version`.
    fn raise(&mut self, version: Version) -> Result<(), Error> {
        self.supply.check_version(version)?;
        self.declared.version = self.declared.version.max(version);
        Ok(())
    }

    /// Declares a capability, with the extension, version and other capabilities that it depends
    /// on.
    fn add_capability(&mut self, capability: Capability) -> Result<(), Error> {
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

    /// Declares one of the extensions in `any`, or a version in which one is core. `is_implied`
    /// tells that the extension comes with a capability that has been declared.
    fn add_extension(&mut self, any: &[&'static str], is_implied: bool) -> Result<(), Error> {
        match self.supply.extension(any, is_implied)? {
            Source::Core(version) => self.raise(version)?,
            Source::Extension(name) => drop(self.declared.extensions.insert(name)),
        }
        Ok(())
    }
}
