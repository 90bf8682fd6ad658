//! What the reflection says of a kernel's memory. Most of it is known only once all is lowered.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Parameter;
use crate::kernel::memory::calls::CallGraph;
use crate::kernel::memory::{Lowering, Result, is_kernel};
use crate::mlir::{Op, Printed, ops};
use crate::reflection::{Access, Contents, Layout, PushConstants};
use crate::spirv::{self, StorageClass};

impl<'c> Lowering<'_, 'c> {
    pub(super) fn contents(&mut self, parameter: &Parameter<'c>) -> Result<Contents> {
        let (memref, strided) = self.memref_type(parameter.memref)?;
        Ok(Contents {
            element_type: self.element(parameter.memref)?.ty.text(),
            shape: memref.sizes,
            access: Access::None,
            layout: (!strided.is_implied)
                .then_some(Layout { offset: strided.offset, strides: strided.strides }),
        })
    }

    /// Completes the entry points, and takes the push constants from each kernel that needs none.
    pub(in crate::kernel::memory) fn complete_entry_points(&mut self, functions: &[Op<'c>]) {
        let module = self.variables.module;
        let graph = CallGraph::of(module);
        let named_in = |&function: &Op<'c>| {
            let ops = function.walk().filter(|op| op.name() == ops::spirv::MLIR_ADDRESSOF);
            (function, FxHashSet::from_iter(ops.filter_map(|op| op.string("variable"))))
        };
        let named = FxHashMap::from_iter(functions.iter().map(named_in));
        let globals = module.children().filter_map(|op| Some((op.string("sym_name")?, op)));
        let globals = FxHashMap::from_iter(globals);

        let kernels = functions.iter().copied().filter(|&function| is_kernel(function));
        for (kernel, number) in kernels.zip(0..) {
            let reached = graph.reached_from(&[kernel]);
            let names = reached.iter().flat_map(|function| &named[function]);
            let used = FxHashSet::from_iter(names.filter_map(|name| globals.get(name).copied()));
            let shared = used.iter().map(|&global| self.shared_bytes(global));
            self.entry_points[number].shared_memory_size = shared.fold(0, u64::saturating_add);
            self.describe_accesses(kernel, number);

            let push_constants = &mut self.entry_points[number].push_constants;
            if let Some(block) = self.variables.push_constants.remove(&kernel)
                && push_constants.arguments.is_empty()
                && push_constants.addresses.is_empty()
                && !used.contains(&block.global)
            {
                *push_constants = PushConstants::default();
                self.context.builder.erase(block.global);
            }
        }
    }

    fn describe_accesses(&mut self, kernel: Op<'c>, entry_point: usize) {
        let (entry, variables) = (&mut self.entry_points[entry_point], &self.variables);
        let PushConstants { arguments, addresses, .. } = &mut entry.push_constants;
        let bound = entry.bindings.iter_mut().map(|it| (it.argument, &mut it.contents));
        let pushed = arguments.iter_mut().map(|it| (it.argument, &mut it.contents));
        let addressed = addresses.iter_mut().map(|it| (it.argument, &mut it.contents));
        for (argument, contents) in bound.chain(pushed).chain(addressed) {
            let number = &variables.arguments[&(kernel, argument)];
            contents.access =
                match (variables.read.contains(number), variables.written.contains(number)) {
                    (false, false) => Access::None,
                    (true, false) => Access::Read,
                    (false, true) => Access::Write,
                    (true, true) => Access::ReadWrite,
                };
        }
    }

    fn shared_bytes(&self, global: Op<'c>) -> u64 {
        match global.type_attribute("type").map(|ty| self.context.spirv_type(ty)) {
            Some(Ok(spirv::Type::Pointer(pointee, StorageClass::Workgroup))) => {
                bytes(&pointee).next_multiple_of(4)
            }
            _ => 0,
        }
    }
}

/// Vulkan counts a bool as a word, and pads a vector of three to four. This has no other padding.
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
    size.min(1 << 48)
}
