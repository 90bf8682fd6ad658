// Inlining a region erases its terminator, which must not be read once it is freed. glibc is told to
// overwrite freed memory, so that such a read would show.
// RUN: env MALLOC_PERTURB_=165 GLIBC_TUNABLES=glibc.malloc.tcache_count=0 \
// RUN:   mlir-opt %s --pass-pipeline='builtin.module(spirvane-lower-memref)' | FileCheck %s

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  // CHECK: func.func @f(%[[I:.*]]: index)
  // CHECK-NEXT: return %[[I]]
  func.func @f(%i: index) -> index {
    %0 = memref.alloca_scope -> index {
      %1 = scf.execute_region -> index {
        scf.yield %i : index
      }
      memref.alloca_scope.return %1 : index
    }
    return %0 : index
  }
}
