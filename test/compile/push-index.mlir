// Vulkan lets only a dynamically uniform index into push constants.

// REQUIRES: spirv-tools, host-opt
// RUN: spirvane compile %s -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s

gpu.module @kernels {
  // The access chain takes the counter of a loop, and not the invocation's id.
  // CHECK-LABEL: %divergent = OpFunction
  // CHECK: %[[COUNTER:.*]] = OpPhi %uint %uint_1
  // CHECK: OpAccessChain %_ptr_PushConstant_float %{{.*}} %uint_0 %[[COUNTER]]
  gpu.func @divergent(%out: memref<32xf32>, %weights: memref<32xf32, 7>) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    %i = gpu.thread_id x
    %weight = memref.load %weights[%i] : memref<32xf32, 7>
    memref.store %weight, %out[%i] : memref<32xf32>
    gpu.return
  }

  // A loop's own counter needs no second loop.
  // CHECK-LABEL: %uniform = OpFunction
  // CHECK: OpLoopMerge
  // CHECK-NOT: OpLoopMerge
  gpu.func @uniform(%out: memref<32xf32>, %weights: memref<32xf32, 7>) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %zero = arith.constant 0.0 : f32
    %sum = scf.for %k = %c0 to %c32 step %c1 iter_args(%partial = %zero) -> f32 {
      %weight = memref.load %weights[%k] : memref<32xf32, 7>
      %next = arith.addf %partial, %weight : f32
      scf.yield %next : f32
    }
    %i = gpu.thread_id x
    memref.store %sum, %out[%i] : memref<32xf32>
    gpu.return
  }
}
