//! What a host needs to know to run a compiled module. Its JSON is described in docs/abi.md.

mod arguments;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub(crate) use self::arguments::*;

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
    pub vulkan_version: String,
    pub device_extensions: BTreeSet<&'static str>,
    pub device_features: BTreeSet<&'static str>,
    pub instance_extensions: BTreeSet<&'static str>,
    /// Those that must be true. A host can only check them.
    pub device_properties: BTreeSet<&'static str>,
    /// The bits that the property `subgroupSupportedOperations` must have.
    pub subgroup_operations: BTreeSet<&'static str>,
    pub entry_points: Vec<EntryPoint>,
}

#[derive(Default, Serialize, Deserialize)]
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
