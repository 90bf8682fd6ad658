//! What a host needs to know to run a compiled module. Its JSON is described in docs/abi.md.

mod arguments;
mod log;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub(crate) use self::arguments::*;
pub(crate) use self::log::*;

/// The attribute in which the passes hand entry points on, as JSON.
pub(crate) const ATTRIBUTE: &str = "spirvane.reflection";

/// The format's version. A reader of one version can read every later file that has the same.
pub(crate) const VERSION: u32 = 1;

/// A field that the first release lacked has its default in that release's files.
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
    /// Those that must be true. A host can only check them.
    pub device_properties: BTreeSet<String>,
    /// The bits that the property `subgroupSupportedOperations` must have.
    pub subgroup_operations: BTreeSet<String>,
    pub entry_points: Vec<EntryPoint>,
    /// Only in the kernels of a program that print, or that are checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Log>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct EntryPoint {
    pub name: String,
    pub workgroup_size: [u32; 3],
    pub bindings: Vec<Binding>,
    pub push_constants: PushConstants,
    /// The `gpu.module` and the `gpu.func` that it came from, as `gpu.launch_func` names them.
    pub module: String,
    pub kernel: String,
    /// The bytes of workgroup memory that it uses.
    pub shared_memory_size: u64,
    /// The size that the host must ask for, if the kernel requires one.
    pub subgroup_size: Option<u32>,
    /// The kernel is right only on a device whose subgroups are at least this large.
    pub min_subgroup_size: Option<u32>,
}
