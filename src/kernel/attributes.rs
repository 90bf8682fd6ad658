//! The names of the attributes that several steps of the compiler read or write.
//!
//! Users may run the steps as separate passes, so whatever one step tells a later one must be in
//! the IR. The attributes that only one feature needs are declared beside that feature.

/// Marks a `gpu.module` whose float ops are all to be taken as `fastmath<fast>`.
pub const FAST_MATH: &str = "spirvane.fast_math";
/// Marks a `gpu.module` whose target is from a profile. All of its limits count, even those that
/// MLIR does not print because they equal its defaults.
pub const ALL_LIMITS: &str = "spirvane.all_limits";
/// The attribute of a kernel that holds two names from the source: its module's, and its own.
pub const SOURCE_NAMES: &str = "spirvane.source";
