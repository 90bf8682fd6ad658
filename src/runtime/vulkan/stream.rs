//! The one order in which a device's copies and dispatches happen.
//!
//! Commands are recorded into a [`Batch`], with a barrier after each. The host waits only to read a
//! buffer, or when it is too far ahead.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use gpu_allocator::MemoryLocation;

use super::batch::Batch;
use super::{Adapter, Buffer, Gpu, Pipeline, Request};
use crate::runtime::{Error, ErrorKind, Result};

/// How many batches the host may be ahead.
const MAX_PENDING: usize = 8;
/// A batch holds its buffers, so it is submitted once so many bytes have been allocated for it.
/// That is also the most that one staging buffer has.
const BATCH_BYTES: usize = 32 << 20;

/// A range of a buffer.
pub struct Binding {
    pub buffer: Arc<Buffer>,
    pub offset: u64,
    pub length: u64,
}

pub struct Dispatch<'a> {
    pub pipeline: &'a Arc<Pipeline>,
    /// One for each of the pipeline's slots.
    pub bindings: &'a [Binding],
    /// The buffers whose addresses are in the push constants.
    pub addressed: &'a [Arc<Buffer>],
    pub push_constants: &'a [u8],
    pub groups: [u32; 3],
    /// What its time is reported under.
    pub label: &'a Arc<str>,
}

pub struct Stream {
    gpu: Arc<Gpu>,
    queue: vk::Queue,
    recording: Option<Batch>,
    pending: VecDeque<Batch>,
    spare: Vec<Batch>,
    /// While dispatches are being timed, those that have finished.
    times: Option<Vec<(Arc<str>, Duration)>>,
    /// Once some commands have been lost, no later result can be trusted.
    failure: Option<Error>,
}

impl Stream {
    pub fn open(adapter: Adapter, request: &Request) -> Result<Self> {
        let gpu = Gpu::open(adapter, request)?;
        // SAFETY: the device was made with this queue.
        let queue = unsafe { gpu.raw.get_device_queue(gpu.adapter.family, 0) };
        let (recording, pending, spare, times, failure) = Default::default();
        Ok(Self { gpu, queue, recording, pending, spare, times, failure })
    }

    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.gpu
    }

    /// In the device's own memory. Its content is undefined.
    pub fn allocate(&mut self, size: u64) -> Result<Arc<Buffer>> {
        self.buffer(size, MemoryLocation::GpuOnly).map(Arc::new)
    }

    fn buffer(&mut self, size: u64, location: MemoryLocation) -> Result<Buffer> {
        // Batches may be all that still holds some memory.
        let buffer = Buffer::new(&self.gpu, size, location)
            .or_else(|_| self.finish().and_then(|()| Buffer::new(&self.gpu, size, location)))?;
        self.batch(0, 0)?.used.new_bytes += size;
        Ok(buffer)
    }

    pub fn upload(&mut self, bytes: &[u8], to: &Arc<Buffer>, offset: u64) -> Result<()> {
        for (part, at) in bytes.chunks(BATCH_BYTES).zip((offset..).step_by(BATCH_BYTES)) {
            let mut staging = self.buffer(part.len() as u64, MemoryLocation::GpuToCpu)?;
            staging.allocation.mapped_slice_mut().expect("it is visible")[..part.len()]
                .copy_from_slice(part);
            self.copy((&Arc::new(staging), 0), (to, at), part.len() as u64)?;
        }
        Ok(())
    }

    /// It waits for all that came before.
    pub fn download(&mut self, from: &Arc<Buffer>, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let staging =
            Arc::new(self.buffer(bytes.len().min(BATCH_BYTES) as u64, MemoryLocation::GpuToCpu)?);
        for (part, at) in bytes.chunks_mut(BATCH_BYTES).zip((offset..).step_by(BATCH_BYTES)) {
            self.copy((from, at), (&staging, 0), part.len() as u64)?;
            self.finish()?;
            part.copy_from_slice(
                &staging.allocation.mapped_slice().expect("it is visible")[..part.len()],
            );
        }
        Ok(())
    }

    /// Each side is a buffer and an offset.
    pub fn copy(
        &mut self,
        from: (&Arc<Buffer>, u64),
        to: (&Arc<Buffer>, u64),
        size: u64,
    ) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        // VUID-vkCmdCopyBuffer-pRegions-00117.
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
        // SAFETY: the commands are being recorded, and the ranges are apart and inside their buffers.
        unsafe { gpu.raw.cmd_copy_buffer(batch.commands, from.0.raw, to.0.raw, &[region]) };
        [from.0, to.0].into_iter().for_each(|buffer| batch.used.held.push(buffer.clone()));
        batch.end_command();
        Ok(())
    }

    fn check_range(&self, buffer: &Buffer, offset: u64, size: u64) -> Result<()> {
        let is_inside = offset.checked_add(size).is_some_and(|end| end <= buffer.size());
        match size > 0 && is_inside && Arc::ptr_eq(&buffer.gpu, &self.gpu) {
            true => Ok(()),
            false => {
                Err(ErrorKind::Input.because("a range is outside its buffer, or on another device"))
            }
        }
    }

    pub fn dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        let Dispatch { pipeline, bindings, push_constants, .. } = dispatch;
        self.gpu.check_groups(dispatch.groups.map(i64::from))?;
        let mut fits = Arc::ptr_eq(&pipeline.gpu, &self.gpu)
            && bindings.len() == pipeline.slots.len()
            && push_constants.len() == pipeline.push_bytes as usize;
        for (binding, slot) in bindings.iter().zip(&pipeline.slots) {
            self.check_range(&binding.buffer, binding.offset, binding.length)?;
            fits &= match self.gpu.range_rules(slot.kind) {
                Some((alignment, most)) => {
                    binding.offset % alignment == 0 && binding.length <= most
                }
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

    /// The batch for a command with so many sets and descriptors.
    fn batch(&mut self, sets: usize, descriptors: usize) -> Result<&mut Batch> {
        let is_full =
            |it: &Batch| !it.has_room(sets, descriptors) || it.used.new_bytes > BATCH_BYTES as u64;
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

    /// Waits until the device has done all of it.
    pub fn finish(&mut self) -> Result<()> {
        self.advance(0)
    }

    fn advance(&mut self, most_pending: usize) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let outcome = self.submit_and_wait(most_pending);
        let outcome = self.gpu.instance().take_complaints().and(outcome);
        outcome.inspect_err(|error| self.failure = Some(error.clone()))
    }

    fn submit_and_wait(&mut self, most_pending: usize) -> Result<()> {
        if let Some(mut batch) = self.recording.take() {
            let outcome = batch.submit(self.queue);
            self.pending.push_back(batch);
            outcome?;
        }
        while let count @ 1.. = self.pending.len()
            && (count > most_pending || self.pending[0].is_done()?)
        {
            let times = self.pending[0].recycle()?;
            self.times.iter_mut().for_each(|all| all.extend(times.iter().cloned()));
            self.spare.extend(self.pending.pop_front());
        }
        Ok(())
    }

    pub fn start_timing(&mut self) -> Result<()> {
        if self.gpu.adapter.timestamp_bits == 0 {
            return Err(ErrorKind::Unsupported.because("the device has no clock"));
        }
        self.times = Some(Vec::new());
        Ok(())
    }

    /// Each dispatch since timing started, in order.
    pub fn stop_timing(&mut self) -> Result<Vec<(Arc<str>, Duration)>> {
        let outcome = self.finish();
        let times = self.times.take().unwrap_or_default();
        outcome.map(|()| times)
    }
}

impl Gpu {
    /// What the offset of a bound range must be a multiple of, and its greatest length. None for texels.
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

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: only the stream has the queue. If the wait fails, the device is lost and runs nothing.
        unsafe { self.gpu.raw.device_wait_idle().ok() };
    }
}
