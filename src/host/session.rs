//! An MLIR context of our own, for the commands that have no host.

use melior::dialect::DialectRegistry;
use melior::ir::{Location, Module};
use melior::utility::register_all_dialects;
use mlir_sys::*;

use super::registry::{TYPE_HOOKS, contain};
use crate::binary::{ReadOptions, deserialize};
use crate::mlir::{Catcher, Caught, Context, Failure, Op, Place};
use crate::spirv::words::Binary;

pub struct Session<'n> {
    errors: Catcher,
    pub context: melior::Context,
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
        // SAFETY: the field is dropped before the context.
        let errors = unsafe { Catcher::attach(context.to_raw()) };
        Self { context, errors, input_name }
    }

    /// The errors so far, one to a line.
    pub fn errors(&self) -> String {
        Vec::from_iter(self.errors.take().iter().map(|error| describe(error, self.input_name)))
            .join("\n")
    }

    /// Reads MLIR text or bytecode, which must outlive the module, or a SPIR-V binary.
    pub fn parse<'a>(&'a self, input: &'a mut Vec<u8>) -> Result<Module<'a>, String> {
        if Binary::has_magic_number(input) {
            let mut module = Module::new(Location::unknown(&self.context));
            let options = ReadOptions { name: self.input_name, structurize: true };
            self.work_on(&mut module, |context, root| {
                let read = deserialize(context, input, options)?;
                read.insert(Place::EndOf(root.blocks().next().expect("a module has a block")));
                Ok(())
            })?;
            return Ok(module);
        }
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

/// `file:line:column: error: message`. MLIR does not know the input's name.
fn describe(error: &Caught, name: &str) -> String {
    // Upstream's conversions give no cause.
    let remedy = match error.message.starts_with("failed to legalize operation") {
        true => {
            ": MLIR has no SPIR-V form of it for this target; add the capability that it needs, or rewrite it in simpler ops"
        }
        false => "",
    };
    let message = format!("{}{remedy}", error.message);
    let place = error
        .location
        .strip_prefix("loc(\"")
        .and_then(|place| place.strip_suffix(')')?.split_once("\":"));
    match place {
        Some(("" | "-", position)) => format!("{name}:{position}: error: {message}"),
        Some((file, position)) => format!("{file}:{position}: error: {message}"),
        None => format!("{name}: error: {message}"),
    }
}
