//! The drop-in replacements for three of MLIR's passes, and the code that they share with the
//! kernel compiler.
//!
//! A drop-in has the name and options of an upstream pass, and its output passes upstream's tests.
//! It needs only MLIR's C API, so it runs in any build of MLIR. None uses a pattern driver: each
//! reads an op, decides in plain Rust what that becomes, and emits the result once. A pipeline runs
//! them in this order:
//!
//! ```text
//! memref<8xf32>
//!     | map-memref-spirv-storage-class          (storage_class)
//! memref<8xf32, #spirv.storage_class<StorageBuffer>>
//!     | convert-memref-to-spirv                 (memref)
//! !spirv.ptr<!spirv.struct<(!spirv.array<8 x f32, stride=4> [0])>, StorageBuffer>
//!
//! !spirv.struct<(i32, f32)>
//!     | decorate-spirv-composite-type-layout    (layout)
//! !spirv.struct<(i32 [0], f32 [4])>
//! ```
//!
//! [`Pass`] is the interface through which a build of MLIR runs any of our passes. The other
//! modules are building blocks for lowering memrefs, which the kernel compiler uses too.

pub mod atomic;
pub mod bit_field;
pub mod emitter;
pub mod extent;
mod layout;
mod memref;
mod pass;
pub mod requirements;
pub mod storage_class;
pub mod strided_view;
pub mod symbols;

pub use layout::{CompositeLayout, DecorateLayout, survey};
pub use memref::MemRefToSpirv;
pub use pass::*;
pub use storage_class::MapStorageClass;
