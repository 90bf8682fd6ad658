//! Runs kernels and whole programs on a Vulkan device.
//!
//! A [`Device`] holds [`Array`]s, which stay there between calls. A [`Program`] has functions of
//! host code to [call](Program::call) and [`Kernel`]s to [launch](Kernel::launch) on them. It is
//! loaded from an MLIR module, or with no MLIR from a binary and its reflection.
//!
//! ```no_run
//! use spirvane::runtime::{Device, Program};
//!
//! let (binary, reflection) = (std::fs::read("axpy.spv")?, std::fs::read_to_string("axpy.json")?);
//! let device = Device::open(None)?;
//! // SAFETY: `spirvane compile` wrote both files, and the kernel stays inside its arguments.
//! let program = unsafe { Program::from_binary(&device, &binary, &reflection) }?;
//! let a = device.array(&[2.0_f32], &[])?;
//! let (x, y) = (device.array(&[1.0_f32; 64], &[64])?, device.array(&[3.0_f32; 64], &[64])?);
//! program.kernel("axpy")?.launch([1, 1, 1], &[&a, &x, &y])?;
//! assert_eq!(y.to_vec::<f32>()?, [5.0; 64]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod argument;
mod array;
mod device;
mod dtype;
mod error;
mod interpreter;
mod kernel;
mod log;
mod memory;
mod numpy_text;
mod printf;
mod program;
#[cfg(feature = "python-runtime")]
mod python;
mod requirements;
#[doc(hidden)]
pub mod vulkan;

pub use self::array::Array;
pub use self::device::{Device, DeviceInfo};
pub use self::dtype::{Dtype, Number};
pub use self::error::{Error, ErrorKind, Result};
pub use self::kernel::Kernel;
pub use self::program::Program;
