//! An open device, which Vulkan calls a logical device, with its allocator and its limits.
//!
//! Everything that is made from a [`Gpu`] holds it in an `Arc`, so it is destroyed last.

use std::mem::ManuallyDrop;
use std::slice::from_ref;
use std::sync::{Arc, Mutex};

use ash::vk;
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use super::adapter::Adapter;
use super::feature_chain::Features;
use super::instance::{Instance, extension_names, with_pointers};
use crate::runtime::{ErrorKind, Result};

/// The extensions and features to enable, by their names in Vulkan.
#[derive(Clone, Default, PartialEq)]
pub struct Request {
    pub extensions: Vec<String>,
    pub features: Vec<String>,
}

impl Request {
    /// Asks for everything that the device offers and that kernels can use. That includes
    /// `robustBufferAccess`, so a stray access to a bound buffer cannot harm the host.
    pub fn for_kernels(adapter: &Adapter) -> Self {
        let mut features = Features::new(adapter.minor, &adapter.useful_extensions());
        let is_costly = |name: &str| {
            ["CaptureReplay", "MultiDevice", "protected"].iter().any(|it| name.contains(it))
        };
        let offered =
            adapter.offers.iter().filter(|name| !is_costly(name) && features.enable(name));
        Self { extensions: adapter.useful_extensions(), features: offered.cloned().collect() }
    }
}

/// An open device.
pub struct Gpu {
    pub adapter: Adapter,
    pub(super) raw: ash::Device,
    /// It frees its memory through the device, so it is dropped by hand before that is destroyed.
    pub(super) allocator: ManuallyDrop<Mutex<Allocator>>,
    /// Whether `bufferDeviceAddress` is enabled.
    pub(super) has_addresses: bool,
}

impl Gpu {
    /// Creates the device, with one compute queue. An extension that the device lacks is an error,
    /// unless it is one of the instance's.
    pub(super) fn open(adapter: Adapter, request: &Request) -> Result<Arc<Self>> {
        let lacks = |name| ErrorKind::Unsupported.because(format_args!("the device lacks {name}"));
        // SAFETY: it only reads what is installed.
        let of_instance =
            unsafe { adapter.instance.loader.entry.enumerate_instance_extension_properties(None) }?;
        let (of_instance, mut extensions) =
            (extension_names(&of_instance), request.extensions.clone());
        extensions.retain(|name| !of_instance.contains(name));
        if let Some(name) = extensions.iter().find(|name| !adapter.extensions.contains(name)) {
            return Err(lacks(name.clone()));
        }
        let mut features = Features::new(adapter.minor, &extensions);
        if let Some(name) = request.features.iter().find(|name| !features.enable(name)) {
            return Err(lacks(name.clone()));
        }

        let (instance, features) = (&adapter.instance.raw, features.chain());
        let queue = vk::DeviceQueueCreateInfo::default()
            .queue_family_index(adapter.family)
            .queue_priorities(&[1.0]);
        let raw = with_pointers(&extensions, |extensions| {
            let mut info = vk::DeviceCreateInfo::default()
                .queue_create_infos(from_ref(&queue))
                .enabled_extension_names(extensions)
                .enabled_features(&features.features);
            info.p_next = features.p_next;
            // SAFETY: every structure outlives the call.
            unsafe { instance.create_device(adapter.physical, &info, None) }
        });
        let raw = raw.map_err(|result| match result {
            vk::Result::ERROR_FEATURE_NOT_PRESENT => {
                lacks(format!("one of {}", request.features.join(", ")))
            }
            other => other.into(),
        })?;
        let has_addresses = request.features.iter().any(|name| name == "bufferDeviceAddress");
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: raw.clone(),
            physical_device: adapter.physical,
            debug_settings: Default::default(),
            buffer_device_address: has_addresses,
            // Some drivers clear a block as they make it, so the first ones are small.
            allocation_sizes: AllocationSizes::new(8 << 20, 4 << 20)
                .with_max_device_memblock_size(256 << 20)
                .with_max_host_memblock_size(64 << 20),
        });
        // SAFETY: nothing has been made from the device.
        let allocator = allocator.inspect_err(|_| unsafe { raw.destroy_device(None) });
        let allocator = allocator.map_err(|error| ErrorKind::Driver.because(error))?;
        Ok(Arc::new(Self {
            adapter,
            raw,
            allocator: ManuallyDrop::new(Mutex::new(allocator)),
            has_addresses,
        }))
    }

    pub fn instance(&self) -> &Instance {
        &self.adapter.instance
    }

    /// Returns whether threads that we start may call the driver.
    pub fn allows_threads(&self) -> bool {
        !self.adapter.instance.loader.is_isolated
    }

    /// Returns what the offset of a bound range must be a multiple of, and its greatest length
    /// (VUID-VkWriteDescriptorSet-descriptorType-00327, -00328, -00332 and -00333). Returns `None`
    /// for a buffer of texels, which is bound whole.
    pub fn range_rules(&self, kind: vk::DescriptorType) -> Option<(u64, u64)> {
        let limits = &self.adapter.limits;
        match kind {
            vk::DescriptorType::STORAGE_BUFFER => Some((
                limits.min_storage_buffer_offset_alignment,
                limits.max_storage_buffer_range.into(),
            )),
            vk::DescriptorType::UNIFORM_BUFFER => Some((
                limits.min_uniform_buffer_offset_alignment,
                limits.max_uniform_buffer_range.into(),
            )),
            _ => None,
        }
    }

    /// Checks counts of workgroups against the device's limits
    /// (VUID-vkCmdDispatch-groupCountX-00386 and its like for y and z).
    pub fn check_groups(&self, groups: [i64; 3]) -> Result<[u32; 3]> {
        let limits = self.adapter.limits.max_compute_work_group_count;
        for ((count, limit), axis) in groups.into_iter().zip(limits).zip(['x', 'y', 'z']) {
            if !(0..=limit.into()).contains(&count) {
                return Err(ErrorKind::Unsupported.because(format_args!(
                    "the launch has {count} workgroups along {axis}, and the device allows from 0 to {limit}; \
                     spread them over the axes, or make each larger"
                )));
            }
        }
        Ok(groups.map(|count| count as u32))
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: all that was made from the device has held it, and the allocator is not used
        // again.
        unsafe {
            ManuallyDrop::drop(&mut self.allocator);
            self.raw.destroy_device(None);
        }
    }
}
