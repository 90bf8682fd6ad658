//! The storage class that each memory space number stands for.
//!
//! Neither SPIR-V nor MLIR's builtin dialect defines these numbers. They are the convention of
//! upstream's pass, which has one table for Vulkan and one for OpenCL.

use crate::spirv::{Capability, StorageClass, Target};

/// The API that will consume the module, which selects a table.
#[derive(Clone, Copy, Debug, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum ClientApi {
    Vulkan,
    OpenCl,
}

impl ClientApi {
    /// Returns the API that the capabilities of `target` imply, if they imply one.
    pub fn of(target: &Target) -> Option<Self> {
        if target.has(Capability::Kernel) {
            Some(Self::OpenCl)
        } else {
            target.has(Capability::Shader).then_some(Self::Vulkan)
        }
    }

    /// Returns the storage class of the memory space `number`.
    pub fn class(self, number: i64) -> Option<StorageClass> {
        let mut table = self.table().iter();
        table.find(|entry| entry.0 == number).map(|entry| entry.1)
    }

    /// Lists the numbers that have a class, for an error message.
    pub fn numbers(self) -> String {
        Vec::from_iter(self.table().iter().map(|entry| entry.0.to_string())).join(", ")
    }

    fn table(self) -> &'static [(i64, StorageClass)] {
        use StorageClass::*;
        match self {
            Self::Vulkan => &[
                (0, StorageBuffer),
                (1, Generic),
                (3, Workgroup),
                (4, Uniform),
                (5, Private),
                (6, Function),
                (7, PushConstant),
                (8, UniformConstant),
                (9, Input),
                (10, Output),
                (11, PhysicalStorageBuffer),
                (12, Image),
            ],
            Self::OpenCl => &[
                (0, CrossWorkgroup),
                (1, Generic),
                (3, Workgroup),
                (4, UniformConstant),
                (5, Private),
                (6, Function),
                (7, Image),
            ],
        }
    }
}
