//! Compiles an MLIR module to a [`Program`], which the runtime can run with no MLIR.
//!
//! A module may be anything from `linalg` on tensors to host code that launches finished kernels.
//! Each step lowers what it finds and leaves the rest, so all of those take the same path:
//!
//! 1. [`tensors`] runs the module's transform script, and upstream's fusion and bufferization.
//! 2. [`distribute`] puts each `linalg` op that is left in a launch, and [`outline`] makes a kernel
//!    of each launch.
//! 3. Host code is expanded to core ops. Any that the runtime does not interpret is [`offload`]ed.
//! 4. [`kernels`] compiles each kernel, and [`translate`] turns host code into instructions.
//!
//! ```text
//! func.func @main(%x: tensor<?xf32>) {     @main: allocate a buffer %y of the size of %x
//!   %y = math.exp %x                              launch kernel 0 on %x and %y
//!   return %y                                     yield %y
//! }                                        kernel 0: y[id] = exp(x[id]), in SPIR-V
//! ```

mod builder;
mod cursor;
mod distribute;
mod host;
mod kernels;
mod limits;
mod offload;
mod opcode;
#[cfg(all(feature = "mlir", feature = "runtime"))]
mod options;
mod outline;
mod settings;
mod tensors;
mod translate;
mod types;
mod wide_index;

use rustc_hash::FxHashSet;

use self::builder::ProgramBuilder;
use self::host::{Result, functions, name_of};
#[cfg(all(feature = "mlir", feature = "runtime"))]
pub use self::options::RunOptions;
pub use self::settings::Settings;
use super::Program;
use crate::kernel::{erase_unreachable, expand_host, make_calls_direct};
use crate::mlir::{Context, Op, ops};

/// Compiles the module `root`, and leaves it partly lowered.
///
/// With an `entry`, only that function and what it calls are kept. Otherwise every public function
/// is, and so is every kernel.
pub fn build<'c>(
    context: &Context<'c>,
    root: Op<'c>,
    entry: Option<&str>,
    settings: &Settings,
) -> Result<Program> {
    if root.name() != ops::builtin::MODULE {
        return Err(root.fail(invalid!("a program is a builtin.module")));
    }
    tensors::run_script(context, root)?;
    make_calls_direct(context, root);
    // Each run of upstream's passes replaces the functions, so entry points are kept by name.
    let names = entry_names(root, entry)?;
    let is_entry = |function: &Op| names.contains(&name_of(*function));
    let entries = || Vec::from_iter(functions(root).into_iter().filter(is_entry));
    erase_unreachable(context, root, &entries());

    tensors::bufferize(context, root, entries())?;
    distribute::distribute(context, root)?;
    outline::outline(context, root)?;
    // A helper that only kernels call has been copied into their modules.
    erase_unreachable(context, root, &entries());

    let expanded = functions(root).into_iter().map(|function| expand_host(context, function));
    expanded.fold(Ok(()), Result::and)?;
    offload::offload(context, root)?;
    outline::outline(context, root)?;

    let mut program = ProgramBuilder::default();
    let launches = kernels::compile_all(context, root, settings, &mut program, entry.is_none())?;
    translate::translate(context, root, &mut program, launches, is_entry)?;
    Ok(program.finish())
}

/// Returns the names of the functions that can be called from outside the program.
fn entry_names(root: Op, entry: Option<&str>) -> Result<FxHashSet<String>> {
    let all = functions(root).into_iter();
    let Some(entry) = entry else {
        let is_public =
            |function: &Op| function.string("sym_visibility").is_none_or(|it| it == "public");
        return Ok(all.filter(is_public).map(name_of).collect());
    };
    let names = Vec::from_iter(all.map(name_of));
    if names.iter().any(|name| name == entry) {
        return Ok(FxHashSet::from_iter([entry.into()]));
    }
    Err(root.fail(match &*names.join(", ") {
        "" => invalid!(
            "there is no func.func @{entry}; a program needs host code that launches its kernels"
        ),
        names => invalid!("there is no func.func @{entry}; choose one of {names} with --entry"),
    }))
}
