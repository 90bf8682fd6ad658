//! Runs the Vulkan pipeline in a context of its own.

use std::cell::RefCell;
use std::ffi::c_void;

use melior::dialect::DialectRegistry;
use melior::ir::Module;
use melior::pass::PassManager;
use melior::utility::{parse_pass_pipeline, register_all_dialects, register_all_passes};
use mlir_sys::*;

use super::{register_passes, shim};
use crate::mlir::{Op, text};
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
    let registry = DialectRegistry::new();
    register_all_dialects(&registry);
    register_all_passes();
    register_passes();
    let errors = RefCell::<Vec<Error>>::default();
    let context = melior::Context::new_with_registry(&registry, false);
    // Host code may be in the user's own dialects.
    context.set_allow_unregistered_dialects(true);
    // SAFETY: `errors` outlives the context, which has one thread.
    unsafe {
        mlirContextAttachDiagnosticHandler(
            context.to_raw(),
            Some(collect_error),
            (&raw const errors).cast_mut().cast(),
            None,
        )
    };
    let failure =
        || Vec::from_iter(errors.borrow().iter().map(|error| error.describe(name))).join("\n");

    // MLIR's lexer reads one byte past the end.
    input.push(0);
    let source = MlirStringRef { data: input.as_ptr().cast(), length: input.len() - 1 };
    // SAFETY: the input outlives the module, and a failed parse gives null.
    let module =
        unsafe { Module::from_option_raw(mlirModuleCreateParse(context.to_raw(), source)) };
    let mut module = module.ok_or_else(failure)?;
    let passes = PassManager::new(&context);
    let pipeline = format!("builtin.module({PIPELINE_NAME}{{target={target}}})");
    parse_pass_pipeline(passes.as_operation_pass_manager(), &pipeline)
        .map_err(|error| error.to_string())?;
    passes.run(&mut module).map_err(|_| failure())?;

    // SAFETY: the module lives to the end of this function, and the pipeline has left one spirv.module in it.
    unsafe {
        let root = Op::from_raw(mlirModuleGetOperation(module.to_raw()));
        let spirv = root.children().next().ok_or_else(failure)?.to_raw();
        let mut is_written = true;
        let code = text::collect_bytes(|write, data| match emit {
            Emit::Mlir => mlirOperationPrint(root.to_raw(), write, data),
            Emit::Spv => is_written = shim::spirvaneSerialize(spirv, write, data),
        });
        let reflection = root.string(reflection::ATTRIBUTE).unwrap_or_default().into_owned();
        is_written.then_some(Compiled { code, reflection }).ok_or_else(failure)
    }
}

struct Error {
    location: String,
    message: String,
}

impl Error {
    /// `file:line:column: error: message`. MLIR does not know the input's name.
    fn describe(&self, name: &str) -> String {
        // Upstream's conversions give no cause.
        let remedy = match self.message.starts_with("failed to legalize operation") {
            true => {
                ": MLIR has no SPIR-V form of it for this target; add the capability that it needs, or rewrite it in simpler ops"
            }
            false => "",
        };
        let message = format!("{}{remedy}", self.message);
        let place = self
            .location
            .strip_prefix("loc(\"")
            .and_then(|place| place.strip_suffix(')')?.split_once("\":"));
        match place {
            Some(("" | "-", position)) => format!("{name}:{position}: error: {message}"),
            Some((file, position)) => format!("{file}:{position}: error: {message}"),
            None => format!("{name}: error: {message}"),
        }
    }
}

unsafe extern "C" fn collect_error(
    diagnostic: MlirDiagnostic,
    errors: *mut c_void,
) -> MlirLogicalResult {
    // SAFETY: `errors` is the list in `compile`, and `collect` gives a callback with its matching data.
    unsafe {
        if mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticSeverity_MlirDiagnosticError {
            let location = mlirDiagnosticGetLocation(diagnostic);
            (*errors.cast::<RefCell<Vec<Error>>>()).borrow_mut().push(Error {
                location: text::collect(|write, data| mlirLocationPrint(location, write, data)),
                message: text::collect(|write, data| mlirDiagnosticPrint(diagnostic, write, data)),
            });
        }
    }
    MlirLogicalResult { value: 1 }
}
