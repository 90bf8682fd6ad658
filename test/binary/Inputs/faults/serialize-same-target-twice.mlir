// COMMAND: mlir-translate --no-implicit-module --serialize-spirv %s -o %t && spirv-val %t && spirv-dis %t
// RIGHT: valid, returning %a when %c holds and %b otherwise
// CHECK: %[[A:.*]] = OpFunctionParameter %uint
// CHECK: %[[B:.*]] = OpFunctionParameter %uint
// CHECK: %[[ENTRY:.*]] = OpLabel
// CHECK: OpBranchConditional %{{.*}} %{{.*}} %[[DETOUR:.*]]
// CHECK: OpPhi %uint %[[A]] %[[ENTRY]] %[[B]] %[[DETOUR]]
spirv.module Physical64 OpenCL requires #spirv.vce<v1.3, [Kernel, Linkage, Addresses], []> {
  spirv.func @pick(%c: i1, %a: i32, %b: i32) -> i32 "None" {
    spirv.BranchConditional %c, ^out(%a : i32), ^out(%b : i32)
  ^out(%r: i32):
    spirv.ReturnValue %r : i32
  }
}
