//! The functions that the Python package calls through ctypes.
//!
//! This build links no MLIR: the package loads a copy of it against each host's C API. Each
//! function passes its result to the callback `reply` and returns true. On failure it passes the
//! error's kind, a space and its text, and returns false.
//!
//! For all of them, the handles must be alive and the caller must hold the interpreter's lock.

use std::ffi::{CStr, c_char};

use mlir_sys::*;
use serde_json::json;

use super::instance::{Entry, PASSES};
use super::work::on_op;
use super::{external, pipeline};
use crate::Error;
use crate::binary::{self, ReadOptions, WriteOptions};
use crate::kernel::{CompileOptions, Compiler};
use crate::mlir::{contain, text};
use crate::passes::{OptionKind, survey};
use crate::program::Program;
use crate::program::build::{Settings, build};
use crate::spirv::layout::RuleChoice;

type Reply = extern "C" fn(*const u8, usize);

/// Runs `work`, passes its result or its error to `reply`, and returns whether it succeeded.
fn answer<T: AsRef<[u8]>>(reply: Reply, work: impl FnOnce() -> Result<T, Error>) -> bool {
    let outcome = contain(work).and_then(|outcome| outcome);
    let outcome = outcome.map_err(|error| format!("{} {error}", <&str>::from(error.kind())));
    let bytes = outcome.as_ref().map_or_else(|error| error.as_bytes(), T::as_ref);
    reply(bytes.as_ptr(), bytes.len());
    outcome.is_ok()
}

/// Borrows a C string as UTF-8.
///
/// # Safety
/// `text` must be a C string that outlives `'a`.
unsafe fn string<'a>(text: *const c_char) -> Result<&'a str, Error> {
    // SAFETY: the caller guarantees that `text` is a live C string.
    unsafe { CStr::from_ptr(text) }.to_str().map_err(|error| invalid!("{error}"))
}

/// Parses a C string as JSON.
///
/// # Safety
/// `text` must be a C string.
unsafe fn from_json<T: serde::de::DeserializeOwned>(text: *const c_char) -> Result<T, Error> {
    // SAFETY: the caller guarantees that `text` is a live C string.
    serde_json::from_str(unsafe { string(text) }?).map_err(|error| invalid!("{error}"))
}

/// Replies with JSON that gives each pass's options in order, with their defaults.
#[unsafe(no_mangle)]
extern "C" fn spirvane_passes(reply: Reply) -> bool {
    let describe = |entry: &Entry| {
        let options = entry.declared.options.iter().map(|option| {
            let default = match option.kind {
                OptionKind::Text => json!(option.default),
                OptionKind::Bool | OptionKind::Int => option.default.parse().unwrap_or_default(),
            };
            json!([option.argument, default])
        });
        (entry.declared.argument.to_owned(), options.collect())
    };
    answer(reply, || {
        Ok(serde_json::Value::Object(PASSES.iter().map(describe).collect()).to_string())
    })
}

/// Adds one of our passes to a pass manager. `values` is a JSON list of each option's text.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvane_add_pass(
    manager: MlirPassManager,
    name: *const c_char,
    values: *const c_char,
    reply: Reply,
) -> bool {
    // SAFETY: see the top of the file; ctypes gives C strings.
    answer(reply, || unsafe {
        let (name, manager) = (string(name)?, mlirPassManagerGetAsOpPassManager(manager));
        let entry = Entry::named(name).ok_or_else(|| invalid!("there is no such pass"))?;
        external::add(manager, entry, from_json(values)?).map(|()| [])
    })
}

/// Adds a textual pipeline to a pass manager. `passes` is a JSON string of what is inside a
/// pipeline's outermost parentheses.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvane_add_pipeline(
    manager: MlirPassManager,
    passes: *const c_char,
    reply: Reply,
) -> bool {
    // SAFETY: see the top of the file; ctypes gives C strings.
    answer(reply, || unsafe {
        pipeline::add(mlirPassManagerGetAsOpPassManager(manager), &from_json::<String>(passes)?)
            .map(|()| [])
    })
}

/// Compiles the kernels in a copy of `op`. Replies with the reflection, a zero byte and the binary.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvane_compile(
    op: MlirOperation,
    target: *const c_char,
    fast_math: bool,
    push_scalars: bool,
    opt_level: u32,
    reply: Reply,
) -> bool {
    // SAFETY: see the top of the file; ctypes gives C strings.
    answer(reply, || unsafe {
        let options = CompileOptions::new(string(target)?).fast_math(fast_math);
        let compiler = Compiler::new(&options.push_scalars(push_scalars).opt_level(opt_level))?;
        let compiled = on_op(op, None, |context, root| {
            Ok(compiler.compile(context, *context.builder.copy(root))?.0)
        })?;
        Ok([compiled.reflection.as_bytes(), &compiled.binary].join(&0))
    })
}

/// Builds a program from a copy of `op`, and replies with it, serialized for the runtime's library.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvane_build(
    op: MlirOperation,
    profile: *const c_char,
    fast_math: bool,
    checks: bool,
    reply: Reply,
) -> bool {
    // SAFETY: see the top of the file; ctypes gives C strings.
    answer(reply, || unsafe {
        let settings =
            Settings::new(&CompileOptions::new("").fast_math(fast_math), string(profile)?, checks)?;
        on_op(op, None, |context, root| {
            build(context, *context.builder.copy(root), None, &settings)
        })
        .map(Program::into_bytes)
    })
}

/// Replies with the binary of a `spirv.module`.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvane_serialize(
    op: MlirOperation,
    debug_lines: bool,
    reply: Reply,
) -> bool {
    // SAFETY: see the top of the file.
    answer(reply, || unsafe {
        on_op(op, None, |context, root| {
            binary::serialize(context, root, WriteOptions { debug_lines })
        })
    })
}

/// Adds the binary's `spirv.module` to the builtin module `op`.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvane_deserialize(
    op: MlirOperation,
    data: *const c_char,
    length: usize,
    structurize: bool,
    reply: Reply,
) -> bool {
    let options = ReadOptions { name: "<binary>", structurize };
    // SAFETY: see the top of the file; ctypes gives the bytes with their length.
    answer(reply, || unsafe {
        let bytes = text::bytes(MlirStringRef { data, length });
        on_op(op, None, |context, root| binary::deserialize_into(context, root, bytes, options))
            .map(|()| [])
    })
}

/// Replies with the layout of the buffers in `op`. `options` is a JSON list of the rules and the
/// format.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvane_layout(
    op: MlirOperation,
    options: *const c_char,
    reply: Reply,
) -> bool {
    // SAFETY: see the top of the file; ctypes gives C strings.
    answer(reply, || unsafe {
        let [rules, format]: [String; 2] = from_json(options)?;
        let (choice, format) = (RuleChoice::from_name(&rules)?, format.parse()?);
        on_op(op, None, |context, root| Ok(survey(context, root, choice)?.write(format)))
    })
}
