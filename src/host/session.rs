//! An MLIR context of our own, for the commands that have no host.

use std::cell::RefCell;
use std::ffi::c_void;

use melior::dialect::DialectRegistry;
use melior::ir::Module;
use melior::utility::register_all_dialects;
use mlir_sys::*;

use super::registry::{TYPE_HOOKS, contain};
use crate::mlir::{Context, Failure, Op, text};

pub struct Session<'n> {
    /// It is dropped before the errors, to which it points.
    pub context: melior::Context,
    errors: Box<RefCell<Vec<Error>>>,
    input_name: &'n str,
}

impl<'n> Session<'n> {
    pub fn new(input_name: &'n str) -> Self {
        let registry = DialectRegistry::new();
        register_all_dialects(&registry);
        let context = melior::Context::new_with_registry(&registry, false);
        // Host code may be in the user's own dialects.
        context.set_allow_unregistered_dialects(true);
        context.get_or_load_dialect("spirv");
        let errors = Box::<RefCell<Vec<Error>>>::default();
        let data = (&raw const *errors).cast_mut().cast();
        // SAFETY: the errors outlive the context, which has one thread.
        unsafe {
            mlirContextAttachDiagnosticHandler(context.to_raw(), Some(collect_error), data, None)
        };
        Self { context, errors, input_name }
    }

    /// The errors so far, one to a line.
    pub fn errors(&self) -> String {
        Vec::from_iter(self.errors.borrow().iter().map(|error| error.describe(self.input_name)))
            .join("\n")
    }

    /// Reads text or bytecode, which must outlive the module.
    pub fn parse<'a>(&'a self, input: &'a mut Vec<u8>) -> Result<Module<'a>, String> {
        // MLIR's lexer reads one byte past the end.
        input.push(0);
        let source = MlirStringRef { data: input.as_ptr().cast(), length: input.len() - 1 };
        // SAFETY: the input outlives the module, and a failed parse gives null.
        let module = unsafe {
            Module::from_option_raw(mlirModuleCreateParse(self.context.to_raw(), source))
        };
        module.ok_or_else(|| self.errors())
    }

    pub fn work_on<T>(
        &self,
        module: &mut Module,
        work: impl for<'c> FnOnce(&Context<'c>, Op<'c>) -> Result<T, Failure>,
    ) -> Result<T, String> {
        // SAFETY: the context has the spirv dialect, and it and the module outlive the work.
        let (context, root) = unsafe {
            let root = Op::from_raw(mlirModuleGetOperation(module.to_raw()));
            (Context::from_raw(self.context.to_raw(), TYPE_HOOKS), root)
        };
        contain(|| work(&context, root))?.map_err(|_| self.errors())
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
    // SAFETY: `errors` is the session's list, and `collect` gives a callback with its matching data.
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
