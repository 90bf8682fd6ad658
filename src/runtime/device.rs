//! Lists the Vulkan devices, and opens one.
//!
//! A [`Device`] is the handle that arrays, kernels and programs share. It owns the one stream of
//! commands behind a lock, so all work on a device happens in one order, whichever thread asks.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ash::vk::PhysicalDeviceType as Kind;
use serde::Serialize;

use super::error::{ErrorKind, Result};
use super::vulkan::{Adapter, Buffer, Gpu, Instance, Stream};

/// If this variable is 1, any complaint of Khronos's validation layer is an error.
const VALIDATE: &str = "SPIRVANE_VALIDATE";

/// The description of a device, as [`Device::list`] returns it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The name that its driver reports.
    pub name: String,
    /// `discrete GPU`, `integrated GPU`, `virtual GPU`, `CPU` or `other`.
    pub kind: &'static str,
    /// Its version of Vulkan, such as `1.3`.
    pub vulkan_version: String,
    /// The size of its own memory, in bytes.
    pub memory: u64,
}

/// An open device. Its clones refer to the same one, and any thread may use them.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

/// What the clones of a device share.
struct Shared {
    /// The stream holds the same `Gpu`. This second handle lets its limits be read without taking
    /// the stream's lock.
    gpu: Arc<Gpu>,
    stream: Mutex<Stream>,
    log: Mutex<Option<Arc<Buffer>>>,
    output: Mutex<Box<dyn Write + Send>>,
}

/// Locks a mutex even if it is poisoned. No lock here guards anything that a panic could leave half
/// changed.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns the devices that can compute, from the most powerful kind down.
fn adapters() -> Result<Vec<Adapter>> {
    let validates = std::env::var_os(VALIDATE).is_some_and(|value| value == "1");
    Adapter::all(&Instance::new(None, &[], validates)?)
}

impl DeviceInfo {
    fn of(adapter: &Adapter) -> Self {
        let kind = match adapter.kind {
            Kind::DISCRETE_GPU => "discrete GPU",
            Kind::INTEGRATED_GPU => "integrated GPU",
            Kind::VIRTUAL_GPU => "virtual GPU",
            Kind::CPU => "CPU",
            _ => "other",
        };
        let (name, vulkan_version) = (adapter.name.clone(), format!("1.{}", adapter.minor_version));
        Self { name, kind, vulkan_version, memory: adapter.memory }
    }
}

impl Device {
    /// Returns every device, with GPUs first. Having none is an error, which says what to install.
    pub fn list() -> Result<Vec<DeviceInfo>> {
        Ok(adapters()?.iter().map(DeviceInfo::of).collect())
    }

    /// Opens a device: the first of [`Self::list`], or the one that `choice` names by its position
    /// there or by a part of its name.
    pub fn open(choice: Option<&str>) -> Result<Self> {
        let (mut all, choice) = (adapters()?, choice.unwrap_or("0"));
        let named =
            || all.iter().position(|it| it.name.to_lowercase().contains(&choice.to_lowercase()));
        let Some(number) = choice.parse().ok().filter(|&it| it < all.len()).or_else(|| {
            // A single digit is in most names, so one character is never matched as a name.
            (choice.len() > 1).then(named).flatten()
        }) else {
            let names =
                Vec::from_iter(all.iter().zip(0..).map(|(it, n)| format!("{n} is {}", it.name)));
            return Err(ErrorKind::NoDevice
                .because(format_args!("there is no device '{choice}'; {}", names.join(", "))));
        };
        let adapter = all.swap_remove(number);
        if adapter.minor_version == 0 {
            return Err(ErrorKind::Unsupported
                .because(format_args!("{} has only Vulkan 1.0; update its driver", adapter.name)));
        }
        let stream = Stream::for_kernels(adapter)?;
        let (gpu, output) = (stream.gpu().clone(), Mutex::new(Box::new(io::stdout()) as _));
        Ok(Self(Arc::new(Shared {
            gpu,
            stream: Mutex::new(stream),
            log: Mutex::default(),
            output,
        })))
    }

    /// Returns its name, kind and size.
    pub fn info(&self) -> DeviceInfo {
        DeviceInfo::of(&self.gpu().adapter)
    }

    /// Returns what it offers, as a Vulkan profile that `spirvane compile --target` takes.
    pub fn profile(&self) -> String {
        self.gpu().adapter.profile()
    }

    /// Sets where programs and kernels print from now on. At first that is standard output.
    pub fn set_output(&self, output: impl Write + Send + 'static) {
        *lock(&self.0.output) = Box::new(output);
    }

    /// Waits for all that has been launched. Reading an array does so too.
    pub fn finish(&self) -> Result<()> {
        self.stream().finish()
    }

    /// Runs `work`, and returns the name of each kernel that it launched, with the time that it
    /// took by the device's clock.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Vec<(Arc<str>, Duration)>> {
        self.stream().start_timing()?;
        let outcome = work();
        outcome.and(self.stream().stop_timing())
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn gpu(&self) -> &Arc<Gpu> {
        &self.0.gpu
    }

    pub(super) fn stream(&self) -> MutexGuard<'_, Stream> {
        lock(&self.0.stream)
    }

    /// Locks the buffer in which kernels leave their [log](super::log). It is `None` until the
    /// first dispatch that needs it.
    pub(super) fn log(&self) -> MutexGuard<'_, Option<Arc<Buffer>>> {
        lock(&self.0.log)
    }

    /// Writes to the output that [`Self::set_output`] has set.
    pub(super) fn print(&self, text: &str) -> Result<()> {
        Ok(lock(&self.0.output).write_all(text.as_bytes())?)
    }
}
