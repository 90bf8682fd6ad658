//! The kernel compiler, which turns `gpu.module`s into a binary that Vulkan accepts.
//!
//! Users bring hundreds of ops, on memrefs and on types that a device may lack. Rather than
//! translate each op for each type and target, every step removes one kind of variety, so that the
//! next has fewer cases:
//!
//! - [`isolate`] drops host code, and leaves one `gpu.module` that has a target.
//! - [`expand`] rewrites the many ops that users bring as a few *core* ones, whatever their types.
//! - [`memory`] replaces memrefs, and every type that the target lacks.
//! - [`optimize`] merges neighbouring accesses, using the [`facts`] about their indices.
//! - [`select`] reads what is left, once, and writes its instructions.
//!
//! ```text
//! source        %x = affine.load %a[%i + 1] : memref<8xf32>
//! expand        %j = arith.addi %i, %c1
//!               %x = memref.load %a[%j]
//! memory        %p = spirv.AccessChain @a[0, %j]
//!               %x = spirv.Load "StorageBuffer" %p
//! select        %j = OpIAdd %uint %i %uint_1
//!               %p = OpAccessChain %ptr %a %uint_0 %j
//!               %x = OpLoad %float %p
//! ```
//!
//! The [`driver`] runs the steps in order, and [`passes`] offers them as MLIR passes.

mod attributes;
mod baseline;
mod dead_blocks;
mod driver;
mod entry_points;
mod expand;
mod facts;
mod isolate;
mod log;
mod memory;
mod optimize;
mod options;
mod origins;
mod passes;
mod push_scalars;
mod queries;
mod reflect;
mod select;
mod target;
mod unit;

pub use driver::Compiler;
pub use entry_points::declared_workgroup_size;
pub use expand::expand_host;
pub use log::{CHECK, LOG};
pub use memory::calls::{CallGraph, depends_on_workgroup, erase_unreachable, make_calls_direct};
pub use memory::constant_lanes;
pub use optimize::Remark;
pub use options::CompileOptions;
use origins::NO_SPIRV_FORM;
pub use passes::{FinishModule, IsolateKernels, LowerMemRef, ModuleToBinary, VulkanPipeline};
pub use queries::{is_kernel, is_matrix_op, layout_of};
pub use unit::Unit;
