// COMMAND: mlir-translate --no-implicit-module --serialize-spirv %s | spirv-val -
// RIGHT: refused with a diagnostic, or split with SPV_INTEL_long_composites; never a corrupt word count
// CHECK: error: cannot serialize 'spirv.Constant': it needs an instruction of 70003 words
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.func @table() -> !spirv.array<70000 x i32> "None" {
    %c = spirv.Constant dense<5> : tensor<70000xi32> : !spirv.array<70000 x i32>
    spirv.ReturnValue %c : !spirv.array<70000 x i32>
  }
}
