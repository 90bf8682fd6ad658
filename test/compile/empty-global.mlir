// A global with no elements still has one word, which a 64-bit value does not fit.
// RUN: mlir-opt %s --pass-pipeline='builtin.module(spirvane-lower-memref)' | FileCheck %s

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  // CHECK: spirv.GlobalVariable @empty_memory initializer(@empty_memory_value) : !spirv.ptr<!spirv.array<1 x i32>, Private>
  memref.global "private" @empty : memref<0xi64, 5> = dense<2>
  func.func @f() {
    %0 = memref.get_global @empty : memref<0xi64, 5>
    return
  }
}
