// COMMAND: mlir-translate --serialize-spirv %s -o %t && spirv-val %t && spirv-dis %t
// RIGHT: the variable is initialized on each pass
// CHECK: %[[VARIABLE:.*]] = OpVariable %_ptr_Function_uint Function{{$}}
// CHECK: OpLoopMerge
// CHECK: OpStore %[[VARIABLE]] %uint_7
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.func @k(%go: i1) "None" {
    spirv.mlir.loop {
      spirv.Branch ^header
    ^header:
      spirv.BranchConditional %go, ^body, ^merge
    ^body:
      %seven = spirv.Constant 7 : i32
      %v = spirv.Variable init(%seven) : !spirv.ptr<i32, Function>
      spirv.Branch ^header
    ^merge:
      spirv.mlir.merge
    }
    spirv.Return
  }
}
