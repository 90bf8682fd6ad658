// NVIDIA's driver crashes on a header's phi that only ever has one value, unless the phi names itself.
// REQUIRES: spirv-tools, host-opt
// RUN: spirvane compile %s | spirv-dis | FileCheck %s
// CHECK: OpPhi %uint
// CHECK-NEXT: [[FLAG:%[0-9]+]] = OpPhi %bool %{{[0-9]+}} %{{[0-9]+}} [[FLAG]] %
// CHECK-NEXT: [[A:%[0-9]+]] = OpPhi %bool %{{[0-9]+}} %{{[0-9]+}} [[A]] %
// CHECK-NEXT: [[B:%[0-9]+]] = OpPhi %bool %{{[0-9]+}} %{{[0-9]+}} [[B]] %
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
