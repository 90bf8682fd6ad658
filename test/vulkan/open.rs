//! Opens the first device, with what a job asks for and no more.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::slice::from_ref;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use ash::vk;

use crate::features::Features;

/// What a job that names no version gets, beyond Vulkan 1.3, where the device has it.
const USUAL_EXTENSIONS: [&str; 5] = [
    "VK_EXT_shader_atomic_float",
    "VK_EXT_shader_atomic_float2",
    "VK_KHR_cooperative_matrix",
    "VK_KHR_shader_expect_assume",
    "VK_KHR_shader_subgroup_rotate",
];

/// The validation layer's complaints.
pub static COMPLAINTS: Mutex<Vec<String>> = Mutex::new(Vec::new());

#[derive(Clone, Default, PartialEq)]
pub struct Request {
    /// The minor version. With none, the device gets every feature that it has.
    pub minor: Option<u32>,
    /// Of the instance and of the device.
    pub extensions: Vec<String>,
    pub features: Vec<String>,
}

pub struct Device {
    pub request: Request,
    pub device: ash::Device,
    pub family: u32,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub properties: vk::PhysicalDeviceProperties,
    physical: vk::PhysicalDevice,
    instance: ash::Instance,
    messenger: Option<(ash::ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
}

unsafe extern "system" fn complain(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, whose strings end in a zero.
    let texts = unsafe { [(*data).message_id_name_as_c_str(), (*data).message_as_c_str()] };
    let texts = texts.map(|text| text.unwrap_or_default().to_string_lossy());
    COMPLAINTS.lock().unwrap().push(texts.join(": "));
    // This stops the faulty call before it reaches the driver.
    vk::TRUE
}

fn names(extensions: &[vk::ExtensionProperties]) -> Vec<String> {
    let names = extensions.iter().flat_map(|it| it.extension_name_as_c_str());
    names.map(|name| name.to_string_lossy().into()).collect()
}

fn c_strings<'s>(names: impl Iterator<Item = &'s String>) -> Result<Vec<CString>> {
    names.map(|name| Ok(CString::new(&**name)?)).collect()
}

fn pointers(names: &[CString]) -> Vec<*const c_char> {
    names.iter().map(|name| name.as_ptr()).collect()
}

impl Device {
    pub fn open(entry: &ash::Entry, request: &Request, validates: bool) -> Result<Self> {
        let minor = request.minor.unwrap_or(3);
        // SAFETY: every structure outlives the call that it is passed to.
        unsafe {
            let of_instance = names(&entry.enumerate_instance_extension_properties(None)?);
            let mut enabled =
                c_strings(request.extensions.iter().filter(|name| of_instance.contains(name)))?;
            enabled.extend(validates.then(|| ash::ext::debug_utils::NAME.into()));
            let enabled = pointers(&enabled);
            let layers =
                Vec::from_iter(validates.then_some(c"VK_LAYER_KHRONOS_validation".as_ptr()));
            let application =
                vk::ApplicationInfo::default().api_version(vk::make_api_version(0, 1, minor, 0));
            let info = vk::InstanceCreateInfo::default()
                .application_info(&application)
                .enabled_layer_names(&layers)
                .enabled_extension_names(&enabled);
            let instance = entry.create_instance(&info, None)?;
            let messenger = validates.then(|| listen(entry, &instance)).transpose()?;

            let physical = *instance.enumerate_physical_devices()?.first().context("no device")?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let computes = |family: &vk::QueueFamilyProperties| {
                family.queue_flags.contains(vk::QueueFlags::COMPUTE)
            };
            let family = families.iter().position(computes).context("no compute queue")? as u32;

            let available = names(&instance.enumerate_device_extension_properties(physical)?);
            let mut extensions = request.extensions.clone();
            extensions.retain(|name| !of_instance.contains(name));
            if request.minor.is_none() {
                extensions.extend(
                    available.iter().filter(|it| USUAL_EXTENSIONS.contains(&&***it)).cloned(),
                );
            }
            for name in &extensions {
                ensure!(available.contains(name), "the device lacks {name}");
            }
            let mut features = Features::new(minor, &extensions);
            request.features.iter().try_for_each(|name| features.enable(name))?;
            let features = features.chain();
            if request.minor.is_none() {
                instance.get_physical_device_features2(physical, features);
            }

            let queue = vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0]);
            let extensions = c_strings(extensions.iter())?;
            let extensions = pointers(&extensions);
            let mut info = vk::DeviceCreateInfo::default()
                .queue_create_infos(from_ref(&queue))
                .enabled_extension_names(&extensions)
                .enabled_features(&features.features);
            info.p_next = features.p_next;
            let device = instance.create_device(physical, &info, None);
            Ok(Self {
                request: request.clone(),
                device: device.with_context(|| format!("no device has {:?}", request.features))?,
                family,
                memory: instance.get_physical_device_memory_properties(physical),
                properties: instance.get_physical_device_properties(physical),
                physical,
                instance,
                messenger,
            })
        }
    }

    pub fn name(&self) -> &CStr {
        self.properties.device_name_as_c_str().unwrap_or_default()
    }

    pub fn check_subgroup_size(&self, size: u32) -> Result<()> {
        ensure!(self.request.minor != Some(0), "a subgroup size needs Vulkan 1.1");
        let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut sizes);
        // SAFETY: the instance is of Vulkan 1.1 or later.
        unsafe { self.instance.get_physical_device_properties2(self.physical, &mut properties) };
        let sizes = sizes.min_subgroup_size..=sizes.max_subgroup_size;
        ensure!(sizes.contains(&size), "the device lacks subgroups of {size}; it has {sizes:?}");
        Ok(())
    }

    pub fn address_of(&self, buffer: vk::Buffer) -> u64 {
        let info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
        let extension = ash::khr::buffer_device_address::Device::new(&self.instance, &self.device);
        // SAFETY: the buffer was made for this use, and has its memory.
        unsafe {
            match self.request.minor {
                Some(0 | 1) => extension.get_buffer_device_address(&info),
                _ => self.device.get_buffer_device_address(&info),
            }
        }
    }
}

fn listen(
    entry: &ash::Entry,
    instance: &ash::Instance,
) -> Result<(ash::ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)> {
    let functions = ash::ext::debug_utils::Instance::new(entry, instance);
    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
        .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
        .pfn_user_callback(Some(complain));
    // SAFETY: the instance has the extension.
    let messenger = unsafe { functions.create_debug_utils_messenger(&info, None)? };
    Ok((functions, messenger))
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every job has waited for its queue.
        unsafe {
            self.device.destroy_device(None);
            if let Some((functions, messenger)) = &self.messenger {
                functions.destroy_debug_utils_messenger(*messenger, None);
            }
            self.instance.destroy_instance(None);
        }
    }
}
