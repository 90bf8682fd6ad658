; The optimiser makes vectors of any length from ordinary source; SPIR-V has only 2, 3, 4, 8 and 16, so they are split.
; REQUIRES: spirv-tools, host-opt
; RUN: spirvane llvm-spirv %s -o %t.spv && spirv-val %t.spv
; RUN: spirvane llvm-spirv -r %t.spv -o - | opt -passes=verify -disable-output
target triple = "spir64-unknown-unknown"

define spir_kernel void @twice(ptr addrspace(1) %p) {
  %v = load <32 x float>, ptr addrspace(1) %p, align 4
  %s = fadd <32 x float> %v, %v
  store <32 x float> %s, ptr addrspace(1) %p, align 4
  ret void
}
