// Code for a 64-bit index takes its sign by a shift of 63. SPIR-V leaves that undefined on 32 bits.
gpu.module @kernels {
  gpu.func @main(%m: memref<4xi32>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.thread_id x
    %x = memref.load %m[%i] : memref<4xi32>
    %n = arith.index_cast %x : i32 to index
    %c40 = arith.constant 40 : index
    %c60 = arith.constant 60 : index
    %sign = arith.shrsi %n, %c40 : index
    %top = arith.shrui %n, %c60 : index
    %sum = arith.addi %sign, %top : index
    %y = arith.index_cast %sum : index to i32
    memref.store %y, %m[%i] : memref<4xi32>
    gpu.return
  }
}
