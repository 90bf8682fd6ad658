; LLVM lets the order on failure be the stronger and SPIR-V does not, so the order on success must be raised.
; REQUIRES: spirv-tools, host-opt
; RUN: spirvane llvm-spirv %s -o %t.spv && spirv-val %t.spv

target triple = "spir64"

define spir_kernel void @claim(ptr addrspace(1) %lock) {
  %pair = cmpxchg ptr addrspace(1) %lock, i32 0, i32 1 monotonic acquire
  ret void
}
