//! A memref as integers.
//!
//! SPIR-V's logical addressing cannot add an offset to a pointer, so a memref is lowered to a
//! [`View`]: the number of a variable, and the integers that locate each element in it. Most of
//! them are constants, and cost no op.
//!
//! ```text
//! %m : memref<4x8xf32>                          offset 0,       sizes [4, 8], strides [8, 1]
//! memref.subview %m[%i, 2] [2, 3] [1, 1]        offset 8i + 2,  sizes [2, 3], strides [8, 1]
//! ```

use super::cursor::{Cursor, Result};
use crate::kernel::queries::layout_of;
use crate::mlir::{MemRef, Printed, Strided, Type};
use crate::passes::emitter::{Binary, Int};
use crate::passes::extent::Addressing;

/// Element `[i, j]` is `offset + i * strides[0] + j * strides[1]` elements past byte `start` of a
/// variable.
#[derive(Clone)]
pub struct View<'c> {
    /// The number of the variable. After a select, a loop or a call it is known only at run time.
    pub variable: Int<'c>,
    /// The byte offset into the variable. It is zero unless a `memref.view` has shifted it.
    pub start: Int<'c>,
    /// The alignment of `start` in bytes, up to 4. It is None for a view that has been through a
    /// select, a loop or a call, and then the alignment of its alias group applies.
    pub start_alignment: Option<u32>,
    pub offset: Int<'c>,
    pub sizes: Vec<Int<'c>>,
    pub strides: Vec<Int<'c>>,
    /// For a subview that keeps the strides of its source, this has the source's offset, and the
    /// indices in the source of the subview's first element. An access that adds those to its own
    /// indices saves a multiplication in each dimension.
    pub corner: Option<(Int<'c>, Vec<Int<'c>>)>,
}

impl<'c> View<'c> {
    /// Returns its integers in a flat list: the variable, start, offset, sizes and strides.
    pub fn numbers(&self) -> impl Iterator<Item = Int<'c>> {
        [self.variable, self.start, self.offset]
            .into_iter()
            .chain(self.sizes.clone())
            .chain(self.strides.clone())
    }

    /// Builds a view from the list that [`Self::numbers`] returns.
    pub fn from_numbers(numbers: &[Int<'c>]) -> Self {
        let (sizes, strides) = numbers[3..].split_at((numbers.len() - 3) / 2);
        Self {
            variable: numbers[0],
            start: numbers[1],
            start_alignment: None,
            offset: numbers[2],
            sizes: sizes.into(),
            strides: strides.into(),
            corner: None,
        }
    }

    pub fn with_offset(&self, offset: Int<'c>) -> Self {
        Self { offset, corner: None, ..self.clone() }
    }
}

/// Returns the layout of the memref type `ty`. It must be ranked and strided, and a 32-bit index
/// must reach each element.
pub fn strided_layout<'c>(cx: &Cursor<'_, 'c>, ty: Type<'c>) -> Result<(MemRef, Strided)> {
    let memref = layout_of(cx.context, ty).ok_or_else(|| {
        cx.fail(unsupported!(
            "'{}' must be ranked; cast it to a ranked memref before the launch",
            ty.text()
        ))
    })?;
    let strided = memref.strided.clone().ok_or_else(|| {
        cx.fail(unsupported!("'{}' has no strides; run -normalize-memrefs first", ty.text()))
    })?;
    if Addressing::of_any_width(&memref).is_some() && Addressing::of(&memref, 32).is_none() {
        return Err(cx.fail(over_limit!(
            "'{}' has elements before its start, or past what a 32-bit index reaches",
            ty.text()
        )));
    }
    Ok((memref, strided))
}

/// Returns the numbers in `wanted` as words, with the next of `dynamic` in place of each None.
pub fn fill_dynamic<'c>(
    cx: &Cursor<'_, 'c>,
    wanted: &[Option<i64>],
    dynamic: &mut impl Iterator<Item = Int<'c>>,
) -> Result<Vec<Int<'c>>> {
    wanted
        .iter()
        .map(|number| {
            number.map_or_else(|| cx.expect(dynamic.next()), |number| cx.known_index(number))
        })
        .collect()
}

/// Returns the view of type `ty` that starts at the first byte of `variable`. `sizes` supplies the
/// dynamic sizes, and `layout` the dynamic offset and strides.
pub fn whole_view<'c>(
    cx: &mut Cursor<'_, 'c>,
    variable: Int<'c>,
    ty: Type<'c>,
    sizes: &mut impl Iterator<Item = Int<'c>>,
    layout: &mut impl Iterator<Item = Int<'c>>,
) -> Result<View<'c>> {
    let (memref, strided) = strided_layout(cx, ty)?;
    let (word, sizes) = (cx.emit.word, fill_dynamic(cx, &memref.sizes, sizes)?);
    let offset = fill_dynamic(cx, &[strided.offset], layout)?[0];
    let strides = match strided.is_implied {
        true => row_major_strides(cx, &sizes, word.known(1)),
        false => fill_dynamic(cx, &strided.strides, layout)?,
    };
    Ok(View {
        variable,
        start: word.known(0),
        start_alignment: Some(4),
        offset,
        sizes,
        strides,
        corner: None,
    })
}

/// Returns the strides of a dense array of these sizes, given the stride of its last dimension.
pub fn row_major_strides<'c>(
    cx: &mut Cursor<'_, 'c>,
    sizes: &[Int<'c>],
    innermost: Int<'c>,
) -> Vec<Int<'c>> {
    let mut strides = vec![innermost; sizes.len()];
    for inner in (1..sizes.len()).rev() {
        strides[inner - 1] = cx.emit.binary(Binary::IMul, sizes[inner], strides[inner]);
    }
    strides
}

/// Returns how many elements lie between the start of `view` and its element at `indices`.
pub fn linearize<'c>(cx: &mut Cursor<'_, 'c>, view: &View<'c>, indices: &[Int<'c>]) -> Int<'c> {
    let (mut position, corner) =
        view.corner.as_ref().map_or((view.offset, &[][..]), |(offset, corner)| (*offset, corner));
    for (dimension, (&index, &stride)) in indices.iter().zip(&view.strides).enumerate() {
        let index = corner
            .get(dimension)
            .map_or(index, |&first| cx.emit.binary(Binary::IAdd, index, first));
        position = cx.emit.multiply_add(position, index, stride);
    }
    position
}
