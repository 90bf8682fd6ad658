; Odd widths and spelled-out intrinsics give under lli, after a round trip, what their source gives.
; This file is the host's half: it prints, and has the library functions that the translation calls.

; RUN: %python %S/integers.py > %t.ll
; RUN: llvm-spirv %t.ll -o %t.spv
; RUN: %if spirv-tools %{ spirv-val %t.spv %}
; RUN: llvm-spirv -r %t.spv -o - | llvm-dis | grep -v '^target ' > %t.back.ll
; RUN: not grep -E 'i(33|65) |llvm.fshl' %t.back.ll
; RUN: llvm-link %s %t.ll | lli -O0 > %t.expected
; RUN: llvm-link %s %t.back.ll | lli -O0 > %t.found
; RUN: diff %t.expected %t.found
; RUN: FileCheck %s < %t.found

; CHECK-COUNT-2000: line

@format = constant [14 x i8] c"line %d: %lx\0A\00"

declare i32 @printf(ptr, ...)
declare spir_func void @run()

define spir_func void @show(i32 %line, i64 %value) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %line, i64 %value)
  ret void
}

define i64 @high_half(i128 %a, i128 %b) {
  %product = mul i128 %a, %b
  %high = lshr i128 %product, 64
  %half = trunc i128 %high to i64
  ret i64 %half
}

define spir_func i64 @_Z6mul_himm(i64 %a, i64 %b) {
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %high = call i64 @high_half(i128 %x, i128 %y)
  ret i64 %high
}

define spir_func i64 @_Z6mul_hill(i64 %a, i64 %b) {
  %x = sext i64 %a to i128
  %y = sext i64 %b to i128
  %high = call i64 @high_half(i128 %x, i128 %y)
  ret i64 %high
}

define spir_func i8 @_Z8popcountc(i8 %a) {
  %count = call i8 @llvm.ctpop(i8 %a)
  ret i8 %count
}

define spir_func i16 @_Z8popcounts(i16 %a) {
  %count = call i16 @llvm.ctpop(i16 %a)
  ret i16 %count
}

define spir_func i32 @_Z8popcounti(i32 %a) {
  %count = call i32 @llvm.ctpop(i32 %a)
  ret i32 %count
}

define spir_func i64 @_Z8popcountl(i64 %a) {
  %count = call i64 @llvm.ctpop(i64 %a)
  ret i64 %count
}

define i32 @main() {
  call spir_func void @run()
  ret i32 0
}
