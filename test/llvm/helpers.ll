; Two modules that need the same helpers can be linked after a round trip.
; RUN: llvm-spirv %s -o %t.first.spv
; RUN: %if spirv-tools %{ spirv-val %t.first.spv %}
; RUN: llvm-spirv -r %t.first.spv -o %t.first.bc
; RUN: sed s/@first/@second/ %s | llvm-spirv -o - | llvm-spirv -r -o %t.second.bc
; RUN: llvm-link %t.first.bc %t.second.bc | opt -O2 -S | FileCheck %s

; Preserved attributes add imports of the intrinsics, which do not come back a second time.
; RUN: llvm-spirv --spirv-preserve-auxdata %s -o %t.kept.spv
; RUN: %if spirv-tools %{ spirv-val %t.kept.spv %}
; RUN: llvm-spirv -r --spirv-preserve-auxdata %t.kept.spv -o - | llvm-dis \
; RUN:   | FileCheck %s --check-prefix=KEPT --implicit-check-not=llvm.bitreverse

target triple = "spir64"

; CHECK-LABEL: @first(
; CHECK: @llvm.memset.p1.i64({{.*}}, i8 %byte, i64 %count, i1 false)
; CHECK: @llvm.memset.p1.i64({{.*}}, i8 %byte, i64 %count, i1 true)
; CHECK: ret i16 11336
; KEPT: @first({{.*}}) [[NONE:#[0-9]+]]
; KEPT: attributes [[NONE]] = { nounwind }
define spir_func i16 @first(ptr addrspace(1) %p, ptr addrspace(1) %q, i8 %byte, i64 %count) {
  call void @llvm.memset(ptr addrspace(1) %p, i8 %byte, i64 %count, i1 false)
  call void @llvm.memset(ptr addrspace(1) %q, i8 %byte, i64 %count, i1 true)
  %reversed = call i16 @llvm.bitreverse(i16 u0x1234)
  ret i16 %reversed
}
