// COMMAND: mlir-translate --serialize-spirv %s -o %t && spirv-val %t && spirv-dis %t
// RIGHT: valid: each type has a constant of its own
// CHECK: OpConstantComposite
// CHECK: OpConstantComposite
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.func @plain() -> !spirv.array<2 x f32> "None" {
    %c = spirv.Constant [1.0 : f32, 2.0 : f32] : !spirv.array<2 x f32>
    spirv.ReturnValue %c : !spirv.array<2 x f32>
  }
  spirv.func @strided() -> !spirv.array<2 x f32, stride=4> "None" {
    %c = spirv.Constant [1.0 : f32, 2.0 : f32] : !spirv.array<2 x f32, stride=4>
    spirv.ReturnValue %c : !spirv.array<2 x f32, stride=4>
  }
}
