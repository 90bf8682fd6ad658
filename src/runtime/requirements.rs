//! Checks that a device can run a kernel, before the driver sees it.
//!
//! A driver need not refuse a kernel that uses a missing feature or exceeds a limit, and may crash
//! on it instead. So the needs that the reflection lists are compared with what the device offers,
//! and each failure says how to avoid it.

use super::device::Device;
use super::error::{ErrorKind, Result};
use super::vulkan::{Adapter, DescriptorSlot, DescriptorType, PipelineDescription};
use crate::reflection::{BufferKind, EntryPoint, Reflection};

/// Returns Vulkan's type of descriptor for a binding in the reflection.
pub fn descriptor_type(kind: BufferKind) -> DescriptorType {
    match kind {
        BufferKind::Storage => DescriptorType::STORAGE_BUFFER,
        BufferKind::Uniform => DescriptorType::UNIFORM_BUFFER,
    }
}

/// Returns what the pipeline of an entry point is made from, if the device has all that it needs.
pub fn describe_pipeline<'a>(
    device: &Device,
    binary: &'a [u8],
    reflection: &'a Reflection,
    entry: &'a EntryPoint,
) -> Result<PipelineDescription<'a>> {
    let adapter = &device.gpu().adapter;
    check_features(adapter, reflection)?;
    check_workgroup(adapter, entry)?;
    let slots = entry.bindings.iter().map(|it| DescriptorSlot {
        set: it.set,
        binding: it.binding,
        kind: descriptor_type(it.kind),
    });
    let log = reflection.log.iter().map(|it| DescriptorSlot {
        set: 0,
        binding: it.binding,
        kind: DescriptorType::STORAGE_BUFFER,
    });
    let description = PipelineDescription {
        binary,
        entry: &entry.name,
        slots: slots.chain(log).collect(),
        push_bytes: entry.push_constants.size.saturating_add(3) & !3,
        // A kernel's minimum becomes a required size only if the device's default is smaller.
        subgroup_size: entry
            .subgroup_size
            .or(entry.min_subgroup_size.filter(|&it| it > adapter.subgroup_size)),
        has_full_subgroups: reflection.device_features.contains("computeFullSubgroups"),
    };
    description.check(device.gpu()).map(|()| description)
}

/// Checks the version, the features and the extensions that a binary needs.
fn check_features(adapter: &Adapter, needs: &Reflection) -> Result<()> {
    let mut names = needs
        .device_features
        .iter()
        .chain(&needs.device_properties)
        .chain(&needs.subgroup_operations);
    let extensions = adapter.useful_extensions();
    let lacking = names.find(|&name| !adapter.supported.contains(name)).or_else(|| {
        // A device of Vulkan 1.3 need not list an extension that has become core. The features of
        // that extension have been checked above.
        let is_older = adapter.minor_version < 3;
        needs.device_extensions.iter().find(|&name| !extensions.contains(name) && is_older)
    });
    let version =
        Some(&needs.vulkan_version).filter(|&it| *it > format!("1.{}", adapter.minor_version));
    if let Some(name) = lacking.cloned().or(version.map(|it| format!("Vulkan {it}"))) {
        return unsupported(format!(
            "the kernel needs {name}, which {} lacks; compile it for a target without that",
            adapter.name
        ));
    }
    Ok(())
}

/// Checks a workgroup's size (VUID-RuntimeSpirv-x-06429, VUID-RuntimeSpirv-x-06432), its shared
/// memory (VUID-RuntimeSpirv-Workgroup-06530) and the size of its subgroups.
fn check_workgroup(adapter: &Adapter, entry: &EntryPoint) -> Result<()> {
    let (limits, sizes) = (&adapter.limits, entry.workgroup_size);
    let largest_subgroup = adapter.subgroup_sizes.map_or(adapter.subgroup_size, |it| it[1]);
    if sizes.iter().zip(limits.max_compute_work_group_size).any(|(&size, most)| size > most)
        || sizes.iter().map(|&size| u128::from(size)).product::<u128>()
            > limits.max_compute_work_group_invocations.into()
    {
        let (most, all) =
            (limits.max_compute_work_group_size, limits.max_compute_work_group_invocations);
        return unsupported(format!(
            "the kernel's workgroup is {sizes:?}, and the device allows {most:?} and {all} invocations; make it smaller"
        ));
    }
    if entry.shared_memory_size > limits.max_compute_shared_memory_size.into() {
        let (used, most) = (entry.shared_memory_size, limits.max_compute_shared_memory_size);
        return unsupported(format!(
            "the kernel has {used} bytes of shared memory, and the device allows {most}; use smaller tiles"
        ));
    }
    if let Some(size) = entry.min_subgroup_size.filter(|&size| size > largest_subgroup) {
        return unsupported(format!(
            "the kernel needs subgroups of at least {size}; compile it for this device"
        ));
    }
    Ok(())
}

fn unsupported(message: String) -> Result<()> {
    Err(ErrorKind::Unsupported.because(message))
}
