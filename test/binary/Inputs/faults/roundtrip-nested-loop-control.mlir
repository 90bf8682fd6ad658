// COMMAND: mlir-translate --no-implicit-module --test-spirv-roundtrip %s
// RIGHT: the loop controls come back in the order None, Unroll, DontUnroll, None
// CHECK: spirv.mlir.loop {
// CHECK: spirv.mlir.loop control(Unroll)
// CHECK: spirv.mlir.loop control(DontUnroll)
// CHECK: spirv.mlir.loop {
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.func @k(%go: i1) "None" {
    spirv.mlir.loop control(None) {
      spirv.Branch ^ahead
    ^ahead:
      spirv.BranchConditional %go, ^abody, ^adone
    ^abody:
      spirv.mlir.loop control(Unroll) {
        spirv.Branch ^bhead
      ^bhead:
        spirv.BranchConditional %go, ^bbody, ^bdone
      ^bbody:
        spirv.Branch ^bnext
      ^bnext:
        spirv.Branch ^bhead
      ^bdone:
        spirv.mlir.merge
      }
      spirv.mlir.loop control(DontUnroll) {
        spirv.Branch ^chead
      ^chead:
        spirv.BranchConditional %go, ^cbody, ^cdone
      ^cbody:
        spirv.Branch ^cnext
      ^cnext:
        spirv.Branch ^chead
      ^cdone:
        spirv.mlir.merge
      }
      spirv.mlir.loop control(None) {
        spirv.Branch ^dhead
      ^dhead:
        spirv.BranchConditional %go, ^dbody, ^ddone
      ^dbody:
        spirv.Branch ^dnext
      ^dnext:
        spirv.Branch ^dhead
      ^ddone:
        spirv.mlir.merge
      }
      spirv.Branch ^anext
    ^anext:
      spirv.Branch ^ahead
    ^adone:
      spirv.mlir.merge
    }
    spirv.Return
  }
}
