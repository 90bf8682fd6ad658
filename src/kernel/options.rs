//! The options of the kernel compiler, as users of the crate see them.
//!
//! The command, Python and the passes fill in the same struct. Nothing is checked until a
//! [`Compiler`](super::Compiler) is made from it.

use std::fmt::Display;
use std::path::Path;

use super::target::is_profile;
use crate::spirv::vulkan::Offer;

/// How to compile kernels.
#[derive(Clone, Debug)]
#[must_use]
pub struct CompileOptions {
    pub(super) target: String,
    pub(super) fast_math: bool,
    pub(super) push_scalars: bool,
    pub(super) opt_level: u32,
    pub(super) remarks: bool,
}

impl CompileOptions {
    /// Returns the default options. `target` is for kernels that have no `spirv.target_env`. It is
    /// a Vulkan version and features, as in `vulkan1.2+int64`, or the path of a Vulkan profile.
    pub fn new(target: impl Display) -> Self {
        Self {
            target: target.to_string(),
            fast_math: false,
            push_scalars: false,
            opt_level: 2,
            remarks: false,
        }
    }

    /// Sets whether to treat every float op as if it had `fastmath<fast>`. The default is not to.
    pub fn fast_math(self, fast_math: bool) -> Self {
        Self { fast_math, ..self }
    }

    /// Sets whether a kernel's scalar arguments go in push constants, as far as 128 bytes hold
    /// them. By default each has a buffer.
    pub fn push_scalars(self, push_scalars: bool) -> Self {
        Self { push_scalars, ..self }
    }

    /// Sets how much to optimise. Level 0 leaves every access as the source has it. All other
    /// levels are alike, and the default is 2.
    pub fn opt_level(self, opt_level: u32) -> Self {
        Self { opt_level, ..self }
    }

    /// Sets whether to make remarks on why accesses were not merged into wide ones. Only the
    /// command and the passes can show them.
    #[doc(hidden)]
    pub fn remarks(self, remarks: bool) -> Self {
        Self { remarks, ..self }
    }

    /// Returns the file that `target` names, if any, so that the command can avoid overwriting it.
    /// Fails for a name that is unknown.
    #[doc(hidden)]
    pub fn profile_named(target: &str) -> Result<Option<&Path>, crate::Error> {
        match is_profile(target) {
            true => Ok(Some(Path::new(target))),
            false => Offer::from_name(target).map(|_| None),
        }
    }
}
