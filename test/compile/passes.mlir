// The pipeline's steps are passes too. Each way through them gives a valid module and the same reflection.
// REQUIRES: spirv-tools
// RUN: spirvane compile %s -o %t.spv --reflect %t.json && spirv-val --target-env vulkan1.1 %t.spv
// RUN: %python -m json.tool --compact %t.json | FileCheck %s
// DEFINE: %{check} = FileCheck %s --check-prefix=DIALECT < %t.mlir \
// DEFINE:   && mlir-translate --serialize-spirv %t.mlir | spirv-val --target-env vulkan1.1 -
// RUN: spirvane compile %s --emit mlir -o %t.mlir && %{check}
// RUN: mlir-opt %s -o %t.mlir --pass-pipeline='builtin.module(spirvane-isolate-kernels,gpu.module(spirvane-lower-memref),spirvane-finish-module)' && %{check}
// RUN: mlir-opt %s -o %t.mlir --pass-pipeline='builtin.module(spirvane-isolate-kernels,gpu.module(spirvane-lower-memref,cse),convert-gpu-to-spirv,spirvane-finish-module)' && %{check}
// RUN: mlir-opt %s -o %t.mlir --pass-pipeline='builtin.module(spirvane-isolate-kernels,gpu.module(spirvane-lower-memref),convert-gpu-to-spirv,spirv.module(spirv-lower-abi-attrs),spirvane-finish-module)' && %{check}
// RUN: mlir-opt %s --pass-pipeline='builtin.module(spirvane-vulkan-pipeline{fast-math=true})' | FileCheck %s --check-prefix=FAST
// RUN: not mlir-opt %s --pass-pipeline='builtin.module(spirvane-isolate-kernels,spirvane-finish-module)' 2>&1 | FileCheck %s --check-prefix=EARLY

// Kernels whose names clash are qualified by their modules, and the reflection has both names.
// CHECK: "name":"first::step",{{.*}}"module":"first","kernel":"step"
// CHECK-SAME: "name":"second::step",{{.*}}"module":"second","kernel":"step"
// CHECK-SAME: "name":"alone",{{.*}}"module":"second","kernel":"alone"
// DIALECT: spirvane.reflection = {{.*}}first::step{{.*}}second::step{{.*}}alone
// DIALECT-NOT: gpu.
// DIALECT: spirv.EntryPoint "GLCompute" @"first::step"
// FAST: spirv.FMul
// FAST-NOT: no_contraction
// EARLY: error: its kernels are not lowered; run spirvane-lower-memref first

gpu.module @first {
  gpu.func @step(%m: memref<?xf32>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.thread_id x
    %one = arith.constant 1.0 : f32
    %product = affine.for %k = 0 to 4 iter_args(%p = %one) -> f32 {
      %at = affine.apply affine_map<(k) -> (k * 3 mod 5)>(%k)
      %x = memref.load %m[%at] : memref<?xf32>
      %next = arith.mulf %p, %x : f32
      affine.yield %next : f32
    }
    memref.store %product, %m[%i] : memref<?xf32>
    gpu.return
  }
}
gpu.module @second {
  gpu.func @step() kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    gpu.return
  }
  gpu.func @alone() kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    gpu.return
  }
}
