//! Reads how each kernel is to be launched: its workgroup size, its subgroup size and its names.
//!
//! These come from the kernel's attributes, chiefly `spirv.entry_point_abi`. Several steps ask for
//! the sizes, and the driver calls [`describe`] to put them in the reflection.

use rustc_hash::FxHashMap;

use super::attributes::SOURCE_NAMES;
use super::queries::is_kernel;
use super::target;
use crate::mlir::{AttributeExt, Context, ENTRY_ABI, Failure, Op};
use crate::reflection::{self, EntryPoint};
use crate::spirv::Target;

/// Returns the size in the kernel's ABI attribute, if that is three positive numbers.
pub fn workgroup_size<'c>(context: &Context<'c>, kernel: Op<'c>) -> Option<[u32; 3]> {
    let size = context.syntax_of(kernel, ENTRY_ABI).field("workgroup_size")?.numbers()?;
    size.try_into().ok().filter(|size: &[u32; 3]| !size.contains(&0))
}

/// Returns the kernel's [`workgroup_size`], or else its `known_block_size`.
pub fn declared_workgroup_size<'c>(context: &Context<'c>, kernel: Op<'c>) -> Option<[u32; 3]> {
    let known = || context.syntax_of(kernel, "known_block_size").numbers()?.try_into().ok();
    workgroup_size(context, kernel).or_else(known)
}

/// Returns the number in one field of the kernel's ABI attribute.
pub fn abi_number<'c>(context: &Context<'c>, kernel: Op<'c>, field: &str) -> Option<u32> {
    context.syntax_of(kernel, ENTRY_ABI).field(field)?.number()
}

/// Returns the reflection's entry points, and checks them against the target's limits.
///
/// Lowering has left each kernel's bindings on `module`, as JSON. This adds its sizes and names.
pub fn describe<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    target: &Target,
) -> Result<Vec<EntryPoint>, Failure> {
    let json = module.string(reflection::ATTRIBUTE).unwrap_or_default();
    let mut entries: Vec<EntryPoint> = serde_json::from_str(&json).map_err(|_| {
        module.fail(invalid!("its kernels are not lowered; run spirvane-lower-memref first"))
    })?;
    let kernels = module.children().filter(|&op| is_kernel(op));
    let kernels = FxHashMap::from_iter(kernels.filter_map(|op| Some((op.symbol_name()?, op))));
    let mut outcome = Ok(());
    for entry in &mut entries {
        let Some(&kernel) = kernels.get(&*entry.name) else { continue };
        entry.workgroup_size = workgroup_size(context, kernel).unwrap_or([1; 3]);
        entry.subgroup_size = abi_number(context, kernel, "subgroup_size").or(entry.subgroup_size);
        let names = kernel.attribute(SOURCE_NAMES).map(AttributeExt::elements).unwrap_or_default();
        let mut names = names.into_iter().filter_map(|name| name.to_name());
        let mut next = || names.next().map(String::from_utf8_lossy);
        entry.module = next().or(module.symbol_name()).unwrap_or_default().into();
        entry.kernel = next().map_or_else(|| entry.name.clone(), String::from);
        outcome = outcome.and(target::check_limits(target, kernel, entry));
        let width = abi_number(context, kernel, "target_width");
        if let Some(width) = width.filter(|width| ![16, 32, 64].contains(width)) {
            let cause = invalid!("its target_width is {width}, and must be 16, 32 or 64");
            outcome = outcome.and(Err(kernel.fail(cause)));
        }
    }
    outcome.map(|()| entries)
}
