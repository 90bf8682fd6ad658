//! Loads Vulkan, creates an instance, and collects the errors of the validation layer.
//!
//! The loader is opened at run time, so that a machine with no Vulkan can still compile, and gets
//! an error that says what to install when it tries to run.

use std::ffi::{CString, c_char, c_void};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ash::ext::debug_utils;
use ash::vk;

use crate::runtime::{Error, ErrorKind, Result};

/// The latest minor version that the generated tables know.
const LATEST: u32 = 4;

const REMEDY: &str = "install your GPU's Vulkan driver, or lavapipe to run on the CPU (on Debian, the \
                      packages libvulkan1 and mesa-vulkan-drivers)";

/// A Vulkan instance.
pub struct Instance {
    pub(super) raw: ash::Instance,
    pub(super) loader: &'static Loader,
    /// The minor version that it was asked for.
    pub(super) minor: u32,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    /// The errors that the validation layer has reported. The layer has this list's address, so it
    /// is in an `Arc`, which unlike a `Box` may be moved while other pointers to it exist.
    validation_errors: Arc<Mutex<Vec<String>>>,
}

/// Vulkan's loader library.
pub(super) struct Loader {
    pub entry: ash::Entry,
    /// Whether it was loaded in a new linker namespace, apart from the libraries of this process.
    /// Drivers then have their own copy of the C library, which has not set up its per-thread state
    /// for any thread that spirvane starts.
    pub has_own_namespace: bool,
}

/// Returns the loader. It is opened once and never closed, because drivers leave threads behind.
fn loader() -> Result<&'static Loader> {
    static LOADER: OnceLock<Option<Loader>> = OnceLock::new();
    let missing =
        || ErrorKind::NoDevice.because(format_args!("there is no libvulkan.so.1; {REMEDY}"));
    LOADER.get_or_init(load).as_ref().ok_or_else(missing)
}

/// Opens `libvulkan.so.1`, or returns `None` if there is none.
fn load() -> Option<Loader> {
    // SAFETY: the names end in a zero, and the symbol has this type in every Vulkan loader.
    unsafe {
        // Some MLIR bindings load a private `libLLVM.so`, which shows as a loaded library whose
        // functions are not global. Its `STB_GNU_UNIQUE` symbols would still take the place of
        // those in lavapipe's LLVM, which then aborts. Only a new namespace keeps such symbols
        // apart.
        let has_own_namespace =
            !libc::dlopen(c"libLLVM.so".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD).is_null()
                && libc::dlsym(libc::RTLD_DEFAULT, c"LLVMContextCreate".as_ptr()).is_null();
        let namespace = if has_own_namespace { libc::LM_ID_NEWLM } else { libc::LM_ID_BASE };
        let library = libc::dlmopen(namespace, c"libvulkan.so.1".as_ptr(), libc::RTLD_NOW);
        let symbol = (!library.is_null())
            .then(|| libc::dlsym(library, c"vkGetInstanceProcAddr".as_ptr()))?;
        let get_instance_proc_addr =
            std::mem::transmute::<*mut c_void, Option<vk::PFN_vkGetInstanceProcAddr>>(symbol)?;
        let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
        Some(Loader { entry, has_own_namespace })
    }
}

/// Returns the names in a list of extensions.
pub(super) fn extension_names(extensions: &[vk::ExtensionProperties]) -> Vec<String> {
    let names = extensions.iter().flat_map(|it| it.extension_name_as_c_str());
    names.map(|name| name.to_string_lossy().into()).collect()
}

/// Calls `work` with the names as C strings.
pub(super) fn with_pointers<T>(names: &[String], work: impl FnOnce(&[*const c_char]) -> T) -> T {
    let names = Vec::from_iter(names.iter().flat_map(|name| CString::new(&**name)));
    work(&Vec::from_iter(names.iter().map(|name| name.as_ptr())))
}

impl Instance {
    /// Creates an instance of Vulkan 1.`minor`, or of the latest known version if `minor` is `None`
    /// or later than that. It enables those of `extensions` that are installed instance extensions,
    /// and ignores the rest. With `validates`, it loads Khronos's validation layer.
    pub fn new(minor: Option<u32>, extensions: &[String], validates: bool) -> Result<Arc<Self>> {
        let (loader, minor) = (loader()?, minor.map_or(LATEST, |minor| minor.min(LATEST)));
        // SAFETY: it only reads what is installed.
        let mut enabled = extension_names(&unsafe {
            loader.entry.enumerate_instance_extension_properties(None)
        }?);
        enabled
            .retain(|name| extensions.contains(name) || validates && name == "VK_EXT_debug_utils");
        let layer = c"VK_LAYER_KHRONOS_validation";
        let layers = Vec::from_iter(validates.then_some(layer.as_ptr()));
        let on = vk::TRUE.to_ne_bytes();
        // These make the layer also look for missing barriers.
        let settings = [c"validate_sync", c"syncval_shader_accesses_heuristic"].map(|name| {
            let setting = vk::LayerSettingEXT::default().layer_name(layer).setting_name(name);
            vk::LayerSettingEXT {
                value_count: 1,
                ..setting.ty(vk::LayerSettingTypeEXT::BOOL32).values(&on)
            }
        });
        let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
        let application =
            vk::ApplicationInfo::default().api_version(vk::make_api_version(0, 1, minor, 0));
        let raw = with_pointers(&enabled, |enabled| {
            let info = vk::InstanceCreateInfo::default()
                .application_info(&application)
                .enabled_layer_names(&layers)
                .enabled_extension_names(enabled);
            let info = if validates { info.push_next(&mut settings) } else { info };
            // SAFETY: every structure outlives the call.
            unsafe { loader.entry.create_instance(&info, None) }
        });
        let raw = raw.map_err(|result| match result {
            vk::Result::ERROR_INCOMPATIBLE_DRIVER => no_device(),
            vk::Result::ERROR_LAYER_NOT_PRESENT => ErrorKind::Unsupported.because(
                "validating needs Khronos's layer; on Debian, install vulkan-validationlayers",
            ),
            other => other.into(),
        })?;
        let mut instance =
            Self { raw, loader, minor, messenger: None, validation_errors: Arc::default() };
        instance.messenger = validates.then(|| instance.listen()).transpose()?;
        Ok(Arc::new(instance))
    }

    /// Has the validation layer report its errors to [`record_error`].
    fn listen(&self) -> Result<vk::DebugUtilsMessengerEXT> {
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(record_error))
            .user_data(Arc::as_ptr(&self.validation_errors).cast_mut().cast());
        let functions = debug_utils::Instance::new(&self.loader.entry, &self.raw);
        // SAFETY: the instance has the extension, and the list outlives the messenger.
        Ok(unsafe { functions.create_debug_utils_messenger(&info, None) }?)
    }

    /// Fails with what the validation layer has reported since the last call, if anything.
    pub fn take_validation_errors(&self) -> Result<()> {
        let mut all = self.validation_errors.lock().unwrap_or_else(PoisonError::into_inner);
        match std::mem::take(&mut *all) {
            all if all.is_empty() => Ok(()),
            all => Err(ErrorKind::Driver.because(all.join("\n"))),
        }
    }
}

/// Returns the error for a machine that has a loader but no device.
pub(super) fn no_device() -> Error {
    ErrorKind::NoDevice.because(format_args!("there is no Vulkan device; {REMEDY}"))
}

/// Adds an error of the validation layer to `list`, which is an instance's `validation_errors`.
unsafe extern "system" fn record_error(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    list: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, and the pointer that `listen` gave it.
    let (texts, list) = unsafe {
        let texts = [(*data).message_id_name_as_c_str(), (*data).message_as_c_str()];
        (texts, &*list.cast::<Mutex<Vec<String>>>())
    };
    let texts = texts.map(|text| text.unwrap_or_default().to_string_lossy());
    list.lock().unwrap_or_else(PoisonError::into_inner).push(texts.join(": "));
    // This stops the faulty call before it reaches the driver.
    vk::TRUE
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: each device holds its instance, so none is left.
        unsafe {
            if let Some(messenger) = self.messenger {
                debug_utils::Instance::new(&self.loader.entry, &self.raw)
                    .destroy_debug_utils_messenger(messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}
