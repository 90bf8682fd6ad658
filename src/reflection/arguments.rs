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
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum BufferKind {
    Storage,
    Uniform,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct PushConstants {
    pub size: u32,
    pub arguments: Vec<PushArgument>,
    pub shape: Vec<ShapeWord>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PushArgument {
    pub argument: usize,
    pub offset: u32,
    pub size: u32,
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
