//! Which optional extensions the user permits.

use khronos::Capability;
use rspirv::grammar::INSTRUCTION_TABLE;

use crate::spirv::{Extension, extensions_of};

/// Those that add no capability or instruction to Khronos's grammar as we have it, nor a case to MLIR's.
const UNLISTED: &str = "SPV_EXT_ocp_microscaling_types SPV_EXT_relaxed_printf_string_address_space \
    SPV_EXT_image_raw10_raw12 SPV_KHR_abort SPV_KHR_maximal_reconvergence SPV_KHR_poison_freeze";

/// Each is `+NAME`, `-NAME`, `all` or `khr`. The last that is about an extension decides.
#[derive(Clone, Default)]
pub struct Extensions(pub Vec<String>);

impl Extensions {
    /// For a command line's parser.
    pub fn check(choice: &str) -> Result<String, &'static str> {
        match choice.strip_prefix(['+', '-']) {
            _ if matches!(choice, "all" | "+all" | "-all" | "khr" | "KHR") => Ok(choice.into()),
            Some(name) if Self::exists(name) => Ok(choice.into()),
            Some(name) if name.starts_with("SPV_") => Err("SPIR-V has no extension of that name"),
            _ => Err("write +SPV_NAME, -SPV_NAME, all or khr"),
        }
    }

    /// Intel's tools have many that are not published, so any name of theirs is taken to exist.
    pub fn exists(name: &str) -> bool {
        let mut capabilities = (0..8192).filter_map(Capability::from_u32);
        name.parse::<Extension>().is_ok()
            || ["SPV_INTEL_", "SPV_ALTERA_"].iter().any(|vendor| name.starts_with(vendor))
            || UNLISTED.split(' ').any(|it| it == name)
            || INSTRUCTION_TABLE.iter().any(|it| it.extensions.contains(&name))
            || capabilities.any(|it| extensions_of(it).contains(&name))
    }

    /// None if no choice is about it.
    pub fn choice(&self, name: &str) -> Option<bool> {
        let decides = |choice: &String| match choice.split_at_checked(1) {
            Some((sign @ ("+" | "-"), rest)) => {
                (rest == name || rest == "all").then_some(sign == "+")
            }
            _ => (choice == "all" || name.starts_with("SPV_KHR_")).then_some(true),
        };
        self.0.iter().rev().find_map(decides)
    }

    pub(super) fn permits(&self, name: &str) -> bool {
        // The extension for halves only adds a capability to the instruction of this one.
        let is_implied = || {
            name == "SPV_EXT_shader_atomic_float_add"
                && self.permits("SPV_EXT_shader_atomic_float16_add")
        };
        self.choice(name).unwrap_or_else(is_implied)
    }
}
