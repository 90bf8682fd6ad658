//! An open device, which Vulkan calls a logical device, with its allocator and its limits.
//!
//! Each buffer, pipeline and batch that is made from a [`Gpu`] holds an `Arc` of it. So the device
//! outlives them all, as Vulkan requires (VUID-vkDestroyDevice-device-05137).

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
    /// Asks for each extension that the device has and kernels can use, and for each supported
    /// feature of those extensions and of the device's Vulkan version, except the few that are
    /// named below. That includes `robustBufferAccess`, so a stray access to a bound buffer cannot
    /// corrupt other memory.
    pub fn for_kernels(adapter: &Adapter) -> Self {
        let mut features = Features::new(adapter.minor_version, &adapter.useful_extensions());
        // No kernel needs these features, and they can change how a driver manages memory. They are
        // for tools that capture and replay device addresses, for addresses across a group of
        // devices, and for protected memory (`protectedMemory`).
        let is_excluded = |name: &str| {
            ["CaptureReplay", "MultiDevice", "protected", "Protected"]
                .iter()
                .any(|it| name.contains(it))
        };
        // `supported` also names float controls and subgroup operations, which are properties and
        // cannot be enabled. `enable` returns false for a name that is not a feature, so it filters
        // those out.
        let wanted =
            adapter.supported.iter().filter(|name| !is_excluded(name) && features.enable(name));
        Self { extensions: adapter.useful_extensions(), features: wanted.cloned().collect() }
    }
}

/// An open device.
pub struct Gpu {
    pub adapter: Adapter,
    pub(super) raw: ash::Device,
    /// The allocator frees its memory through the device, so `drop` drops it before it destroys the
    /// device.
    pub(super) allocator: ManuallyDrop<Mutex<Allocator>>,
    /// Whether `bufferDeviceAddress` is enabled.
    pub(super) has_addresses: bool,
}

impl Gpu {
    /// Creates the device, with one compute queue.
    ///
    /// Instance extensions are dropped from the request, because only [`Instance::new`] can enable
    /// them. Any other extension that the device lacks is an error. So is a feature that it does
    /// not support, or that neither its Vulkan version nor a requested extension defines.
    pub(super) fn open(adapter: Adapter, request: &Request) -> Result<Arc<Self>> {
        let lacks = |name| ErrorKind::Unsupported.because(format_args!("the device lacks {name}"));
        // SAFETY: it only reads what is installed.
        let installed =
            unsafe { adapter.instance.loader.entry.enumerate_instance_extension_properties(None) }?;
        let (instance_extensions, mut extensions) =
            (extension_names(&installed), request.extensions.clone());
        extensions.retain(|name| !instance_extensions.contains(name));
        if let Some(name) = extensions.iter().find(|name| !adapter.extensions.contains(name)) {
            return Err(lacks(name.clone()));
        }
        let mut features = Features::new(adapter.minor_version, &extensions);
        // This turns each feature on, and stops at a name that none of the feature structs has.
        // Whether the device supports the others is for `vkCreateDevice` to say.
        if let Some(name) = request.features.iter().find(|name| !features.enable(name)) {
            return Err(lacks(name.clone()));
        }

        let (instance, features) = (&adapter.instance.raw, features.chain());
        let queue = vk::DeviceQueueCreateInfo::default()
            .queue_family_index(adapter.queue_family)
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
            // The allocator takes memory from Vulkan in blocks, which grow from 8 MiB on the device
            // and 4 MiB on the CPU. They start small because some drivers clear each new block.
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

    /// Returns whether threads that spirvane starts may call the driver.
    ///
    /// They may not if Vulkan was loaded in a linker namespace of its own, to keep the driver's
    /// LLVM apart from that of some MLIR bindings. The driver then has a second copy of the C
    /// library, which has not set up its per-thread state for threads that the first copy starts.
    pub fn allows_threads(&self) -> bool {
        !self.adapter.instance.loader.has_own_namespace
    }

    /// Returns the offset alignment and the maximum length, both in bytes, of a range that is bound
    /// to a storage or uniform buffer descriptor (VUID-VkWriteDescriptorSet-descriptorType-00327,
    /// -00328, -00332 and -00333).
    ///
    /// Returns `None` for every other type of descriptor. Of those, only texel buffers are
    /// supported here, and they are bound whole.
    pub fn alignment_and_max_range(&self, kind: vk::DescriptorType) -> Option<(u64, u64)> {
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

    /// Checks the number of workgroups along each axis against the device's limits
    /// (VUID-vkCmdDispatch-groupCountX-00386, -groupCountY-00387 and -groupCountZ-00388). The
    /// counts are signed because host code computes them as `index` values, and a negative one is
    /// refused too.
    pub fn check_groups(&self, groups: [i64; 3]) -> Result<[u32; 3]> {
        let limits = self.adapter.limits.max_compute_work_group_count;
        for ((count, limit), axis) in groups.into_iter().zip(limits).zip(['x', 'y', 'z']) {
            if count < 0 {
                return Err(ErrorKind::Fault.because(format_args!(
                    "the launch has {count} workgroups along {axis}, and a count cannot be negative"
                )));
            }
            if count > limit.into() {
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
        // SAFETY: every buffer, pipeline and batch holds an `Arc` of this `Gpu`, so all of them
        // have been destroyed. The queue is idle, because only a `Stream` submits to it, and that
        // waits for the device when it is dropped. The allocator is not used again.
        unsafe {
            ManuallyDrop::drop(&mut self.allocator);
            self.raw.destroy_device(None);
        }
    }
}
