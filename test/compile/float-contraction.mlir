// `contract` frees only a product and the sum that takes it, as a free op may also be regrouped.
// REQUIRES: spirv-tools, host-opt
// RUN: spirvane compile %s | spirv-dis | FileCheck %s --implicit-check-not=NoContraction

// CHECK: OpDecorate [[LONE:%[0-9]+]] NoContraction
// CHECK: OpDecorate [[PLAIN:%[0-9]+]] NoContraction
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @main(%buffer: memref<f32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
      %x = memref.load %buffer[] : memref<f32>
      // CHECK: OpFMul
      // CHECK-NEXT: OpFAdd
      %product = arith.mulf %x, %x fastmath<contract> : f32
      %sum = arith.addf %product, %x fastmath<contract> : f32
      // CHECK-NEXT: [[LONE]] = OpFSub
      %lone = arith.subf %sum, %x fastmath<contract> : f32
      // CHECK-NEXT: OpFAdd
      %free = arith.addf %lone, %x fastmath<reassoc> : f32
      // CHECK-NEXT: [[PLAIN]] = OpFMul
      %plain = arith.mulf %free, %x : f32
      memref.store %plain, %buffer[] : memref<f32>
      gpu.return
    }
  }
}
