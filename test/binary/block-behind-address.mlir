// A struct that a function points at is no Block if it contains a variable's.
// REQUIRES: host-opt, spirv-tools
// RUN: spirvane translate --no-implicit-module --serialize-spirv %s -o %t.spv
// RUN: spirv-val --target-env vulkan1.2 %t.spv
!inner = !spirv.struct<(f32 [0])>
spirv.module PhysicalStorageBuffer64 GLSL450 requires #spirv.vce<v1.5, [Shader, PhysicalStorageBufferAddresses], []> {
  spirv.GlobalVariable @buffer bind(0, 0) : !spirv.ptr<!inner, StorageBuffer>
  spirv.func @helper(%p: !spirv.ptr<!spirv.struct<(!inner [0])>, PhysicalStorageBuffer> {spirv.decoration = #spirv.decoration<Aliased>}) "None" {
    spirv.Return
  }
  spirv.func @main() "None" {
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
