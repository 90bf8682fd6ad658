//! Makes a [`Program`] of a module.
//!
//! 1. [`tensors`] runs the module's transform script, and upstream's fusion and bufferization.
//! 2. [`distribute`] puts each `linalg` op that is left in a launch, and upstream's pass outlines those.
//! 3. Host code is expanded to core ops. Any that the runtime does not interpret is [`offload`]ed.
//! 4. [`kernels`] compiles each kernel, and [`translate`] numbers the host code's values.

mod distribute;
mod kernels;
mod launch;
mod limits;
mod offload;
mod opcode;
mod tensors;
mod translate;
mod types;

use rustc_hash::FxHashMap;

pub use self::kernels::Settings;
use super::Program;
use crate::kernel::{CallGraph, erase_unreachable, expand_host, make_calls_direct};
use crate::mlir::{Context, Failure, Location, Op, Printed, ops, place_in_source};

type Result<T = (), E = Failure> = std::result::Result<T, E>;

const OUTLINING: &str = "gpu-launch-sink-index-computations,gpu-kernel-outlining";

/// It uses `root` up. With an `entry`, only that function and what it calls are kept.
pub fn build<'c>(
    context: &Context<'c>,
    root: Op<'c>,
    entry: Option<&str>,
    settings: &Settings,
) -> Result<Program> {
    if root.name() != ops::builtin::MODULE {
        return Err(root.fail("a program is a builtin.module"));
    }
    tensors::run_script(context, root)?;
    make_calls_direct(context, root);
    let entries = entries(root, entry)?;
    erase_unreachable(context, root, &entries);
    // Upstream's passes may make a function anew.
    let names = Vec::from_iter(entries.iter().map(|&it| name_of(it)));
    let is_entry = |function: &Op| names.contains(&name_of(*function));
    tensors::bufferize(context, root, &entries)?;
    distribute::distribute(context, root)?;
    launch::outline(context, root)?;
    // A helper that only kernels call has been copied into their modules.
    erase_unreachable(context, root, &Vec::from_iter(functions(root).into_iter().filter(is_entry)));

    let expanded = functions(root).into_iter().map(|function| expand_host(context, function));
    expanded.fold(Ok(()), Result::and)?;
    offload::offload(context, root)?;
    launch::outline(context, root)?;

    let mut builder =
        Builder { context, program: Program::default(), locations: FxHashMap::default() };
    let launches = builder.compile_kernels(root, settings, entry.is_none())?;
    builder.translate(root, launches, is_entry)?;
    Ok(builder.program)
}

fn name_of(symbol: Op) -> String {
    symbol.string("sym_name").unwrap_or_default().into()
}

/// Those of host code that have a body.
fn functions(root: Op) -> Vec<Op> {
    let mut all = CallGraph::of(root).functions;
    all.retain(|function| function.name() == ops::func::FUNC && function.blocks().next().is_some());
    all
}

fn entries<'c>(root: Op<'c>, entry: Option<&str>) -> Result<Vec<Op<'c>>> {
    let mut all = functions(root);
    let Some(entry) = entry else {
        all.retain(|function| function.string("sym_visibility").is_none_or(|it| it == "public"));
        return Ok(all);
    };
    let found = all.iter().find(|&&function| name_of(function) == entry);
    found.map(|&function| vec![function]).ok_or_else(|| {
        let names = Vec::from_iter(all.into_iter().map(name_of)).join(", ");
        root.fail(match &*names {
            "" => format!("there is no func.func @{entry}; a program needs host code that launches its kernels"),
            _ => format!("there is no func.func @{entry}; choose one of {names} with --entry"),
        })
    })
}

/// Runs some of upstream's passes.
fn run<'c>(context: &Context<'c>, root: Op<'c>, pipeline: &str) -> Result {
    let missing = || Err(root.fail(format_args!("this MLIR lacks one of the passes {pipeline}")));
    context.run_pass(pipeline, root).unwrap_or_else(missing)
}

/// The ops that run on the host, other than the functions themselves.
fn host_ops(root: Op) -> Vec<Op> {
    let ops = functions(root)
        .into_iter()
        .flat_map(|it| it.walk_into(|op| op.name() != ops::gpu::LAUNCH).skip(1));
    ops.collect()
}

struct Builder<'s, 'c> {
    context: &'s Context<'c>,
    program: Program,
    /// By its address, each location's number.
    locations: FxHashMap<usize, usize>,
}

impl Builder<'_, '_> {
    fn location(&mut self, location: Location) -> usize {
        *self.locations.entry(location.to_raw().ptr.addr()).or_insert_with(|| {
            self.program.locations.push(place_in_source(&location.text()));
            self.program.locations.len() - 1
        })
    }

    fn add_data(&mut self, bytes: &[u8]) -> std::ops::Range<usize> {
        let start = self.program.data.len();
        self.program.data.extend(bytes);
        start..self.program.data.len()
    }
}
