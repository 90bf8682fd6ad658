// COMMAND: mlir-translate --serialize-spirv %s -o %t && spirv-val %t && spirv-dis %t
// RIGHT: valid: the variable gets a Block of its own around the shared struct
// CHECK: OpDecorate %[[WRAPPER:.*]] Block
// CHECK: %[[WRAPPER]] = OpTypeStruct %_struct
// CHECK: OpAccessChain
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.GlobalVariable @one bind(0, 0) : !spirv.ptr<!spirv.struct<(f32 [0])>, StorageBuffer>
  spirv.GlobalVariable @many bind(0, 1) : !spirv.ptr<!spirv.struct<(!spirv.struct<(f32 [0])> [0])>, StorageBuffer>
  spirv.func @main() "None" {
    %p = spirv.mlir.addressof @one : !spirv.ptr<!spirv.struct<(f32 [0])>, StorageBuffer>
    %v = spirv.Load "StorageBuffer" %p : !spirv.struct<(f32 [0])>
    spirv.Return
  }
}
