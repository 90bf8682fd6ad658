//! The reflection: what an application needs to know to run a compiled module.
//!
//! A SPIR-V binary does not say which argument each buffer is, or which Vulkan features to enable.
//! So the kernel compiler writes these structs beside it as JSON, and the runtime and users' own
//! applications read them. They are a public format, described in docs/abi.md, so a field can be
//! added but not renamed.
//!
//! ```text
//! gpu.func @k(%x: memref<?xf32>)     "bindings": [{"argument": 0, "set": 0, "binding": 0, ...}],
//!                                    "push_constants": {"shape": [{"argument": 0,
//!                                        "quantity": "size", "dimension": 0, "offset": 0}], ...}
//! ```

mod arguments;
mod log;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub(crate) use self::arguments::*;
pub(crate) use self::log::*;

/// The module attribute in which one pass leaves the reflection for the next, as JSON.
pub(crate) const ATTRIBUTE: &str = "spirvane.reflection";

/// The format's version. Adding a field does not change it, so a reader can read the files of later
/// releases that have the same version.
pub(crate) const VERSION: u32 = 1;

/// The description of one binary. A field that an older release did not write is read as its
/// default.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Reflection {
    pub version: u32,
    pub spirv_version: String,
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
    pub vulkan_version: String,
    pub device_extensions: BTreeSet<String>,
    pub device_features: BTreeSet<String>,
    pub instance_extensions: BTreeSet<String>,
    /// The properties that must be true. An application can check them, but cannot enable them.
    pub device_properties: BTreeSet<String>,
    /// The bits that the property `subgroupSupportedOperations` must have.
    pub subgroup_operations: BTreeSet<String>,
    pub entry_points: Vec<EntryPoint>,
    /// The buffer for what kernels print and for their faults. Only a program's kernels have one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Log>,
}

/// The description of one kernel.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct EntryPoint {
    /// The name of its `OpEntryPoint`.
    pub name: String,
    pub workgroup_size: [u32; 3],
    pub bindings: Vec<Binding>,
    pub push_constants: PushConstants,
    /// The `gpu.module` that it came from, by the name that `gpu.launch_func` uses.
    pub module: String,
    /// The `gpu.func` that it came from.
    pub kernel: String,
    /// The bytes of workgroup memory that it uses.
    pub shared_memory_size: u64,
    /// The subgroup size that the application must ask for, if the kernel requires one.
    pub subgroup_size: Option<u32>,
    /// The least subgroup size with which the kernel is correct, if there is one.
    pub min_subgroup_size: Option<u32>,
}
