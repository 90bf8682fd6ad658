// COMMAND: mlir-translate --no-implicit-module --serialize-spirv %s | spirv-val -
// RIGHT: refused with a diagnostic
// CHECK: error: cannot serialize 'spirv.module': module must have 'vce_triple'
spirv.module Logical GLSL450 {
}
