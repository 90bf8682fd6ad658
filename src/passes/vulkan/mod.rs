//! The pipeline from `gpu.module`s to one `spirv.module` that Vulkan accepts.

mod finish;
mod isolate;

pub use finish::FinishModule;
pub use isolate::IsolateKernels;

pub const PIPELINE_NAME: &str = "spirvane-vulkan-pipeline";
pub const PIPELINE_SUMMARY: &str = "Compile GPU kernels to one spirv.module for Vulkan";

/// `convert-gpu-to-spirv` brings upstream's arith, scf, func and vector patterns. It
/// has memref patterns too, but by then there is nothing for them to match.
pub const PIPELINE: &str = "spirvane-isolate-kernels{},\
    gpu.module(lower-affine,convert-complex-to-standard,arith-expand,math-expand-ops{ops=exp2,fpowi},\
    spirvane-lower-memref,cse,convert-math-to-spirv,convert-ub-to-spirv),\
    convert-gpu-to-spirv,\
    spirv.module(spirv-lower-abi-attrs,canonicalize,cse),\
    spirvane-finish-module";
