// The target is the one on the nearest symbol table at or above the anchor.
// RUN: mlir-opt %s --pass-pipeline='builtin.module(gpu.module(func.func(map-memref-spirv-storage-class)))' \
// RUN:   | FileCheck %s --check-prefix=NESTED
// RUN: mlir-opt %s -map-memref-spirv-storage-class | FileCheck %s --check-prefix=TOP
// NESTED: @f(memref<f32, #spirv.storage_class<CrossWorkgroup>>)
// TOP: @f(memref<f32, #spirv.storage_class<StorageBuffer>>)

gpu.module @kernels attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Kernel], []>, #spirv.resource_limits<>>} {
  func.func private @f(memref<f32>)
    attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>}
}
