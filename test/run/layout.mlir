// Values keep their members as they cross between laid-out buffers, calls and local variables.
// REQUIRES: lavapipe, spirv-tools
// RUN: mlir-opt %s -decorate-spirv-composite-type-layout \
// RUN:   | run-shader 1 i:1,0,2,3,4,5,6,0 i:0,0,0,0,0,0,0,0 i:0,0,0,0,0,0,0,0 | FileCheck %s --match-full-lines
// CHECK: 1: 1 0 2 3 4 5 9 0
// CHECK: 2: 1 0 2 3 4 5 6 0

// Upstream's serializer marks inner structs as blocks, so the inner part is an array.
!data = !spirv.struct<(i32, vector<2xi32>, !spirv.array<3 x i32>)>
!buffer = !spirv.ptr<!data, StorageBuffer>

spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  spirv.GlobalVariable @in bind(0, 0) : !buffer
  spirv.GlobalVariable @edited bind(0, 1) : !buffer
  spirv.GlobalVariable @copied bind(0, 2) : !buffer
  spirv.func @edit(%old: !data) -> !data "None" {
    %nine = spirv.Constant 9 : i32
    %new = spirv.CompositeInsert %nine, %old[2 : i32, 2 : i32] : i32 into !data
    spirv.ReturnValue %new : !data
  }
  spirv.func @main() "None" {
    %local = spirv.Variable : !spirv.ptr<!data, Function>
    %in = spirv.mlir.addressof @in : !buffer
    %edited = spirv.mlir.addressof @edited : !buffer
    %copied = spirv.mlir.addressof @copied : !buffer
    %old = spirv.Load "StorageBuffer" %in : !data
    %new = spirv.FunctionCall @edit(%old) : (!data) -> !data
    spirv.Store "StorageBuffer" %edited, %new : !data
    spirv.CopyMemory "Function" %local, "StorageBuffer" %in : !data
    spirv.CopyMemory "StorageBuffer" %copied, "Function" %local : !data
    spirv.Return
  }
}
