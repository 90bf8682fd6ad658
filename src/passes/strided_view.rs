//! The offsets, sizes and strides of a `subview` or `reinterpret_cast`.

use crate::mlir::{AttributeExt, MemRef, Op, Value};

#[derive(Clone, Copy)]
pub enum Mixed<'c> {
    Static(i64),
    Dynamic(Value<'c>),
}

impl<'c> Mixed<'c> {
    /// The list in `op`'s attribute, with the next of `operands` for each dynamic entry.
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

pub struct StridedView<'c> {
    pub offsets: Vec<Mixed<'c>>,
    pub sizes: Vec<Mixed<'c>>,
    pub strides: Vec<Mixed<'c>>,
}

impl<'c> StridedView<'c> {
    pub fn of(op: Op<'c>) -> Option<Self> {
        let mut operands = op.operands_from(1);
        let mut list = |name| Mixed::list(op, name, &mut operands);
        Some(Self {
            offsets: list("static_offsets")?,
            sizes: list("static_sizes")?,
            strides: list("static_strides")?,
        })
    }

    /// For each dimension of a subview's source, whether `result` keeps it. Which
    /// of several unit dimensions is kept does not matter, as its index is 0.
    pub fn kept(&self, result: &MemRef) -> Vec<bool> {
        let mut left = result.sizes.iter().peekable();
        let keeps = |size: &Mixed| {
            left.next_if(|&&next| !matches!(size, Mixed::Static(1)) || next == Some(1)).is_some()
        };
        self.sizes.iter().map(keeps).collect()
    }
}
