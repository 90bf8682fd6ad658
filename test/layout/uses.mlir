// Every use that follows from a variable is retyped, and nothing else is.
// RUN: mlir-opt -decorate-spirv-composite-type-layout %s -o %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt -decorate-spirv-composite-type-layout %t | diff %t -

!inner = !spirv.struct<(f32, i32)>
!outer = !spirv.struct<(i32, !inner, !spirv.ptr<!inner, PhysicalStorageBuffer>), Block>
!to_inner = !spirv.ptr<!inner, StorageBuffer>
!to_outer = !spirv.ptr<!outer, StorageBuffer>

spirv.module Logical GLSL450 {
  // CHECK: @data : !spirv.ptr<!spirv.struct<(i32 [0], [[NEW:!spirv.struct<\(f32 \[0\], i32 \[4\]\)>]] [4], !spirv.ptr<[[NEW]], PhysicalStorageBuffer> [16]), Block>, StorageBuffer>
  spirv.GlobalVariable @data : !to_outer
  // CHECK: @holder : !spirv.ptr<!spirv.ptr<[[NEW]], StorageBuffer>, Private>
  spirv.GlobalVariable @holder : !spirv.ptr<!to_inner, Private>

  // CHECK: @unrelated(%arg0: !spirv.ptr<[[OLD:!spirv.struct<\(f32, i32\)>]], StorageBuffer>)
  spirv.func @unrelated(%p: !to_inner) "None" {
    spirv.Return
  }

  // CHECK: @choose(%arg0: i1, %arg1: !spirv.ptr<[[NEW]], StorageBuffer>) -> !spirv.ptr<[[NEW]], StorageBuffer>
  spirv.func @choose(%c: i1, %p: !to_inner) -> !to_inner "None" {
    // CHECK: spirv.Undef : !spirv.ptr<[[NEW]], StorageBuffer>
    %none = spirv.Undef : !to_inner
    %chosen = spirv.Select %c, %p, %none : i1, !to_inner
    // CHECK: spirv.mlir.selection -> !spirv.ptr<[[NEW]], StorageBuffer>
    %merged = spirv.mlir.selection -> !to_inner {
      spirv.BranchConditional %c, ^then, ^merge(%p : !to_inner)
    ^then:
      spirv.Branch ^merge(%chosen : !to_inner)
    ^merge(%argument: !to_inner):
      spirv.mlir.merge %argument : !to_inner
    }
    spirv.ReturnValue %merged : !to_inner
  }

  // CHECK: @main
  spirv.func @main(%c: i1, %given: !inner) -> !inner "None" attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "f", linkage_type = <Export>>} {
    %one = spirv.Constant 1 : i32
    %data = spirv.mlir.addressof @data : !to_outer
    %part = spirv.AccessChain %data[%one] : !to_outer, i32 -> !to_inner
    %chosen = spirv.FunctionCall @choose(%c, %part) : (i1, !to_inner) -> !to_inner
    %holder = spirv.mlir.addressof @holder : !spirv.ptr<!to_inner, Private>
    spirv.Store "Private" %holder, %chosen : !to_inner
    %held = spirv.Load "Private" %holder : !to_inner

    // Between two laid-out places there is no copy. The one made here is for the return.
    // CHECK: %[[WHOLE:.*]] = spirv.Load "StorageBuffer"
    // CHECK-NEXT: %[[PART:.*]] = spirv.CompositeExtract %[[WHOLE]][1 : i32]
    // CHECK: %[[OUT:.*]] = spirv.CompositeConstruct {{.*}} -> [[OLD]]
    // CHECK-NEXT: spirv.CompositeExtract %[[WHOLE]][2 : i32]
    // CHECK-NEXT: spirv.Store "StorageBuffer" %{{.*}}, %[[PART]] : [[NEW]]
    %whole = spirv.Load "StorageBuffer" %data : !outer
    %value = spirv.CompositeExtract %whole[1 : i32] : !outer
    %member = spirv.CompositeExtract %whole[2 : i32] : !outer
    spirv.Store "StorageBuffer" %held, %value : !inner

    // CHECK: %[[IN:.*]] = spirv.CompositeConstruct {{.*}} -> [[NEW]]
    // CHECK-NEXT: spirv.Store "StorageBuffer" %{{.*}}, %[[IN]]
    spirv.Store "StorageBuffer" %part, %given : !inner
    // CHECK-NEXT: spirv.ReturnValue %[[OUT]]
    spirv.ReturnValue %value : !inner
  }
}
