//! An open device.

use std::mem::ManuallyDrop;
use std::slice::from_ref;
use std::sync::{Arc, Mutex};

use ash::vk;
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use super::features::Features;
use super::instance::with_pointers;
use super::{Adapter, Instance};
use crate::runtime::{ErrorKind, Result};

/// What to enable.
#[derive(Clone, Default, PartialEq)]
pub struct Request {
    pub extensions: Vec<String>,
    pub features: Vec<String>,
}

impl Request {
    /// All that kernels can use. With `robustBufferAccess`, one that strays cannot harm the host.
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

pub struct Gpu {
    pub adapter: Adapter,
    pub(super) raw: ash::Device,
    pub(super) allocator: ManuallyDrop<Mutex<Allocator>>,
    pub(super) has_addresses: bool,
}

impl Gpu {
    /// An extension that the device lacks is an error, unless it is the instance's.
    pub(super) fn open(adapter: Adapter, request: &Request) -> Result<Arc<Self>> {
        let lacks = |name| ErrorKind::Unsupported.because(format_args!("the device lacks {name}"));
        // SAFETY: it only reads what is installed.
        let of_instance =
            unsafe { adapter.instance.loader.entry.enumerate_instance_extension_properties(None) }?;
        let (of_instance, mut extensions) =
            (super::instance::names(&of_instance), request.extensions.clone());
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

    /// Whether threads that we start may call the driver.
    pub fn allows_threads(&self) -> bool {
        !self.adapter.instance.loader.is_isolated
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: all that was made from the device has held it, and the allocator is not used again.
        unsafe {
            ManuallyDrop::drop(&mut self.allocator);
            self.raw.destroy_device(None);
        }
    }
}
