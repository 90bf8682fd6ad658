//! Finds what each alias group needs of its variables, before any of them is declared.
//!
//! One use can decide the cells of a whole group. A `memref.view` retypes bytes, so it needs words.
//! An atomic that has no instruction becomes a compare-exchange loop, so it needs integers. The
//! same walk lists the allocations and the uses of globals, which are declared next.

use rustc_hash::FxHashMap;

use super::alignment::shift_alignment;
use super::globals::initial_value;
use super::storage::storage_class_of;
use super::table::Variables;
use super::variable::CellKind;
use crate::kernel::facts::Facts;
use crate::kernel::memory::calls::is_call;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::element::{Element, element_of};
use crate::kernel::memory::shape::Repr;
use crate::kernel::queries::is_memref;
use crate::mlir::{Op, Type, Value, ops};
use crate::passes::atomic::{Atomic, kind_of};
use crate::spirv::{self, Capability, Scalar, StorageClass};

/// An op that brings a variable into a function: an allocation, or a `memref.get_global`.
pub struct Origin<'c> {
    pub op: Op<'c>,
    /// The `memref.global` that it refers to, if it is not an allocation.
    pub global: Option<Op<'c>>,
}

/// Records what the ops in `functions` require of each alias group, and returns the origins there.
pub fn survey<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    facts: &mut Facts<'_, 'c>,
    module: Op<'c>,
    functions: &[Op<'c>],
) -> Result<Vec<Origin<'c>>> {
    let globals = module.children().filter(|op| op.name() == ops::memref::GLOBAL);
    let globals: FxHashMap<_, _> = globals.map(|op| (op.symbol_name(), op)).collect();
    let mut origins = Vec::new();
    for op in functions.iter().flat_map(|function| function.walk()) {
        cx.op = op;
        match op.name() {
            ops::memref::ALLOC | ops::memref::ALLOCA => origins.push(Origin { op, global: None }),
            ops::memref::GET_GLOBAL => {
                let global = *cx.expect(globals.get(&op.string("name")))?;
                origins.push(Origin { op, global: Some(global) });
            }
            _ => survey_use(cx, variables, facts, op)?,
        }
    }
    for &Origin { op, global } in &origins {
        cx.op = global.unwrap_or(op);
        let memref = op.result();
        let class = storage_class_of(cx, memref.ty())?.unwrap_or(StorageClass::Private);
        survey_storage(cx, variables, memref, memref.ty(), class)?;
        // An initial value is written as words, whatever its element is.
        if global.and_then(initial_value).is_some() {
            variables.groups.require_cells(memref, CellKind::Words);
        }
    }
    Ok(origins)
}

/// Makes the cells of `origin`'s group words, unless `class` can hold an array of the elements of
/// the memref type `ty`. In Uniform that takes an element of 16 bytes, because an array's stride
/// there must be a multiple of 16.
pub fn survey_storage<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    origin: Value<'c>,
    ty: Type<'c>,
    class: StorageClass,
) -> Result<()> {
    let element = element_of(cx, ty)?;
    // PhysicalStorageBuffer needs the same 8- and 16-bit storage capabilities as StorageBuffer.
    let like = match class {
        StorageClass::PhysicalStorageBuffer => StorageClass::StorageBuffer,
        _ => class,
    };
    let is_storable =
        |cell: spirv::Type| cx.target.allows_stored(&cell, like) && cx.target.allows_value(&cell);
    if !element.as_cell().is_some_and(is_storable)
        || (class == StorageClass::Uniform && element.bits() != 128)
    {
        variables.groups.require_cells(origin, CellKind::Words);
    }
    Ok(())
}

/// Records what `op` requires of the memrefs that it uses.
fn survey_use<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    facts: &mut Facts<'_, 'c>,
    op: Op<'c>,
) -> Result<()> {
    match op.name() {
        ops::memref::VIEW => {
            variables.has_byte_views = true;
            variables.groups.require_cells(op.result(), CellKind::Words);
            let alignment = shift_alignment(facts, op);
            let least =
                variables.groups.get_mut(op.result()).shift_alignment.get_or_insert(alignment);
            *least = alignment.min(*least);
        }
        ops::memref::ATOMIC_RMW | ops::memref::GENERIC_ATOMIC_RMW => {
            let memref = cx.expect(op.operands().find(|operand| is_memref(operand.ty())))?;
            let element = element_of(cx, memref.ty())?;
            variables.groups.require_cells(memref, cells_for_atomic(cx, op, &element));
        }
        _ if is_call(op) => {
            for memref in op.operands().chain(op.results()).filter(|value| is_memref(value.ty())) {
                variables.groups.get_mut(memref).crosses_calls = true;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Returns the kind of cell that the atomic `op` on `element` needs.
fn cells_for_atomic<'c>(cx: &Cursor<'_, 'c>, op: Op<'c>, element: &Element<'c>) -> CellKind {
    let is_float_add = kind_of(cx.context, op) == Some(Atomic::FloatAdd as i64);
    let is_native = |scalar| {
        Atomic::FloatAdd.requirements(scalar).is_some_and(|needs| cx.target.lacks(needs).is_none())
    };
    match element.shape.lane.repr {
        Repr::Native(scalar @ Scalar::Float(32 | 64)) if is_float_add && is_native(scalar) => {
            CellKind::Elements
        }
        Repr::Native(scalar) if scalar.bits() == 64 && cx.target.has(Capability::Int64Atomics) => {
            CellKind::Longs
        }
        _ => CellKind::Words,
    }
}
