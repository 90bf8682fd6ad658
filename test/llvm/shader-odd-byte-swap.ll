; A shader swaps the bytes of an odd integer in place. It has no helper function to call.
; REQUIRES: host-opt
; RUN: llc -mtriple=spirv1.6-unknown-vulkan1.3-library %s -filetype=obj -o %t.spv
; RUN: spirv-val %t.spv
; RUN: llc -mtriple=spirv1.6-unknown-vulkan1.3-library %s -o - | FileCheck %s --implicit-check-not=OpFunctionCall
; CHECK: OpShiftLeftLogical

define i64 @swap(i64 %x) {
  %low = trunc i64 %x to i48
  %swapped = call i48 @llvm.bswap.i48(i48 %low)
  %wide = zext i48 %swapped to i64
  ret i64 %wide
}
