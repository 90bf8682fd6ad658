//! Compiles each kernel for the device, as a binary of its own. A driver reads a whole binary for
//! each pipeline, so one binary for all would take quadratic time.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::launch::Cursor;
use super::offload::OFFLOADED;
use super::opcode::operands_of;
use super::{Builder, Result, host_ops, limits, name_of};
use crate::kernel::{
    CHECK, CompileOptions, Compiler, LOG, Unit, declared_workgroup_size, is_kernel,
};
use crate::mlir::{Context, Op, OwnedOp, Place, Printed, Type, Value, ops};
use crate::passes::emitter::constant_value;
use crate::program::Kernel;
use crate::program::code::Opcode;

/// Every device takes so many workgroups along each axis.
pub const MAX_GROUPS: i64 = 65_535;

/// What each `gpu.launch_func` becomes, and its operands.
pub type Launches<'c> = FxHashMap<Op<'c>, (Opcode, Vec<Value<'c>>)>;

/// A kernel that has been taken out of its module. So a unit is a copy of the rest, and one kernel.
struct Source<'c> {
    module: Op<'c>,
    kernel: OwnedOp<'c>,
    /// The number of each form that has been compiled, or None if that failed.
    compiled: FxHashMap<Variant, Result<usize>>,
}

/// See [`limits`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variant {
    /// None if each invocation stands for several.
    workgroup: Option<[u32; 3]>,
    is_in_parts: bool,
}

pub struct Settings {
    compiler: Compiler,
    /// For a kernel whose matrices the device's units do not take.
    without_matrices: Compiler,
    matrix_products: Vec<[String; 3]>,
    /// The most bytes that a binding has, if the device can also take a buffer by its address.
    max_range: Option<u64>,
    /// Along each axis, and then in all.
    max_workgroup: ([u32; 3], u64),
    checks: bool,
}

impl Settings {
    /// `profile` is as the runtime writes one, and stands for the options' target.
    pub fn new(options: &CompileOptions, profile: &str, checks: bool) -> Result<Self, String> {
        let options = options.clone().push_scalars(true);
        // The optimiser takes promises of alignment to hold, and drops what is unused.
        let options = if checks { options.opt_level(0) } else { options };
        let mut json: Json = serde_json::from_str(profile).map_err(|error| error.to_string())?;
        let device = json["capabilities"]["device"].clone();
        let (features, properties) = (&device["features"]["all"], &device["properties"]["all"]);
        json.pointer_mut("/capabilities/device/features/all/cooperativeMatrix").map(Json::take);
        Ok(Self {
            compiler: Compiler::for_profile(&options, profile)?,
            without_matrices: Compiler::for_profile(&options, &json.to_string())?,
            matrix_products: serde_json::from_value(properties["matrixProducts"].clone())
                .unwrap_or_default(),
            max_range: properties["limits"]["maxStorageBufferRange"]
                .as_u64()
                .filter(|_| features["bufferDeviceAddress"] == true),
            max_workgroup: (
                serde_json::from_value(properties["limits"]["maxComputeWorkGroupSize"].clone())
                    .unwrap_or_default(),
                properties["limits"]["maxComputeWorkGroupInvocations"].as_u64().unwrap_or(0),
            ),
            checks,
        })
    }

    fn takes_workgroup(&self, size: [u32; 3]) -> bool {
        let (each, all) = self.max_workgroup;
        size.iter().zip(each).all(|(size, most)| (1..=most).contains(size))
            && size.map(u64::from).iter().product::<u64>() <= all
    }

    /// Whether the device has each product and each type of matrix in `module`.
    fn takes_matrices(&self, module: Op) -> bool {
        // As in `!gpu.mma_matrix<16x16xf16, "AOp">`.
        let parts = |ty: Type| {
            let text = ty.text();
            let (shape, role) = text.strip_prefix("!gpu.mma_matrix<")?.split_once(", \"")?;
            Some((shape.to_owned(), "ABC".find(role.get(..1)?)?))
        };
        module.walk().filter(|op| op.name().starts_with("gpu.subgroup_mma_")).all(|op| {
            let matrices = Vec::from_iter(op.value_types().filter_map(parts));
            self.matrix_products
                .iter()
                .any(|product| matrices.iter().all(|(shape, role)| product[*role] == *shape))
        })
    }
}

impl<'c> Builder<'_, 'c> {
    /// With `keeps_all`, it also compiles each kernel as it is, if that has a workgroup size.
    pub(super) fn compile_kernels(
        &mut self,
        root: Op<'c>,
        settings: &Settings,
        keeps_all: bool,
    ) -> Result<Launches<'c>> {
        let (context, mut sources, mut numbers) = (self.context, Vec::new(), FxHashMap::default());
        for module in root.children().filter(|op| op.name() == ops::gpu::MODULE) {
            for kernel in Vec::from_iter(module.children().filter(|&op| is_kernel(op))) {
                numbers.insert(
                    [module, kernel].map(|it| context.symbol_ref(&name_of(it)).text()).join("::"),
                    sources.len(),
                );
                sources.push(Source {
                    module,
                    kernel: self.context.builder.copy(kernel),
                    compiled: FxHashMap::default(),
                });
                self.context.builder.erase(kernel);
            }
        }
        let (mut launches, mut outcome) = (Launches::default(), Ok(()));
        for op in host_ops(root).into_iter().filter(|op| op.name() == ops::gpu::LAUNCH_FUNC) {
            let number = op.attribute("kernel").and_then(|name| numbers.get(&name.text()));
            let number = number.ok_or_else(|| op.fail("its kernel must be in a gpu.module of the outermost module, and not yet a binary"));
            let launch = number.and_then(|&number| self.launch(op, &mut sources[number], settings));
            outcome = launch.map(|launch| drop(launches.insert(op, launch))).and(outcome);
        }
        for source in sources.iter_mut().filter(|_| keeps_all) {
            let workgroup = declared_workgroup_size(context, *source.kernel);
            if workgroup
                .is_some_and(|size| source.compiled.is_empty() || settings.takes_workgroup(size))
            {
                outcome = self
                    .kernel(
                        source,
                        Variant { workgroup, is_in_parts: false },
                        *source.kernel,
                        settings,
                    )
                    .and(outcome);
            }
        }
        outcome.map(|()| launches)
    }

    fn launch(
        &mut self,
        op: Op<'c>,
        source: &mut Source<'c>,
        settings: &Settings,
    ) -> Result<(Opcode, Vec<Value<'c>>)> {
        let (all, kernel) = (operands_of(op), *source.kernel);
        let (groups, threads, arguments) =
            (&all[..3], &all[3..6], &all[all.len() - kernel.signature().0.len()..]);
        let size = workgroup_size(self.context, op, kernel, threads)?;
        let is_looped = size.is_none_or(|size| {
            !settings.takes_workgroup(size) && kernel.attribute("spirv.entry_point_abi").is_none()
        }) && limits::is_independent(source.module, kernel);
        if size.is_none() && !is_looped {
            return Err(op.fail(
                "its invocations work together, or a helper asks for their ids, and Vulkan fixes the size of such \
                 a workgroup before the program runs; launch a constant number of threads",
            ));
        }
        let is_in_parts =
            groups.iter().any(|&it| constant_value(it).is_none_or(|count| count > MAX_GROUPS))
                && limits::has_own_ids(source.module);
        let number = self.kernel(
            source,
            Variant { workgroup: size.filter(|_| !is_looped), is_in_parts },
            op,
            settings,
        )?;
        Ok((
            Opcode::Launch { kernel: number, is_in_parts },
            [groups, arguments, if is_looped { threads } else { &[] }].concat(),
        ))
    }

    /// Gives its number. `site` is where it is first wanted.
    fn kernel(
        &mut self,
        source: &mut Source<'c>,
        variant: Variant,
        site: Op<'c>,
        settings: &Settings,
    ) -> Result<usize> {
        let Source { module, kernel, compiled } = source;
        let number = compiled.entry(variant).or_insert_with(|| {
            let (binary, reflection) = compile(self.context, *module, **kernel, variant, settings)?;
            let (binary, location) = (self.add_data(&binary), self.location(site.location()));
            self.program.kernels.push(Kernel { binary, reflection, location });
            Ok(self.program.kernels.len() - 1)
        });
        *number
    }
}

/// None if it is not constant.
fn workgroup_size<'c>(
    context: &Context<'c>,
    launch: Op<'c>,
    kernel: Op<'c>,
    threads: &[Value<'c>],
) -> Result<Option<[u32; 3]>> {
    let given =
        Vec::from_iter(threads.iter().filter_map(|&it| u32::try_from(constant_value(it)?).ok()));
    match (declared_workgroup_size(context, kernel), <[u32; 3]>::try_from(given).ok()) {
        // Upstream's runner ignores a launch's size, and programs for it often give 1.
        (Some(declared), Some(given)) if given != declared && given != [1; 3] => {
            Err(launch.fail(format_args!(
                "it asks for workgroups of {given:?}, and its kernel declares {declared:?}"
            )))
        }
        (Some(declared), None) => {
            require_size(context, launch, threads, declared).map(|()| Some(declared))
        }
        (declared, given) => Ok(declared.or(given)),
    }
}

/// Has the host check a count of threads that is known only as it runs.
fn require_size<'c>(
    context: &Context<'c>,
    launch: Op<'c>,
    threads: &[Value<'c>],
    declared: [u32; 3],
) -> Result {
    let host = Cursor::before(context, launch);
    for (&given, size) in threads.iter().zip(declared) {
        let is_same =
            host.parse("%r = arith.cmpi eq, %a0, %a1 : index", &[given, host.index(size.into())])?;
        let cause =
            format!("a launch must have the workgroups of {declared:?} that its kernel declares");
        host.parse(&format!("cf.assert %a0, \"{cause}\""), &[is_same.result()])?;
    }
    Ok(())
}

/// Gives the binary and its reflection.
fn compile<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    kernel: Op<'c>,
    variant: Variant,
    settings: &Settings,
) -> Result<(Vec<u8>, String)> {
    let unit = Unit::copy_of(context, module);
    let kernel =
        kernel.clone_to(Place::StartOf(unit.module.blocks().next().expect("a module has a body")));
    let size = variant.workgroup.unwrap_or(limits::LOOPED_WORKGROUP);
    kernel.set_attribute("known_block_size", context.dense_words(&size.map(|it| it as i32)));
    // One that takes further arguments is not the kernel of that name.
    let rename =
        |suffix| kernel.set_attribute("sym_name", context.string(&(name_of(kernel) + suffix)));
    if variant.workgroup.is_none() {
        limits::loop_over_threads(context, kernel);
        rename(".looped");
    }
    if variant.is_in_parts {
        limits::take_a_part(context, kernel);
        rename(".part");
    }
    settings.max_range.inspect(|&range| limits::pass_by_address(context, kernel, range));
    unit.module.set_attribute(LOG, context.unit());
    if settings.checks || kernel.walk().any(|op| op.attribute(OFFLOADED).is_some()) {
        unit.module.set_attribute(CHECK, context.unit());
    }
    let compiler = if settings.takes_matrices(unit.module) {
        &settings.compiler
    } else {
        &settings.without_matrices
    };
    compiler
        .compile(context, *unit.root)
        .map(|(compiled, _)| (compiled.binary, compiled.reflection))
}
