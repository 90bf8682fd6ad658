// COMMAND: mlir-translate --no-implicit-module --serialize-spirv %s | spirv-val -
// RIGHT: refused with a diagnostic
// CHECK: error: {{.*}}without 'Import' linkage
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.func @external(%x: i32) "None"
}
