//! Runs the Vulkan pipeline in a context of its own.

use melior::pass::PassManager;
use melior::utility::{parse_pass_pipeline, register_all_passes};

use super::register_passes;
use super::session::Session;
use crate::binary::{WriteOptions, serialize};
use crate::passes::vulkan::PIPELINE_NAME;
use crate::reflection;

/// The form of a compiled module.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Emit {
    /// The `spirv` dialect
    Mlir,
    /// A SPIR-V binary
    Spv,
}

/// A compiled module.
pub struct Compiled {
    /// In the form that was asked for.
    pub code: Vec<u8>,
    /// JSON.
    pub reflection: String,
}

/// Compiles the kernels in `input`, which is text or bytecode from the file `name`.
/// Fails with MLIR's diagnostics, one to a line.
pub fn compile(
    mut input: Vec<u8>,
    name: &str,
    target: &str,
    emit: Emit,
) -> Result<Compiled, String> {
    register_all_passes();
    register_passes();
    let session = Session::new(name);
    let mut module = session.parse(&mut input)?;
    let passes = PassManager::new(&session.context);
    let pipeline = format!("builtin.module({PIPELINE_NAME}{{target={target}}})");
    parse_pass_pipeline(passes.as_operation_pass_manager(), &pipeline)
        .map_err(|error| error.to_string())?;
    passes.run(&mut module).map_err(|_| session.errors())?;

    session.work_on(&mut module, |context, root| {
        let code = match emit {
            Emit::Mlir => root.text(),
            Emit::Spv => serialize(context, root, WriteOptions::default())?,
        };
        Ok(Compiled {
            code,
            reflection: root.string(reflection::ATTRIBUTE).unwrap_or_default().into_owned(),
        })
    })
}
