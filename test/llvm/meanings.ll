; What an instruction means is still there after a round trip and LLVM's optimiser.
; RUN: llvm-spirv --spirv-ext=+SPV_KHR_bfloat16 %s -o - | llvm-spirv -r | opt -O2 -S | FileCheck %s

; CHECK: ret i32 0
define spir_func i32 @frozen_shift() {
  %any = shl i32 1, 40
  %one = freeze i32 %any
  %sign = lshr i32 %one, 31
  %zero = lshr i32 %sign, 1
  ret i32 %zero
}

; CHECK: atomic_work_item_fence{{.*}}(i32 3, i32 3, i32 3)
define spir_func void @fence_of_all_memory() {
  fence release
  ret void
}

; CHECK: ret bfloat 0xR4380
define spir_func bfloat @rounded_at_each_step() {
  %sum = call bfloat @llvm.vector.reduce.fadd(bfloat 256.0, <2 x bfloat> splat (bfloat 1.0))
  ret bfloat %sum
}

; CHECK: atomic_store_explicit
define spir_func void @no_old_atomic_on_doubles(ptr addrspace(1) %p) {
  store atomic double 1.0, ptr addrspace(1) %p syncscope("device") monotonic, align 8
  ret void
}
