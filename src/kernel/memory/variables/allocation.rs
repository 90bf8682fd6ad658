//! Declares the memory that a function allocates.
//!
//! Vulkan has no heap, so each `memref.alloc`, `memref.alloca` and attribution of a kernel is one
//! variable of a static size. A dynamic size is accepted if it has a constant upper bound. For
//! example, tiling leaves sizes such as `min(8, n - i)`, which gets room for 8.

use super::pointer::add_local;
use super::storage::{choose_storage, element_count, storage_class_of};
use super::symbols::ModuleSymbols;
use super::table::Variables;
use super::variable::Pointer;
use crate::kernel::facts::Facts;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::element::element_of;
use crate::mlir::{Op, Value};
use crate::spirv::facts::Fact;
use crate::spirv::{StorageClass, StorageClassExt};

/// Declares the variable of a `memref.alloc` or a `memref.alloca`.
pub fn declare_allocation<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    symbols: &mut ModuleSymbols<'c>,
    facts: &mut Facts<'_, 'c>,
    op: Op<'c>,
) -> Result<()> {
    let function = cx.expect(op.ancestors().find(|op| op.is_function()))?;
    let class = storage_class_of(cx, op.result().ty())?.unwrap_or(StorageClass::Function);
    // A bound near the greatest index comes from the type, and says nothing about the size.
    let is_bounded = |size: &Fact| size.most < 1 << 30;
    let bounds =
        op.operands().map(|size| Some(facts.of(size).filter(is_bounded)?.most.max(0) as i64));
    let bounds = Vec::from_iter(bounds);
    declare_local(cx, variables, symbols, op.result(), function, class, bounds.into_iter())
}

/// Declares the variable of an allocation or an attribution in `function`. `sizes` has the upper
/// bound of each dynamic size.
pub fn declare_local<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    symbols: &mut ModuleSymbols<'c>,
    origin: Value<'c>,
    function: Op<'c>,
    class: StorageClass,
    sizes: impl Iterator<Item = Option<i64>>,
) -> Result<()> {
    let class = match class {
        StorageClass::Workgroup => class,
        // Memory that crosses a call is made Private, which a callee can name directly. There is no
        // recursion, so one variable is enough.
        _ if class.is_invocation_private() && variables.groups.get(origin).crosses_calls => {
            StorageClass::Private
        }
        _ if class.is_invocation_private() => StorageClass::Function,
        _ => {
            return Err(cx.fail(unsupported!(
                "a kernel cannot allocate {class:?} memory; pass it as an argument"
            )));
        }
    };
    let kind = if class == StorageClass::Workgroup { "workgroup" } else { "private" };
    let count = element_count(cx, origin.ty(), sizes)?;
    let count = count.ok_or_else(|| {
        cx.fail(unsupported!(
            "{kind} memory needs a static size, or one with a constant bound; allocate \
             the most that it can be"
        ))
    })?;
    let element = element_of(cx, origin.ty())?;
    let cell_kind = variables.groups.get(origin).cell_kind;
    let storage = choose_storage(cx, cell_kind, &element, class, Some(count))?;
    let pointer = if class == StorageClass::Function {
        let ty = cx.context.mlir_type(&storage.array.clone().pointer(class));
        Pointer::Value(add_local(cx, function, ty, None))
    } else {
        symbols.add_global(cx, &format!("{kind}_memory"), storage.array.clone(), class, &[]).1
    };
    variables.add(cx, origin, storage, pointer, None);
    Ok(())
}
