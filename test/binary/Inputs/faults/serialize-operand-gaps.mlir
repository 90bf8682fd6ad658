// COMMAND: mlir-translate --serialize-spirv %s -o %t && spirv-val %t && spirv-dis %t
// RIGHT: valid: an absent mask before a present one is 0, and a wrapped op keeps its literals
// CHECK: OpSpecConstantOp %uint CompositeExtract %pair 1
// CHECK: OpCopyMemory %{{.*}} %{{.*}} None Aligned 4
spirv.module Logical GLSL450 requires #spirv.vce<v1.4, [Shader, Linkage], []> {
  spirv.SpecConstant @n = 1 : i32
  spirv.SpecConstantComposite @pair (@n, @n) : vector<2xi32>
  spirv.func @k(%p: !spirv.ptr<f32, Function>) "None" {
    %pair = spirv.mlir.referenceof @pair : vector<2xi32>
    %second = spirv.SpecConstantOperation wraps "spirv.CompositeExtract"(%pair) {indices = [1 : i32]} : (vector<2xi32>) -> i32
    "spirv.CopyMemory"(%p, %p) {source_memory_access = #spirv.memory_access<Aligned>, source_alignment = 4 : i32} : (!spirv.ptr<f32, Function>, !spirv.ptr<f32, Function>) -> ()
    spirv.Return
  }
}
