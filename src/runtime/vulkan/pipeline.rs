//! A compute pipeline, which is a kernel as the driver has compiled it, with the layout of its
//! descriptors and push constants.
//!
//! A [`PipelineDescription`] is plain data, so it can be checked against the device's limits and
//! compared with others before the slow step of creating the [`Pipeline`].

use std::ffi::CString;
use std::sync::Arc;

use ash::vk;

use super::gpu::Gpu;
use crate::runtime::{ErrorKind, Result};

/// The most descriptors in one pipeline. A batch has room for this many of each type.
pub(super) const MAX_DESCRIPTORS: u32 = 1024;

pub(super) const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

/// The place and the type of one descriptor. Equal slots that follow one another are an array.
#[derive(Clone, Copy, PartialEq)]
pub struct DescriptorSlot {
    pub set: u32,
    pub binding: u32,
    pub kind: vk::DescriptorType,
}

/// Everything that a pipeline is created from.
#[derive(Clone, PartialEq)]
pub struct PipelineDescription<'a> {
    pub binary: &'a [u8],
    /// The name of the entry point in the binary.
    pub entry: &'a str,
    pub slots: Vec<DescriptorSlot>,
    /// The size of the push constants, which is a multiple of 4.
    pub push_bytes: u32,
    /// The size that its subgroups must have, if it requires one.
    pub subgroup_size: Option<u32>,
    /// Whether every invocation of each subgroup must be active.
    pub has_full_subgroups: bool,
}

/// A compiled kernel, which can be dispatched any number of times.
pub struct Pipeline {
    pub(super) gpu: Arc<Gpu>,
    pub(super) raw: vk::Pipeline,
    pub(super) layout: vk::PipelineLayout,
    pub(super) sets: Vec<vk::DescriptorSetLayout>,
    pub(super) slots: Vec<DescriptorSlot>,
    pub(super) push_bytes: u32,
}

impl PipelineDescription<'_> {
    /// Checks that its descriptors, push constants and subgroups are within the device's limits.
    pub fn check(&self, gpu: &Gpu) -> Result<()> {
        let limits = &gpu.adapter.limits;
        let count = |kind| self.slots.iter().filter(|slot| slot.kind == kind).count() as u32;
        let sets = self.slots.iter().map(|slot| slot.set.saturating_add(1)).max().unwrap_or(0);
        let (storage, uniform) =
            (vk::DescriptorType::STORAGE_BUFFER, vk::DescriptorType::UNIFORM_BUFFER);
        let fewer = "make some of them views of one";
        for (used, limit, what, remedy) in [
            (
                count(storage),
                limits.max_per_stage_descriptor_storage_buffers,
                "storage buffers",
                fewer,
            ),
            (
                count(uniform),
                limits.max_per_stage_descriptor_uniform_buffers,
                "uniform buffers",
                fewer,
            ),
            (
                self.slots.len() as u32,
                limits.max_per_stage_resources.min(MAX_DESCRIPTORS),
                "buffers",
                fewer,
            ),
            (sets, limits.max_bound_descriptor_sets, "descriptor sets", "number them from 0"),
            (
                self.push_bytes,
                limits.max_push_constants_size,
                "bytes of push constants",
                "make more of its sizes and strides static",
            ),
        ] {
            if used > limit {
                return Err(ErrorKind::Unsupported.because(format_args!(
                    "the kernel has {used} {what}, and the device allows {limit}; {remedy}"
                )));
            }
        }
        let is_offered = |size| {
            gpu.adapter.subgroup_sizes.is_some_and(|[least, most]| (least..=most).contains(&size))
        };
        match self.subgroup_size.filter(|&size| !is_offered(size)) {
            Some(size) => Err(ErrorKind::Unsupported.because(format_args!(
                "the device lacks subgroups of {size}; its own are of {}",
                gpu.adapter.subgroup_size
            ))),
            None => Ok(()),
        }
    }
}

impl Pipeline {
    /// Has the driver compile a kernel.
    ///
    /// # Safety
    /// The binary must be valid SPIR-V that needs only what the device has enabled, and the rest of
    /// `description` must match it. Its dispatches must stay in bounds wherever
    /// `robustBufferAccess` does not protect them, as in workgroup, private and addressed memory.
    pub unsafe fn new(gpu: &Arc<Gpu>, description: &PipelineDescription) -> Result<Arc<Self>> {
        description.check(gpu)?;
        let code = ash::util::read_spv(&mut std::io::Cursor::new(description.binary)).map_err(
            |error| ErrorKind::Input.because(format_args!("the binary is no SPIR-V: {error}")),
        )?;
        let entry =
            CString::new(description.entry).map_err(|error| ErrorKind::Input.because(error))?;
        let mut it = Self {
            gpu: gpu.clone(),
            raw: vk::Pipeline::null(),
            layout: vk::PipelineLayout::null(),
            sets: Vec::new(),
            slots: description.slots.clone(),
            push_bytes: description.push_bytes,
        };
        it.create_layout()?;
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        // SAFETY: the caller vouches for the code, and every structure outlives its call.
        unsafe {
            let module = gpu
                .raw
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
            let mut stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(COMPUTE)
                .module(module)
                .name(&entry);
            if let Some(size) = description.subgroup_size {
                required.required_subgroup_size = size;
                stage = stage.push_next(&mut required);
            }
            if description.has_full_subgroups {
                stage.flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
            }
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(it.layout);
            let created =
                gpu.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            gpu.raw.destroy_shader_module(module, None);
            it.raw = created.map_err(|(_, result)| result)?[0];
        }
        Ok(Arc::new(it))
    }

    /// Creates the layout of each descriptor set up to the last that is used, and then the
    /// pipeline's.
    fn create_layout(&mut self) -> Result<()> {
        let device = &self.gpu.raw;
        for set in 0..self.slots.iter().map(|slot| slot.set + 1).max().unwrap_or(0) {
            let arrays = self.slots.chunk_by(PartialEq::eq).filter(|array| array[0].set == set);
            let bindings = Vec::from_iter(arrays.map(|array| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(array[0].binding)
                    .descriptor_type(array[0].kind)
                    .descriptor_count(array.len() as u32)
                    .stage_flags(COMPUTE)
            }));
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: the bindings outlive the call.
            self.sets.push(unsafe { device.create_descriptor_set_layout(&info, None) }?);
        }
        let push = vk::PushConstantRange::default().stage_flags(COMPUTE).size(self.push_bytes);
        let push = Vec::from_iter((self.push_bytes > 0).then_some(push));
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&self.sets)
            .push_constant_ranges(&push);
        // SAFETY: the sets are this device's.
        self.layout = unsafe { device.create_pipeline_layout(&info, None) }?;
        Ok(())
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let device = &self.gpu.raw;
        // SAFETY: a batch holds each pipeline that it uses, so the device is done with this one.
        // Vulkan ignores a null handle.
        unsafe {
            device.destroy_pipeline(self.raw, None);
            device.destroy_pipeline_layout(self.layout, None);
            self.sets.iter().for_each(|&set| device.destroy_descriptor_set_layout(set, None));
        }
    }
}
