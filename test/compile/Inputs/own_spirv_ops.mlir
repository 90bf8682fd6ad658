// The user's own spirv functions, constructs, specialization constants and variables are kept whole,
// and other dialects' ops may stand among them.
gpu.module @kernels {
  spirv.SpecConstant @bias spec_id(3) = 100 : i32
  spirv.GlobalVariable @scratch : !spirv.ptr<i32, Private>
  spirv.func @magnitude(%x: i32) -> i32 "None" {
    %zero = spirv.Constant 0 : i32
    %result = spirv.Variable init(%zero) : !spirv.ptr<i32, Function>
    %is_negative = spirv.SLessThan %x, %zero : i32
    spirv.mlir.selection {
      spirv.BranchConditional %is_negative, ^negative, ^other
    ^negative:
      %negated = spirv.SNegate %x : i32
      spirv.Store "Function" %result, %negated : i32
      spirv.Branch ^end
    ^other:
      %doubled = arith.addi %x, %x : i32
      spirv.Store "Function" %result, %doubled : i32
      spirv.Branch ^end
    ^end:
      spirv.mlir.merge
    }
    %y = spirv.Load "Function" %result : i32
    spirv.Branch ^leave(%y : i32)
  ^leave(%same: i32):
    spirv.ReturnValue %same : i32
  }
  gpu.func @main(%m: memref<4xi32>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.thread_id x
    %x = memref.load %m[%i] : memref<4xi32>
    %y = spirv.FunctionCall @magnitude(%x) : (i32) -> i32
    %scratch = spirv.mlir.addressof @scratch : !spirv.ptr<i32, Private>
    spirv.Store "Private" %scratch, %y : i32
    %kept = spirv.Load "Private" %scratch : i32
    %bias = spirv.mlir.referenceof @bias : i32
    %sum = arith.addi %kept, %bias : i32
    memref.store %sum, %m[%i] : memref<4xi32>
    gpu.return
  }
}
