//! SPIR-V itself: types, targets, layout, control flow and the binary format. Nothing here touches MLIR.

pub mod availability;
pub mod decoration;
mod definitions;
pub mod flow;
pub mod grammar;
pub mod layout;
pub mod old_spelling;
pub mod scan;
mod target;
mod type_text;
mod types;
pub mod vulkan;
pub mod words;

pub use availability::{Capability, Extension, Requirement, Version};
pub use definitions::Definitions;
pub use target::{Declaration, Target};
pub use types::{
    Image, MAX_TYPE_DEPTH, MAX_TYPE_PARTS, Member, Scalar, Signedness, StorageClass, Struct, Type,
    TypeLimit, decoration_name,
};
