//! What a target triple says of SPIR-V.

use super::Result;
use crate::spirv::Version;

/// What `llc` writes when the triple has no version.
const USUAL_VERSION: Version = Version(4);

pub struct Triple {
    /// None for logical addressing.
    pub pointer_bits: Option<u32>,
    pub version: Version,
    pub names_vulkan: bool,
    pub is_library: bool,
}

impl Triple {
    /// After the architecture, the parts may come in any order, as LLVM's tests have them.
    pub fn parse(text: &str) -> Result<Self> {
        let unknown = || {
            untyped!(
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
            ([], Some("1.0")) => Version(0),
            ([], Some("1.1")) => Version(3),
            ([], _) => USUAL_VERSION,
            _ => return Err(unknown()),
        };
        let is_library = rest.split('-').any(|part| part == "library");
        Ok(Self { pointer_bits, version, names_vulkan: vulkan.is_some(), is_library })
    }
}
