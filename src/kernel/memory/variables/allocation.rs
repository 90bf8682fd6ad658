//! Memory that a function allocates. Vulkan has no heap, so each allocation is one variable.

use super::Pointer;
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Op, Value};
use crate::spirv::StorageClass;
use crate::spirv::StorageClassExt;
use crate::spirv::facts::Fact;

impl<'c> Lowering<'_, 'c> {
    pub(super) fn declare_allocation(&mut self, op: Op<'c>) -> Result<()> {
        let function = self.expect(op.ancestors().find(|op| op.is_function()))?;
        let class = self.class_of(op.result().ty())?.unwrap_or(StorageClass::Function);
        // A bound near the greatest index is only that of the type.
        let is_bounded = |size: &Fact| size.most < 1 << 30;
        let bounds = op
            .operands()
            .map(|size| Some(self.facts.of(size).filter(is_bounded)?.most.max(0) as i64));
        let bounds = Vec::from_iter(bounds);
        self.declare_local(op.result(), function, class, bounds.into_iter())
    }

    /// Memory that a function owns: an allocation or an attribution. `sizes` has the most
    /// that each dynamic size can be.
    pub(in crate::kernel::memory) fn declare_local(
        &mut self,
        origin: Value<'c>,
        function: Op<'c>,
        class: StorageClass,
        sizes: impl Iterator<Item = Option<i64>>,
    ) -> Result<()> {
        let class = match class {
            StorageClass::Workgroup => class,
            // SPIR-V has no recursion, so a module's variable serves, and callees can reach it.
            _ if class.is_invocation_private() && self.group(origin).crosses_calls => {
                StorageClass::Private
            }
            _ if class.is_invocation_private() => StorageClass::Function,
            _ => {
                return Err(self.fail(format_args!(
                    "a kernel cannot allocate {class:?} memory; pass it as an argument"
                )));
            }
        };
        let kind = if class == StorageClass::Workgroup { "workgroup" } else { "private" };
        let count = self.element_count(origin.ty(), sizes)?;
        let count = count.ok_or_else(|| {
            self.fail(format_args!(
                "{kind} memory needs a static size, or one with a constant bound; allocate the most that it can be"
            ))
        })?;
        let element = self.element(origin.ty())?;
        let storage = self.storage(origin, &element, class, Some(count))?;
        let pointer = if class == StorageClass::Function {
            let ty = self.context.mlir_type(&storage.array.clone().pointer(class));
            Pointer::Value(self.add_local(function, ty, None))
        } else {
            self.add_global(&format!("{kind}_memory"), storage.array.clone(), class, &[]).1
        };
        self.add_variable(origin, storage, pointer, None);
        Ok(())
    }
}
