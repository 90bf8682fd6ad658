//! The one order in which a device's copies and dispatches happen.
//!
//! Commands are recorded into a [`Batch`], with a barrier after each, so each sees what all earlier
//! ones wrote. A full batch is submitted, and the CPU goes on recording while the device runs it.
//! The CPU waits when it needs a result, is too far ahead, or has run out of device memory:
//!
//! ```text
//! recording ── submit ──> pending ── device is done ──> spare ── reused ──> recording
//! ```
//!
//! Bytes go to and from the device through staging buffers, which the CPU can map. In both
//! directions they use the allocator's location `GpuToCpu`, which is ordinary memory. `CpuToGpu`
//! would prefer the part of the device's memory that the CPU can map, which is small.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use gpu_allocator::MemoryLocation;

use super::adapter::Adapter;
use super::batch::Batch;
use super::buffer::Buffer;
use super::dispatch::Dispatch;
use super::gpu::{Gpu, Request};
use crate::runtime::{Error, ErrorKind, Result};

/// How many batches may be submitted and not yet done, before the CPU waits.
const MAX_PENDING: usize = 8;
/// A batch keeps its buffers alive, so it is submitted once this many bytes have been allocated for
/// it. That is also the largest size of a staging buffer.
const BATCH_BYTES: usize = 32 << 20;

/// A device's queue, and the commands on their way through it.
pub struct Stream {
    gpu: Arc<Gpu>,
    queue: vk::Queue,
    recording: Option<Batch>,
    pending: VecDeque<Batch>,
    spare: Vec<Batch>,
    /// While dispatches are being timed, the label and the time of each that has finished.
    times: Option<Vec<(Arc<str>, Duration)>>,
    /// The first failure to run a batch. Some commands are then lost, so no later result can be
    /// trusted, and every later command fails too.
    failure: Option<Error>,
}

impl Stream {
    /// Opens a device with the extensions and features that [`Request::for_kernels`] asks for.
    pub fn for_kernels(adapter: Adapter) -> Result<Self> {
        let request = Request::for_kernels(&adapter);
        // SAFETY: that request lists the dependencies of its extensions.
        unsafe { Self::open(adapter, &request) }
    }

    /// Opens a device with what `request` asks for.
    ///
    /// # Safety
    /// The request must list each extension that its others depend on
    /// (VUID-vkCreateDevice-ppEnabledExtensionNames-01387). [`Request::for_kernels`] does.
    pub unsafe fn open(adapter: Adapter, request: &Request) -> Result<Self> {
        let gpu = Gpu::open(adapter, request)?;
        // SAFETY: the device was made with this queue.
        let queue = unsafe { gpu.raw.get_device_queue(gpu.adapter.queue_family, 0) };
        let (recording, pending, spare, times, failure) = Default::default();
        Ok(Self { gpu, queue, recording, pending, spare, times, failure })
    }

    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.gpu
    }

    /// Returns a buffer in the device's own memory. Its content is undefined.
    pub fn allocate(&mut self, size: u64) -> Result<Arc<Buffer>> {
        self.create_buffer(size, MemoryLocation::GpuOnly).map(Arc::new)
    }

    /// Creates a buffer, and counts its size toward the batch that is being recorded.
    fn create_buffer(&mut self, size: u64, location: MemoryLocation) -> Result<Buffer> {
        // Some memory may be held only by pending batches, so after a failure this waits for them
        // and tries again.
        let buffer = Buffer::new(&self.gpu, size, location)
            .or_else(|_| self.finish().and_then(|()| Buffer::new(&self.gpu, size, location)))?;
        self.batch(0, 0)?.contents.new_bytes += size;
        Ok(buffer)
    }

    /// Records a copy of `bytes` to a buffer. They are staged at once, so they need not outlive the
    /// call.
    pub fn upload(&mut self, bytes: &[u8], to: &Arc<Buffer>, offset: u64) -> Result<()> {
        for (part, at) in bytes.chunks(BATCH_BYTES).zip((offset..).step_by(BATCH_BYTES)) {
            let mut staging = self.create_buffer(part.len() as u64, MemoryLocation::GpuToCpu)?;
            staging.allocation.mapped_slice_mut().expect("it is visible")[..part.len()]
                .copy_from_slice(part);
            self.copy((&Arc::new(staging), 0), (to, at), part.len() as u64)?;
        }
        Ok(())
    }

    /// Reads a range of a buffer, after waiting for every earlier command.
    pub fn download(&mut self, from: &Arc<Buffer>, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let staging = Arc::new(
            self.create_buffer(bytes.len().min(BATCH_BYTES) as u64, MemoryLocation::GpuToCpu)?,
        );
        for (part, at) in bytes.chunks_mut(BATCH_BYTES).zip((offset..).step_by(BATCH_BYTES)) {
            self.copy((from, at), (&staging, 0), part.len() as u64)?;
            self.finish()?;
            part.copy_from_slice(
                &staging.allocation.mapped_slice().expect("it is visible")[..part.len()],
            );
        }
        Ok(())
    }

    /// Records a copy of `size` bytes. Each side is a buffer and an offset, and they may overlap.
    pub fn copy(
        &mut self,
        from: (&Arc<Buffer>, u64),
        to: (&Arc<Buffer>, u64),
        size: u64,
    ) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        // The two ranges of a copy must not overlap (VUID-vkCmdCopyBuffer-pRegions-00117).
        if Arc::ptr_eq(from.0, to.0) && from.1.abs_diff(to.1) < size {
            let between = self.allocate(size)?;
            self.copy(from, (&between, 0), size)?;
            return self.copy((&between, 0), to, size);
        }
        [from, to]
            .into_iter()
            .try_for_each(|(buffer, offset)| self.check_range(buffer, offset, size))?;
        let region = vk::BufferCopy { src_offset: from.1, dst_offset: to.1, size };
        let (gpu, batch) = (self.gpu.clone(), self.batch(0, 0)?);
        // SAFETY: the commands are being recorded, and the ranges are apart and inside their
        // buffers.
        unsafe { gpu.raw.cmd_copy_buffer(batch.commands, from.0.raw, to.0.raw, &[region]) };
        [from.0, to.0].into_iter().for_each(|buffer| batch.contents.held.push(buffer.clone()));
        batch.end_command();
        Ok(())
    }

    /// Checks that a range is not empty, and is inside a buffer of this device.
    fn check_range(&self, buffer: &Buffer, offset: u64, size: u64) -> Result<()> {
        let is_inside = offset.checked_add(size).is_some_and(|end| end <= buffer.size());
        match size > 0 && is_inside && Arc::ptr_eq(&buffer.gpu, &self.gpu) {
            true => Ok(()),
            false => {
                Err(ErrorKind::Input.because("a range is outside its buffer, or on another device"))
            }
        }
    }

    /// Checks a dispatch against its pipeline and the device's limits, and records it.
    pub fn dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        let Dispatch { pipeline, bindings, push_constants, .. } = dispatch;
        self.gpu.check_groups(dispatch.groups.map(i64::from))?;
        let mut fits = Arc::ptr_eq(&pipeline.gpu, &self.gpu)
            && bindings.len() == pipeline.slots.len()
            && push_constants.len() == pipeline.push_bytes as usize;
        for (binding, slot) in bindings.iter().zip(&pipeline.slots) {
            self.check_range(&binding.buffer, binding.offset, binding.length)?;
            fits &= match self.gpu.alignment_and_max_range(slot.kind) {
                Some((alignment, max_length)) => {
                    binding.offset % alignment == 0 && binding.length <= max_length
                }
                // A buffer of texels is bound whole, through its view.
                None => binding.buffer.view.get().is_some(),
            };
        }
        if !fits {
            return Err(
                ErrorKind::Input.because("the buffers or constants do not fit the pipeline")
            );
        }
        let label = self.times.is_some().then_some(dispatch.label);
        let batch = self.batch(pipeline.sets.len(), bindings.len())?;
        batch.dispatch(dispatch, label)?;
        batch.end_command();
        Ok(())
    }

    /// Returns a batch that has room for a command with this many sets and descriptors.
    fn batch(&mut self, sets: usize, descriptors: usize) -> Result<&mut Batch> {
        let is_full = |it: &Batch| {
            !it.has_room(sets, descriptors) || it.contents.new_bytes > BATCH_BYTES as u64
        };
        if self.recording.as_ref().is_some_and(is_full) {
            self.submit()?;
        }
        self.failure.clone().map_or(Ok(()), Err)?;
        let batch = match self.recording.take() {
            Some(batch) => batch,
            None => {
                let mut batch = self.spare.pop().map_or_else(|| Batch::new(&self.gpu), Ok)?;
                batch.begin().map(|()| batch)?
            }
        };
        Ok(self.recording.insert(batch))
    }

    /// Lets the device start on what has been recorded.
    pub fn submit(&mut self) -> Result<()> {
        self.advance(MAX_PENDING)
    }

    /// Waits until the device has run every command.
    pub fn finish(&mut self) -> Result<()> {
        self.advance(0)
    }

    /// Submits what has been recorded, waits until at most `most_pending` batches are left, and
    /// remembers any failure.
    fn advance(&mut self, most_pending: usize) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let outcome = self.submit_and_wait(most_pending);
        let outcome = self.gpu.instance().take_validation_errors().and(outcome);
        outcome.inspect_err(|error| self.failure = Some(error.clone()))
    }

    /// Submits the batch that is being recorded. Then recycles the pending batches that are done,
    /// and waits for the oldest ones until at most `most_pending` are left.
    fn submit_and_wait(&mut self, most_pending: usize) -> Result<()> {
        if let Some(mut batch) = self.recording.take() {
            let outcome = batch.submit(self.queue);
            self.pending.push_back(batch);
            outcome?;
        }
        while let count @ 1.. = self.pending.len()
            && (count > most_pending || self.pending[0].is_done()?)
        {
            let times = self.pending[0].wait_and_reset()?;
            self.times.iter_mut().for_each(|all| all.extend(times.iter().cloned()));
            self.spare.extend(self.pending.pop_front());
        }
        Ok(())
    }

    /// Starts to time each dispatch.
    pub fn start_timing(&mut self) -> Result<()> {
        if self.gpu.adapter.timestamp_bits == 0 {
            return Err(ErrorKind::Unsupported.because("the device has no clock"));
        }
        self.times = Some(Vec::new());
        Ok(())
    }

    /// Waits for the device, and returns each dispatch's label and time since timing started, in
    /// order.
    pub fn stop_timing(&mut self) -> Result<Vec<(Arc<str>, Duration)>> {
        let outcome = self.finish();
        let times = self.times.take().unwrap_or_default();
        outcome.map(|()| times)
    }
}

/// Waits for the submitted batches, so that they can be destroyed. Commands that have not been
/// submitted are dropped, as nothing can read their results.
impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: only the stream has the queue. If the wait fails, nothing more can be done.
        unsafe { self.gpu.raw.device_wait_idle().ok() };
    }
}
