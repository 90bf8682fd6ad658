//! The `--spirv-ext` option of `llc` and `llvm-spirv`, which says what extensions may be used.
//!
//! It is a list of choices that is read from left to right, so `+all,-SPV_KHR_bfloat16` permits
//! every extension but one. Names are checked, so that a misspelt one is an error and is not
//! silently ignored.

use khronos::Capability;
use rspirv::grammar::INSTRUCTION_TABLE;

use crate::Error;
use crate::spirv::{Extension, extensions_of};

/// The extensions that exist but appear neither in our copy of Khronos's grammar nor in MLIR's
/// dialect.
const UNLISTED: &str = "SPV_EXT_ocp_microscaling_types SPV_EXT_relaxed_printf_string_address_space \
    SPV_EXT_image_raw10_raw12 SPV_KHR_abort SPV_KHR_maximal_reconvergence SPV_KHR_poison_freeze";

/// The user's choices. Each is `+NAME`, `-NAME`, `all` or `khr`, and the last that applies to an
/// extension decides.
#[derive(Clone, Default)]
pub struct Extensions(pub Vec<String>);

impl Extensions {
    /// Validates one choice for the command line's parser, and returns it.
    pub fn check(choice: &str) -> Result<String, Error> {
        match choice.strip_prefix(['+', '-']) {
            _ if matches!(choice, "all" | "+all" | "-all" | "khr" | "KHR") => Ok(choice.into()),
            Some(name) if Self::exists(name) => Ok(choice.into()),
            Some(name) if name.starts_with("SPV_") => {
                Err(invalid!("SPIR-V has no extension of that name"))
            }
            _ => Err(invalid!("write +SPV_NAME, -SPV_NAME, all or khr")),
        }
    }

    /// Returns whether an extension has this name. Intel has many that are not published, so any
    /// name of theirs is accepted.
    pub fn exists(name: &str) -> bool {
        // The enum cannot be iterated, so this tries each number up to a bound above all its cases.
        let mut capabilities = (0..8192).filter_map(Capability::from_u32);
        name.parse::<Extension>().is_ok()
            || ["SPV_INTEL_", "SPV_ALTERA_"].iter().any(|vendor| name.starts_with(vendor))
            || UNLISTED.split(' ').any(|it| it == name)
            || INSTRUCTION_TABLE.iter().any(|it| it.extensions.contains(&name))
            || capabilities.any(|it| extensions_of(it).contains(&name))
    }

    /// Returns whether the user has allowed or forbidden the extension, or `None` if no choice
    /// applies.
    pub fn choice(&self, name: &str) -> Option<bool> {
        let decides = |choice: &String| match choice.split_at_checked(1) {
            Some((sign @ ("+" | "-"), rest)) => {
                (rest == name || rest == "all").then_some(sign == "+")
            }
            _ => (choice == "all" || name.starts_with("SPV_KHR_")).then_some(true),
        };
        self.0.iter().rev().find_map(decides)
    }

    /// Returns whether the extension is allowed, explicitly or because another needs it.
    pub(super) fn permits(&self, name: &str) -> bool {
        // The extension for f16 adds only a capability. `OpAtomicFAddEXT` itself comes from the
        // extension for wider floats, so permitting the first permits the second.
        let is_implied = || {
            name == "SPV_EXT_shader_atomic_float_add"
                && self.permits("SPV_EXT_shader_atomic_float16_add")
        };
        self.choice(name).unwrap_or_else(is_implied)
    }
}
