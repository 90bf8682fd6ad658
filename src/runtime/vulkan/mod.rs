//! The calls to Vulkan, behind types that free what they hold and check what they are given.
//!
//! Vulkan checks nothing, and an object must outlive every object that was made from it and every
//! command that uses it. Here each object holds its parent in an `Arc`, and a batch of commands
//! holds its buffers and pipelines until the device has run it. Ranges and limits are checked
//! before each command is recorded. What cannot be checked, the code of a kernel, is why
//! [`Pipeline::new`] is `unsafe`. Here is the life of one buffer:
//!
//! ```text
//! let buffer = stream.allocate(16)?;      creates a VkBuffer, and binds memory to it
//! stream.upload(&[1; 16], &buffer, 0)?;   records a vkCmdCopyBuffer from a staging buffer
//! stream.upload(&[2; 16], &buffer, 8);    returns an error, as the range is outside the buffer
//! drop(buffer);                           frees nothing, as the batch holds the buffer
//! stream.finish()?;                       submits the batch, waits, and then frees the buffer
//! ```
//!
//! - An [`Instance`] lists the devices, and an [`Adapter`] is what one of them offers.
//! - A [`Gpu`] is an open device, which [`Buffer`]s and [`Pipeline`]s belong to.
//! - A [`Stream`] is the one order in which its copies and dispatches happen.
//!
//! This module is not part of the crate's interface. It is public only for `vulkan-run`, which runs
//! the tests' shaders.

#![allow(unsafe_code, missing_docs)]

mod adapter;
mod batch;
mod buffer;
mod dispatch;
mod feature_chain;
mod features;
mod generated;
mod gpu;
mod instance;
mod pipeline;
mod stream;

pub use ash::vk::{DescriptorType, Format};

pub use self::adapter::Adapter;
pub use self::buffer::Buffer;
pub use self::dispatch::{Binding, Dispatch};
pub use self::gpu::{Gpu, Request};
pub use self::instance::Instance;
pub use self::pipeline::{DescriptorSlot, Pipeline, PipelineDescription};
pub use self::stream::Stream;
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
