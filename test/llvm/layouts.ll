; Where no SPIR-V type has LLVM's layout, members and initial values are still at LLVM's offsets.
; REQUIRES: spirv-tools
; RUN: llvm-spirv %s -o %t.spv && spirv-val %t.spv
; RUN: llvm-spirv -r %t.spv -o - | opt -O2 -S | FileCheck %s

target triple = "spir64"

@wide = internal addrspace(2) constant {i8, i128} {i8 1, i128 7}
@negative = internal addrspace(2) constant {i96, i256} {i96 0, i256 -1}
@long = internal addrspace(2) constant [2 x <5 x float>] [<5 x float> zeroinitializer, <5 x float> <float 0.0, float 2.5, float 0.0, float 0.0, float 0.0>]
@empty = internal addrspace(2) constant {i32, [0 x i32], i32} {i32 1, [0 x i32] zeroinitializer, i32 9}

; CHECK: ret i64 7
define spir_func i64 @wide_member() {
  %at = getelementptr {i8, i128}, ptr addrspace(2) @wide, i32 0, i32 1
  %x = load i64, ptr addrspace(2) %at
  ret i64 %x
}

; CHECK: ret i64 -1
define spir_func i64 @top_of_negative() {
  %member = getelementptr {i96, i256}, ptr addrspace(2) @negative, i32 0, i32 1
  %at = getelementptr i64, ptr addrspace(2) %member, i32 3
  %x = load i64, ptr addrspace(2) %at
  ret i64 %x
}

; CHECK: ret float 2.5
define spir_func float @long_lane() {
  %x = load float, ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @long, i32 36)
  ret float %x
}

; CHECK: ret i32 9
define spir_func i32 @after_empty() {
  %at = getelementptr {i32, [0 x i32], i32}, ptr addrspace(2) @empty, i32 0, i32 2
  %x = load i32, ptr addrspace(2) %at
  ret i32 %x
}
