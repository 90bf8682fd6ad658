//! What a module may declare. Each refusal is a whole cause, with its remedy.

use khronos::Capability;

use super::{Dialect, Extensions};
use crate::spirv::{Target, Version, extensions_of, vulkan};

/// Where an extension's instructions come from.
pub enum Source {
    Core(Version),
    Extension(&'static str),
}

pub trait Supply {
    fn check_version(&self, version: Version) -> Result<(), String>;

    /// The best of these.
    fn capability(&self, any: &[Capability]) -> Result<Capability, String>;

    /// The same. `is_implied` if it comes with a capability that has been supplied.
    fn extension(&self, any: &[&'static str], is_implied: bool) -> Result<Source, String>;

    /// Whether a capability that another implies is taken as needed too.
    fn declares_implied(&self) -> bool;
}

impl Supply for Target {
    fn check_version(&self, version: Version) -> Result<(), String> {
        if version <= self.version {
            return Ok(());
        }
        Err(format!(
            "it needs SPIR-V 1.{}; give the target that version, as --target vulkan1.{} does",
            version.0,
            vulkan::first_with(version)
        ))
    }

    fn capability(&self, any: &[Capability]) -> Result<Capability, String> {
        let allowed = Vec::from_iter(any.iter().copied().filter(|&one| vulkan::allows(one)));
        if let Some(&had) = allowed.iter().find(|&&one| self.has(one)) {
            return Ok(had);
        }
        let offered = allowed.iter().find(|&&one| vulkan::option_for(one).is_some());
        Err(match offered.or(allowed.first()) {
            Some(&wanted) => format!("it needs {}", vulkan::remedy(wanted)),
            None => not_in_vulkan(any[0]),
        })
    }

    /// One that the target lists is better than a later version, which fewer devices have.
    fn extension(&self, any: &[&'static str], is_implied: bool) -> Result<Source, String> {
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
                Err(format!("it needs {}", vulkan::extension_remedy(wanted)))
            }
            _ => Err(format!("it needs the extension {}, which no Vulkan target has", any[0])),
        }
    }

    fn declares_implied(&self) -> bool {
        true
    }
}

/// `llc` and `llvm-spirv` know no device. They declare whatever is needed, though the second uses
/// only the extensions that are permitted.
pub struct Tool {
    pub permitted: Extensions,
    pub dialect: Dialect,
    pub max_version: Version,
}

impl Supply for Tool {
    fn check_version(&self, version: Version) -> Result<(), String> {
        let (Version(minor), Version(most)) = (version, self.max_version);
        let word = |minor| u32::from_be_bytes([0, 1, minor, 0]);
        match self.dialect {
            _ if minor <= most => Ok(()),
            // Upstream's tests pin this text.
            Dialect::Translator => Err(format!(
                "RequiresVersion: Cannot fulfill SPIR-V version restriction:\nSPIR-V version was \
                 restricted to at most 1.{most} ({}) but a construct from the input requires SPIR-V \
                 version 1.{minor} ({}) or above",
                word(most),
                word(minor)
            )),
            _ => Err(format!("it needs SPIR-V 1.{minor}; give that version in the target triple")),
        }
    }

    fn capability(&self, any: &[Capability]) -> Result<Capability, String> {
        let is_usable = |one: &Capability| {
            self.dialect != Dialect::Shader
                || !matches!(one, Capability::Kernel | Capability::Addresses)
        };
        let is_foreign = |one| self.dialect != Dialect::Shader && one == Capability::Shader;
        let is_permitted = |one| extensions_of(one).iter().any(|name| self.permitted.permits(name));
        let rank = |&one: &Capability| {
            let is_extended = one > Capability::UniformDecoration;
            (is_foreign(one), is_extended, is_extended && !is_permitted(one))
        };
        any.iter().copied().filter(is_usable).min_by_key(rank).ok_or_else(|| not_in_vulkan(any[0]))
    }

    fn extension(&self, any: &[&'static str], _: bool) -> Result<Source, String> {
        if self.dialect != Dialect::Translator {
            return Ok(Source::Extension(any[0]));
        }
        let has_any = |version: &Version| any.iter().any(|name| version.has_extension(name));
        let core = (0..=self.max_version.0).map(Version).find(has_any).map(Source::Core);
        let permitted = any.iter().find(|name| self.permitted.permits(name));
        core.or(permitted.map(|name| Source::Extension(name))).ok_or_else(|| not_permitted(any[0]))
    }

    fn declares_implied(&self) -> bool {
        self.dialect != Dialect::Shader
    }
}

fn not_in_vulkan(capability: Capability) -> String {
    format!("it needs the capability {capability:?}, which Vulkan lacks")
}

/// Upstream's tests pin all but the last line.
fn not_permitted(name: &str) -> String {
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
    format!(
        "RequiresExtension: Feature requires the following SPIR-V extension:\n{name}{detail}\n\
         If your device has it, permit it with --spirv-ext=+{name}"
    )
}
