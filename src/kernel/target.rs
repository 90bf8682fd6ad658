//! Reads the option `target`, and checks kernels against the limits that a target states.
//!
//! The option is either a name such as `vulkan1.2+int64`, or the path of a Vulkan profile. Both
//! become the text of a `#spirv.target_env`, so that later steps know only one kind of target.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;

use super::attributes::ALL_LIMITS;
use crate::Error;
use crate::mlir::{Failure, Op};
use crate::reflection::EntryPoint;
use crate::spirv::Target;
use crate::spirv::vulkan::Offer;

/// The largest profile that is read. A real one has less than a tenth of this.
const MAX_PROFILE_BYTES: u64 = 16 << 20;

/// Returns whether the option `target` is a file's path, rather than a version and features.
pub fn is_profile(option: &str) -> bool {
    option.contains('/')
        || option.ends_with(".json")
        || !option.starts_with("vulkan") && std::fs::exists(option).unwrap_or(false)
}

/// Returns the text of the `#spirv.target_env` that the option `target` names.
pub fn environment(option: &str) -> Result<String, Error> {
    let offer = match is_profile(option) {
        true => read_profile(option).map_err(|error| {
            error.map_message(|cause| format!("cannot use the Vulkan profile {option}: {cause}"))
        })?,
        false => Offer::from_name(option)?,
    };
    Ok(offer.environment())
}

fn read_profile(path: &str) -> Result<Offer, Error> {
    let mut json = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_PROFILE_BYTES + 1).read_to_end(&mut json))
        .map_err(|error| invalid!("{error}"))?;
    if json.len() as u64 > MAX_PROFILE_BYTES {
        return Err(over_limit!("it is larger than the limit of {} MiB", MAX_PROFILE_BYTES >> 20));
    }
    Offer::from_profile(&json)
}

/// Reports an error at `kernel` for each of the target's stated limits that it exceeds.
pub fn check_limits(target: &Target, kernel: Op, entry: &EntryPoint) -> Result<(), Failure> {
    let all_count = kernel.ancestors().any(|op| op.attribute(ALL_LIMITS).is_some());
    let limits = if all_count { target.limits.or_defaults() } else { target.limits };
    let mut outcome = Ok(());
    let mut at_most = |limit: Option<u32>, used: u128, what: &dyn Display, remedy: &str| {
        if let Some(limit) = limit.filter(|&limit| used > limit.into()) {
            outcome = Err(kernel.fail(over_limit!(
                "this kernel has {used} {what}, and the target allows {limit}; {remedy}"
            )));
        }
    };

    // VUID-RuntimeSpirv-x-06429, VUID-RuntimeSpirv-y-06430 and VUID-RuntimeSpirv-z-06431
    let sizes = entry.workgroup_size.map(u128::from);
    let smaller = "make the workgroup smaller";
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        let limit = limits.workgroup_size.map(|limits| limits[axis]);
        at_most(limit, sizes[axis], &format_args!("invocations along {name}"), smaller);
    }
    // VUID-RuntimeSpirv-x-06432
    at_most(limits.invocations, sizes.iter().product(), &"invocations in a workgroup", smaller);
    // VUID-RuntimeSpirv-Workgroup-06530
    let shared = entry.shared_memory_size.into();
    at_most(limits.shared_memory, shared, &"bytes of shared memory", "use smaller tiles");
    // VUID-VkPipelineShaderStageRequiredSubgroupSizeCreateInfo-requiredSubgroupSize-02762
    if let Some(size) = entry.subgroup_size.or(entry.min_subgroup_size) {
        let what = "invocations in a subgroup";
        at_most(limits.max_subgroup_size, size.into(), &what, "use smaller subgroups");
    }

    // VUID-VkPipelineShaderStageRequiredSubgroupSizeCreateInfo-requiredSubgroupSize-02760
    if let Some(size) = entry.subgroup_size.filter(|size| !size.is_power_of_two()) {
        return Err(kernel.fail(invalid!(
            "this kernel requires subgroups of {size}, and Vulkan allows only a power of two"
        )));
    }
    // VUID-VkPipelineShaderStageRequiredSubgroupSizeCreateInfo-requiredSubgroupSize-02761
    if let Some((size, least)) = entry.subgroup_size.zip(limits.min_subgroup_size)
        && size < least
    {
        return Err(kernel.fail(unsupported!(
            "this kernel requires subgroups of {size}, and the target's have at least {least}; \
             require a larger size, or none"
        )));
    }
    outcome
}
