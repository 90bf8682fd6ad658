//! Lowers the ops that give the same elements another shape.
//!
//! Each changes only the sizes and strides of its source's view, which it is given to update:
//!
//! ```text
//! %m : memref<4x8xf32>                                 sizes [4, 8],    strides [8, 1]
//! memref.collapse_shape %m [[0, 1]]                    sizes [32],      strides [1]
//! memref.expand_shape %m [[0], [1, 2]] to 4x2x4        sizes [4, 2, 4], strides [8, 4, 1]
//! ```

use crate::kernel::memory::access::{Memrefs, load_element};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::numbers::{words_of, zero_extend};
use crate::kernel::memory::view::{View, row_major_strides, strided_layout};
use crate::mlir::{AttributeExt, Op, Value, ops};
use crate::passes::emitter::Binary;
use crate::passes::strided_view::Mixed;

/// Applies `memref.collapse_shape`. A group of dimensions takes the stride of its innermost one
/// that has more than one element.
pub fn collapse_shape<'c>(cx: &mut Cursor<'_, 'c>, op: Op<'c>, view: &mut View<'c>) -> Result<()> {
    let mut dimensions =
        std::mem::take(&mut view.sizes).into_iter().zip(std::mem::take(&mut view.strides));
    for length in group_lengths(cx, op)? {
        let (mut size, mut stride) = cx.expect(dimensions.next())?;
        for (inner_size, inner_stride) in dimensions.by_ref().take(length - 1) {
            size = cx.emit.binary(Binary::IMul, size, inner_size);
            // A dimension of size one may have any stride, so its stride must not be used. Where
            // the size is dynamic, that takes a select, unless the result is known to be dense.
            stride = match inner_size.known() {
                Some(1) => stride,
                Some(_) => inner_stride,
                None if inner_stride.known() == Some(1) && is_dense(cx, op.result())? => {
                    inner_stride
                }
                None => {
                    let is_unit =
                        cx.emit.compare(ops::spirv::I_EQUAL, inner_size, inner_size.like(1));
                    cx.select(is_unit, stride, inner_stride)
                }
            };
        }
        view.sizes.push(size);
        view.strides.push(stride);
    }
    Ok(())
}

/// Applies `memref.expand_shape`. Each dimension of the source becomes a row-major group, whose
/// innermost dimension keeps the source's stride.
pub fn expand_shape<'c>(cx: &mut Cursor<'_, 'c>, op: Op<'c>, view: &mut View<'c>) -> Result<()> {
    let sizes = cx.expect(Mixed::list(op, "static_output_shape", &mut op.operands_from(1)))?;
    view.sizes = cx.mixed_indices(&sizes)?;
    let mut strides = Vec::new();
    for (length, &stride) in group_lengths(cx, op)?.into_iter().zip(&view.strides) {
        strides.extend(row_major_strides(cx, &view.sizes[strides.len()..][..length], stride));
    }
    // A source of rank 0 has no groups, and expands only to dimensions of size one.
    strides.resize(view.sizes.len(), cx.emit.word.known(1));
    view.strides = strides;
    Ok(())
}

/// Applies `memref.reshape`, which loads the dynamic sizes from a second memref.
pub fn reshape<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
    view: &mut View<'c>,
) -> Result<()> {
    let word = cx.emit.word;
    view.sizes.clear();
    for (dimension, size) in (0..).zip(strided_layout(cx, op.result().ty())?.0.sizes) {
        view.sizes.push(match size {
            Some(size) => cx.known_index(size)?,
            None => {
                let address = memrefs.address(cx, op.operand(1), &[word.known(dimension)])?;
                let (size, lane) = (
                    load_element(cx, &mut memrefs.variables, &address)?[0],
                    address.element.shape.lane,
                );
                let low_word = words_of(cx, size, lane)?[0];
                zero_extend(cx, low_word, lane.repr.bits())
            }
        });
    }
    view.strides = row_major_strides(cx, &view.sizes, word.known(1));
    Ok(())
}

/// Returns how many dimensions each group in the reassociation of `op` has.
fn group_lengths<'c>(cx: &Cursor<'_, 'c>, op: Op<'c>) -> Result<Vec<usize>> {
    let groups = cx.expect(op.attribute("reassociation"))?.elements();
    Ok(groups.into_iter().map(|group| group.elements().len()).collect())
}

/// Whether the type of `memref` has the default, row-major layout.
fn is_dense<'c>(cx: &Cursor<'_, 'c>, memref: Value<'c>) -> Result<bool> {
    Ok(strided_layout(cx, memref.ty())?.1.is_implied)
}
