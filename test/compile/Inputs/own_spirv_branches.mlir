// The spirv dialect's branches are structured as cf's are, and a user's variable for a built-in is
// the only one.
gpu.module @kernels {
  spirv.GlobalVariable @id built_in("LocalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  gpu.func @main(%m: memref<4xi32>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.thread_id x
    %x = memref.load %m[%i] : memref<4xi32>
    %address = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
    %ids = spirv.Load "Input" %address : vector<3xi32>
    %own = vector.extract %ids[0] : i32 from vector<3xi32>
    %zero = arith.constant 0 : i32
    %is_negative = arith.cmpi slt, %x, %zero : i32
    spirv.BranchConditional %is_negative, ^end(%own : i32), ^other
  ^other:
    %y = scf.execute_region -> i32 {
      %is_zero = arith.cmpi eq, %x, %zero : i32
      spirv.BranchConditional %is_zero, ^give(%own : i32), ^square
    ^square:
      %square = arith.muli %x, %x : i32
      spirv.Branch ^give(%square : i32)
    ^give(%given: i32):
      scf.yield %given : i32
    }
    cf.br ^end(%y : i32)
  ^end(%result: i32):
    memref.store %result, %m[%i] : memref<4xi32>
    gpu.return
  }
}
