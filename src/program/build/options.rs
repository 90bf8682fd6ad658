//! The options that a user may set when a program is compiled.
//!
//! The crate's callers and `spirvane run` set them, and they become the [`Settings`] for one
//! device.

use super::Settings;
use crate::kernel::CompileOptions;

/// How to compile a program. Its target is the device.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct RunOptions {
    fast_math: bool,
    check: bool,
}

impl RunOptions {
    /// Sets whether every float op in a kernel is treated as if it had `fastmath<fast>`.
    pub fn fast_math(self, fast_math: bool) -> Self {
        Self { fast_math, ..self }
    }

    /// Sets whether a kernel's access outside its memref, or its failed `cf.assert`, is an error at
    /// that op. Host code is always checked.
    pub fn check(self, check: bool) -> Self {
        Self { check, ..self }
    }

    /// Returns the settings for building a program for the device that has this Vulkan profile.
    pub(crate) fn settings(self, profile: &str) -> Result<Settings, crate::Error> {
        Settings::new(&CompileOptions::new("").fast_math(self.fast_math), profile, self.check)
    }
}
