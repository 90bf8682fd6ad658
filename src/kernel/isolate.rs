//! The first step: drops host code, and leaves one `gpu.module` that has a target and only what its
//! kernels use.
//!
//! A program may have many `gpu.module`s, at any depth, and they all go in one binary. So their
//! symbols are moved into the first, and renamed where they clash:
//!
//! ```text
//! func.func @main() { ... }                    gpu.module @a attributes {spirv.target_env = ...} {
//! gpu.module @a { gpu.func @k() kernel }   =>    gpu.func @"a::k"() kernel
//! gpu.module @b { gpu.func @k() kernel }         gpu.func @"b::k"() kernel
//!                                              }
//! ```
//!
//! The options that later steps need are left on that module, as attributes.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::{ALL_LIMITS, FAST_MATH, SOURCE_NAMES};
use super::entry_points::{declared_workgroup_size, workgroup_size};
use super::memory::calls::{erase_unreachable, make_calls_direct};
use super::push_scalars::move_to_push_constants;
use super::queries::is_kernel;
use crate::mlir::{
    Attribute, AttributeExt, AttributeLike, Context, ENTRY_ABI, Failure, Op, Place, SYMBOL_NAME,
    TARGET, ops,
};
use crate::passes::symbols::Symbols;
use crate::spirv::Capability;

/// The compiler's options that this step applies.
pub struct Settings {
    /// The text of the target for input that has none.
    pub default_target: String,
    /// Whether the default target is from a profile, which states all of its limits.
    pub is_profile: bool,
    pub fast_math: bool,
    pub push_scalars: bool,
}

/// Rewrites `root` to hold just one `gpu.module`, and returns that module.
pub fn isolate<'c>(
    context: &Context<'c>,
    root: Op<'c>,
    settings: &Settings,
) -> Result<Op<'c>, Failure> {
    let Settings { default_target, is_profile, fast_math, push_scalars } = settings;
    let has_kernels = |op: &Op| op.name() == ops::gpu::MODULE && op.children().any(is_kernel);
    let modules = Vec::from_iter(root.walk_into(|op| !op.is_function()).filter(has_kernels));
    let Some((&first, others)) = modules.split_first() else {
        return Err(root.fail(invalid!(
            "there is no kernel: put a `gpu.func ... kernel` in a gpu.module, or run \
             -gpu-kernel-outlining"
        )));
    };
    let default = context.parse_attribute(default_target);
    let target_of = |module: Op<'c>| {
        let attached = module.attribute("targets").map(AttributeExt::elements).unwrap_or_default();
        let mut given =
            attached.into_iter().chain(module.ancestors().filter_map(|op| op.attribute(TARGET)));
        given.find(|&target| context.target(target).is_some())
    };
    let unreadable =
        || root.fail(unsupported!("this MLIR cannot read the target {default_target}"));
    let is_default = target_of(first).is_none();
    let target = target_of(first).or(default).ok_or_else(unreadable)?;
    if let Some(other) = others.iter().find(|&&other| target_of(other).or(default) != Some(target))
    {
        return Err(other.fail(invalid!(
            "this gpu.module's target is not the first one's; compile them separately"
        )));
    }

    let mut symbols = modules.iter().flat_map(|module| module.children());
    let is_utf8 = |name: Attribute| name.to_name().is_none_or(|it| str::from_utf8(it).is_ok());
    if let Some(symbol) = symbols.find(|op| !op.attribute(SYMBOL_NAME).is_none_or(is_utf8)) {
        return Err(symbol.fail(unsupported!("a name in SPIR-V must be UTF-8; rename this symbol")));
    }
    merge(context, &modules);
    first.move_to(Place::StartOf(root.blocks().next().expect("a module has a body")));
    context.builder.erase_all(&Vec::from_iter(root.children().skip(1)));
    first.remove_attribute("targets");
    first.set_attribute(TARGET, target);
    root.set_attribute(TARGET, target);
    if is_default && *is_profile {
        first.set_attribute(ALL_LIMITS, context.unit());
    }
    if *fast_math {
        first.set_attribute(FAST_MATH, context.unit());
    }
    if context
        .declared_target(first)
        .is_some_and(|target| target.has(Capability::Kernel) || !target.has(Capability::Shader))
    {
        return Err(first.fail(invalid!(
            "a Vulkan target has the capability Shader, and neither Kernel nor one that implies it"
        )));
    }

    let kernels = Vec::from_iter(first.children().filter(|&op| is_kernel(op)));
    make_calls_direct(context, first);
    erase_unreachable(context, first, &kernels);
    if *push_scalars {
        kernels.iter().for_each(|&kernel| move_to_push_constants(context, kernel));
    }
    let sized = kernels.into_iter().map(|kernel| require_workgroup_size(context, kernel));
    // Every kernel is checked, so that one run reports all that lack a size.
    sized.fold(Ok(()), Result::and).map(|()| first)
}

fn name_of(symbol: Op<'_>) -> Cow<'_, str> {
    symbol.symbol_name().unwrap_or_default()
}

/// Moves the symbols of all `modules` into the first.
///
/// Upstream's outliner gives every kernel of a function the same name, so a kernel whose name is
/// not unique becomes `module::kernel`. Any other symbol gets a fresh name if a kernel or an
/// earlier symbol has the same one.
fn merge<'c>(context: &Context<'c>, modules: &[Op<'c>]) {
    let mut kernel_counts = FxHashMap::<_, usize>::default();
    for kernel in modules.iter().flat_map(|module| module.children()).filter(|&op| is_kernel(op)) {
        *kernel_counts.entry(name_of(kernel)).or_default() += 1;
    }
    let (mut all, mut merged) = (Symbols::of(modules), FxHashSet::default());
    let body = modules[0].blocks().next().expect("a module has a body");
    // MLIR 19's modules have a terminator.
    let is_end = |op: &Op| op.name() == ops::other::GPU_MODULE_END;
    let end = body.ops().find(is_end).map_or(Place::EndOf(body), Place::Before);
    for &module in modules {
        let ops = Vec::from_iter(module.children().filter(|op| !is_end(op)));
        let mut references = FxHashMap::default();
        let mut rename = |symbol: Op<'c>, new: &str| {
            references.insert(context.symbol_ref(&name_of(symbol)), context.symbol_ref(new));
            symbol.set_attribute(SYMBOL_NAME, context.string(new));
        };
        for &op in ops.iter().filter(|op| op.attribute(SYMBOL_NAME).is_some()) {
            let (name, module_name) = (name_of(op), name_of(module));
            if !is_kernel(op) {
                if kernel_counts.contains_key(&name) || !merged.insert(name.clone()) {
                    rename(op, &all.fresh(&name));
                }
                continue;
            }
            if op.attribute(SOURCE_NAMES).is_none() {
                let names = [context.string(&module_name), context.string(&name)];
                op.set_attribute(SOURCE_NAMES, context.array(&names));
            }
            if kernel_counts[&name] > 1 {
                rename(op, &all.fresh(&format!("{module_name}::{name}")));
            }
        }
        if !references.is_empty() {
            module.walk().for_each(|op| replace_references(context, op, &references));
        }
        ops.into_iter().for_each(|op| op.move_to(end));
    }
}

/// Updates the references to renamed symbols in `op`'s attributes. MLIR's own renaming would walk
/// the whole module once for each symbol.
fn replace_references<'c>(
    context: &Context<'c>,
    op: Op<'c>,
    references: &FxHashMap<Attribute<'c>, Attribute<'c>>,
) {
    let replaced = |old: Attribute<'c>| references.get(&old).copied().unwrap_or(old);
    for (name, old) in Vec::from_iter(op.named_attributes(true)) {
        let new = match old.is_array() {
            true => context.array(&Vec::from_iter(old.elements().into_iter().map(replaced))),
            false => replaced(old),
        };
        if new != old {
            op.set_attribute(name, new);
        }
    }
}

/// Copies `known_block_size` to the kernel's ABI attribute, unless that has a size already. Fails
/// if the kernel has neither.
fn require_workgroup_size<'c>(context: &Context<'c>, kernel: Op<'c>) -> Result<(), Failure> {
    let abi = context.syntax_of(kernel, ENTRY_ABI);
    if abi.field("workgroup_size").is_none()
        && let Some(known) = declared_workgroup_size(context, kernel)
    {
        let others = abi.items.iter().map(|field| format!(", {} = {}", field.key, field.head));
        let text = format!("#{ENTRY_ABI}<workgroup_size = {known:?}{}>", String::from_iter(others));
        context.parse_attribute(&text).inspect(|&abi| kernel.set_attribute(ENTRY_ABI, abi));
    }
    // The binary writer would take these attributes for decorations.
    kernel.remove_attribute("known_block_size");
    kernel.remove_attribute("known_grid_size");
    workgroup_size(context, kernel).map(drop).ok_or_else(|| {
        kernel.fail(invalid!(
            "the kernel has no workgroup size of three positive numbers; add {ENTRY_ABI} = \
             #{ENTRY_ABI}<workgroup_size = [64, 1, 1]>"
        ))
    })
}
