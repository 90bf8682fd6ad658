//! What a module is allowed to declare, and which alternative is best when there are several.
//!
//! `declare` asks a [`Supply`] for each need. A kernel's supply is its [`Target`], and that of the
//! LLVM translators is a [`Tool`]. The errors are made here, because only the supply knows which
//! option the user should change.

use khronos::Capability;

use super::extensions::Extensions;
use super::value::Convention;
use crate::Error;
use crate::spirv::{Target, Version, extensions_of, vulkan};

/// Where an extension's instructions come from.
pub enum Source {
    Core(Version),
    Extension(&'static str),
}

/// A source of versions, capabilities and extensions.
pub trait Supply {
    /// Fails if the module may not have this version.
    fn check_version(&self, version: Version) -> Result<(), Error>;

    /// Returns the best of the alternatives in `any`, which must not be empty.
    fn capability(&self, any: &[Capability]) -> Result<Capability, Error>;

    /// Returns the best way to get one of the extensions in `any`. `is_implied` tells that it comes
    /// with a capability that has already been supplied.
    fn extension(&self, any: &[&'static str], is_implied: bool) -> Result<Source, Error>;

    /// Returns whether a capability that another implies is treated as needed too.
    fn declares_implied(&self) -> bool;
}

impl Supply for Target {
    fn check_version(&self, version: Version) -> Result<(), Error> {
        if version <= self.version {
            return Ok(());
        }
        Err(unsupported!(
            "it needs SPIR-V 1.{}; give the target that version, as --target vulkan1.{} does",
            version.0,
            vulkan::first_with(version)
        ))
    }

    fn capability(&self, any: &[Capability]) -> Result<Capability, Error> {
        let allowed = Vec::from_iter(any.iter().copied().filter(|&one| vulkan::allows(one)));
        if let Some(&available) = allowed.iter().find(|&&one| self.has(one)) {
            return Ok(available);
        }
        let offered = allowed.iter().find(|&&one| vulkan::option_for(one).is_some());
        Err(match offered.or(allowed.first()) {
            Some(&wanted) => unsupported!("it needs {}", vulkan::remedy(wanted)),
            None => not_in_vulkan(any[0]),
        })
    }

    /// Prefers an extension that the target lists to a later version, which fewer devices have.
    fn extension(&self, any: &[&'static str], is_implied: bool) -> Result<Source, Error> {
        if let Some(listed) = any.iter().find(|name| name.parse().is_ok_and(|it| self.lists(it))) {
            return Ok(Source::Extension(listed));
        }
        let has_any = |version: &Version| any.iter().any(|name| version.has_extension(name));
        if let Some(version) = (0..=self.version.0).map(Version).find(has_any) {
            return Ok(Source::Core(version));
        }
        match any[0].parse() {
            _ if is_implied => Ok(Source::Extension(any[0])),
            Ok(wanted) if vulkan::allows_extension(any[0]) => {
                Err(unsupported!("it needs {}", vulkan::extension_remedy(wanted)))
            }
            _ => Err(unsupported!("it needs the extension {}, which no Vulkan target has", any[0])),
        }
    }

    fn declares_implied(&self) -> bool {
        true
    }
}

/// The supply of `llc` and `llvm-spirv`, which know no device. They declare whatever is needed,
/// except that `llvm-spirv` uses only the extensions that are permitted.
pub struct Tool {
    pub permitted: Extensions,
    pub convention: Convention,
    pub max_version: Version,
}

impl Supply for Tool {
    fn check_version(&self, version: Version) -> Result<(), Error> {
        let (Version(minor), Version(most)) = (version, self.max_version);
        match self.convention {
            _ if minor <= most => Ok(()),
            // Upstream's tests require this text.
            Convention::Translator => Err(unsupported!(
                "RequiresVersion: Cannot fulfill SPIR-V version restriction:\nSPIR-V version was \
                 restricted to at most 1.{most} ({}) but a construct from the input requires SPIR-V \
                 version 1.{minor} ({}) or above",
                self.max_version.word(),
                version.word()
            )),
            _ => Err(unsupported!(
                "it needs SPIR-V 1.{minor}; give that version in the target triple"
            )),
        }
    }

    fn capability(&self, any: &[Capability]) -> Result<Capability, Error> {
        let is_usable = |one: &Capability| {
            self.convention != Convention::Shader
                || !matches!(one, Capability::Kernel | Capability::Addresses)
        };
        let is_foreign = |one| self.convention != Convention::Shader && one == Capability::Shader;
        let is_permitted = |one| extensions_of(one).iter().any(|name| self.permitted.permits(name));
        // The best choice is, in order: not `Shader` in an OpenCL module, not from an extension,
        // and from a permitted one. Capabilities from extensions number above `UniformDecoration`.
        let rank = |&one: &Capability| {
            let is_extended = one > Capability::UniformDecoration;
            (is_foreign(one), is_extended, is_extended && !is_permitted(one))
        };
        any.iter().copied().filter(is_usable).min_by_key(rank).ok_or_else(|| not_in_vulkan(any[0]))
    }

    fn extension(&self, any: &[&'static str], _: bool) -> Result<Source, Error> {
        if self.convention != Convention::Translator {
            return Ok(Source::Extension(any[0]));
        }
        let has_any = |version: &Version| any.iter().any(|name| version.has_extension(name));
        let core = (0..=self.max_version.0).map(Version).find(has_any).map(Source::Core);
        let permitted = any.iter().find(|name| self.permitted.permits(name));
        core.or(permitted.map(|name| Source::Extension(name))).ok_or_else(|| not_permitted(any[0]))
    }

    fn declares_implied(&self) -> bool {
        self.convention != Convention::Shader
    }
}

fn not_in_vulkan(capability: Capability) -> Error {
    unsupported!("it needs the capability {capability:?}, which Vulkan lacks")
}

/// Returns the error for an extension that is not permitted. Upstream's tests match all but its
/// last line.
fn not_permitted(name: &str) -> Error {
    let detail = match name {
        "SPV_KHR_bfloat16" => {
            "\nNOTE: LLVM module contains bfloat type, translation of which requires this extension"
        }
        "SPV_EXT_relaxed_printf_string_address_space" => {
            " extension should be allowed to translate this module, because this LLVM module contains the \
             printf function with format string, whose address space is not equal to 2 (constant)."
        }
        _ => "",
    };
    unsupported!(
        "RequiresExtension: Feature requires the following SPIR-V extension:\n{name}{detail}\n\
         If your device has it, permit it with --spirv-ext=+{name}"
    )
}
