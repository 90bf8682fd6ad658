// A counter that would step past its type's greatest value must stop, not wrap and start again.
gpu.module @kernels {
  gpu.func @main(%m: memref<3xi32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %end = arith.constant 2147483647 : index
    %step = arith.constant 1000000000 : index
    %wide = scf.for %k = %c0 to %end step %step iter_args(%n = %zero) -> i32 {
      %next = arith.addi %n, %one : i32
      scf.yield %next : i32
    }
    memref.store %wide, %m[%c0] : memref<3xi32>
    %least = arith.constant -128 : i8
    %most = arith.constant 127 : i8
    %hundred = arith.constant 100 : i8
    %narrow = scf.for %k = %least to %most step %hundred iter_args(%sum = %zero) -> i32 : i8 {
      %term = arith.extsi %k : i8 to i32
      %next = arith.addi %sum, %term : i32
      scf.yield %next : i32
    }
    memref.store %narrow, %m[%c1] : memref<3xi32>
    %first = arith.constant 4294967295 : i64
    %last = arith.constant 4294967300 : i64
    %unit = arith.constant 1 : i64
    %long = scf.for %k = %first to %last step %unit iter_args(%n = %zero) -> i32 : i64 {
      %next = arith.addi %n, %one : i32
      scf.yield %next : i32
    }
    memref.store %long, %m[%c2] : memref<3xi32>
    gpu.return
  }
}
