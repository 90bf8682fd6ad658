//! Lowers the ops that derive one memref from another.
//!
//! None of them touches the elements. Each computes a new view from the view of its source, which
//! takes no op at all where the numbers are static:
//!
//! ```text
//! %m : memref<4x8xf32>                       offset 0,  sizes [4, 8], strides [8, 1]
//! memref.subview %m[1, 2] [2, 3] [1, 2]      offset 10, sizes [2, 3], strides [8, 2]
//! memref.transpose %m (i, j) -> (j, i)       offset 0,  sizes [8, 4], strides [1, 8]
//! ```

use super::reshape::{collapse_shape, expand_shape, reshape};
use crate::kernel::facts::Facts;
use crate::kernel::memory::access::Memrefs;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::element::element_of;
use crate::kernel::memory::variables::{Variables, shift_alignment};
use crate::kernel::memory::view::{View, linearize, strided_layout, whole_view};
use crate::kernel::queries::viewed;
use crate::mlir::{AttributeExt, Op, ops};
use crate::passes::emitter::Binary;
use crate::passes::strided_view::{Mixed, StridedView};

/// Returns the view of the result of `op`, or None if it is not an op that derives one.
pub fn derive_view<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &mut Memrefs<'c>,
    facts: &mut Facts<'_, 'c>,
    op: Op<'c>,
) -> Result<Option<View<'c>>> {
    if op.name() == ops::arith::SELECT {
        return select_view(cx, memrefs, op).map(Some);
    }
    let Some(source) = op.results().next().and_then(viewed) else { return Ok(None) };
    let mut view = View { corner: None, ..View::clone(&*memrefs.view(cx, source)?) };
    match op.name() {
        ops::memref::CAST | ops::memref::MEMORY_SPACE_CAST => {}
        ops::memref::SUBVIEW => subview(cx, op, &mut view)?,
        ops::memref::REINTERPRET_CAST => reinterpret_cast(cx, op, &mut view)?,
        ops::memref::TRANSPOSE => permute_dimensions(cx, op, &mut view)?,
        ops::memref::COLLAPSE_SHAPE => collapse_shape(cx, op, &mut view)?,
        ops::memref::EXPAND_SHAPE => expand_shape(cx, op, &mut view)?,
        ops::memref::RESHAPE => reshape(cx, memrefs, op, &mut view)?,
        ops::memref::VIEW => retype_bytes(cx, &memrefs.variables, facts, op, &mut view)?,
        _ => return Ok(None),
    }
    Ok(Some(view))
}

/// Lowers an `arith.select` of memrefs, by selecting each number of their views.
fn select_view<'c>(cx: &mut Cursor<'_, 'c>, memrefs: &Memrefs<'c>, op: Op<'c>) -> Result<View<'c>> {
    let (then, otherwise) = (memrefs.view(cx, op.operand(1))?, memrefs.view(cx, op.operand(2))?);
    strided_layout(cx, op.result().ty())?;
    let pairs = then.numbers().zip(otherwise.numbers());
    let chosen = pairs.map(|(then, otherwise)| cx.select(op.operand(0), then, otherwise));
    Ok(View::from_numbers(&Vec::from_iter(chosen)))
}

/// Applies `memref.subview`, which may also drop dimensions of size one.
fn subview<'c>(cx: &mut Cursor<'_, 'c>, op: Op<'c>, view: &mut View<'c>) -> Result<()> {
    let given = cx.expect(StridedView::of(op))?;
    let offsets = cx.mixed_indices(&given.offsets)?;
    let (result, _) = strided_layout(cx, op.result().ty())?;
    let offset = linearize(cx, view, &offsets);
    // With unit steps and no dropped dimension, the subview has the strides of its source.
    let has_unit_steps = given.strides.iter().all(|step| matches!(step, Mixed::Static(1)));
    if has_unit_steps && result.sizes.len() == offsets.len() {
        view.corner = Some((view.offset, offsets));
    }
    view.offset = offset;
    let (mut sizes, mut strides) = (Vec::new(), Vec::new());
    for (dimension, kept) in given.kept(&result).into_iter().enumerate() {
        if kept {
            let step = cx.mixed_index(given.strides[dimension])?;
            sizes.push(cx.mixed_index(given.sizes[dimension])?);
            strides.push(cx.emit.binary(Binary::IMul, view.strides[dimension], step));
        }
    }
    (view.sizes, view.strides) = (sizes, strides);
    Ok(())
}

/// Applies `memref.reinterpret_cast`, whose offset and strides replace those of its source.
fn reinterpret_cast<'c>(cx: &Cursor<'_, 'c>, op: Op<'c>, view: &mut View<'c>) -> Result<()> {
    let given = cx.expect(StridedView::of(op))?;
    strided_layout(cx, op.result().ty())?;
    view.offset = cx.mixed_index(cx.expect(given.offsets.first().copied())?)?;
    (view.sizes, view.strides) =
        (cx.mixed_indices(&given.sizes)?, cx.mixed_indices(&given.strides)?);
    Ok(())
}

/// Applies `memref.transpose`.
fn permute_dimensions<'c>(cx: &Cursor<'_, 'c>, op: Op<'c>, view: &mut View<'c>) -> Result<()> {
    let order = cx.expect(op.attribute("permutation").and_then(|map| map.to_permutation()))?;
    (view.sizes, view.strides) =
        order.into_iter().map(|from| (view.sizes[from], view.strides[from])).unzip();
    Ok(())
}

/// Applies `memref.view`, which moves the start by some bytes and gives the elements a new type.
fn retype_bytes<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &Variables<'c>,
    facts: &mut Facts<'_, 'c>,
    op: Op<'c>,
    view: &mut View<'c>,
) -> Result<()> {
    let mut operands = cx.indices(op, 1)?.into_iter();
    let shift = cx.expect(operands.next())?;
    let start = cx.emit.binary(Binary::IAdd, view.start, shift);
    let alignment = variables.start_alignment(op.operand(0), view).min(shift_alignment(facts, op));
    let ty = op.result().ty();
    let whole = whole_view(cx, view.variable, ty, &mut operands, &mut std::iter::empty())?;
    // An element that has no form in memory is reported here, not at each access.
    element_of(cx, ty)?;
    *view = View { start, start_alignment: Some(alignment), ..whole };
    Ok(())
}
