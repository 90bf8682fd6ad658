//! The commands of one submission, and all that must live until the device has run them.
//!
//! A batch has its own command buffer, fence and descriptor pool, and resets them all at once when
//! it is done. Only a stream uses it. The `unsafe` blocks here rely on the stream to check each
//! command first, and to call `begin`, record, and call `submit` and `wait_and_reset` in that
//! order.

use std::any::Any;
use std::slice::from_ref;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use super::dispatch::Dispatch;
use super::gpu::Gpu;
use super::pipeline::{COMPUTE, MAX_DESCRIPTORS};
use crate::runtime::Result;

/// The most descriptor sets in a batch.
const MAX_SETS: u32 = 128;
/// A batch is submitted when it has this many commands, so that the device works while the CPU
/// records.
const MAX_COMMANDS: u32 = 64;

/// A command buffer, and the Vulkan objects that it needs.
pub(super) struct Batch {
    gpu: Arc<Gpu>,
    pool: vk::CommandPool,
    pub commands: vk::CommandBuffer,
    fence: vk::Fence,
    descriptors: vk::DescriptorPool,
    /// Two timestamps for each timed dispatch. The pool is null until the first of those.
    queries: vk::QueryPool,
    pub contents: Contents,
}

/// What has been recorded since a batch was last reset.
#[derive(Default)]
pub(super) struct Contents {
    commands: u32,
    sets: u32,
    descriptors: u32,
    /// The total size of the buffers that were created while the batch was being recorded.
    pub new_bytes: u64,
    /// The buffers and pipelines that its commands use, which are kept alive until they have run.
    pub held: Vec<Arc<dyn Any + Send + Sync>>,
    /// The label of each timed dispatch.
    timed: Vec<Arc<str>>,
}

impl Batch {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        use vk::DescriptorType as Kind;
        let (pool, commands, fence, descriptors, queries, contents) = Default::default();
        let mut it =
            Self { gpu: gpu.clone(), pool, commands, fence, descriptors, queries, contents };
        let sizes = [
            Kind::STORAGE_BUFFER,
            Kind::UNIFORM_BUFFER,
            Kind::STORAGE_TEXEL_BUFFER,
            Kind::UNIFORM_TEXEL_BUFFER,
        ]
        .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: MAX_DESCRIPTORS });
        // SAFETY: every structure outlives its call, and each handle is destroyed with the batch.
        unsafe {
            let info =
                vk::CommandPoolCreateInfo::default().queue_family_index(gpu.adapter.queue_family);
            it.pool = gpu.raw.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(it.pool)
                .command_buffer_count(1);
            it.commands = gpu.raw.allocate_command_buffers(&info)?[0];
            it.fence = gpu.raw.create_fence(&Default::default(), None)?;
            let info =
                vk::DescriptorPoolCreateInfo::default().max_sets(MAX_SETS).pool_sizes(&sizes);
            it.descriptors = gpu.raw.create_descriptor_pool(&info, None)?;
        }
        Ok(it)
    }

    /// Starts recording. The batch must be new, or reset by [`Self::wait_and_reset`].
    pub fn begin(&mut self) -> Result<()> {
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the commands are in their initial state.
        Ok(unsafe { self.gpu.raw.begin_command_buffer(self.commands, &info) }?)
    }

    /// Returns whether it has room for one more command, with this many sets and descriptors.
    pub fn has_room(&self, sets: usize, descriptors: usize) -> bool {
        self.contents.commands < MAX_COMMANDS
            && self.contents.sets + sets as u32 <= MAX_SETS
            && self.contents.descriptors + descriptors as u32 <= MAX_DESCRIPTORS
    }

    /// Records a barrier that orders the last command before all later ones, also those of other
    /// batches, and before the CPU's reads.
    pub fn end_command(&mut self) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let visible = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE);
        let (from, flags) = (Stage::COMPUTE_SHADER | Stage::TRANSFER, vk::DependencyFlags::empty());
        self.contents.commands += 1;
        // SAFETY: the commands are being recorded.
        unsafe {
            self.gpu.raw.cmd_pipeline_barrier(
                self.commands,
                from,
                from | Stage::HOST,
                flags,
                &[visible],
                &[],
                &[],
            )
        };
    }

    /// Records a dispatch that the stream has checked. With a label, it is timed.
    pub fn dispatch(&mut self, dispatch: &Dispatch, label: Option<&Arc<str>>) -> Result<()> {
        let (pipeline, [x, y, z], point) =
            (dispatch.pipeline, dispatch.groups, vk::PipelineBindPoint::COMPUTE);
        let sets = self.write_descriptors(dispatch)?;
        let (device, commands, query) =
            (&self.gpu.raw, self.commands, 2 * self.contents.timed.len() as u32);
        // SAFETY: the sets and constants match the layout, and each query is reset and then written
        // once.
        unsafe {
            if label.is_some() && self.queries == vk::QueryPool::null() {
                let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP);
                self.queries =
                    device.create_query_pool(&info.query_count(2 * MAX_COMMANDS), None)?;
            }
            device.cmd_bind_pipeline(commands, point, pipeline.raw);
            if !sets.is_empty() {
                device.cmd_bind_descriptor_sets(commands, point, pipeline.layout, 0, &sets, &[]);
            }
            if !dispatch.push_constants.is_empty() {
                device.cmd_push_constants(
                    commands,
                    pipeline.layout,
                    COMPUTE,
                    0,
                    dispatch.push_constants,
                );
            }
            let stamp = |query| {
                device.cmd_write_timestamp(
                    commands,
                    vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                    self.queries,
                    query,
                )
            };
            if label.is_some() {
                device.cmd_reset_query_pool(commands, self.queries, query, 2);
                stamp(query);
            }
            device.cmd_dispatch(commands, x, y, z);
            label.inspect(|_| stamp(query + 1));
        }
        self.contents.timed.extend(label.cloned());
        self.contents.held.push(pipeline.clone());
        let buffers = dispatch.bindings.iter().map(|it| &it.buffer).chain(dispatch.addressed);
        buffers.for_each(|buffer| self.contents.held.push(buffer.clone()));
        Ok(())
    }

    /// Allocates a dispatch's descriptor sets, and points them at its buffers.
    fn write_descriptors(
        &mut self,
        Dispatch { pipeline, bindings, .. }: &Dispatch,
    ) -> Result<Vec<vk::DescriptorSet>> {
        if pipeline.sets.is_empty() {
            return Ok(Vec::new());
        }
        self.contents.sets += pipeline.sets.len() as u32;
        self.contents.descriptors += bindings.len() as u32;
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.descriptors)
            .set_layouts(&pipeline.sets);
        // SAFETY: the pool has room.
        let sets = unsafe { self.gpu.raw.allocate_descriptor_sets(&info) }?;
        let ranges = Vec::from_iter(bindings.iter().map(|it| {
            let range = vk::DescriptorBufferInfo {
                buffer: it.buffer.raw,
                offset: it.offset,
                range: it.length,
            };
            (range, it.buffer.view.get().copied().unwrap_or_default())
        }));
        // A run of equal slots is an array, and each slot is paired with its index in that array.
        // Each write gets both a range and a view, and Vulkan reads the one that its type needs.
        let slots = pipeline.slots.chunk_by(PartialEq::eq).flat_map(|array| array.iter().zip(0..));
        let writes = Vec::from_iter(slots.zip(&ranges).map(|((slot, element), (range, view))| {
            vk::WriteDescriptorSet::default()
                .dst_set(sets[slot.set as usize])
                .dst_binding(slot.binding)
                .dst_array_element(element)
                .descriptor_type(slot.kind)
                .texel_buffer_view(from_ref(view))
                .buffer_info(from_ref(range))
        }));
        // SAFETY: each write matches its slot, and its range is within its buffer and the limits.
        unsafe { self.gpu.raw.update_descriptor_sets(&writes, &[]) };
        Ok(sets)
    }

    /// Ends the recording, and hands the commands to the device.
    pub fn submit(&mut self, queue: vk::Queue) -> Result<()> {
        let submission = vk::SubmitInfo::default().command_buffers(from_ref(&self.commands));
        // SAFETY: the commands are being recorded, the fence is unsignalled, and only the stream
        // has the queue.
        unsafe {
            self.gpu.raw.end_command_buffer(self.commands)?;
            Ok(self.gpu.raw.queue_submit(queue, &[submission], self.fence)?)
        }
    }

    /// Returns whether the device has run a batch that has been submitted.
    pub fn is_done(&self) -> Result<bool> {
        // SAFETY: the fence is this device's.
        Ok(unsafe { self.gpu.raw.get_fence_status(self.fence) }?)
    }

    /// Waits for a batch that has been submitted, and empties it. Returns the label and the time of
    /// each timed dispatch.
    pub fn wait_and_reset(&mut self) -> Result<Vec<(Arc<str>, Duration)>> {
        let (device, mut ticks) = (&self.gpu.raw, vec![0_u64; 2 * self.contents.timed.len()]);
        // SAFETY: nothing is read or reset until the device has finished with it.
        unsafe {
            device.wait_for_fences(&[self.fence], true, u64::MAX)?;
            if !ticks.is_empty() {
                let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
                device.get_query_pool_results(self.queries, 0, &mut ticks, flags)?;
            }
            device.reset_fences(&[self.fence])?;
            device.reset_command_pool(self.pool, Default::default())?;
            device.reset_descriptor_pool(self.descriptors, Default::default())?;
        }
        let adapter = &self.gpu.adapter;
        let time = |pair: &[u64]| {
            // A timestamp wraps around after `timestamp_bits` bits.
            let count = pair[1].wrapping_sub(pair[0]) & u64::MAX >> (64 - adapter.timestamp_bits);
            Duration::from_nanos((count as f64 * f64::from(adapter.limits.timestamp_period)) as u64)
        };
        Ok(std::mem::take(&mut self.contents)
            .timed
            .into_iter()
            .zip(ticks.chunks(2).map(time))
            .collect())
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let device = &self.gpu.raw;
        // SAFETY: the stream waits for the device before it drops a batch that has been submitted.
        unsafe {
            device.destroy_query_pool(self.queries, None);
            device.destroy_descriptor_pool(self.descriptors, None);
            device.destroy_fence(self.fence, None);
            device.destroy_command_pool(self.pool, None);
        }
    }
}
