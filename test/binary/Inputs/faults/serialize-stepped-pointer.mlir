// COMMAND: mlir-translate --serialize-spirv %s -o %t && spirv-val %t && spirv-dis %t
// RIGHT: valid: the pointer type has a stride
// CHECK: OpDecorate %_ptr_StorageBuffer_float ArrayStride 4
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage, VariablePointers], []> {
  spirv.func @k(%p: !spirv.ptr<f32, StorageBuffer>, %i: i32) "None" {
    %q = spirv.PtrAccessChain %p[%i] : !spirv.ptr<f32, StorageBuffer>, i32 -> !spirv.ptr<f32, StorageBuffer>
    spirv.Return
  }
}
