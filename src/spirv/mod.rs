//! SPIR-V itself: types, targets and layout rules. Nothing here touches MLIR.

pub mod availability;
mod definitions;
pub mod layout;
pub mod old_spelling;
pub mod scan;
mod target;
mod type_text;
mod types;
pub mod vulkan;

pub use availability::{Capability, Extension, Requirement, Version};
pub use definitions::Definitions;
pub use target::{Declaration, Target};
pub use type_text::MAX_TYPE_DEPTH;
pub use types::{Image, Member, Scalar, Signedness, StorageClass, Struct, Type, decoration_name};
