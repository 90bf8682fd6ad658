// NVIDIA's driver crashes on a header's phi that names one value twice, so the phi names itself.
// REQUIRES: spirv-tools, host-opt
// RUN: spirvane compile %s | spirv-dis | FileCheck %s
// CHECK: OpPhi %uint
// CHECK-NEXT: [[FLAG:%[0-9]+]] = OpPhi %bool %{{[0-9]+}} %{{[0-9]+}} [[FLAG]] %
gpu.module @kernels {
  gpu.func @main(%m: memref<4xi1>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.thread_id x
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %first = arith.cmpi eq, %i, %one : index
    %last = scf.for %k = %zero to %i step %one iter_args(%flag = %first) -> i1 {
      memref.store %flag, %m[%k] : memref<4xi1>
      scf.yield %first : i1
    }
    memref.store %last, %m[%i] : memref<4xi1>
    gpu.return
  }
}
