//! The result of laying out a type: a tree with the size, alignment and position of every part.
//!
//! `calculator` builds it and `straddle` checks it. The passes need only its type, and `spirvane
//! layout` prints the rest.

use crate::spirv::Type;

/// A type with its offsets and strides, and the bytes that it takes.
#[derive(Debug)]
pub struct Layout {
    pub ty: Type,
    /// The distance to whatever is placed after it, or `None` if it ends in a runtime array.
    pub size: Option<u64>,
    /// The least distance that Vulkan allows to whatever follows it. It is less than the size if an
    /// array's stride is larger than necessary, since the gap after the last element may be used.
    pub(super) extent: u64,
    pub alignment: u32,
    pub parts: Parts,
}

/// The layouts of a type's direct parts.
#[derive(Debug)]
pub enum Parts {
    /// A scalar, a vector or a pointer has no parts.
    None,
    /// An array's elements, or a matrix's columns or rows.
    Repeated { element: Box<Layout>, count: Option<u32>, stride: u32, is_row_major: bool },
    /// A struct's members, each with its offset.
    Members(Vec<(u32, Layout)>),
}

impl Layout {
    /// Returns the layout of a type that has no parts.
    pub(super) fn leaf(ty: Type, bytes: u32, alignment: u32) -> Self {
        Self { ty, size: Some(bytes.into()), extent: bytes.into(), alignment, parts: Parts::None }
    }

    /// Returns the matrix stride, if this is a matrix or an array of them.
    pub(super) fn matrix_stride(&self) -> Option<u32> {
        match (&self.ty, &self.parts) {
            (Type::Matrix { .. }, Parts::Repeated { stride, .. }) => Some(*stride),
            (_, Parts::Repeated { element, .. }) => element.matrix_stride(),
            _ => None,
        }
    }
}
