//! A Vulkan buffer, together with the memory that is bound to it.
//!
//! A buffer on the device gets every usage flag that a kernel may need, because its use is not
//! known when an array is allocated. A staging buffer gets only the flags for copies.

use std::sync::{Arc, OnceLock, PoisonError};

use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::{AllocationError, MemoryLocation};

use super::gpu::Gpu;
use crate::runtime::{ErrorKind, Result};

/// Every size is rounded up to a multiple of this many bytes, which is the size of the widest
/// access and the least stride of an array in a uniform buffer.
const GRANULE: u64 = 16;

/// A buffer that frees its memory when it is dropped.
pub struct Buffer {
    pub(super) gpu: Arc<Gpu>,
    pub(super) raw: vk::Buffer,
    pub(super) allocation: Allocation,
    size: u64,
    /// The view through which it is bound as a buffer of texels, once it has a format.
    pub(super) view: OnceLock<vk::BufferView>,
}

impl Buffer {
    /// Creates a buffer of at least `size` bytes, whose content is undefined.
    pub(super) fn new(gpu: &Arc<Gpu>, size: u64, location: MemoryLocation) -> Result<Self> {
        use vk::BufferUsageFlags as Use;
        let no_room = || {
            ErrorKind::OutOfMemory
                .because(format_args!("the device has no memory for a buffer of {size} bytes"))
        };
        let size = size.max(1).checked_next_multiple_of(GRANULE);
        // It must not be empty (VUID-VkBufferCreateInfo-size-00912), nor larger than
        // `maxBufferSize` (VUID-VkBufferCreateInfo-size-06409).
        let most = gpu.adapter.memory.min(gpu.adapter.max_buffer_size.unwrap_or(u64::MAX));
        let size = size.filter(|&size| size <= most).ok_or_else(no_room)?;
        let mut usage = Use::TRANSFER_SRC | Use::TRANSFER_DST;
        if location == MemoryLocation::GpuOnly {
            usage |= Use::STORAGE_BUFFER | Use::UNIFORM_BUFFER;
            usage |= Use::STORAGE_TEXEL_BUFFER | Use::UNIFORM_TEXEL_BUFFER;
            usage |= if gpu.has_addresses { Use::SHADER_DEVICE_ADDRESS } else { Use::empty() };
        }
        // SAFETY: the buffer is destroyed when it is dropped, and its memory meets its
        // requirements.
        unsafe {
            let raw = gpu
                .raw
                .create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None)?;
            let (gpu, allocation, view) = (gpu.clone(), Allocation::default(), OnceLock::new());
            let mut buffer = Self { gpu, raw, allocation, size, view };
            let wanted = AllocationCreateDesc {
                name: "",
                requirements: buffer.gpu.raw.get_buffer_memory_requirements(raw),
                location,
                linear: true,
                allocation_scheme: AllocationScheme::GpuAllocatorManaged,
            };
            let allocator = buffer.gpu.allocator.lock();
            let allocation = allocator.unwrap_or_else(PoisonError::into_inner).allocate(&wanted);
            buffer.allocation = allocation.map_err(|error| match error {
                AllocationError::OutOfMemory => no_room(),
                other => ErrorKind::OutOfMemory.because(format_args!("{}: {other}", no_room())),
            })?;
            buffer.gpu.raw.bind_buffer_memory(
                raw,
                buffer.allocation.memory(),
                buffer.allocation.offset(),
            )?;
            Ok(buffer)
        }
    }

    /// Returns its size in bytes, which may be more than was asked for.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Returns its device address, by which a kernel can reach it with no descriptor.
    pub fn address(&self) -> Result<u64> {
        let (gpu, info) = (&self.gpu, vk::BufferDeviceAddressInfo::default().buffer(self.raw));
        if !gpu.has_addresses {
            return Err(ErrorKind::Unsupported.because("the device lacks bufferDeviceAddress"));
        }
        // SAFETY: the buffer was made for this use, and has its memory.
        Ok(unsafe {
            match gpu.adapter.minor_version {
                0 | 1 => {
                    ash::khr::buffer_device_address::Device::new(&gpu.instance().raw, &gpu.raw)
                        .get_buffer_device_address(&info)
                }
                _ => gpu.raw.get_buffer_device_address(&info),
            }
        })
    }

    /// Lets it be bound as a buffer of texels.
    ///
    /// # Safety
    /// The device must support texel buffers of this format and size, and the buffer must have no
    /// format yet.
    pub unsafe fn set_format(&self, format: vk::Format) -> Result<()> {
        let info =
            vk::BufferViewCreateInfo::default().buffer(self.raw).format(format).range(self.size);
        // SAFETY: the caller vouches for the format, and the view is destroyed with the buffer.
        let view = unsafe { self.gpu.raw.create_buffer_view(&info, None) }?;
        self.view.get_or_init(|| view);
        Ok(())
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: a batch holds each buffer that it uses, so the device is done with this one.
        unsafe {
            self.gpu.raw.destroy_buffer_view(self.view.take().unwrap_or_default(), None);
            self.gpu.raw.destroy_buffer(self.raw, None);
        }
        let mut allocator = self.gpu.allocator.lock().unwrap_or_else(PoisonError::into_inner);
        // Freeing fails only for an allocation that is another allocator's.
        allocator.free(std::mem::take(&mut self.allocation)).ok();
    }
}
