; Where several spellings are right, llvm-spirv takes that of Khronos's translator.
; REQUIRES: host-opt
; RUN: llvm-spirv %s -o %t.spv
; RUN: spirv-val %t.spv
; RUN: llvm-spirv %s --spirv-tools-dis -o - | FileCheck %s --implicit-check-not="OpConstant {{.*}} 3{{$}}"
; RUN: llvm-spirv %s --spirv-ext=+SPV_KHR_untyped_pointers --spirv-tools-dis -o - \
; RUN:   | FileCheck %s --check-prefix=UNTYPED

target triple = "spir64"

%pair = type { i16, i16 }

@primes = private constant [2 x i16] [i16 11, i16 13]
@squares = private constant [2 x i16] [i16 16, i16 25]

; An import's result type comes before the types of its parameters.
; CHECK: OpTypeVoid
; CHECK-NEXT: %[[#DOUBLE:]] = OpTypeFloat 64
; CHECK: %[[#DOUBLES:]] = OpTypePointer Function %[[#DOUBLE]]
; CHECK: %[[#PRIMES:]] = OpConstantComposite
; CHECK: %[[#SQUARES:]] = OpConstantComposite
declare spir_func void @consume(double, ptr addrspace(4) sret(%pair))

; A typed pointer stays typed through a cast to the generic address space.
; UNTYPED: OpLabel
; UNTYPED-NEXT: %[[#GENERIC:]] = OpPtrCastToGeneric
; UNTYPED-NEXT: OpFunctionCall {{.*}} %[[#GENERIC]]{{$}}
define spir_func void @forward(ptr sret(%pair) %out) {
  %generic = addrspacecast ptr %out to ptr addrspace(4)
  call spir_func void @consume(double 0.0, ptr addrspace(4) sret(%pair) %generic)
  ret void
}

; Of phis that feed one another, the last decides what all point at.
; CHECK: OpPhi %[[#DOUBLES]]
; CHECK-NEXT: OpPhi %[[#DOUBLES]]
define spir_func void @ping_pong(i1 %again) {
start:
  %short = alloca i16
  %double = alloca double
  br label %swap
swap:
  %front = phi ptr [ %short, %start ], [ %back, %swap ]
  %back = phi ptr [ %double, %start ], [ %front, %swap ]
  br i1 %again, label %swap, label %done
done:
  ret void
}

; The table that is used last is copied first.
; CHECK: OpVariable {{.*}} Function %[[#SQUARES]]
; CHECK-NEXT: OpVariable {{.*}} Function %[[#PRIMES]]
define spir_func i16 @tables() {
  %prime = load i16, ptr @primes
  %square = load i16, ptr @squares
  %sum = add i16 %prime, %square
  ret i16 %sum
}

; OpenCL C's number for an order, here 3 for release, is replaced and so is never declared.
; CHECK: OpAtomicStore
define spir_func void @publish(ptr addrspace(1) %flag) {
  call spir_func void @_Z21atomic_store_explicitPU3AS1VU7_Atomicii12memory_order(ptr addrspace(1) %flag, i32 77, i32 3)
  ret void
}

declare spir_func void @_Z21atomic_store_explicitPU3AS1VU7_Atomicii12memory_order(ptr addrspace(1), i32, i32)
