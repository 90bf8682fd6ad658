//! Parses the target triple that `llc` is given, such as `spirv1.6-unknown-vulkan1.3-compute`.
//!
//! The triple decides the version of SPIR-V, and whether the module is a shader or has kernels.

use super::Result;
use crate::spirv::Version;

/// The version that `llc` writes when the triple implies none.
const USUAL_VERSION: Version = Version(4);

/// What a target triple says about the SPIR-V that is wanted.
pub struct Triple {
    /// The width of a pointer, or `None` for logical addressing.
    pub pointer_bits: Option<u32>,
    pub version: Version,
    /// Whether its environment is Vulkan.
    pub names_vulkan: bool,
    /// Whether the module is for others to link with.
    pub is_library: bool,
}

impl Triple {
    /// Parses a triple. After the architecture, the parts may come in any order, as they do in
    /// LLVM's tests.
    pub fn parse(text: &str) -> Result<Self> {
        let unknown = || {
            invalid!(
                "the target triple {text:?} is not SPIR-V's; try -mtriple=spirv1.6-unknown-vulkan1.3-compute"
            )
        };
        let (architecture, rest) = text.split_once('-').unwrap_or((text, ""));
        let suffix = architecture.strip_prefix("spirv").ok_or_else(unknown)?;
        let (pointer_bits, version) = match suffix.split_at_checked(2) {
            Some(("32", version)) => (Some(32), version),
            Some(("64", version)) => (Some(64), version),
            _ => (None, suffix),
        };
        let vulkan = rest.split('-').find_map(|part| part.strip_prefix("vulkan"));
        let version = match (version.trim_start_matches('v').as_bytes(), vulkan) {
            (&[b'1', b'.', minor @ b'0'..=b'6'], _) => Version(minor - b'0'),
            // These two get the latest SPIR-V that their version of Vulkan accepts.
            ([], Some("1.0")) => Version(0),
            ([], Some("1.1")) => Version(3),
            ([], _) => USUAL_VERSION,
            _ => return Err(unknown()),
        };
        let is_library = rest.split('-').any(|part| part == "library");
        Ok(Self { pointer_bits, version, names_vulkan: vulkan.is_some(), is_library })
    }
}
