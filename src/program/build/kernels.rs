//! Compiles each kernel for the device, in the form that each of its launches needs.
//!
//! A launch that exceeds one of Vulkan's limits needs its kernel changed (see [`limits`]), so one
//! kernel may be compiled in several variants. Each becomes a binary of its own. A driver reads the
//! whole binary for each pipeline, so one binary for all kernels would take quadratic time.

use rustc_hash::FxHashMap;

use super::builder::ProgramBuilder;
use super::cursor::Cursor;
use super::host::{Result, body_of, host_ops, name_of};
use super::limits::{self, MAX_GROUPS};
use super::offload::OFFLOADED;
use super::opcode::operands_of;
use super::settings::Settings;
use crate::kernel::{CHECK, LOG, Unit, declared_workgroup_size, is_kernel};
use crate::mlir::{Context, ENTRY_ABI, Op, OwnedOp, Place, Printed, SYMBOL_NAME, Value, ops};
use crate::passes::emitter::constant_value;
use crate::program::code::Opcode;

/// The instruction that each `gpu.launch_func` becomes, and its operands.
pub type Launches<'c> = FxHashMap<Op<'c>, (Opcode, Vec<Value<'c>>)>;

/// A kernel that has been taken out of its module. It is compiled with a copy of what is left
/// there, which is only the helpers and globals, and not every other kernel.
struct Source<'c> {
    module: Op<'c>,
    kernel: OwnedOp<'c>,
    /// The number in the program of each variant that has been compiled, or how that failed.
    compiled: FxHashMap<Variant, Result<usize>>,
}

/// The changes that a kernel is compiled with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variant {
    /// The size of its workgroups, or `None` if each invocation loops to do the work of several.
    workgroup: Option<[u32; 3]>,
    /// Whether one launch of it may be split into several dispatches.
    is_in_parts: bool,
}

/// Compiles the kernel of each launch into `program`, and returns what the launches become.
///
/// With `keeps_all`, each kernel that declares its workgroup size is also compiled unchanged, so
/// that a caller can launch it directly. It goes on after an error, to report all of them.
pub fn compile_all<'c>(
    context: &Context<'c>,
    root: Op<'c>,
    settings: &Settings,
    program: &mut ProgramBuilder,
    keeps_all: bool,
) -> Result<Launches<'c>> {
    let (mut sources, numbers) = detach_kernels(context, root);
    let mut compiler = VariantCompiler { context, settings, program };
    let (mut launches, mut outcome) = (Launches::default(), Ok(()));
    for op in host_ops(root).into_iter().filter(|op| op.name() == ops::gpu::LAUNCH_FUNC) {
        let launch = match op.attribute("kernel").and_then(|name| numbers.get(&name.text())) {
            Some(&number) => compiler.launch(op, &mut sources[number]),
            None => Err(op.fail(unsupported!(
                "its kernel must be in a gpu.module of the outermost module, and not yet a binary"
            ))),
        };
        outcome = launch.map(|launch| drop(launches.insert(op, launch))).and(outcome);
    }
    for source in sources.iter_mut().filter(|_| keeps_all) {
        let workgroup = declared_workgroup_size(context, *source.kernel);
        // If the workgroup is too large and a launch has compiled a variant, the unchanged kernel
        // is skipped. With no such launch it is compiled, so that the limit is reported.
        if workgroup
            .is_some_and(|size| source.compiled.is_empty() || settings.takes_workgroup(size))
        {
            let unchanged = Variant { workgroup, is_in_parts: false };
            outcome = compiler.variant(source, unchanged, *source.kernel).and(outcome);
        }
    }
    outcome.map(|()| launches)
}

/// Takes every kernel out of its module. Returns them, and the position of each by the reference
/// that a launch has to it, such as `@module::@kernel`.
fn detach_kernels<'c>(
    context: &Context<'c>,
    root: Op<'c>,
) -> (Vec<Source<'c>>, FxHashMap<String, usize>) {
    let (mut sources, mut numbers) = (Vec::new(), FxHashMap::default());
    for module in root.children().filter(|op| op.name() == ops::gpu::MODULE) {
        for kernel in Vec::from_iter(module.children().filter(|&op| is_kernel(op))) {
            let path = [module, kernel].map(|it| context.symbol_ref(&name_of(it)).text());
            numbers.insert(path.join("::"), sources.len());
            let copy = context.builder.copy(kernel);
            sources.push(Source { module, kernel: copy, compiled: FxHashMap::default() });
            context.builder.erase(kernel);
        }
    }
    (sources, numbers)
}

/// Chooses variants of kernels, and adds each to the program once.
struct VariantCompiler<'a, 'c> {
    context: &'a Context<'c>,
    settings: &'a Settings,
    program: &'a mut ProgramBuilder,
}

impl<'c> VariantCompiler<'_, 'c> {
    /// Compiles the variant that a `gpu.launch_func` needs. Returns its instruction and operands.
    fn launch(&mut self, op: Op<'c>, source: &mut Source<'c>) -> Result<(Opcode, Vec<Value<'c>>)> {
        let (all, kernel) = (operands_of(op), *source.kernel);
        let (groups, threads) = (&all[..3], &all[3..6]);
        let arguments = &all[all.len() - kernel.signature().0.len()..];
        let size = workgroup_size(self.context, op, kernel, threads)?;
        // A kernel with an explicit ABI keeps the size that it declares, even if that is too large.
        let needs_loop = size.is_none_or(|size| {
            !self.settings.takes_workgroup(size) && kernel.attribute(ENTRY_ABI).is_none()
        });
        let is_looped = needs_loop && limits::is_independent(source.module, kernel);
        if size.is_none() && !is_looped {
            return Err(op.fail(unsupported!(
                "its invocations work together, or a helper asks for their ids, and Vulkan fixes the size of such \
                 a workgroup before the program runs; launch a constant number of threads"
            )));
        }
        let may_be_too_many =
            |&count: &Value<'c>| constant_value(count).is_none_or(|it| it > MAX_GROUPS);
        let is_in_parts =
            groups.iter().any(may_be_too_many) && limits::only_kernels_read_ids(source.module);
        let variant = Variant { workgroup: size.filter(|_| !is_looped), is_in_parts };
        let opcode = Opcode::Launch { kernel: self.variant(source, variant, op)?, is_in_parts };
        Ok((opcode, [groups, arguments, if is_looped { threads } else { &[] }].concat()))
    }

    /// Returns the number of a variant in the program, and compiles it if it is new. `site` is
    /// the op that wants it.
    fn variant(
        &mut self,
        source: &mut Source<'c>,
        variant: Variant,
        site: Op<'c>,
    ) -> Result<usize> {
        let Source { module, kernel, compiled } = source;
        *compiled.entry(variant).or_insert_with(|| {
            let (binary, reflection) =
                compile(self.context, *module, **kernel, variant, self.settings)?;
            Ok(self.program.add_kernel(&binary, reflection, site.location()))
        })
    }
}

/// Returns the size of a launch's workgroups, from the kernel or from the launch's `threads`, or
/// `None` if the kernel declares none and `threads` are not all constants that fit in a `u32`.
fn workgroup_size<'c>(
    context: &Context<'c>,
    launch: Op<'c>,
    kernel: Op<'c>,
    threads: &[Value<'c>],
) -> Result<Option<[u32; 3]>> {
    let given =
        Vec::from_iter(threads.iter().filter_map(|&it| u32::try_from(constant_value(it)?).ok()));
    match (declared_workgroup_size(context, kernel), <[u32; 3]>::try_from(given).ok()) {
        // `mlir-runner` ignores a launch's size, so programs that are written for it often give 1.
        (Some(declared), Some(given)) if given != declared && given != [1; 3] => Err(launch.fail(
            invalid!("it asks for workgroups of {given:?}, and its kernel declares {declared:?}"),
        )),
        (Some(declared), None) => {
            require_size(context, launch, threads, declared).map(|()| Some(declared))
        }
        (declared, given) => Ok(declared.or(given)),
    }
}

/// Inserts assertions that a launch's dynamic `threads` are those that its kernel declares.
fn require_size<'c>(
    context: &Context<'c>,
    launch: Op<'c>,
    threads: &[Value<'c>],
    declared: [u32; 3],
) -> Result {
    let host = Cursor::before(context, launch);
    for (&given, size) in threads.iter().zip(declared) {
        // A launch's sizes may be `index`, `i32` or `i64`.
        let ty = given.ty().text();
        let size = host.parse(&format!("%r = arith.constant {size} : {ty}"), &[])?.result();
        let is_same =
            host.parse(&format!("%r = arith.cmpi eq, %a0, %a1 : {ty}"), &[given, size])?;
        let cause =
            format!("a launch must have the workgroups of {declared:?} that its kernel declares");
        host.parse(&format!("cf.assert %a0, \"{cause}\""), &[is_same.result()])?;
    }
    Ok(())
}

/// Compiles one variant of a kernel, and returns its binary and its reflection.
fn compile<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    kernel: Op<'c>,
    variant: Variant,
    settings: &Settings,
) -> Result<(Vec<u8>, String)> {
    let unit = Unit::copy_of(context, module);
    let kernel = kernel.clone_to(Place::StartOf(body_of(unit.module)));
    let size = variant.workgroup.unwrap_or(limits::LOOPED_WORKGROUP);
    kernel.set_attribute("known_block_size", context.dense_words(&size.map(|it| it as i32)));
    // A variant that takes further arguments must not be launched by the original's name.
    let rename =
        |suffix| kernel.set_attribute(SYMBOL_NAME, context.string(&(name_of(kernel) + suffix)));
    if variant.workgroup.is_none() {
        limits::loop_over_threads(context, kernel);
        rename(".looped");
    }
    if variant.is_in_parts {
        limits::offset_workgroups(context, kernel);
        rename(".part");
    }
    settings.max_range.inspect(|&range| limits::pass_by_address(context, kernel, range));
    unit.module.set_attribute(LOG, context.unit());
    // Host code is always checked, even when it is offloaded.
    if settings.checks || kernel.walk().any(|op| op.attribute(OFFLOADED).is_some()) {
        unit.module.set_attribute(CHECK, context.unit());
    }
    let (compiled, _) = settings.compiler_for(unit.module).compile(context, *unit.root)?;
    let reflection = compiled.compact_reflection();
    Ok((compiled.binary, reflection))
}
