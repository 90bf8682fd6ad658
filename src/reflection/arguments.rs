//! The part of the reflection that says where each of a kernel's arguments goes.
//!
//! An argument is passed in one of three ways: as a buffer with a [`Binding`], as a buffer whose
//! [`Address`] is in the push constants, or by value as a [`PushArgument`]. Whatever is dynamic in
//! a memref's type is also pushed, as [`ShapeWord`]s. Every `argument` field is a position in the
//! kernel's signature.

use serde::{Deserialize, Serialize};

/// An argument that is bound as a buffer.
#[derive(Serialize, Deserialize)]
pub(crate) struct Binding {
    pub argument: usize,
    pub set: u32,
    pub binding: u32,
    pub kind: BufferKind,
    /// Its size in bytes, or `None` if that depends on the run-time shape.
    pub size: Option<u64>,
    #[serde(flatten)]
    pub contents: Contents,
}

/// What an argument holds, whichever way it is passed.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Contents {
    /// The type of its elements, as MLIR prints it.
    pub element_type: String,
    /// The size of each dimension, or `None` where that is dynamic.
    pub shape: Vec<Option<i64>>,
    pub access: Access,
    /// Its offset and strides, or `None` if its elements are in row-major order with no gaps.
    pub layout: Option<Layout>,
}

/// A strided layout, in elements, with `None` for whatever is dynamic.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub offset: Option<i64>,
    pub strides: Vec<Option<i64>>,
}

/// What a kernel and its helpers may do to an argument.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Access {
    None,
    Read,
    Write,
    #[default]
    ReadWrite,
}

/// The type of descriptor that a binding needs.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum BufferKind {
    Storage,
    Uniform,
}

/// The layout of a kernel's push constants. All sizes and offsets are in bytes.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PushConstants {
    pub size: u32,
    pub arguments: Vec<PushArgument>,
    pub shape: Vec<ShapeWord>,
    pub addresses: Vec<Address>,
}

/// A buffer that is passed as its 64-bit device address.
#[derive(Serialize, Deserialize)]
pub(crate) struct Address {
    pub argument: usize,
    /// Where the address is in the push constants.
    pub offset: u32,
    /// The alignment that the address must have, in bytes.
    pub alignment: u32,
    /// The buffer's size in bytes, or `None` if that depends on the run-time shape.
    pub size: Option<u64>,
    #[serde(flatten)]
    pub contents: Contents,
}

/// An argument whose value is in the push constants.
#[derive(Serialize, Deserialize)]
pub(crate) struct PushArgument {
    pub argument: usize,
    pub offset: u32,
    pub size: u32,
    #[serde(flatten)]
    pub contents: Contents,
}

/// A dynamic size, offset or stride of a memref, as a 32-bit integer in the push constants.
#[derive(Serialize, Deserialize)]
pub(crate) struct ShapeWord {
    pub argument: usize,
    pub quantity: Quantity,
    /// The dimension of a size or a stride.
    pub dimension: Option<usize>,
    pub offset: u32,
}

/// Which part of a memref's shape a [`ShapeWord`] holds.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Quantity {
    Size,
    Offset,
    Stride,
}

/// The most bytes that a uniform buffer of dynamic size may have. A uniform block can have a
/// runtime array only with an optional device feature
/// (VUID-RuntimeSpirv-shaderUniformBufferUnsizedArray-11806), so it is declared with this size.
pub(crate) const MAX_DYNAMIC_UNIFORM_BYTES: u32 = 64 << 10;

/// Returns how many bits a number of this width takes in a buffer. Those of 2 and 4 bits are
/// packed. Any other, including an `i1`, is rounded up to a number of bytes that is a power of two.
pub(crate) fn stored_bits(bits: u32) -> u32 {
    match bits {
        2 | 4 => bits,
        _ => bits.next_power_of_two().max(8),
    }
}
