// COMMAND: mlir-translate --no-implicit-module --serialize-spirv %s -o %t && spirv-val %t && mlir-translate --deserialize-spirv %t | mlir-translate --no-implicit-module --serialize-spirv | spirv-val - && mlir-translate --deserialize-spirv %t
// RIGHT: valid, and the initializer survives
// CHECK: @state initializer(@seed)
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.SpecConstant @seed spec_id(4) = 9 : i32
  spirv.GlobalVariable @state initializer(@seed) : !spirv.ptr<i32, Private>
}
