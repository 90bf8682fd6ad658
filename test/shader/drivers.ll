; The spellings that NVIDIA's driver gets right. narrow-forms.test and random-numbers.test check their values.

; REQUIRES: host-opt
; RUN: llc -mtriple=spirv-vulkan-library %s -o - | FileCheck %s --implicit-check-not=OpBitwiseOr --implicit-check-not=SAbs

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

; CHECK: OpFunction
; CHECK: OpIAdd
; CHECK-NEXT: OpReturnValue
define i16 @spelled(i16 %x) {
  %high = shl i16 %x, 8
  %low = lshr i16 %x, 8
  %swapped = or i16 %high, %low
  ret i16 %swapped
}

; CHECK: OpFunction
; CHECK: OpIAdd
; CHECK-NEXT: OpReturnValue
define i32 @promoted(i16 %x) {
  %wide = zext i16 %x to i32
  %high = shl i32 %wide, 8
  %low = ashr i32 %wide, 8
  %swapped = or i32 %low, %high
  ret i32 %swapped
}

; CHECK: OpFunction
; CHECK: OpISub
; CHECK-NEXT: OpReturnValue
define i8 @magnitude(i8 %x) {
  %magnitude = call i8 @llvm.abs(i8 %x, i1 false)
  ret i8 %magnitude
}
