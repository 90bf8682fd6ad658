//! The target that an option names, and the limits that a target states.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::CompileOptions;
use crate::mlir::{Context, Failure, Op};
use crate::reflection::EntryPoint;
use crate::spirv::Target;
use crate::spirv::vulkan::Offer;

/// On a `gpu.module` whose target is from a profile. All of its limits count, even those that MLIR
/// does not print because they equal its defaults.
pub const ALL_LIMITS: &str = "spirvane.all_limits";

/// A real one has less than a tenth of this.
const MAX_PROFILE_BYTES: u64 = 16 << 20;

/// Whether the option `target` is a file's path, rather than a version and features.
pub fn is_profile(option: &str) -> bool {
    option.contains('/')
        || option.ends_with(".json")
        || !option.starts_with("vulkan") && std::fs::exists(option).unwrap_or(false)
}

impl CompileOptions {
    /// For the program: the file that a target names, if any. Fails for a name that is unknown.
    #[doc(hidden)]
    pub fn profile_named(target: &str) -> Result<Option<&Path>, String> {
        match is_profile(target) {
            true => Ok(Some(Path::new(target))),
            false => Offer::named(target).map(|_| None),
        }
    }
}

/// The text of the `#spirv.target_env` that the option `target` names.
pub fn environment(option: &str) -> Result<String, String> {
    let offer = match is_profile(option) {
        true => read_profile(option)
            .map_err(|cause| format!("cannot use the Vulkan profile {option}: {cause}"))?,
        false => Offer::named(option)?,
    };
    Ok(offer.environment())
}

fn read_profile(path: &str) -> Result<Offer, String> {
    let mut json = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_PROFILE_BYTES + 1).read_to_end(&mut json))
        .map_err(|error| error.to_string())?;
    if json.len() as u64 > MAX_PROFILE_BYTES {
        return Err(format!("it is larger than the limit of {} MiB", MAX_PROFILE_BYTES >> 20));
    }
    Offer::of_profile(&json)
}

/// Reports at `kernel` each stated limit that it passes.
pub fn check_limits<'c>(
    _context: &Context<'c>,
    target: &Target,
    kernel: Op<'c>,
    entry: &EntryPoint,
) -> Result<(), Failure> {
    let all_count = kernel.ancestors().any(|op| op.attribute(ALL_LIMITS).is_some());
    let limits = if all_count { target.limits.or_defaults() } else { target.limits };
    let mut outcome = Ok(());
    let mut at_most = |limit: Option<u32>, used: u128, what: &dyn Display, remedy: &str| {
        if let Some(limit) = limit.filter(|&limit| used > limit.into()) {
            outcome = Err(kernel.fail(format_args!(
                "this kernel has {used} {what}, and the target allows {limit}; {remedy}"
            )));
        }
    };

    let sizes = entry.workgroup_size.map(u128::from);
    let smaller = "make the workgroup smaller";
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        let limit = limits.workgroup_size.map(|limits| limits[axis]);
        at_most(limit, sizes[axis], &format_args!("invocations along {name}"), smaller);
    }
    at_most(limits.invocations, sizes.iter().product(), &"invocations in a workgroup", smaller);
    let shared = entry.shared_memory_size.into();
    at_most(limits.shared_memory, shared, &"bytes of shared memory", "use smaller tiles");
    if let Some(size) = entry.subgroup_size.or(entry.min_subgroup_size) {
        let what = "invocations in a subgroup";
        at_most(limits.max_subgroup_size, size.into(), &what, "use smaller subgroups");
    }

    // VUID-VkPipelineShaderStageRequiredSubgroupSizeCreateInfo-requiredSubgroupSize-02760
    if let Some(size) = entry.subgroup_size.filter(|size| !size.is_power_of_two()) {
        return Err(kernel.fail(format_args!(
            "this kernel requires subgroups of {size}, and Vulkan allows only a power of two"
        )));
    }
    if let Some((size, least)) = entry.subgroup_size.zip(limits.min_subgroup_size)
        && size < least
    {
        return Err(kernel.fail(format_args!(
            "this kernel requires subgroups of {size}, and the target's have at least {least}; \
             require a larger size, or none"
        )));
    }
    outcome
}
