// Each access that stays narrow gets one remark, from the command and from the pass.
// RUN: spirvane compile %s -o %t.spv --remarks 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: spirvane compile %s -o %t.spv 2>&1 | count 0
// RUN: mlir-opt %s -o %t --pass-pipeline='builtin.module(spirvane-isolate-kernels,gpu.module(spirvane-lower-memref{remarks=true}))' 2>&1 \
// RUN:   | grep -v '^ ' | FileCheck %s --implicit-check-not=remark:

gpu.module @kernels {
  gpu.func @main(%a: memref<?x?xf32>, %b: memref<?xf32>, %c: memref<?xi8>, %d: memref<?xf32>, %scale: f32) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %g = gpu.global_id x
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %i = affine.apply affine_map<(g) -> (g * 4)>(%g)
    %half = affine.apply affine_map<(g) -> (g * 6)>(%g)
    // CHECK: remarks.mlir:[[@LINE+1]]:10: remark: this load stays scalar: its address is not known to be a multiple of 16 bytes; {{.*}}assume_alignment
    %x = vector.load %a[%g, %c0] : memref<?x?xf32>, vector<4xf32>
    // CHECK: :[[@LINE+1]]:10: remark: this load moves only 8 bytes at once: its address
    %y = vector.load %b[%half] : memref<?xf32>, vector<4xf32>
    // CHECK: :[[@LINE+1]]:10: remark: this load stays scalar: the invocation touches no neighbour
    %z = memref.load %b[%g] : memref<?xf32>
    %sum = arith.addf %x, %y : vector<4xf32>
    %scaled = arith.mulf %z, %scale : f32
    %byte = arith.fptosi %scaled : f32 to i8
    vector.transfer_write %sum, %b[%i] : vector<4xf32>, memref<?xf32>
    gpu.barrier
    // CHECK: :[[@LINE+1]]:5: remark: this store stays atomic: other invocations may write the rest of its word; give each one whole
    memref.store %byte, %c[%g] : memref<?xi8>
    gpu.barrier
    %bytes = arith.fptosi %sum : vector<4xf32> to vector<4xi8>
    // CHECK: :[[@LINE+1]]:5: remark: this store stays atomic: its address is not known
    vector.store %bytes, %c[%g] : memref<?xi8>, vector<4xi8>
    gpu.barrier
    affine.for %k = 0 to 4 {
      // CHECK: :[[@LINE+1]]:12: remark: this load stays scalar: an access between it and its neighbours may overlap them
      %v = affine.load %b[symbol(%i) + %k] : memref<?xf32>
      %w = arith.addf %v, %v : f32
      // CHECK: :[[@LINE+1]]:7: remark: this store stays scalar: an access between
      affine.store %w, %d[symbol(%i) + %k + 1] : memref<?xf32>
    }
    gpu.return
  }
}
