//! The calls to Vulkan, behind types that free what they hold and check what they are given.
//!
//! - An [`Instance`] lists the devices, and an [`Adapter`] is what one of them offers.
//! - A [`Gpu`] is an open device. It makes [`Buffer`]s and [`Pipeline`]s.
//! - A [`Stream`] is the one order in which copies and dispatches happen.
//!
//! This is no part of the crate's interface. It is public for `vulkan-run`, which runs the tests' shaders.

#![allow(unsafe_code, missing_docs)]

mod adapter;
mod batch;
mod buffer;
mod features;
mod generated;
mod gpu;
mod instance;
mod pipeline;
mod stream;

pub use ash::vk::{DescriptorType, Format};

pub use self::adapter::Adapter;
pub use self::buffer::Buffer;
pub use self::gpu::{Gpu, Request};
pub use self::instance::Instance;
pub use self::pipeline::{Pipeline, Shader, Slot};
pub use self::stream::{Binding, Dispatch, Stream};
use super::{Error, ErrorKind};

impl From<ash::vk::Result> for Error {
    fn from(result: ash::vk::Result) -> Self {
        use ash::vk::Result;
        match result {
            Result::ERROR_DEVICE_LOST => ErrorKind::DeviceLost.because(
                "the device was lost; a kernel may have run for too long, or outside its memory, which checking would find",
            ),
            Result::ERROR_OUT_OF_DEVICE_MEMORY => {
                ErrorKind::OutOfMemory.because("the device is out of memory")
            }
            Result::ERROR_OUT_OF_HOST_MEMORY => {
                ErrorKind::OutOfMemory.because("the driver is out of memory")
            }
            other => ErrorKind::Driver.because(format_args!("Vulkan failed with {other:?}")),
        }
    }
}
