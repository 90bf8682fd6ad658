//! What a device offers, before it is opened. Vulkan calls this a physical device.
//!
//! Its features, properties and limits are read once. The runtime checks kernels against them, and
//! the compiler gets them as a Vulkan profile, so that it emits only what the device has.

use std::collections::BTreeSet;
use std::sync::Arc;

use ash::vk;
use serde_json::{Map, Value, json};

use super::feature_chain::Features;
use super::instance::{Instance, extension_names, no_device};
use crate::runtime::Result;

/// The extensions that kernels can use, without their prefix `VK_`.
const USEFUL_EXTENSIONS: &str = "EXT_shader_atomic_float EXT_shader_atomic_float2 EXT_shader_float8 \
    EXT_subgroup_size_control KHR_16bit_storage KHR_8bit_storage KHR_buffer_device_address \
    KHR_cooperative_matrix KHR_maintenance4 KHR_shader_atomic_int64 KHR_shader_bfloat16 \
    KHR_shader_expect_assume KHR_shader_float16_int8 KHR_shader_float_controls \
    KHR_shader_integer_dot_product KHR_shader_non_semantic_info KHR_shader_subgroup_extended_types \
    KHR_shader_subgroup_rotate KHR_spirv_1_4 KHR_storage_buffer_storage_class KHR_variable_pointers \
    KHR_vulkan_memory_model";

/// The names in `VkSubgroupFeatureFlagBits`, from the lowest bit up.
const SUBGROUP_OPERATIONS: [&str; 11] = [
    "BASIC",
    "VOTE",
    "ARITHMETIC",
    "BALLOT",
    "SHUFFLE",
    "SHUFFLE_RELATIVE",
    "CLUSTERED",
    "QUAD",
    "PARTITIONED",
    "ROTATE",
    "ROTATE_CLUSTERED",
];

/// A device that has a compute queue. The checks before each call to Vulkan rely on these fields,
/// so only the name can be changed from outside the crate.
pub struct Adapter {
    pub(super) instance: Arc<Instance>,
    pub(super) physical: vk::PhysicalDevice,
    /// The index of its first queue family that supports compute.
    pub(super) queue_family: u32,
    pub name: String,
    pub(crate) kind: vk::PhysicalDeviceType,
    /// The `x` of Vulkan 1.x: the lower of the device's version and the instance's.
    pub(crate) minor_version: u32,
    pub(crate) limits: vk::PhysicalDeviceLimits,
    /// The size of its largest heap of device-local memory.
    pub(crate) memory: u64,
    /// The largest size of a buffer, if the device states one.
    pub(super) max_buffer_size: Option<u64>,
    /// How many bits its timestamps have, or 0 if it has no clock.
    pub(crate) timestamp_bits: u32,
    pub(crate) extensions: Vec<String>,
    /// Vulkan's names for the features, float controls and subgroup operations that it supports.
    /// The set is empty before Vulkan 1.1, which added the queries.
    pub(crate) supported: BTreeSet<String>,
    /// The size of its subgroups, unless a pipeline requires another.
    pub(crate) subgroup_size: u32,
    /// The least and the greatest size that a pipeline can require, if it can require one.
    pub(crate) subgroup_sizes: Option<[u32; 2]>,
}

impl Adapter {
    /// Returns the devices that can compute, from the most powerful kind down. Having none is an
    /// error.
    pub fn all(instance: &Arc<Instance>) -> Result<Vec<Self>> {
        use vk::PhysicalDeviceType as Kind;
        // SAFETY: the instance is alive.
        let found = match unsafe { instance.raw.enumerate_physical_devices() } {
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
            found => found?,
        };
        let all = found.into_iter().filter_map(|it| Self::new(instance, it).transpose());
        let mut all = all.collect::<Result<Vec<_>>>()?;
        let ranks = [Kind::DISCRETE_GPU, Kind::INTEGRATED_GPU, Kind::VIRTUAL_GPU, Kind::OTHER];
        // A kind that is not in the list, which is a CPU, sorts last.
        all.sort_by_key(|it| ranks.iter().take_while(|&&kind| kind != it.kind).count());
        if all.is_empty() { Err(no_device()) } else { Ok(all) }
    }

    /// Queries a device, or returns `None` if it has no queue that can compute.
    fn new(instance: &Arc<Instance>, physical: vk::PhysicalDevice) -> Result<Option<Self>> {
        let raw = &instance.raw;
        // SAFETY: the device is one of the instance's.
        let (properties, families, memory, extensions) = unsafe {
            (
                raw.get_physical_device_properties(physical),
                raw.get_physical_device_queue_family_properties(physical),
                raw.get_physical_device_memory_properties(physical),
                raw.enumerate_device_extension_properties(physical)?,
            )
        };
        let Some(family) =
            families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE))
        else {
            return Ok(None);
        };
        let heaps = memory.memory_heaps_as_slice().iter();
        let heaps = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let mut adapter = Self {
            instance: instance.clone(),
            physical,
            queue_family: family as u32,
            name: properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into(),
            kind: properties.device_type,
            minor_version: vk::api_version_minor(properties.api_version).min(instance.minor),
            limits: properties.limits,
            memory: heaps.map(|heap| heap.size).max().unwrap_or(0),
            max_buffer_size: None,
            timestamp_bits: families[family].timestamp_valid_bits,
            extensions: extension_names(&extensions),
            supported: BTreeSet::new(),
            subgroup_size: 0,
            subgroup_sizes: None,
        };
        if adapter.minor_version > 0 {
            let mut features = Features::new(adapter.minor_version, &adapter.useful_extensions());
            // SAFETY: the chain has only structs of the device's version and extensions.
            unsafe { raw.get_physical_device_features2(physical, features.chain()) };
            adapter.supported.extend(features.enabled().map(String::from));
            adapter.read_properties();
        }
        Ok(Some(adapter))
    }

    /// Returns those of its extensions that kernels can use.
    pub fn useful_extensions(&self) -> Vec<String> {
        let all = USEFUL_EXTENSIONS.split(' ').map(|name| format!("VK_{name}"));
        all.filter(|name| self.extensions.contains(name)).collect()
    }

    fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|it| it == name)
    }

    /// Reads the properties that are not in Vulkan 1.0's own struct.
    fn read_properties(&mut self) {
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
        let mut buffers = vk::PhysicalDeviceMaintenance4Properties::default();
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        if self.minor_version >= 3 || self.has_extension("VK_EXT_subgroup_size_control") {
            chain = chain.push_next(&mut sizes);
        }
        if self.minor_version >= 2 || self.has_extension("VK_KHR_shader_float_controls") {
            chain = chain.push_next(&mut floats);
        }
        if self.minor_version >= 3 || self.has_extension("VK_KHR_maintenance4") {
            chain = chain.push_next(&mut buffers);
        }
        // SAFETY: the chain has only structs of the device's version and extensions.
        unsafe { self.instance.raw.get_physical_device_properties2(self.physical, &mut chain) };

        self.max_buffer_size = Some(buffers.max_buffer_size).filter(|&size| size > 0);
        self.subgroup_size = subgroups.subgroup_size;
        self.subgroup_sizes =
            (sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE))
                .then_some([sizes.min_subgroup_size, sizes.max_subgroup_size]);
        let operations = subgroups.supported_operations.as_raw();
        let operations =
            SUBGROUP_OPERATIONS.iter().zip(0..).filter(|it| operations >> it.1 & 1 == 1);
        let names = operations.map(|(name, _)| format!("VK_SUBGROUP_FEATURE_{name}_BIT"));
        self.supported.extend(names);
        #[rustfmt::skip]
        let controls = [
            ("SignedZeroInfNanPreserve", [floats.shader_signed_zero_inf_nan_preserve_float16, floats.shader_signed_zero_inf_nan_preserve_float32, floats.shader_signed_zero_inf_nan_preserve_float64]),
            ("DenormPreserve", [floats.shader_denorm_preserve_float16, floats.shader_denorm_preserve_float32, floats.shader_denorm_preserve_float64]),
            ("DenormFlushToZero", [floats.shader_denorm_flush_to_zero_float16, floats.shader_denorm_flush_to_zero_float32, floats.shader_denorm_flush_to_zero_float64]),
            ("RoundingModeRTE", [floats.shader_rounding_mode_rte_float16, floats.shader_rounding_mode_rte_float32, floats.shader_rounding_mode_rte_float64]),
            ("RoundingModeRTZ", [floats.shader_rounding_mode_rtz_float16, floats.shader_rounding_mode_rtz_float32, floats.shader_rounding_mode_rtz_float64]),
        ];
        for (name, flags) in controls {
            let widths = [16, 32, 64].into_iter().zip(flags).filter(|it| it.1 == vk::TRUE);
            self.supported.extend(widths.map(|(bits, _)| format!("shader{name}Float{bits}")));
        }
    }

    /// Returns the types of A, B and C, such as `16x8xf16`, in each cooperative matrix product `A *
    /// B + C` that the device supports. It lists only those of subgroup scope that do not saturate,
    /// whose result has the type of C, and whose element types are named below.
    fn matrix_products(&self) -> Vec<[String; 3]> {
        use vk::ComponentTypeKHR as Type;
        if !self.supported.contains("cooperativeMatrix") {
            return Vec::new();
        }
        let functions = ash::khr::cooperative_matrix::Instance::new(
            &self.instance.loader.entry,
            &self.instance.raw,
        );
        // SAFETY: the device has the extension.
        let all =
            unsafe { functions.get_physical_device_cooperative_matrix_properties(self.physical) };
        let matrix = |rows: u32, columns: u32, ty| {
            let names = [(Type::FLOAT16, "f16"), (Type::FLOAT32, "f32"), (Type::FLOAT64, "f64")];
            let integers = [(Type::SINT8, "si8"), (Type::UINT8, "ui8"), (Type::SINT32, "i32")];
            let (_, name) = names.into_iter().chain(integers).find(|it| it.0 == ty)?;
            Some(format!("{rows}x{columns}x{name}"))
        };
        let all = all.unwrap_or_default().into_iter().filter(|it| {
            it.scope == vk::ScopeKHR::SUBGROUP
                && it.c_type == it.result_type
                && it.saturating_accumulation == 0
        });
        let operands = |it: vk::CooperativeMatrixPropertiesKHR| {
            let (m, n, k) = (it.m_size, it.n_size, it.k_size);
            Some([matrix(m, k, it.a_type)?, matrix(k, n, it.b_type)?, matrix(m, n, it.c_type)?])
        };
        all.filter_map(operands).collect()
    }

    /// Returns what it offers as a Vulkan profile, in JSON. The property `matrixProducts` is
    /// spirvane's own addition to that format.
    pub fn profile(&self) -> String {
        // Only the names of subgroup operations start with `VK_`.
        let (operations, flags): (Vec<_>, Vec<_>) =
            self.supported.iter().partition(|it| it.starts_with("VK_"));
        let all_true = |names: Vec<&String>| {
            Map::from_iter(names.into_iter().map(|it| (it.clone(), Value::Bool(true))))
        };
        let (limits, [least, most]) =
            (&self.limits, self.subgroup_sizes.unwrap_or([self.subgroup_size; 2]));
        let properties = json!({
            "limits": {
                "maxComputeSharedMemorySize": limits.max_compute_shared_memory_size,
                "maxComputeWorkGroupInvocations": limits.max_compute_work_group_invocations,
                "maxComputeWorkGroupSize": limits.max_compute_work_group_size,
                "maxStorageBufferRange": limits.max_storage_buffer_range,
            },
            "subgroupSize": self.subgroup_size,
            "minSubgroupSize": least,
            "maxSubgroupSize": most,
            "subgroupSupportedOperations": operations,
            "matrixProducts": self.matrix_products(),
        });
        let device = json!({
            "extensions": all_true(self.useful_extensions().iter().collect()),
            "features": { "all": all_true(flags) },
            "properties": { "all": properties },
        });
        let version = format!("1.{}", self.minor_version);
        let profile = json!({ "api-version": version, "capabilities": ["device"] });
        format!(
            "{:#}",
            json!({ "capabilities": { "device": device }, "profiles": { &self.name: profile } })
        )
    }
}
