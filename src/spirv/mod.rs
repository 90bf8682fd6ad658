//! SPIR-V itself: types, targets, layout, control flow and the binary format. Nothing here
//! touches MLIR, but the tables that need the `passes` feature are generated from its files.

#[cfg(feature = "llvm")]
pub mod assembly;
#[cfg(feature = "passes")]
pub mod availability;
#[cfg(feature = "passes")]
pub mod decoration;
mod definitions;
#[cfg(feature = "passes")]
pub mod facts;
pub mod flow;
#[cfg(feature = "passes")]
pub mod grammar;
pub mod layout;
#[cfg(feature = "passes")]
mod limits;
#[cfg(feature = "passes")]
pub mod module;
#[cfg(feature = "passes")]
pub mod old_spelling;
#[cfg(feature = "passes")]
pub mod purity;
pub mod scan;
#[cfg(feature = "passes")]
pub mod shader;
mod storage_class;
#[cfg(feature = "passes")]
pub mod syntax;
#[cfg(feature = "passes")]
mod target;
#[cfg(feature = "llvm")]
pub mod text;
mod type_text;
mod types;
mod version;
#[cfg(feature = "passes")]
pub mod vulkan;
pub mod words;

#[cfg(feature = "passes")]
pub use availability::{Extension, Requirement};
pub use definitions::Definitions;
pub use khronos::{Capability, StorageClass};
#[cfg(feature = "passes")]
pub use limits::Limits;
pub use storage_class::StorageClassExt;
#[cfg(feature = "passes")]
pub use target::{Declaration, Target, capability_name, extensions_of};
pub use types::{
    Image, MAX_TYPE_DEPTH, MAX_TYPE_PARTS, Member, Scalar, Signedness, Struct, Type, TypeLimit,
    decoration_name,
};
pub use version::Version;
