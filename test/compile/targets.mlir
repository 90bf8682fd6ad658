// What --target takes, and the limits that a target states.
// REQUIRES: host-opt
// RUN: rm -rf %t && split-file %s %t && cd %t && cp %S/Inputs/profiles/lavapipe.json gpu.json
// DEFINE: %{target} =
// DEFINE: %{show} = spirvane opt small.mlir --pass-pipeline='builtin.module(spirvane-isolate-kernels{target=%{target}})'

// REDEFINE: %{target} = vulkan1.1+int64+storage8+subgroups+printf
// RUN: %{show} | FileCheck %s --check-prefix=NAMED
// NAMED: #spirv.vce<v1.3, [Shader, Int64, GroupNonUniform, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformShuffle, GroupNonUniformShuffleRelative, StorageBuffer8BitAccess], [SPV_KHR_8bit_storage, SPV_KHR_non_semantic_info]>, #spirv.resource_limits<>>

// An extension that is core is not listed.
// REDEFINE: %{target} = vulkan1.4+storage8+printf+addresses
// RUN: %{show} | FileCheck %s --check-prefix=CORE
// CORE: #spirv.vce<v1.6, [Shader, GroupNonUniform, StorageBuffer8BitAccess, PhysicalStorageBufferAddresses], []>

// RUN: spirvane compile small.mlir --target vulkan1.0 -o out --reflect - | %python -m json.tool --compact | FileCheck %s --check-prefix=FIRST
// FIRST: "vulkan_version":"1.0","device_extensions":["VK_KHR_storage_buffer_storage_class"]

// RUN: not spirvane compile small.mlir --target vulkan1.2+int128 2>&1 | FileCheck %s --check-prefix=FEATURE
// FEATURE: unknown feature 'int128' in the target vulkan1.2+int128; the features are int8, int16, int64,
// RUN: not spirvane compile small.mlir --target vulkan2.0 2>&1 | FileCheck %s --check-prefix=VERSION
// VERSION: unknown target vulkan2.0; use vulkan1.0 to vulkan1.4
// RUN: not spirvane compile small.mlir --target vulkan1.0+subgroups 2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: the feature 'subgroups' needs vulkan1.1 or later

// Lavapipe adds f32 atomically but not f64, and keeps denormals only at some widths.
// REDEFINE: %{target} = gpu.json
// RUN: %{show} > shown && FileCheck %s --check-prefix=PROFILE --implicit-check-not=AtomicFloat64AddEXT --implicit-check-not=DenormPreserve < shown
// PROFILE: #spirv.vce<v1.6, [Shader, Float16, Float64, Int64, Int64Atomics, Int16, Int8, GroupNonUniform,
// PROFILE-SAME: RoundingModeRTE{{.*}}AtomicFloat32AddEXT], [SPV_EXT_shader_atomic_float_add]>
// PROFILE-SAME: #spirv.resource_limits<max_compute_shared_memory_size = 32768, max_compute_workgroup_invocations = 1024, max_compute_workgroup_size = [1024, 1024, 1024], subgroup_size = 8, min_subgroup_size = 8, max_subgroup_size = 8>

// A byte order mark and CRLF change nothing.
// RUN: sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' gpu.json > windows.json
// REDEFINE: %{target} = windows.json
// RUN: %{show} | diff - shown

// RUN: iconv -f utf-8 -t utf-16 gpu.json > wide.json && not spirvane compile small.mlir --target wide.json 2>&1 | FileCheck %s --check-prefix=WIDE
// WIDE: cannot use the Vulkan profile wide.json: it is in UTF-16; save it as UTF-8
// RUN: head -c 300 gpu.json > cut.json && not spirvane compile small.mlir --target cut.json 2>&1 | FileCheck %s --check-prefix=CUT
// CUT: cannot use the Vulkan profile cut.json: it is not as `vulkaninfo --json` writes one: {{.*}} line
// RUN: not spirvane compile small.mlir --target none.json 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: cannot use the Vulkan profile none.json: No such file
// RUN: not spirvane compile small.mlir --target /dev/zero 2>&1 | FileCheck %s --check-prefix=ENDLESS
// ENDLESS: it is larger than the limit of 16 MiB

// A version states no limits, and a profile states all, even those that equal MLIR's defaults.
// RUN: spirvane compile large.mlir --target vulkan1.3 -o out
// RUN: not spirvane compile large.mlir --target gpu.json -o out 2>&1 | FileCheck large.mlir
// RUN: sed 's/"maxComputeWorkGroupInvocations": 1024/"maxComputeWorkGroupInvocations": 128/' gpu.json > least.json
// RUN: not spirvane compile small.mlir --target least.json -o out 2>&1 | FileCheck small.mlir

// Each stated limit may be met exactly.
// RUN: spirvane compile exact.mlir -o out
// RUN: sed 's/subgroup_size = 16>/subgroup_size = 8>/' exact.mlir | not spirvane compile - -o out 2>&1 | FileCheck %s --check-prefix=NARROW
// NARROW: error: this kernel requires subgroups of 8, and the target's have at least 16
// RUN: sed 's/subgroup_size = 16>/subgroup_size = 24>/' exact.mlir | not spirvane compile - -o out 2>&1 | FileCheck %s --check-prefix=ODD
// ODD: error: this kernel requires subgroups of 24, and Vulkan allows only a power of two

//--- small.mlir
gpu.module @kernels {
  // CHECK: small.mlir:[[@LINE+1]]:3: error: this kernel has 256 invocations in a workgroup, and the target allows 128
  gpu.func @main(%m: memref<i32>) kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %x = arith.constant 1 : i32
    memref.store %x, %m[] : memref<i32>
    gpu.return
  }
}

//--- large.mlir
// CHECK: error: this kernel has 2048 invocations along y, and the target allows 1024
// CHECK: error: this kernel has 4096 invocations in a workgroup, and the target allows 1024
// CHECK: error: this kernel has 32772 bytes of shared memory, and the target allows 32768
// CHECK: error: this kernel has 32 invocations in a subgroup, and the target allows 8
gpu.module @kernels {
  gpu.func @main(%m: memref<f32>) workgroup(%tile: memref<8193xf32, #gpu.address_space<workgroup>>) kernel
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [2, 2048, 1], subgroup_size = 32>} {
    %i = gpu.thread_id y
    %x = memref.load %tile[%i] : memref<8193xf32, #gpu.address_space<workgroup>>
    memref.store %x, %m[] : memref<f32>
    gpu.return
  }
}

//--- exact.mlir
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<
    max_compute_shared_memory_size = 256, max_compute_workgroup_invocations = 64,
    max_compute_workgroup_size = [32, 2, 1], min_subgroup_size = 16, max_subgroup_size = 64>>] {
  gpu.func @main(%m: memref<f32>) workgroup(%tile: memref<64xf32, #gpu.address_space<workgroup>>) kernel
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [32, 2, 1], subgroup_size = 16>} {
    %i = gpu.thread_id x
    %x = memref.load %tile[%i] : memref<64xf32, #gpu.address_space<workgroup>>
    memref.store %x, %m[] : memref<f32>
    gpu.return
  }
}
