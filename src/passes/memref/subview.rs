//! Folds a `memref.subview` into the accesses that use it.
//!
//! A subview whose offset or strides are dynamic has no pointer of its own in a shader. An access
//! can still reach its elements, by translating its indices to those of the subview's source:
//!
//! ```text
//! %view = memref.subview %m[%o] [4] [2]
//! memref.load %view[%i]                    =>   memref.load %m[%i * 2 + %o]
//! ```

use super::builder::{Indices, SpirvBuilder};
use crate::mlir::{Context, MemRef, Op, Value, ops};
use crate::passes::emitter::Int;
use crate::passes::extent::fits;
use crate::passes::strided_view::{Mixed, StridedView};

/// The most subviews that one access is folded through. Each adds ops to every access, so with no
/// limit the output could be quadratic in the input.
const MAX_NESTING: usize = 64;

/// A `memref.subview` that can be folded.
pub struct Subview<'c> {
    op: Op<'c>,
    /// One entry for each dimension of the source.
    dimensions: Vec<Dimension<'c>>,
}

struct Dimension<'c> {
    offset: Mixed<'c>,
    /// `None` if the subview drops this dimension.
    stride: Option<Mixed<'c>>,
}

impl<'c> Subview<'c> {
    /// Returns the subview that defines `memref`, if there is one and it can be folded. The access
    /// has been folded through `nesting` others already.
    pub fn defining(
        context: &Context<'c>,
        memref: Value<'c>,
        index_bits: u32,
        nesting: usize,
    ) -> Option<Self> {
        let op = memref.defining_op()?;
        if op.name() != ops::memref::SUBVIEW || nesting == MAX_NESTING {
            return None;
        }
        let view = StridedView::of(op)?;
        let is_too_wide =
            |mixed: &Mixed| matches!(*mixed, Mixed::Static(number) if !fits(number, index_bits));
        if view.offsets.iter().chain(&view.strides).any(is_too_wide) {
            return None;
        }
        let kept = view.kept(&MemRef::read(context, memref.ty())?);
        let steps = view.offsets.into_iter().zip(view.strides).zip(kept);
        let dimensions = steps
            .map(|((offset, stride), kept)| Dimension { offset, stride: kept.then_some(stride) })
            .collect();
        Some(Self { op, dimensions })
    }

    pub fn source(&self) -> Value<'c> {
        self.op.operand(0)
    }

    /// Emits the indices in the source of the element that has `indices` in the subview.
    pub fn indices_in_source(
        &self,
        builder: &mut SpirvBuilder<'_, 'c>,
        indices: &[Int<'c>],
    ) -> Indices<'c> {
        builder.bypass(self.op);
        let mut indices = indices.iter().copied();
        let translate = |dimension: &Dimension<'c>| {
            let offset = to_int(builder, dimension.offset);
            match dimension.stride.and_then(|stride| Some((indices.next()?, stride))) {
                Some((index, stride)) => {
                    let stride = to_int(builder, stride);
                    builder.emit.multiply_add(offset, index, stride)
                }
                None => offset,
            }
        };
        self.dimensions.iter().map(translate).collect()
    }
}

fn to_int<'c>(builder: &mut SpirvBuilder<'_, 'c>, number: Mixed<'c>) -> Int<'c> {
    match number {
        Mixed::Static(number) => builder.index.known(number),
        Mixed::Dynamic(value) => builder.index_value(value),
    }
}
