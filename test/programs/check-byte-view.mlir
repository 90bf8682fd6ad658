// A memref.view of one buffer does not change the extent that another is checked against.
// RUN: spirvane run %s --check --entry main | FileCheck %s

module attributes {gpu.container_module} {
gpu.module @kernels {
  gpu.func @kernel(%m: memref<8xi32>, %bytes: memref<16xi8>, %i: index) kernel {
    %c0 = arith.constant 0 : index
    %x = arith.constant 42 : i32
    %small = memref.view %bytes[%c0][] : memref<16xi8> to memref<2xi32>
    memref.store %x, %small[%c0] : memref<2xi32>
    memref.store %x, %m[%i] : memref<8xi32>
    gpu.return
  }
}

// CHECK: 42
func.func @main() -> i32 {
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %m = memref.alloc() : memref<8xi32>
  %bytes = memref.alloc() : memref<16xi8>
  gpu.launch_func @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
      args(%m : memref<8xi32>, %bytes : memref<16xi8>, %c7 : index)
  %x = memref.load %m[%c7] : memref<8xi32>
  return %x : i32
}
}
