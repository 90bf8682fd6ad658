; The spellings that NVIDIA's driver gets right. random-numbers.test checks their values.

; REQUIRES: host-opt
; RUN: llc -mtriple=spirv-vulkan-library %s -o - | FileCheck %s --implicit-check-not=OpBitwiseOr

; CHECK: OpFunction
; CHECK: OpIAdd
; CHECK-NEXT: OpReturnValue
define i16 @swap(i16 %x) {
  %swapped = call i16 @llvm.bswap(i16 %x)
  ret i16 %swapped
}

; CHECK: OpFunction
; CHECK: OpIAdd
; CHECK-NEXT: OpReturnValue
define i16 @rotate(i16 %x) {
  %rotated = call i16 @llvm.fshl(i16 %x, i16 %x, i16 8)
  ret i16 %rotated
}

; CHECK: OpFunction
; CHECK: OpBitwiseXor
; CHECK-NEXT: OpReturnValue
define i32 @compare(i32 %a, i32 %b) {
  %order = call i32 @llvm.scmp(i32 %a, i32 %b)
  ret i32 %order
}
