; With the extension permitted, an atomic float addition must translate, as it does in Khronos's tool and in stock llc.
; REQUIRES: spirv-tools, host-opt
; RUN: spirvane llvm-spirv --spirv-ext=+SPV_EXT_shader_atomic_float_add %s -o %t.spv
; RUN: spirv-val %t.spv
; RUN: spirv-dis %t.spv | FileCheck %s
; CHECK: OpAtomicFAddEXT
target triple = "spir64-unknown-unknown"
define spir_kernel void @accumulate(ptr addrspace(1) %total, float %v) {
  %old = atomicrmw fadd ptr addrspace(1) %total, float %v monotonic
  ret void
}
