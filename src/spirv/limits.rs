//! The resource limits that a target states.

use std::fmt::{self, Display, Formatter};

use super::syntax::Syntax;

/// Each is None unless it is stated.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// In bytes.
    pub shared_memory: Option<u32>,
    pub invocations: Option<u32>,
    pub workgroup_size: Option<[u32; 3]>,
    /// That of a pipeline which requires none.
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

    /// With MLIR's defaults for the others. Those are also the least that Vulkan allows a device.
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
        // MLIR keeps each as a signed 32-bit number.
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
