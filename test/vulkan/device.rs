//! Runs one job. What a failed job has made is not freed.

#![allow(unsafe_code)]

use std::ffi::CString;
use std::slice::{from_raw_parts_mut, from_ref};
use std::time::{Duration, Instant};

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
    pub push_constants: Vec<u8>,
    pub subgroup_size: Option<u32>,
    pub request: Request,
    /// How many dispatches to time, in place of reading the buffers back.
    pub timed: Option<u32>,
}

pub struct Binding {
    pub kind: vk::DescriptorType,
    /// Undefined unless it is a buffer of texels.
    pub format: vk::Format,
    pub number: u32,
    pub bytes: Vec<u8>,
}

struct Buffer {
    handle: vk::Buffer,
    /// Null unless it is a buffer of texels.
    view: vk::BufferView,
    memory: vk::DeviceMemory,
    mapped: *mut u8,
}

const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

impl Device {
    /// Gives each buffer's bytes after the dispatch, and how long that took.
    pub fn run(&self, job: &Job) -> Result<(Vec<Vec<u8>>, Duration)> {
        let device = &self.device;
        let bound = job.bindings.iter().map(|binding| self.upload(binding, false));
        let addressed = job.addressed.iter().map(|binding| self.upload(binding, true));
        let buffers = bound.chain(addressed).collect::<Result<Vec<_>>>()?;
        let push_constants = self.push_constants(job, &buffers[job.bindings.len()..])?;
        let (set_layout, pool, set) = self.bind(job, &buffers)?;
        let (layout, pipeline) = self.compile(job, set_layout, push_constants.len() as u32)?;
        let time = self.dispatch(job, pipeline, layout, set, &push_constants)?;

        // SAFETY: the queue is idle, and each mapping is at least as long as its binding.
        unsafe {
            let contents = buffers.iter().zip(job.bindings.iter().chain(&job.addressed)).map(
                |(buffer, binding)| {
                    let length = if job.timed.is_some() { 0 } else { binding.bytes.len() };
                    let bytes = from_raw_parts_mut(buffer.mapped, length).to_vec();
                    device.destroy_buffer_view(buffer.view, None);
                    device.destroy_buffer(buffer.handle, None);
                    device.free_memory(buffer.memory, None);
                    bytes
                },
            );
            let contents = contents.collect();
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

    fn upload(&self, Binding { bytes, format, .. }: &Binding, has_address: bool) -> Result<Buffer> {
        use vk::BufferUsageFlags as Use;
        let mut usage = Use::STORAGE_BUFFER
            | Use::UNIFORM_BUFFER
            | Use::STORAGE_TEXEL_BUFFER
            | Use::UNIFORM_TEXEL_BUFFER;
        if has_address {
            usage |= Use::SHADER_DEVICE_ADDRESS;
        }
        let size = bytes.len().next_multiple_of(16).max(16) as u64;
        let visible =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the memory meets the buffer's requirements, and is mapped whole.
        unsafe {
            let handle = self
                .device
                .create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None)?;
            let needs = self.device.get_buffer_memory_requirements(handle);
            let kinds = (0..).zip(self.memory.memory_types_as_slice());
            let (kind, _) = kinds
                .filter(|(index, kind)| {
                    needs.memory_type_bits >> index & 1 == 1
                        && kind.property_flags.contains(visible)
                })
                .min_by_key(|(_, kind)| {
                    !kind.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
                })
                .context("no memory that the host can see")?;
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
            let mapped =
                self.device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast();
            from_raw_parts_mut(mapped, bytes.len()).copy_from_slice(bytes);
            let info =
                vk::BufferViewCreateInfo::default().buffer(handle).format(*format).range(size);
            let view = match *format {
                vk::Format::UNDEFINED => vk::BufferView::null(),
                _ => self.device.create_buffer_view(&info, None)?,
            };
            Ok(Buffer { handle, view, memory, mapped })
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

    fn dispatch(
        &self,
        job: &Job,
        pipeline: vk::Pipeline,
        layout: vk::PipelineLayout,
        set: vk::DescriptorSet,
        push_constants: &[u8],
    ) -> Result<Duration> {
        let (device, [x, y, z]) = (&self.device, job.groups);
        let visible = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ);
        // SAFETY: the pipeline and set match the layout, and all is kept until the queue is idle.
        unsafe {
            let pool = device.create_command_pool(
                &vk::CommandPoolCreateInfo::default().queue_family_index(self.family),
                None,
            )?;
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?[0];
            device.begin_command_buffer(commands, &Default::default())?;
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            device.cmd_bind_descriptor_sets(
                commands,
                vk::PipelineBindPoint::COMPUTE,
                layout,
                0,
                &[set],
                &[],
            );
            device.cmd_push_constants(commands, layout, COMPUTE, 0, push_constants);
            for _ in 0..job.timed.unwrap_or(1) {
                device.cmd_dispatch(commands, x, y, z);
                let (from, to) = (
                    vk::PipelineStageFlags::COMPUTE_SHADER,
                    vk::PipelineStageFlags::COMPUTE_SHADER | vk::PipelineStageFlags::HOST,
                );
                device.cmd_pipeline_barrier(
                    commands,
                    from,
                    to,
                    Default::default(),
                    &[visible],
                    &[],
                    &[],
                );
            }
            device.end_command_buffer(commands)?;

            let queue = device.get_device_queue(self.family, 0);
            let submission = vk::SubmitInfo::default().command_buffers(from_ref(&commands));
            let start = Instant::now();
            device.queue_submit(queue, &[submission], vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
            let time = start.elapsed();
            device.destroy_command_pool(pool, None);
            Ok(time)
        }
    }
}
