// What the subgroup ops, matrices and printf become, where values cannot tell.
// RUN: rm -rf %t && split-file %s %t
// DEFINE: %{name} =
// DEFINE: %{target} =
// DEFINE: %{compile} = spirvane compile %t/%{name}.mlir --target %{target} -o %t/out.spv
// DEFINE: %{valid} = %{compile} --reflect %t/out.json && spirv-val --target-env vulkan1.3 %t/out.spv \
// DEFINE:   && spirv-dis %t/out.spv -o %t/out.txt && %python -m json.tool --compact %t/out.json >> %t/out.txt \
// DEFINE:   && FileCheck %t/%{name}.mlir < %t/out.txt
// DEFINE: %{refused} = not %{compile} 2>&1 | FileCheck %t/%{name}.mlir

// REDEFINE: %{target} = vulkan1.1+subgroups
// REDEFINE: %{name} = asked
// RUN: %{valid} --implicit-check-not=OpControlBarrier
// REDEFINE: %{name} = too-wide
// RUN: %{refused}
// REDEFINE: %{name} = early-return
// RUN: %{valid} --implicit-check-not=OpControlBarrier
// REDEFINE: %{name} = dynamic-shared
// RUN: %{refused}
// REDEFINE: %{name} = printf
// RUN: %{valid} --check-prefix=DROPPED
// REDEFINE: %{target} = vulkan1.1+printf+int64
// RUN: %{valid}
// REDEFINE: %{target} = vulkan1.1
// REDEFINE: %{name} = early-return
// RUN: %{refused} --check-prefix=BARE
// REDEFINE: %{target} = vulkan1.3+cooperative-matrix+addresses
// REDEFINE: %{name} = memory-model
// RUN: %{valid}
// RUN: spirvane compile %t/%{name}.mlir --target %{target} --emit mlir | grep CooperativeMatrixLoad
// REDEFINE: %{name} = unlisted-shape
// RUN: %{valid}

//--- asked.mlir
// A kernel that asks for its size needs no emulation.
// CHECK: OpGroupNonUniformShuffleXor
// CHECK: "shared_memory_size":0,"subgroup_size":32,"min_subgroup_size":null
gpu.module @kernels {
  gpu.func @main(%m: memref<f32>) kernel
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1], subgroup_size = 32>} {
    %offset = arith.constant 16 : i32
    %width = arith.constant 32 : i32
    %x = memref.load %m[] : memref<f32>
    %y, %valid = gpu.shuffle xor %x, %offset, %width : f32
    memref.store %y, %m[] : memref<f32>
    gpu.return
  }
}

//--- too-wide.mlir
// CHECK: cannot lower 'gpu.subgroup_reduce': it spans 32 lanes, but the kernel asks for subgroups of 16
gpu.module @kernels {
  gpu.func @main(%x: f32) kernel
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1], subgroup_size = 16>} {
    %y = gpu.subgroup_reduce add %x cluster(size = 8, stride = 4) : (f32) -> f32
    gpu.return
  }
}

//--- early-return.mlir
// Those that have returned can reach no barrier.
// CHECK: "subgroup_size":null,"min_subgroup_size":16
// BARE: cannot lower 'gpu.rotate': {{.*}} needs the capability GroupNonUniformShuffle; add +subgroups
gpu.module @kernels {
  gpu.func @main(%m: memref<64xf32>, %n: index) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    %is_inside = arith.cmpi ult, %i, %n : index
    cf.cond_br %is_inside, ^work, ^done
  ^work:
    %x = memref.load %m[%i] : memref<64xf32>
    %y, %valid = gpu.rotate %x, 1, 16 : f32
    memref.store %y, %m[%i] : memref<64xf32>
    gpu.return
  ^done:
    gpu.return
  }
}

//--- dynamic-shared.mlir
// CHECK: cannot lower 'gpu.dynamic_shared_memory': {{.*}} use a memref.alloc of a static size
gpu.module @kernels {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %m = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    gpu.return
  }
}

//--- printf.mlir
// CHECK: OpExtension "SPV_KHR_non_semantic_info"
// CHECK: OpString "%d %lx %5.2f 0x%08x%08x %u 100%% %%s"
// CHECK: OpExtInst %void {{%[^ ]+}} {{1|DebugPrintf}}{{( %[^ ]+){7}$}}
// DROPPED-NOT: OpExtInst
// DROPPED: "extensions":[]
gpu.module @kernels {
  gpu.func @main(%a: i8, %b: i64, %c: f16, %d: f64, %e: index) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    gpu.printf "%hhd %llx %5.2f %lf %zu 100%% %s", %a, %b, %c, %d, %e : i8, i64, f16, f64, index
    gpu.return
  }
}

//--- memory-model.mlir
// 24904 is AcquireRelease, buffers and workgroup memory, with MakeAvailable and MakeVisible. 5 is QueueFamily.
// CHECK-NOT: DeviceScope
// CHECK: OpMemoryModel PhysicalStorageBuffer64 Vulkan
// CHECK: OpStore {{.*}} NonPrivatePointer
// CHECK: OpControlBarrier %uint_2 %uint_2 %uint_24904
// CHECK: OpCooperativeMatrixLoadKHR {{.*}} NonPrivatePointer
// CHECK: OpCooperativeMatrixStoreKHR {{.*}} Aligned|NonPrivatePointer 4
// CHECK: OpAtomicIAdd %uint {{%[^ ]+}} %uint_5
!tile = memref<64xf32, #gpu.address_space<workgroup>>
!far = memref<64xf32, #spirv.storage_class<PhysicalStorageBuffer>>
!matrix = !gpu.mma_matrix<8x8xf32, "COp">
gpu.module @kernels {
  gpu.func @main(%out: !far, %count: memref<i32>) workgroup(%tile: !tile) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %x = arith.constant 1.0 : f32
    %one = arith.constant 1 : i32
    memref.store %x, %tile[%i] : !tile
    memref.store %x, %out[%i] : !far
    gpu.barrier
    %m = gpu.subgroup_mma_load_matrix %tile[%c0] {leadDimension = 8 : index} : !tile -> !matrix
    gpu.subgroup_mma_store_matrix %m, %out[%c0] {leadDimension = 8 : index} : !matrix, !far
    %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    gpu.return
  }
}

//--- unlisted-shape.mlir
// The target has cooperative matrices, but none of this shape.
// CHECK-NOT: CooperativeMatrix
// CHECK: OpLoopMerge
!matrix = !gpu.mma_matrix<16x16xf32, "COp">
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.6, [Shader, CooperativeMatrixKHR], [SPV_KHR_cooperative_matrix]>,
    #spirv.resource_limits<cooperative_matrix_properties_khr = [#spirv.coop_matrix_props_khr<m_size = 8, n_size = 8, k_size = 8,
      a_type = f16, b_type = f16, c_type = f32, result_type = f32, acc_sat = false, scope = <Subgroup>>]>>] {
  gpu.func @main(%out: memref<256xf32>, %x: f32) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %m = gpu.subgroup_mma_constant_matrix %x : !matrix
    gpu.subgroup_mma_store_matrix %m, %out[%c0] {leadDimension = 16 : index} : !matrix, memref<256xf32>
    gpu.return
  }
}
