//! Compiles a melior module for a device, and loads it there as a [`Program`].
//!
//! The runtime knows nothing of MLIR, so this one constructor of its `Program` lives here, where
//! the compiler and the runtime are both in reach.

#![allow(unsafe_code)]

use melior::ir::Module;

use crate::host::commands::on_module;
use crate::program::build::{RunOptions, build};
use crate::runtime::{Device, ErrorKind, Program, Result};

impl Program {
    /// Compiles the public functions and the kernels of `module`, which stays as it is.
    ///
    /// ```
    /// use spirvane::melior::{Context, dialect::DialectRegistry, ir::Module, utility};
    /// use spirvane::runtime::{Device, Program};
    ///
    /// let dialects = DialectRegistry::new();
    /// utility::register_all_dialects(&dialects);
    /// let context = Context::new_with_registry(&dialects, false);
    /// let source = "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
    ///   %square = arith.mulf %x, %x : tensor<?xf32>
    ///   return %square : tensor<?xf32>
    /// }";
    /// let module = Module::parse(&context, source).ok_or("it is not MLIR")?;
    /// let device = Device::open(None)?;
    /// // SAFETY: the kernel has only storage buffers.
    /// let program = unsafe { Program::load(&device, &module, Default::default()) }?;
    /// let results = program.call("main", &[&device.array(&[2.0_f32, -3.0], &[2])?])?;
    /// assert_eq!(results[0].to_vec::<f32>()?, [4.0, 9.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Safety
    /// A Vulkan driver for the CPU runs kernels in this process. So unless `options` turns on
    /// `check`, kernels must make no out-of-bounds access to workgroup memory, private memory, or
    /// memory that they reach by a device address.
    pub unsafe fn load(device: &Device, module: &Module, options: RunOptions) -> Result<Self> {
        melior::utility::register_all_passes();
        let built = options.settings(&device.profile()).and_then(|settings| {
            on_module(module, None, |context, root| {
                build(context, *context.builder.copy(root), None, &settings)
            })
        });
        // The runtime has its own kinds of error, and counts every compile error as bad input.
        let built = built.map_err(|error| ErrorKind::Input.because(error))?;
        // SAFETY: we have compiled the kernels, and the caller guarantees that their accesses are
        // in bounds.
        unsafe { Self::new(device, built) }
    }
}
