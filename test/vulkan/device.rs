//! Runs one job. What a failed job has made is not freed.

#![allow(unsafe_code)]

use std::ffi::CString;
use std::slice::{from_raw_parts_mut, from_ref};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ash::vk;

use crate::open::{Device, Request};

#[derive(Default)]
pub struct Job {
    pub code: Vec<u32>,
    pub entry: CString,
    pub groups: [u32; 3],
    /// In set 0. Those with the same number are an array, and follow one another.
    pub bindings: Vec<Binding>,
    /// Buffers with no descriptor. Each one's number is where its address goes in the push constants.
    pub addressed: Vec<Binding>,
    /// Pairs of places in the two lists, as one: the first is to have the second's buffer.
    pub same: Vec<[usize; 2]>,
    pub push_constants: Vec<u8>,
    pub subgroup_size: Option<u32>,
    pub request: Request,
    /// How many dispatches to time.
    pub timed: Option<u32>,
}

pub struct Binding {
    pub kind: vk::DescriptorType,
    /// Undefined unless it is a buffer of texels.
    pub format: vk::Format,
    pub number: u32,
    pub bytes: Vec<u8>,
}

/// All that a dispatch binds.
pub struct Prepared {
    pipeline: vk::Pipeline,
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
    push_constants: Vec<u8>,
    groups: [u32; 3],
}

/// Where a buffer is.
#[derive(Clone, Copy, PartialEq)]
enum Home {
    /// Where both the host and the device reach it.
    Mapped,
    /// Where the host reads it fast.
    Staging,
    /// Where the device does. It has no content yet.
    Device,
}

#[derive(Clone, Copy)]
pub struct Buffer {
    pub handle: vk::Buffer,
    pub size: u64,
    /// Null unless it is a buffer of texels.
    view: vk::BufferView,
    memory: vk::DeviceMemory,
    mapped: *mut u8,
}

const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

impl Device {
    /// Gives each buffer's bytes after one dispatch, and how long one takes if the job is timed.
    pub fn run(&self, job: &Job) -> Result<(Vec<Vec<u8>>, Option<Duration>)> {
        let device = &self.device;
        let create = |home| {
            let all = job.bindings.iter().chain(&job.addressed);
            let has_address = !job.addressed.is_empty();
            all.map(|binding| self.create(binding, has_address, home)).collect::<Result<Vec<_>>>()
        };
        let (mapped, local) = match job.timed {
            Some(_) => (create(Home::Staging)?, create(Home::Device)?),
            None => (create(Home::Mapped)?, Vec::new()),
        };
        let mut shared = mapped.clone();
        for &[place, first] in &job.same {
            ensure!(first < place && place < shared.len(), "there is no such earlier buffer");
            shared[place] = shared[first];
        }
        let buffers = if job.timed.is_some() { &local } else { &shared };
        let push_constants = self.push_constants(job, &buffers[job.bindings.len()..])?;
        let (set_layout, pool, set) = self.bind(job, buffers)?;
        let (layout, pipeline) = self.compile(job, set_layout, push_constants.len() as u32)?;
        let prepared = Prepared { pipeline, layout, set, push_constants, groups: job.groups };
        let time = match job.timed {
            Some(count) => Some(self.time(&prepared, &mapped, &local, count)?),
            None => self.submit(|commands| self.dispatch(commands, &prepared)).map(|()| None)?,
        };

        // SAFETY: the queue is idle, and each mapping is at least as long as its binding.
        unsafe {
            let bindings = shared.iter().zip(job.bindings.iter().chain(&job.addressed));
            let contents = bindings
                .map(|(buffer, it)| from_raw_parts_mut(buffer.mapped, it.bytes.len()).to_vec());
            let contents = contents.collect();
            for buffer in mapped.iter().chain(&local) {
                device.destroy_buffer_view(buffer.view, None);
                device.destroy_buffer(buffer.handle, None);
                device.free_memory(buffer.memory, None);
            }
            device.destroy_pipeline(pipeline, None);
            device.destroy_pipeline_layout(layout, None);
            device.destroy_descriptor_pool(pool, None);
            device.destroy_descriptor_set_layout(set_layout, None);
            Ok((contents, time))
        }
    }

    fn push_constants(&self, job: &Job, addressed: &[Buffer]) -> Result<Vec<u8>> {
        let mut bytes = job.push_constants.clone();
        // Every device has 128 bytes, so a job need not give those that it leaves at zero.
        bytes.resize(bytes.len().next_multiple_of(4).max(128), 0);
        let most = self.properties.limits.max_push_constants_size;
        ensure!(bytes.len() <= most as usize, "the device lacks push constants past {most} bytes");
        for (binding, buffer) in job.addressed.iter().zip(addressed) {
            let place = bytes.get_mut(binding.number as usize..).and_then(<[u8]>::first_chunk_mut);
            *place.context("an address is past the push constants")? =
                self.address_of(buffer.handle).to_le_bytes();
        }
        Ok(bytes)
    }

    fn create(
        &self,
        Binding { bytes, format, .. }: &Binding,
        has_address: bool,
        home: Home,
    ) -> Result<Buffer> {
        use vk::{BufferUsageFlags as Use, MemoryPropertyFlags as Memory};
        let mut usage = Use::STORAGE_BUFFER
            | Use::UNIFORM_BUFFER
            | Use::STORAGE_TEXEL_BUFFER
            | Use::UNIFORM_TEXEL_BUFFER
            | Use::TRANSFER_SRC
            | Use::TRANSFER_DST;
        if has_address {
            usage |= Use::SHADER_DEVICE_ADDRESS;
        }
        let size = bytes.len().next_multiple_of(16).max(16) as u64;
        let visible = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
        let (needed, preferred) = match home {
            Home::Mapped => (visible, Memory::DEVICE_LOCAL),
            Home::Staging => (visible, Memory::HOST_CACHED),
            Home::Device => (Memory::DEVICE_LOCAL, Memory::DEVICE_LOCAL),
        };
        // SAFETY: the memory meets the buffer's requirements, and is mapped whole.
        unsafe {
            let handle = self
                .device
                .create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None)?;
            let needs = self.device.get_buffer_memory_requirements(handle);
            let kinds = (0..).zip(self.memory.memory_types_as_slice());
            let (kind, _) = kinds
                .filter(|(index, kind)| {
                    needs.memory_type_bits >> index & 1 == 1 && kind.property_flags.contains(needed)
                })
                .min_by_key(|(_, kind)| !kind.property_flags.contains(preferred))
                .context("no memory of the kind that a buffer needs")?;
            let mut info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind);
            let mut flags = vk::MemoryAllocateFlagsInfo::default()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            if has_address {
                info = info.push_next(&mut flags);
            }
            let memory = self.device.allocate_memory(&info, None)?;
            self.device.bind_buffer_memory(handle, memory, 0)?;
            let mut mapped = std::ptr::null_mut();
            if home != Home::Device {
                mapped =
                    self.device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast();
                from_raw_parts_mut(mapped, bytes.len()).copy_from_slice(bytes);
            }
            let info =
                vk::BufferViewCreateInfo::default().buffer(handle).format(*format).range(size);
            let view = match *format {
                vk::Format::UNDEFINED => vk::BufferView::null(),
                _ => self.device.create_buffer_view(&info, None)?,
            };
            Ok(Buffer { handle, size, view, memory, mapped })
        }
    }

    fn bind(
        &self,
        job: &Job,
        buffers: &[Buffer],
    ) -> Result<(vk::DescriptorSetLayout, vk::DescriptorPool, vk::DescriptorSet)> {
        let arrays = job.bindings.chunk_by(|a, b| a.number == b.number);
        let slots = Vec::from_iter(arrays.clone().map(|array| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(array[0].number)
                .descriptor_type(array[0].kind)
                .descriptor_count(array.len() as u32)
                .stage_flags(COMPUTE)
        }));
        let sizes = Vec::from_iter(
            job.bindings
                .iter()
                .map(|it| vk::DescriptorPoolSize { ty: it.kind, descriptor_count: 1 }),
        );
        // SAFETY: the pool has room for the one set, and each write matches its slot.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&slots);
            let layout = self.device.create_descriptor_set_layout(&info, None)?;
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool = self.device.create_descriptor_pool(&info, None)?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(from_ref(&layout));
            let set = self.device.allocate_descriptor_sets(&info)?[0];
            for ((binding, element), buffer) in
                arrays.flat_map(|it| it.iter().zip(0..)).zip(buffers)
            {
                let whole =
                    vk::DescriptorBufferInfo::default().buffer(buffer.handle).range(vk::WHOLE_SIZE);
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(binding.number)
                    .dst_array_element(element)
                    .descriptor_type(binding.kind)
                    .texel_buffer_view(from_ref(&buffer.view))
                    .buffer_info(from_ref(&whole));
                self.device.update_descriptor_sets(&[write], &[]);
            }
            Ok((layout, pool, set))
        }
    }

    fn compile(
        &self,
        job: &Job,
        set_layout: vk::DescriptorSetLayout,
        push_size: u32,
    ) -> Result<(vk::PipelineLayout, vk::Pipeline)> {
        let push = vk::PushConstantRange::default().stage_flags(COMPUTE).size(push_size);
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        // SAFETY: the tests validate the code before they run it.
        unsafe {
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(from_ref(&set_layout))
                .push_constant_ranges(from_ref(&push));
            let layout = self.device.create_pipeline_layout(&info, None)?;
            let module = self.device.create_shader_module(
                &vk::ShaderModuleCreateInfo::default().code(&job.code),
                None,
            )?;
            let mut stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(COMPUTE)
                .module(module)
                .name(&job.entry);
            if let Some(size) = job.subgroup_size {
                self.check_subgroup_size(size)?;
                required.required_subgroup_size = size;
                stage = stage.push_next(&mut required);
            }
            if job.request.features.iter().any(|name| name == "computeFullSubgroups") {
                stage.flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
            }
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            let pipelines =
                self.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            self.device.destroy_shader_module(module, None);
            Ok((layout, pipelines.map_err(|(_, error)| error)?[0]))
        }
    }

    /// `commands` is being recorded.
    pub fn dispatch(&self, commands: vk::CommandBuffer, job: &Prepared) {
        let (device, [x, y, z], point) = (&self.device, job.groups, vk::PipelineBindPoint::COMPUTE);
        // SAFETY: the pipeline and the set match the layout, and are kept until the queue is idle.
        unsafe {
            device.cmd_bind_pipeline(commands, point, job.pipeline);
            device.cmd_bind_descriptor_sets(commands, point, job.layout, 0, &[job.set], &[]);
            device.cmd_push_constants(commands, job.layout, COMPUTE, 0, &job.push_constants);
            device.cmd_dispatch(commands, x, y, z);
        }
        self.make_writes_visible(commands);
    }

    pub fn make_writes_visible(&self, commands: vk::CommandBuffer) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let visible = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE);
        let from = Stage::COMPUTE_SHADER | Stage::TRANSFER;
        // SAFETY: the commands are being recorded.
        unsafe {
            self.device.cmd_pipeline_barrier(
                commands,
                from,
                from | Stage::HOST,
                Default::default(),
                &[visible],
                &[],
                &[],
            );
        }
    }

    /// Runs the commands that `record` gives, and waits for them.
    pub fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        let device = &self.device;
        // SAFETY: the pool is kept until the queue is idle.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.family);
            let pool = device.create_command_pool(&info, None)?;
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?[0];
            device.begin_command_buffer(commands, &Default::default())?;
            record(commands);
            device.end_command_buffer(commands)?;

            let queue = device.get_device_queue(self.family, 0);
            let submission = vk::SubmitInfo::default().command_buffers(from_ref(&commands));
            device.queue_submit(queue, &[submission], vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
            device.destroy_command_pool(pool, None);
        }
        Ok(())
    }
}
