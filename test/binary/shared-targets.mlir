// Edges that pass different values to one block give each its own, as cases and as back edges.
// REQUIRES: host-opt, spirv-tools, lavapipe
// RUN: spirvane translate --no-implicit-module --serialize-spirv %s -o %t.spv
// RUN: spirv-val --target-env vulkan1.1 %t.spv
// RUN: echo %t.spv main 4 1 1 'storage:0:00000000*4' | vulkan-run | FileCheck %s
// CHECK: {{^}}04000000020000000600000007000000{{$}}
!buffer = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  spirv.GlobalVariable @id built_in("WorkgroupId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @out bind(0, 0) : !buffer
  spirv.func @main() "None" {
    %zero = spirv.Constant 0 : i32
    %one = spirv.Constant 1 : i32
    %three = spirv.Constant 3 : i32
    %four = spirv.Constant 4 : i32
    %seven = spirv.Constant 7 : i32
    %id = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
    %ids = spirv.Load "Input" %id : vector<3xi32>
    %k = spirv.CompositeExtract %ids[0 : i32] : vector<3xi32>
    %r = spirv.mlir.selection -> i32 {
      spirv.Switch %k : i32, [
        default: ^same(%four : i32),
        1: ^twice(%one : i32),
        2: ^twice(%three : i32),
        3: ^same(%seven : i32)
      ]
    ^twice(%v: i32):
      %d = spirv.IAdd %v, %v : i32
      spirv.Branch ^done(%d : i32)
    ^same(%u: i32):
      spirv.Branch ^done(%u : i32)
    ^done(%w: i32):
      spirv.mlir.merge %w : i32
    }
    // The second round has `%r`, and leaves.
    %last = spirv.mlir.loop -> i32 {
      spirv.Branch ^header(%zero : i32)
    ^header(%x: i32):
      %is_first = spirv.IEqual %x, %zero : i32
      spirv.BranchConditional %is_first, ^continue, ^merge(%x : i32)
    ^continue:
      spirv.BranchConditional %is_first, ^header(%r : i32), ^header(%one : i32)
    ^merge(%y: i32):
      spirv.mlir.merge %y : i32
    }
    %out = spirv.mlir.addressof @out : !buffer
    %place = spirv.AccessChain %out[%zero, %k] : !buffer, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    spirv.Store "StorageBuffer" %place, %last : i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main, @id
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
