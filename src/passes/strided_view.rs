//! Reads the offsets, sizes and strides of a `memref.subview` or `memref.reinterpret_cast`.
//!
//! MLIR stores each such list as an array of constants, with a marker wherever an operand supplies
//! the number. The C API has nothing to merge the two, so this module does, for every pass that
//! looks at a view.

use crate::mlir::{AttributeExt, MemRef, Op, Value};

/// A number that is either a constant or an operand, like MLIR's `OpFoldResult`.
#[derive(Clone, Copy)]
pub enum Mixed<'c> {
    Static(i64),
    Dynamic(Value<'c>),
}

impl<'c> Mixed<'c> {
    /// Reads the attribute `name` of `op`, and takes the next of `operands` for each dynamic entry.
    pub fn list(
        op: Op<'c>,
        name: &str,
        operands: &mut impl Iterator<Item = Value<'c>>,
    ) -> Option<Vec<Self>> {
        let numbers = op.attribute(name)?.to_integers()?.into_iter().map(MemRef::static_value);
        numbers
            .map(|number| number.map(Self::Static).or_else(|| operands.next().map(Self::Dynamic)))
            .collect()
    }
}

/// The three lists of an op that implements `OffsetSizeAndStrideOpInterface`.
pub struct StridedView<'c> {
    pub offsets: Vec<Mixed<'c>>,
    pub sizes: Vec<Mixed<'c>>,
    pub strides: Vec<Mixed<'c>>,
}

impl<'c> StridedView<'c> {
    /// Reads the lists of `op`, whose first operand is its source.
    pub fn of(op: Op<'c>) -> Option<Self> {
        let mut operands = op.operands_from(1);
        let mut list = |name| Mixed::list(op, name, &mut operands);
        Some(Self {
            offsets: list("static_offsets")?,
            sizes: list("static_sizes")?,
            strides: list("static_strides")?,
        })
    }

    /// Returns, for each dimension of a subview's source, whether `result` keeps it.
    ///
    /// A rank-reducing subview drops dimensions of size 1. Which of several is kept does not
    /// matter, because its index is always 0.
    pub fn kept(&self, result: &MemRef) -> Vec<bool> {
        let mut remaining = result.sizes.iter().peekable();
        let keeps = |size: &Mixed| {
            remaining
                .next_if(|&&next| !matches!(size, Mixed::Static(1)) || next == Some(1))
                .is_some()
        };
        self.sizes.iter().map(keeps).collect()
    }
}
