//! A subview whose offset or strides are dynamic has no pointer of its own, so
//! an access goes through it to its source.

use super::Lowering;
use super::access::Indices;
use super::extent::fits;
use crate::mlir::{AttributeExt, Context, MemRef, Op, Value};
use crate::passes::emitter::Int;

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

/// An offset, size or stride of a view.
#[derive(Clone, Copy)]
enum Mixed<'c> {
    Static(i64),
    Dynamic(Value<'c>),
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
        if op.name() != "memref.subview" || nesting == MAX_NESTING {
            return None;
        }
        let mut operands = op.operands_from(1);
        let mut list = |name| -> Option<Vec<_>> {
            let numbers = op.attribute(name)?.to_integers()?.into_iter();
            let mixed = numbers.map(|number| match MemRef::static_value(number) {
                Some(number) => fits(number, index_bits).then_some(Mixed::Static(number)),
                None => operands.next().map(Mixed::Dynamic),
            });
            mixed.collect()
        };
        let (offsets, sizes, strides) =
            (list("static_offsets")?, list("static_sizes")?, list("static_strides")?);

        // Which of several unit dimensions is kept does not matter: its index is 0.
        let mut kept = MemRef::read(context, memref.ty())?.sizes.into_iter().peekable();
        let dimensions =
            offsets.into_iter().zip(sizes).zip(strides).map(|((offset, size), stride)| {
                let is_dropped = matches!(size, Mixed::Static(1)) && kept.peek() != Some(&Some(1));
                let stride = (!is_dropped).then(|| kept.next().and(Some(stride))).flatten();
                Dimension { offset, stride }
            });
        let dimensions = dimensions.collect();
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
