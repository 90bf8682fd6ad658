// The packing instructions may flush subnormals, so a target that preserves them does without.
// REQUIRES: host-opt, spirv-tools
// RUN: spirvane compile %s -o - | spirv-dis | FileCheck %s --check-prefix=PACKED
// PACKED: UnpackHalf2x16
// RUN: spirvane compile %s --target vulkan1.2+denormals -o - | spirv-dis | FileCheck %s --implicit-check-not=Half2x16
// CHECK: OpStore
gpu.module @kernels {
  gpu.func @main(%x: memref<64xf16>, %y: memref<64xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    %half = memref.load %x[%i] : memref<64xf16>
    %single = arith.extf %half : f16 to f32
    memref.store %single, %y[%i] : memref<64xf32>
    gpu.return
  }
}
