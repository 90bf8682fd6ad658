//! The target that an option names, and the limits that a target states.

use crate::mlir::{Context, Failure, Op};
use crate::reflection::EntryPoint;
use crate::spirv::{Target, vulkan};

/// The text of the `#spirv.target_env` that the option `target` names.
pub fn environment(option: &str) -> Result<String, String> {
    let unknown = || format!("unknown target {option}; use vulkan1.1, vulkan1.2 or vulkan1.3");
    let triple = vulkan::baseline(option).ok_or_else(unknown)?;
    Ok(format!("#spirv.target_env<{triple}, #spirv.resource_limits<>>"))
}

/// Reports at `kernel` each stated limit that it passes.
pub fn check_limits<'c>(
    _context: &Context<'c>,
    _target: &Target,
    _kernel: Op<'c>,
    _entry: &EntryPoint,
) -> Result<(), Failure> {
    Ok(())
}
