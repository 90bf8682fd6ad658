//! A compute pipeline and its layout.

use std::ffi::CString;
use std::sync::Arc;

use ash::vk;

use super::Gpu;
use super::batch::MAX_DESCRIPTORS;
use crate::runtime::{ErrorKind, Result};

pub(super) const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

/// The place of one descriptor. Those that have the same set and binding are an array, and follow one another.
#[derive(Clone, Copy, PartialEq)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
    pub kind: vk::DescriptorType,
}

#[derive(Clone, PartialEq)]
pub struct Shader<'a> {
    pub binary: &'a [u8],
    pub entry: &'a str,
    pub slots: Vec<Slot>,
    pub push_bytes: u32,
    pub subgroup_size: Option<u32>,
    pub has_full_subgroups: bool,
}

pub struct Pipeline {
    pub(super) gpu: Arc<Gpu>,
    pub(super) raw: vk::Pipeline,
    pub(super) layout: vk::PipelineLayout,
    pub(super) sets: Vec<vk::DescriptorSetLayout>,
    pub(super) slots: Vec<Slot>,
    pub(super) push_bytes: u32,
}

impl Shader<'_> {
    /// Whether it is within the device's limits.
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
    /// # Safety
    /// The binary must be valid SPIR-V that needs only what the device has enabled, and the rest of
    /// `shader` must be true of it. Its dispatches must make no access that the device does not guard.
    pub unsafe fn new(gpu: &Arc<Gpu>, shader: &Shader) -> Result<Arc<Self>> {
        shader.check(gpu)?;
        let code =
            ash::util::read_spv(&mut std::io::Cursor::new(shader.binary)).map_err(|error| {
                ErrorKind::Input.because(format_args!("the binary is no SPIR-V: {error}"))
            })?;
        let entry = CString::new(shader.entry).map_err(|error| ErrorKind::Input.because(error))?;
        let mut it = Self {
            gpu: gpu.clone(),
            raw: vk::Pipeline::null(),
            layout: vk::PipelineLayout::null(),
            sets: Vec::new(),
            slots: shader.slots.clone(),
            push_bytes: shader.push_bytes,
        };
        it.lay_out()?;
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
            if let Some(size) = shader.subgroup_size {
                required.required_subgroup_size = size;
                stage = stage.push_next(&mut required);
            }
            if shader.has_full_subgroups {
                stage.flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
            }
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(it.layout);
            let made = gpu.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            gpu.raw.destroy_shader_module(module, None);
            it.raw = made.map_err(|(_, result)| result)?[0];
        }
        Ok(Arc::new(it))
    }

    fn lay_out(&mut self) -> Result<()> {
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
        // SAFETY: each batch that uses the pipeline has held it, and Vulkan ignores a null handle.
        unsafe {
            device.destroy_pipeline(self.raw, None);
            device.destroy_pipeline_layout(self.layout, None);
            self.sets.iter().for_each(|&set| device.destroy_descriptor_set_layout(set, None));
        }
    }
}
