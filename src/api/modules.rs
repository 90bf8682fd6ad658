//! Compiles, serializes and deserializes whole melior modules.
//!
//! Each function returns MLIR's diagnostics as the text of an [`Error`], and reports nothing to the
//! context's diagnostic handlers.

use melior::Context;
use melior::ir::Module;

use super::pass::Target;
use crate::Error;
use crate::host::commands::{self, on_module};
use crate::kernel::{CompileOptions, Compiler};

/// A compiled module, with the description that a Vulkan application needs to run its kernels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// SPIR-V for Vulkan, in little-endian order.
    pub binary: Vec<u8>,
    /// JSON that gives the entry points, bindings, push constants and device features.
    pub reflection: String,
}

/// Compiles the `gpu.module`s in `module`, which stays as it is. It takes
/// [`CompileOptions`], or just a [`Target`].
///
/// ```
/// use melior::{Context, dialect::DialectRegistry, ir::Module, utility};
/// use spirvane::pass::Target;
///
/// let dialects = DialectRegistry::new();
/// utility::register_all_dialects(&dialects);
/// let context = Context::new_with_registry(&dialects, true);
/// let module = Module::parse(&context, include_str!("../../examples/saxpy.mlir")).unwrap();
///
/// let compiled = spirvane::compile(&module, Target::Vulkan1_1)?;
/// assert!(compiled.reflection.contains("\"saxpy\""));
///
/// let read = spirvane::deserialize(&context, &compiled.binary)?;
/// assert!(read.as_operation().to_string().contains("spirv.EntryPoint \"GLCompute\" @saxpy"));
/// assert!(spirvane::serialize(&read)?.starts_with(&[0x03, 0x02, 0x23, 0x07]));
/// # Ok::<(), spirvane::Error>(())
/// ```
pub fn compile(module: &Module, options: impl Into<CompileOptions>) -> Result<Compiled, Error> {
    let compiler = Compiler::new(&options.into())?;
    melior::utility::register_all_passes();
    let compiled = on_module(module, None, |context, root| {
        Ok(compiler.compile(context, *context.builder.copy(root))?.0)
    });
    compiled.map(|it| Compiled { binary: it.binary, reflection: it.reflection })
}

impl From<Target> for CompileOptions {
    fn from(target: Target) -> Self {
        Self::new(target)
    }
}

/// Returns the binary of the one `spirv.module` in `module`.
pub fn serialize(module: &Module) -> Result<Vec<u8>, Error> {
    on_module(module, None, |context, root| {
        crate::binary::serialize(context, root, Default::default())
    })
}

/// Reads a SPIR-V binary, and returns a module that holds it as a `spirv.module`.
pub fn deserialize<'c>(context: &'c Context, binary: &[u8]) -> Result<Module<'c>, Error> {
    commands::read_binary(context, binary, "<binary>")
}
