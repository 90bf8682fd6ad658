// COMMAND: mlir-translate --serialize-spirv %s -o %t && spirv-val %t && spirv-dis %t
// RIGHT: valid: each case takes two words
// CHECK: OpSwitch %{{.*}} %{{.*}} 4294967296 %{{.*}} 5 %
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage, Int64], []> {
  spirv.func @k(%x: i64) "None" {
    spirv.mlir.selection {
      spirv.Switch %x : i64, [default: ^merge(%x : i64), 4294967296: ^merge(%x : i64), 5: ^case]
    ^case:
      spirv.Return
    ^merge(%y: i64):
      spirv.mlir.merge
    }
    spirv.Return
  }
}
