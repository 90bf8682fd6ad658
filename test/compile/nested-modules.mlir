// Lowering linalg replaces every op in a module, and the modules nested in it are still lowered.
// RUN: mlir-opt %s --pass-pipeline='builtin.module(spirvane-lower-memref)' | FileCheck %s --implicit-check-not=linalg

// CHECK: gpu.module @inner attributes {spirvane.reflection
// CHECK: spirv.Store "StorageBuffer"
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>} {
  module @outer {
    gpu.module @inner {
      gpu.func @k(%a: memref<4xf32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
        %c = arith.constant 1.0 : f32
        linalg.fill ins(%c : f32) outs(%a : memref<4xf32>)
        gpu.return
      }
    }
  }
}
