// Cases of a switch may pass different values to one block, as the two edges of a conditional branch may; the binary must be valid and keep both.
// REQUIRES: host-opt, spirv-tools
// RUN: spirvane translate --no-implicit-module --serialize-spirv %s -o %t.spv
// RUN: spirv-val %t.spv
// RUN: spirvane translate --deserialize-spirv %t.spv | FileCheck %s
// CHECK: spirv.FAdd
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.func @choose(%k: i32, %a: f32, %b: f32) -> f32 "None" {
    %r = spirv.mlir.selection -> f32 {
      spirv.Switch %k : i32, [
        default: ^done(%a : f32),
        1: ^twice(%a : f32),
        2: ^twice(%b : f32),
        7: ^done(%b : f32)
      ]
    ^twice(%v: f32):
      %d = spirv.FAdd %v, %v : f32
      spirv.Branch ^done(%d : f32)
    ^done(%w: f32):
      spirv.mlir.merge %w : f32
    }
    spirv.ReturnValue %r : f32
  }
}
