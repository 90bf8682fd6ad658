// NVIDIA's driver crashes on a phi of bools if its back edge has a value from before the loop's body.
// REQUIRES: spirv-tools, host-opt
// RUN: spirvane compile %s | spirv-dis | FileCheck %s
// CHECK: OpPhi %uint
// CHECK-NEXT: OpPhi %bool %{{[0-9]+}} %{{[0-9]+}} [[FLAG:%[0-9]+]] %
// CHECK-NEXT: [[A:%[0-9]+]] = OpPhi %bool %{{[0-9]+}} %{{[0-9]+}} [[NEXT_A:%[0-9]+]] %
// CHECK-NEXT: [[B:%[0-9]+]] = OpPhi %bool %{{[0-9]+}} %{{[0-9]+}} [[NEXT_B:%[0-9]+]] %
// CHECK: [[FLAG]] = OpCopyObject %bool
// CHECK-NEXT: [[NEXT_A]] = OpCopyObject %bool [[B]]
// CHECK-NEXT: [[NEXT_B]] = OpCopyObject %bool [[A]]
gpu.module @kernels {
  gpu.func @main(%m: memref<4xi1>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.thread_id x
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %first = arith.cmpi eq, %i, %one : index
    %last:3 = scf.for %k = %zero to %i step %one iter_args(%flag = %first, %a = %first, %b = %first) -> (i1, i1, i1) {
      memref.store %flag, %m[%k] : memref<4xi1>
      scf.yield %first, %b, %a : i1, i1, i1
    }
    memref.store %last#0, %m[%i] : memref<4xi1>
    gpu.return
  }
}
