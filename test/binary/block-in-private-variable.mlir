// A member of a buffer's struct is no Block, even if a private variable has its type.
// REQUIRES: host-opt, spirv-tools
// RUN: spirvane translate --no-implicit-module --serialize-spirv %s -o %t.spv
// RUN: spirv-val --target-env vulkan1.1 %t.spv
!inner = !spirv.struct<(f32 [0])>
!buffer = !spirv.ptr<!spirv.struct<(!inner [0])>, StorageBuffer>
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  spirv.GlobalVariable @copy : !spirv.ptr<!inner, Private>
  spirv.GlobalVariable @buffer bind(0, 0) : !buffer
  spirv.func @main() "None" {
    %zero = spirv.Constant 0 : i32
    %buffer = spirv.mlir.addressof @buffer : !buffer
    %member = spirv.AccessChain %buffer[%zero] : !buffer, i32 -> !spirv.ptr<!inner, StorageBuffer>
    %value = spirv.Load "StorageBuffer" %member : !inner
    %copy = spirv.mlir.addressof @copy : !spirv.ptr<!inner, Private>
    spirv.Store "Private" %copy, %value : !inner
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
