// One run lists every op that cannot be compiled, at its line and by the name that the user wrote.
// REQUIRES: host-opt
// RUN: rm -rf %t && split-file --leading-lines %s %t
// DEFINE: %{name} =
// DEFINE: %{refused} = not spirvane compile %t/%{name}.mlir -o %t/out.spv 2>&1 \
// DEFINE:   | FileCheck %t/%{name}.mlir --implicit-check-not=error: && not test -e %t/out.spv
// REDEFINE: %{name} = several
// RUN: %{refused}
// REDEFINE: %{name} = indices
// RUN: %{refused}
// REDEFINE: %{name} = cast
// RUN: %{refused}
// REDEFINE: %{name} = folds
// RUN: %{refused}
// REDEFINE: %{name} = irreducible
// RUN: %{refused}
// REDEFINE: %{name} = own-ops
// RUN: %{refused}
// REDEFINE: %{name} = not-in-vulkan
// RUN: %{refused}
// REDEFINE: %{name} = declarations
// RUN: %{refused}
// REDEFINE: %{name} = name
// RUN: %{refused}
// REDEFINE: %{name} = width
// RUN: %{refused}
// REDEFINE: %{name} = copy
// RUN: %{refused}

//--- several.mlir
gpu.module @kernels {
  gpu.func @main(%m: memref<8xf64>, %z: memref<complex<f64>>) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    %i = gpu.thread_id x
    // CHECK: :[[@LINE+1]]:5: error: cannot lower 'scf.forall': it is mapped to processors
    scf.forall (%t) in (8) {
    } {mapping = [#gpu.thread<x>]}
    %x = memref.load %m[%i] : memref<8xf64>
    // CHECK: :[[@LINE+1]]:10: error: cannot lower 'arith.mulf': {{.*}}Float64
    %y = arith.mulf %x, %x : f64
    // No feature would cure this one, so none is named.
    // CHECK: :[[@LINE+1]]:10: error: cannot lower 'mine.twist': it has no form in SPIR-V; rewrite it in the ops that kernels take first{{$}}
    %j = "mine.twist"(%i) : (index) -> index
    memref.store %y, %m[%j] : memref<8xf64>
    %a = memref.load %z[] : memref<complex<f64>>
    // CHECK: :[[@LINE+1]]:10: error: cannot lower 'complex.mul': {{.*}}Float64
    %b = complex.mul %a, %a : complex<f64>
    memref.store %b, %z[] : memref<complex<f64>>
    gpu.return
  }
}

//--- indices.mlir
gpu.module @kernels {
  gpu.func @main(%m: memref<4xindex>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.thread_id x
    %big = arith.constant 65536 : index
    // CHECK: :[[@LINE+1]]:15: error: cannot lower 'arith.muli': 4294967296 does not fit in a 32-bit index
    %square = arith.muli %big, %big : index
    memref.store %square, %m[%i] : memref<4xindex>
    // CHECK: :[[@LINE+1]]:12: error: cannot lower 'affine.apply': 3000000000 does not fit
    %far = affine.apply affine_map<(i) -> (i + 3000000000)>(%i)
    memref.store %far, %m[%big] : memref<4xindex>
    gpu.return
  }
}

//--- cast.mlir
gpu.module @kernels {
  gpu.func @main(%m: memref<4xindex>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.thread_id x
    %ones = arith.constant -1 : i32
    // CHECK: :[[@LINE+1]]:13: error: cannot lower 'arith.index_castui': 4294967295 does not fit
    %most = arith.index_castui %ones : i32 to index
    memref.store %most, %m[%i] : memref<4xindex>
    gpu.return
  }
}

//--- folds.mlir
gpu.module @kernels {
  gpu.func @main(%m: memref<4xindex>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.thread_id x
    %most = arith.constant 2147483647 : index
    %c32 = arith.constant 32 : index
    %greater = arith.maxsi %most, %c32 : index
    // CHECK: :[[@LINE+1]]:12: error: cannot lower 'index.add': 2147483679 does not fit
    %sum = index.add %greater, %c32
    memref.store %sum, %m[%i] : memref<4xindex>
    // CHECK: :[[@LINE+1]]:13: error: cannot lower 'arith.shli': a shift by 32 does not fit
    %high = arith.shli %i, %c32 : index
    memref.store %high, %m[%c32] : memref<4xindex>
    gpu.return
  }
}

//--- irreducible.mlir
gpu.module @kernels {
  // CHECK: :[[@LINE+1]]:3: error: cannot lower 'gpu.func': its control flow is irreducible
  gpu.func @main(%m: memref<i1>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c = memref.load %m[] : memref<i1>
    cf.cond_br %c, ^a, ^b
  ^a:
    cf.cond_br %c, ^b, ^end
  ^b:
    cf.br ^a
  ^end:
    gpu.return
  }
}

//--- own-ops.mlir
gpu.module @kernels {
  gpu.func @main(%m: memref<i32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %x = memref.load %m[] : memref<i32>
    // CHECK: :[[@LINE+1]]:10: error: cannot lower 'spirv.SDot': {{.*}}DotProduct
    %y = spirv.SDot %x, %x, <PackedVectorFormat4x8Bit> : i32 -> i32
    // CHECK: :[[@LINE+1]]:10: error: cannot lower 'spirv.GroupNonUniformIAdd': {{.*}}GroupNonUniformArithmetic
    %z = spirv.GroupNonUniformIAdd <Subgroup> <Reduce> %y : i32 -> i32
    memref.store %z, %m[] : memref<i32>
    gpu.return
  }
}

//--- not-in-vulkan.mlir
!pointer = !spirv.ptr<i32, Function>
gpu.module @kernels {
  func.func @same(%p: !pointer) -> !pointer {
    return %p : !pointer
  }
  gpu.func @main(%m: memref<i32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    // CHECK: :[[@LINE+1]]:10: error: cannot lower 'ub.poison': Vulkan does not allow a pointer that is undefined
    %p = ub.poison : !pointer
    // CHECK: :[[@LINE+1]]:10: error: cannot lower 'func.call': Vulkan does not allow a pointer that is chosen
    %q = func.call @same(%p) : (!pointer) -> !pointer
    %x = spirv.Load "Function" %q : i32
    // CHECK: :[[@LINE+1]]:10: error: cannot lower 'spirv.CL.s_abs': Vulkan does not allow OpenCL's functions
    %y = spirv.CL.s_abs %x : i32
    memref.store %y, %m[] : memref<i32>
    gpu.return
  }
}

//--- declarations.mlir
gpu.module @kernels {
  spirv.func @own() "None" {
    spirv.Return
  }
  // CHECK: :[[@LINE+1]]:3: error: cannot lower 'spirv.EntryPoint': only a kernel can be an entry point
  spirv.EntryPoint "GLCompute" @own
  // CHECK: :[[@LINE+1]]:3: error: cannot lower 'spirv.ExecutionMode': a kernel's size is in its
  spirv.ExecutionMode @main "LocalSize", 8, 1, 1
  // CHECK: :[[@LINE+1]]:3: error: cannot lower 'llvm.mlir.global': it has no form in SPIR-V
  llvm.mlir.global @table(1 : i32) : i32
  gpu.func @main() kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    gpu.return
  }
}

//--- name.mlir
gpu.module @kernels {
  // CHECK: :[[@LINE+1]]:3: error: a name in SPIR-V must be UTF-8
  gpu.func @"\FF"() kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    gpu.return
  }
}

//--- width.mlir
gpu.module @kernels {
  // CHECK: :[[@LINE+1]]:3: error: {{.*}}its target_width is 7, and must be 16, 32 or 64
  gpu.func @main() kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1], target_width = 7>} {
    gpu.return
  }
}

//--- copy.mlir
// CHECK: error: {{.*}}no barrier orders a spirv.CopyMemory
gpu.module @kernels attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.6,
    [Shader, Float16, StorageBuffer16BitAccess, CooperativeMatrixKHR, VulkanMemoryModel],
    [SPV_KHR_cooperative_matrix, SPV_KHR_vulkan_memory_model]>, #spirv.resource_limits<>>} {
  spirv.GlobalVariable @shared : !spirv.ptr<f32, Workgroup>
  gpu.func @main(%m: memref<16x16xf16>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %zero = arith.constant 0 : index
    %tile = gpu.subgroup_mma_load_matrix %m[%zero, %zero] {leadDimension = 16 : index} : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "COp">
    %to = spirv.mlir.addressof @shared : !spirv.ptr<f32, Workgroup>
    spirv.CopyMemory "Workgroup" %to, "Workgroup" %to : f32
    gpu.barrier
    gpu.subgroup_mma_store_matrix %tile, %m[%zero, %zero] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf16, "COp">, memref<16x16xf16>
    gpu.return
  }
}
