// Where no branch leads, MLIR lets an op use its own result.
gpu.module @kernels {
  gpu.func @main(%m: memref<4xi32>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.thread_id x
    %x = memref.load %m[%i] : memref<4xi32>
    cf.br ^end(%x : i32)
  ^dead:
    %j = affine.apply affine_map<(j) -> (j)>(%j)
    %view = memref.cast %view : memref<4xi32> to memref<4xi32>
    %wide = arith.addi %wide, %wide : i64
    %loaded = memref.load %view[%j] : memref<4xi32>
    %c = arith.trunci %wide : i64 to i1
    cf.cond_br %c, ^dead, ^end(%loaded : i32)
  ^end(%y: i32):
    %doubled = arith.addi %y, %y : i32
    memref.store %doubled, %m[%i] : memref<4xi32>
    gpu.return
  }
}
