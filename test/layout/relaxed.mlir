// From Vulkan 1.1, a vector needs only its scalar's alignment if it straddles no 16 bytes.
// REQUIRES: spirv-tools
// RUN: mlir-opt --pass-pipeline='builtin.module(spirvane-decorate-layout)' %s -o %t && FileCheck %s < %t
// RUN: mlir-translate --serialize-spirv %t | spirv-val --target-env vulkan1.1 -
// CHECK: (f32 [0], vector<3xf32> [4], vector<2xf32> [20]), Block>
// RUN: sed 's/\[20\]/[28]/' %s | not mlir-opt --pass-pipeline='builtin.module(spirvane-decorate-layout)' 2>&1 | FileCheck %s --check-prefix=STRADDLE
// STRADDLE: member 2: its offset is 28, and std140 needs a multiple of 8, or a place where the vector straddles

spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  spirv.GlobalVariable @light bind(0, 0) : !spirv.ptr<!spirv.struct<(f32 [0], vector<3xf32> [4], vector<2xf32> [20])>, Uniform>
  spirv.func @main() "None" {
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
