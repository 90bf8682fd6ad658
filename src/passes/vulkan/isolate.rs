//! `spirvane-isolate-kernels`: drops host code, and leaves one `gpu.module` that has a target.

use rustc_hash::FxHashSet;

use super::ENTRY_ABI;
use super::entry_points::workgroup_size;
use crate::mlir::{AttributeExt, Context, Failure, Op, Place, Printed};
use crate::passes::kernel::calls::erase_unreachable;
use crate::passes::kernel::is_kernel;
use crate::passes::symbols::Symbols;
use crate::passes::{IsolateKernelsOptions, Pass, declared_target};
use crate::spirv::{Capability, vulkan};

const TARGET: &str = "spirv.target_env";

/// The `#spirv.vce` for input that has none.
pub struct IsolateKernels(String);

impl Pass for IsolateKernels {
    type Options = IsolateKernelsOptions;

    fn new(Self::Options { target }: Self::Options) -> Result<Self, String> {
        let unknown = || format!("unknown target {target}; use vulkan1.1, vulkan1.2 or vulkan1.3");
        vulkan::baseline(&target).map(Self).ok_or_else(unknown)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        let has_kernels = |op: &Op| op.name() == "gpu.module" && op.children().any(is_kernel);
        let modules = Vec::from_iter(root.walk().filter(has_kernels));
        let Some((&first, others)) = modules.split_first() else {
            return Err(root.fail("there is no kernel: put a `gpu.func ... kernel` in a gpu.module, or run -gpu-kernel-outlining"));
        };
        let default = context
            .parse_attribute(&format!("#spirv.target_env<{}, #spirv.resource_limits<>>", self.0));
        let target_of = |module: Op<'c>| {
            let attached =
                module.attribute("targets").map(AttributeExt::elements).unwrap_or_default();
            let given = attached
                .into_iter()
                .chain(module.ancestors().filter_map(|op| op.attribute(TARGET)));
            given.chain(default).find(|&target| context.target(target).is_some())
        };
        let target = target_of(first).expect("the default is a target");
        if let Some(other) = others.iter().find(|&&other| target_of(other) != Some(target)) {
            return Err(other
                .fail("this gpu.module's target is not the first one's; compile them separately"));
        }

        merge(context, &modules)?;
        first.move_to(Place::StartOf(root.blocks().next().expect("a module has a body")));
        Op::erase_all(&Vec::from_iter(root.children().skip(1)));
        first.remove_attribute("targets");
        first.set_attribute(TARGET, target);
        root.set_attribute(TARGET, target);
        if declared_target(context, first)
            .is_some_and(|target| target.has(Capability::Kernel) || !target.has(Capability::Shader))
        {
            return Err(first.fail("a Vulkan target has the capability Shader, and neither Kernel nor one that implies it"));
        }

        let kernels = Vec::from_iter(first.children().filter(|&op| is_kernel(op)));
        erase_unreachable(first, &kernels);
        kernels.into_iter().try_for_each(|kernel| require_workgroup_size(context, kernel))
    }
}

/// Moves the symbols of all into the first.
fn merge<'c>(context: &Context<'c>, modules: &[Op<'c>]) -> Result<(), Failure> {
    let (mut all, mut merged) = (Symbols::of(modules), FxHashSet::default());
    let body = modules[0].blocks().next().expect("a module has a body");
    // MLIR 19's modules have a terminator.
    let is_end = |op: &Op| op.name() == "gpu.module_end";
    let end = body.ops().find(is_end).map_or(Place::EndOf(body), Place::Before);
    for &module in modules {
        let symbols = Vec::from_iter(module.children().filter(|op| !is_end(op)));
        for &op in &symbols {
            let Some(name) = op.string("sym_name").filter(|name| !merged.insert(name.clone()))
            else {
                continue;
            };
            if is_kernel(op) {
                return Err(op.fail(format_args!("an earlier gpu.module has the name @{name} too; rename one, as entry points share a binary")));
            }
            op.rename_symbol(context, &all.fresh(&name), module);
        }
        symbols.into_iter().for_each(|op| op.move_to(end));
    }
    Ok(())
}

fn require_workgroup_size<'c>(context: &Context<'c>, kernel: Op<'c>) -> Result<(), Failure> {
    let known = kernel.attribute("known_block_size").map(Printed::text);
    let known =
        known.as_deref().and_then(|text| text.strip_prefix("array<i32:")?.strip_suffix('>'));
    let abi = kernel.attribute(ENTRY_ABI).filter(|abi| abi.text().contains("workgroup_size"));
    let abi = abi.or_else(|| {
        context.parse_attribute(&format!("#{ENTRY_ABI}<workgroup_size = [{}]>", known?))
    });
    let missing = || {
        kernel.fail(format_args!("the kernel has no workgroup size of three positive numbers; add {ENTRY_ABI} = #{ENTRY_ABI}<workgroup_size = [64, 1, 1]>"))
    };
    kernel.set_attribute(
        ENTRY_ABI,
        abi.filter(|&abi| workgroup_size(abi).is_some()).ok_or_else(missing)?,
    );
    // The serializer would take these for decorations.
    kernel.remove_attribute("known_block_size");
    kernel.remove_attribute("known_grid_size");
    Ok(())
}
