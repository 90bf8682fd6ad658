//! The resource limits of a target, such as its largest workgroup.
//!
//! They come from a `#spirv.resource_limits` attribute or from a Vulkan profile, and the kernel
//! compiler checks each kernel against them. `Display` prints that attribute.

use std::fmt::{self, Display, Formatter};

use super::syntax::Syntax;

/// The limits that matter to compute kernels. Each is `None` unless the target states it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// The most bytes of workgroup memory (`maxComputeSharedMemorySize`).
    pub shared_memory: Option<u32>,
    /// The most invocations in one workgroup (`maxComputeWorkGroupInvocations`).
    pub invocations: Option<u32>,
    /// The largest size of a workgroup in each dimension (`maxComputeWorkGroupSize`).
    pub workgroup_size: Option<[u32; 3]>,
    /// The size of a subgroup in a pipeline that does not ask for one.
    pub subgroup_size: Option<u32>,
    pub min_subgroup_size: Option<u32>,
    pub max_subgroup_size: Option<u32>,
}

impl Limits {
    /// Reads a `#spirv.resource_limits`, in which MLIR prints no limit that has its default value.
    pub fn parse(limits: &Syntax) -> Self {
        let number = |key| limits.field(key)?.number();
        let sizes = || limits.field("max_compute_workgroup_size")?.numbers()?.try_into().ok();
        Self {
            shared_memory: number("max_compute_shared_memory_size"),
            invocations: number("max_compute_workgroup_invocations"),
            workgroup_size: sizes(),
            subgroup_size: number("subgroup_size"),
            min_subgroup_size: number("min_subgroup_size"),
            max_subgroup_size: number("max_subgroup_size"),
        }
    }

    /// Fills in MLIR's defaults for the workgroup limits that are not stated. They are also the
    /// minimums of Vulkan 1.0 (Vulkan specification, "Limit Requirements").
    pub fn or_defaults(self) -> Self {
        Self {
            shared_memory: self.shared_memory.or(Some(16384)),
            invocations: self.invocations.or(Some(128)),
            workgroup_size: self.workgroup_size.or(Some([128, 128, 64])),
            ..self
        }
    }
}

impl Display for Limits {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        // MLIR stores each limit as a signed 32-bit number.
        let number = |limit: Option<u32>| limit.map(|it| it.min(i32::MAX as u32).to_string());
        let sizes = self.workgroup_size.map(|sizes| format!("{sizes:?}"));
        let fields = [
            ("max_compute_shared_memory_size", number(self.shared_memory)),
            ("max_compute_workgroup_invocations", number(self.invocations)),
            ("max_compute_workgroup_size", sizes),
            ("subgroup_size", number(self.subgroup_size)),
            ("min_subgroup_size", number(self.min_subgroup_size)),
            ("max_subgroup_size", number(self.max_subgroup_size)),
        ];
        let stated =
            fields.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}", value?)));
        write!(f, "#spirv.resource_limits<{}>", Vec::from_iter(stated).join(", "))
    }
}
