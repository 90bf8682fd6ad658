//! What a host needs to know to run a compiled module. Its JSON is described in docs/abi.md.

use serde::{Deserialize, Serialize};

/// The attribute in which the passes hand entry points on, as JSON.
pub(crate) const ATTRIBUTE: &str = "spirvane.reflection";

/// The format's version. A reader of one version can read every later file that has the same.
pub(crate) const VERSION: u32 = 1;

#[derive(Serialize)]
pub(crate) struct Reflection {
    pub version: u32,
    pub spirv_version: String,
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
    pub vulkan_version: &'static str,
    pub device_extensions: Vec<&'static str>,
    pub device_features: Vec<&'static str>,
    pub entry_points: Vec<EntryPoint>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct EntryPoint {
    pub name: String,
    pub workgroup_size: [u32; 3],
    pub bindings: Vec<Binding>,
    pub push_constants: PushConstants,
}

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
