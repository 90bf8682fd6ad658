// COMMAND: mlir-translate --serialize-spirv %s
// RIGHT: refused, as the instruction would be cut short
// CHECK: error: cannot serialize 'spirv.GlobalVariable': expected integer attribute for Component
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.GlobalVariable @v {component} : !spirv.ptr<f32, Input>
}
