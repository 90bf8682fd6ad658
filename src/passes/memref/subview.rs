//! A subview whose offset or strides are dynamic has no pointer of its own, so
//! an access goes through it to its source.

use super::Lowering;
use super::access::Indices;
use crate::mlir::{Context, MemRef, Op, Value, ops};
use crate::passes::emitter::Int;
use crate::passes::extent::fits;
use crate::passes::strided_view::{Mixed, StridedView};

/// How many subviews one access goes through. Each costs it a few ops.
const MAX_NESTING: usize = 64;

pub struct Subview<'c> {
    op: Op<'c>,
    /// One for each dimension of the source.
    dimensions: Vec<Dimension<'c>>,
}

struct Dimension<'c> {
    offset: Mixed<'c>,
    /// None if the subview drops this dimension.
    stride: Option<Mixed<'c>>,
}

impl<'c> Subview<'c> {
    /// The subview that makes `memref`, which is `nesting` subviews away from an access.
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
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn indices_in_source(
        &mut self,
        subview: &Subview<'c>,
        indices: &[Int<'c>],
    ) -> Indices<'c> {
        self.bypassed.push(subview.op);
        let mut indices = indices.iter().copied();
        let dimensions = subview.dimensions.iter();
        dimensions
            .map(|dimension| {
                let offset = self.mixed(dimension.offset);
                match dimension.stride.and_then(|stride| Some((indices.next()?, stride))) {
                    Some((index, stride)) => {
                        let stride = self.mixed(stride);
                        self.emit.step(offset, index, stride)
                    }
                    None => offset,
                }
            })
            .collect()
    }

    fn mixed(&mut self, mixed: Mixed<'c>) -> Int<'c> {
        match mixed {
            Mixed::Static(number) => self.index.known(number),
            Mixed::Dynamic(value) => self.index_value(value),
        }
    }
}
