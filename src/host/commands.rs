//! The work behind `spirvane compile`, `run` and `layout`, and behind the crate's functions.
//!
//! These run in the MLIR that the library is linked to. A command gets the bytes of a file, and
//! `on_file` makes a context and a module for it. The crate's functions get a melior module, and go
//! straight to `on_module`.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use melior::dialect::DialectRegistry;
use melior::ir::{Location, Module};
use melior::utility::{register_all_dialects, register_all_passes};
use mlir_sys::*;

use super::instance::Entry;
pub use super::main_loops::{opt_main, translate_main};
use super::{external, registry, work};
use crate::binary::{ReadOptions, deserialize_into};
pub use crate::kernel::CompileOptions;
use crate::kernel::{Compiler, Remark};
use crate::mlir::{Catcher, Context, Failure, Op, Printed};
use crate::passes::survey;
use crate::spirv::layout::RuleChoice;
use crate::spirv::words::Binary;
use crate::{Error, byte_order_mark};

/// Compiles the kernels in a file. Returns their binary or their text, and their reflection.
pub fn compile(
    input: Vec<u8>,
    name: &str,
    options: &CompileOptions,
    as_text: bool,
) -> Result<Output, Error> {
    let compiler = Compiler::new(options)?;
    register_all_passes();
    on_file(input, name, |context, root| {
        let (compiled, remarks) = compiler.compile(context, root)?;
        if as_text {
            compiled.replace(context, root)?;
        }
        let line =
            |it: Remark| work::describe(&it.location.text(), "remark", &it.message, Some(name));
        // SAFETY: `replace` has verified all that it put into the module, and left nothing else.
        let code = if as_text { unsafe { root.verified_text() } } else { compiled.binary };
        Ok(Output {
            code,
            reflection: compiled.reflection,
            remarks: remarks.into_iter().map(line).collect(),
        })
    })
}

/// Loads the function `entry` of the program in a file, with all that it calls.
///
/// # Safety
/// As for [`crate::runtime::Program::load`].
#[cfg(feature = "runtime")]
pub unsafe fn load(
    input: Vec<u8>,
    name: &str,
    entry: &str,
    device: &crate::runtime::Device,
    options: &crate::program::build::RunOptions,
) -> Result<crate::runtime::Result<crate::runtime::Program>, Error> {
    let program = build(input, name, entry, &device.profile(), options)?;
    // SAFETY: we have compiled the kernels, and the caller is responsible for their accesses.
    Ok(unsafe { crate::runtime::Program::new(device, program) })
}

/// Compiles a program for the device that `profile` describes.
#[cfg(feature = "runtime")]
fn build(
    input: Vec<u8>,
    name: &str,
    entry: &str,
    profile: &str,
    options: &crate::program::build::RunOptions,
) -> Result<crate::program::Program, Error> {
    let settings = options.settings(profile)?;
    register_all_passes();
    on_file(input, name, |context, root| {
        crate::program::build::build(context, root, Some(entry), &settings)
    })
}

/// What [`compile`] makes.
pub struct Output {
    /// A binary, or text.
    pub code: Vec<u8>,
    /// The reflection, as JSON.
    pub reflection: String,
    /// The optimiser's remarks, as one line each.
    pub remarks: Vec<String>,
}

/// Describes the buffers in a file.
pub fn layout(input: Vec<u8>, name: &str, rules: &str, format: &str) -> Result<String, Error> {
    let (choice, format) = (RuleChoice::from_name(rules)?, format.parse()?);
    on_file(input, name, |context, root| Ok(survey(context, root, choice)?.write(format)))
}

/// The module and the context of the last file, which are leaked. Freeing them would take a tenth
/// of the run time, and the program is about to end. Their addresses are kept here so that a leak
/// checker finds them reachable. Nothing reads this static, so without `used` the compiler would
/// remove it.
#[used]
static ABANDONED: [AtomicPtr<c_void>; 2] = [const { AtomicPtr::new(null_mut()) }; 2];

/// Reads MLIR text or bytecode, or a SPIR-V binary, in a new context, and runs `work` on the
/// module. `name` is the file's name for errors.
fn on_file<T>(
    mut input: Vec<u8>,
    name: &str,
    work: impl for<'c> FnOnce(&Context<'c>, Op<'c>) -> Result<T, Failure>,
) -> Result<T, Error> {
    let registry = DialectRegistry::new();
    register_all_dialects(&registry);
    let context = melior::Context::new_with_registry(&registry, false);
    // Host code may be in the user's own dialects.
    context.set_allow_unregistered_dialects(true);
    if Binary::has_magic_number(&input) {
        return on_module(&read_binary(&context, &input, name)?, Some(name), work);
    }
    byte_order_mark::refuse(&input)
        .map_err(|error| error.map_message(|cause| format!("{name}:1:1: error: {cause}")))?;
    // MLIR's lexer reads one byte past the end.
    input.push(0);
    let source = MlirStringRef { data: input.as_ptr().cast(), length: input.len() - 1 };
    // SAFETY: the context outlives the catcher, and the input outlives each use of the module. A
    // failed parse gives null.
    let (errors, module) = unsafe {
        (
            Catcher::attach(context.to_raw()),
            Module::from_option_raw(mlirModuleCreateParse(context.to_raw(), source)),
        )
    };
    let module =
        module.ok_or_else(|| invalid!("{}", work::describe_all(&errors.take(), Some(name))))?;
    let outcome = on_module(&module, Some(name), work);
    ABANDONED[0].store(module.to_raw().ptr.cast_mut(), Ordering::Relaxed);
    ABANDONED[1].store(context.to_raw().ptr, Ordering::Relaxed);
    drop(errors);
    std::mem::forget(module);
    std::mem::forget(context);
    outcome
}

/// Runs `work` on a melior module, once the dialects that we make ops of are loaded.
pub(crate) fn on_module<T>(
    module: &Module,
    name: Option<&str>,
    work: impl for<'c> FnOnce(&Context<'c>, Op<'c>) -> Result<T, Failure>,
) -> Result<T, Error> {
    // SAFETY: the module and its context outlive this call, and no other thread can use them,
    // because melior's types are not `Sync`.
    unsafe {
        for dialect in external::dependent_dialects() {
            mlirDialectHandleLoadDialect(dialect, mlirModuleGetContext(module.to_raw()));
        }
        work::on_op(mlirModuleGetOperation(module.to_raw()), name, work)
    }
}

/// Returns a new builtin module that holds the `spirv.module` of a binary.
pub(crate) fn read_binary<'c>(
    context: &'c melior::Context,
    binary: &[u8],
    name: &str,
) -> Result<Module<'c>, Error> {
    let module = Module::new(Location::unknown(context));
    let options = ReadOptions { name, structurize: true };
    on_module(&module, Some(name), |context, root| {
        deserialize_into(context, root, binary, options)
    })?;
    Ok(module)
}

/// Returns the pass whose flag is `argument`, given the text of each of its options in order. The
/// generated builders call this.
pub(crate) fn melior_pass(argument: &str, values: Vec<String>) -> melior::pass::Pass {
    let entry = Entry::named(argument).expect("each builder is of a pass");
    // SAFETY: it is a new pass.
    unsafe { melior::pass::Pass::from_raw(external::create(entry, values)) }
}

/// Registers every pass. Upstream's come first, as registering one of them after ours would abort.
pub(crate) fn register_all() {
    register_all_passes();
    registry::spirvaneRegisterPasses();
}
