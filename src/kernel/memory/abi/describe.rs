//! Completes the reflection of each kernel, once the module has been lowered.
//!
//! Only the lowered code shows which buffers a kernel reads and writes, how much workgroup memory
//! it and its helpers use, and whether it needs its shape words. A kernel that only indexes a
//! `memref<?xf32>` never loads the size, so its block of push constants is removed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::kernel::KernelInterface;
use crate::kernel::memory::calls::CallGraph;
use crate::kernel::memory::variables::Variables;
use crate::mlir::{Context, Op, ops};
use crate::reflection::{EntryPoint, PushConstants};
use crate::spirv::{self, StorageClass};

/// Returns the finished entry points, in the module's order. It erases each block of push constants
/// that holds only shape words and is never read.
pub fn describe_kernels<'c>(
    context: &Context<'c>,
    variables: &Variables<'c>,
    module: Op<'c>,
    mut kernels: FxHashMap<Op<'c>, KernelInterface<'c>>,
) -> Vec<EntryPoint> {
    let graph = CallGraph::of(module);
    let named_in = |&function: &Op<'c>| {
        let ops = function.walk().filter(|op| op.name() == ops::spirv::MLIR_ADDRESSOF);
        (function, FxHashSet::from_iter(ops.filter_map(|op| op.string("variable"))))
    };
    let named = FxHashMap::from_iter(graph.functions.iter().map(named_in));
    let globals = module.children().filter_map(|op| Some((op.symbol_name()?, op)));
    let globals = FxHashMap::from_iter(globals);

    let mut entry_points = Vec::new();
    for &kernel in &graph.functions {
        let Some(mut interface) = kernels.remove(&kernel) else { continue };
        describe_accesses(&mut interface, variables);
        let KernelInterface { mut entry_point, push_block, .. } = interface;

        let reached = graph.reached_from(&[kernel]);
        let names = reached.iter().flat_map(|function| &named[function]);
        let used = FxHashSet::from_iter(names.filter_map(|name| globals.get(name).copied()));
        let shared = used.iter().map(|&global| workgroup_bytes(context, global));
        entry_point.shared_memory_size = shared.fold(0, u64::saturating_add);

        let push_constants = &mut entry_point.push_constants;
        if let Some(block) = push_block
            && push_constants.arguments.is_empty()
            && push_constants.addresses.is_empty()
            && !used.contains(&block.global)
        {
            *push_constants = PushConstants::default();
            context.builder.erase(block.global);
        }
        entry_points.push(entry_point);
    }
    entry_points
}

/// Records whether each argument of a kernel is read, and whether it is written.
fn describe_accesses(kernel: &mut KernelInterface, variables: &Variables) {
    let EntryPoint { bindings, push_constants, .. } = &mut kernel.entry_point;
    let bound = bindings.iter_mut().map(|it| (it.argument, &mut it.contents));
    let pushed = push_constants.arguments.iter_mut().map(|it| (it.argument, &mut it.contents));
    let addressed = push_constants.addresses.iter_mut().map(|it| (it.argument, &mut it.contents));
    for (argument, contents) in bound.chain(pushed).chain(addressed) {
        contents.access = variables.access_to(kernel.variables[argument]);
    }
}

/// Returns the size of the variable `global` if it is in workgroup memory, and zero otherwise.
fn workgroup_bytes<'c>(context: &Context<'c>, global: Op<'c>) -> u64 {
    match global.type_attribute("type").map(|ty| context.spirv_type(ty)) {
        Some(Ok(spirv::Type::Pointer(pointee, StorageClass::Workgroup))) => {
            bytes(&pointee).next_multiple_of(4)
        }
        _ => 0,
    }
}

/// Returns the size of `ty` in workgroup memory. As in Vulkan, a bool counts as a word and a vector
/// of three as one of four. No other padding is counted.
fn bytes(ty: &spirv::Type) -> u64 {
    let size = match *ty {
        spirv::Type::Scalar(spirv::Scalar::Bool) => 4,
        spirv::Type::Scalar(scalar) => scalar.bytes().into(),
        spirv::Type::Vector(scalar, lanes) => {
            bytes(&scalar.into()) * u64::from(lanes).next_power_of_two()
        }
        spirv::Type::Matrix { scalar, rows, columns } => {
            bytes(&spirv::Type::Vector(scalar, rows)) * u64::from(columns)
        }
        spirv::Type::Array { ref element, length, .. } => {
            bytes(element).saturating_mul(length.unwrap_or(0).into())
        }
        spirv::Type::Struct(ref body) => {
            body.members.iter().map(|member| bytes(&member.ty)).fold(0, u64::saturating_add)
        }
        _ => 0,
    };
    // The cap is far above any device's limit, and keeps the caller's rounding from overflowing.
    size.min(1 << 48)
}
