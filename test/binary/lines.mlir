// REQUIRES: host-opt
// DEFINE: %{flags} = --no-implicit-module --test-spirv-roundtrip-debug --mlir-print-debuginfo --mlir-print-local-scope
// RUN: mlir-translate %{flags} %s -o %t
// RUN: FileCheck %s < %t
// RUN: stock-mlir-translate %{flags} %s | diff %t -
// RUN: mlir-translate --test-spirv-roundtrip --spirv-structurize-control-flow=false %s -o %t
// RUN: stock-mlir-translate --no-implicit-module --serialize-spirv %s \
// RUN:   | stock-mlir-translate --deserialize-spirv --spirv-structurize-control-flow=false | diff %t -

spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], [SPV_KHR_non_semantic_info]> {
  // CHECK: @v {{.*}}lines.mlir":[[@LINE+1]]:3)
  spirv.GlobalVariable @v : !spirv.ptr<f32, Private>
  spirv.func @k(%go: i1, %x: f32) "None" {
    %zero = spirv.Constant 0 : i32
    %local = spirv.Variable init(%zero) : !spirv.ptr<i32, Function>
    // CHECK: spirv.GL.Exp {{.*}}lines.mlir":[[@LINE+1]]:10)
    %y = spirv.GL.Exp %x : f32
    spirv.mlir.loop {
      spirv.Branch ^header
    ^header:
      %again = spirv.LogicalNot %go : i1
      spirv.BranchConditional %again, ^body, ^merge
    ^body:
      spirv.mlir.selection {
        spirv.BranchConditional %go, ^then, ^merge
      ^then:
        spirv.Store "Function" %local, %zero : i32
        spirv.Branch ^merge
      ^merge:
        spirv.mlir.merge
      }
      spirv.Branch ^continue
    ^continue:
      spirv.Branch ^header
    ^merge:
      spirv.mlir.merge
    }
    spirv.Return
  }
}
