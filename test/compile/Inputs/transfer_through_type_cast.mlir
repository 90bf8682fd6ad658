// What convert-vector-to-scf makes of a transfer, and a cast of an argument.
module {
  gpu.module @m {
    gpu.func @main(%arg0: memref<2x3xi32>, %arg1: memref<3x3xi32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
      %cst = arith.constant dense<-1> : vector<3xi32>
      %c2 = arith.constant 2 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %c-1_i32 = arith.constant -1 : i32
      %c0 = arith.constant 0 : index
      %alloca = memref.alloca() : memref<vector<3x3xi32>>
      %0 = vector.type_cast %alloca : memref<vector<3x3xi32>> to memref<3xvector<3xi32>>
      scf.for %arg2 = %c0 to %c3 step %c1 {
        %3 = arith.cmpi slt, %arg2, %c2 : index
        scf.if %3 {
          %4 = vector.transfer_read %arg0[%arg2, %c0], %c-1_i32 {in_bounds = [true]} : memref<2x3xi32>, vector<3xi32>
          memref.store %4, %0[%arg2] : memref<3xvector<3xi32>>
        } else {
          memref.store %cst, %0[%arg2] : memref<3xvector<3xi32>>
        }
      }
      %1 = memref.load %alloca[] : memref<vector<3x3xi32>>
      %2 = vector.type_cast %arg1 : memref<3x3xi32> to memref<vector<3x3xi32>>
      memref.store %1, %2[] : memref<vector<3x3xi32>>
      gpu.return
    }
  }
}
