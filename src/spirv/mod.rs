//! SPIR-V itself: its types, its binary format, and the rules that it and Vulkan lay down.
//!
//! The MLIR passes, the kernel compiler and the LLVM translators must all obey the same rules. Each
//! rule is therefore written here once, on plain values and ids, and the front ends call it.
//! Nothing here calls MLIR or LLVM, although the tables behind the `passes` feature are generated
//! from MLIR's `SPIRVOps.td`. For example, [`layout`] turns the first type into the second:
//!
//! ```text
//! !spirv.struct<(f32, vector<3xf32>, f32)>
//! !spirv.struct<(f32 [0], vector<3xf32> [16], f32 [28])>
//! ```
//!
//! - Types: `types`, `definitions` and `type_text`, with offsets and strides from `layout`.
//! - Targets: `target`, `availability` and `limits`, with devices and profiles in `vulkan`.
//! - Binaries: `words` reads and writes them, and `assembly` and `text` print them.
//! - Code generation: `module` builds typed instructions, `shader` adds the arithmetic that Vulkan
//!   lacks, `flow` structures control flow, and `facts` holds the optimiser's analyses.
//!   `union_find` serves the analyses of all three front ends.
//! - MLIR's text and tables: `scan`, `syntax`, `old_spelling`, `grammar` and `decoration`.

#[cfg(feature = "llvm")]
pub mod assembly;
#[cfg(feature = "passes")]
pub mod availability;
#[cfg(feature = "passes")]
mod capability;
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
#[cfg(feature = "passes")]
pub mod union_find;
mod version;
#[cfg(feature = "passes")]
pub mod vulkan;
pub mod words;

#[cfg(feature = "passes")]
pub use availability::{Extension, Requirement};
#[cfg(feature = "passes")]
pub use capability::{capability_name, extensions_of};
pub use definitions::Definitions;
pub use khronos::{Capability, StorageClass};
#[cfg(feature = "passes")]
pub use limits::Limits;
pub use storage_class::StorageClassExt;
#[cfg(feature = "passes")]
pub use target::{Declaration, Target};
pub use types::{
    Image, MAX_TYPE_DEPTH, MAX_TYPE_PARTS, Member, Scalar, Signedness, Struct, Type, TypeLimit,
    decoration_name, is_vector_length,
};
pub use version::Version;
