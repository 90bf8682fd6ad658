//! Where a kernel's arguments go.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct Binding {
    pub argument: usize,
    pub set: u32,
    pub binding: u32,
    pub kind: BufferKind,
    /// In bytes; None if it depends on the run-time shape.
    pub size: Option<u64>,
    #[serde(flatten)]
    pub contents: Contents,
}

/// What an argument holds, wherever it goes.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Contents {
    /// As MLIR prints it.
    pub element_type: String,
    /// None for a size that is dynamic.
    pub shape: Vec<Option<i64>>,
    pub access: Access,
    /// None if its elements are in row-major order, with no gaps.
    pub layout: Option<Layout>,
}

/// In elements, with None for what is dynamic.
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

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum BufferKind {
    Storage,
    Uniform,
}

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
    /// Of the address, in the push constants.
    pub offset: u32,
    /// What the address must be a multiple of.
    pub alignment: u32,
    /// Of the buffer, in bytes; None if it depends on the run-time shape.
    pub size: Option<u64>,
    #[serde(flatten)]
    pub contents: Contents,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PushArgument {
    pub argument: usize,
    pub offset: u32,
    pub size: u32,
    #[serde(flatten)]
    pub contents: Contents,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ShapeWord {
    pub argument: usize,
    pub quantity: Quantity,
    pub dimension: Option<usize>,
    pub offset: u32,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Quantity {
    Size,
    Offset,
    Stride,
}
