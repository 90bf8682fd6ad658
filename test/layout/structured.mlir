// An exported signature stays, so the value is copied once, beside its load: a loop's first and last blocks can hold nothing more.
// RUN: mlir-opt -decorate-spirv-composite-type-layout %s | FileCheck %s --implicit-check-not=CompositeConstruct --implicit-check-not=Bitcast
// CHECK: spirv.CompositeConstruct
// CHECK: spirv.mlir.loop

!s = !spirv.struct<(f32, i32)>
!pointer = !spirv.ptr<!s, StorageBuffer>
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @data : !pointer
  spirv.func @f(%c: i1) -> !s "None" attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "f", linkage_type = <Export>>} {
    %data = spirv.mlir.addressof @data : !pointer
    %same = spirv.Bitcast %data : !pointer to !spirv.ptr<!spirv.struct<(f32 [0], i32 [4])>, StorageBuffer>
    %value = spirv.Load "StorageBuffer" %data : !s
    %last = spirv.mlir.loop -> !s {
      spirv.Branch ^header(%value : !s)
    ^header(%carried: !s):
      spirv.BranchConditional %c, ^continue, ^merge
    ^continue:
      spirv.Branch ^header(%carried : !s)
    ^merge:
      spirv.mlir.merge %value : !s
    }
    spirv.ReturnValue %last : !s
  }
}
