// The binary declares what its ops need, and the reflection asks the device for all of that.
// REQUIRES: spirv-tools, host-opt
// RUN: rm -rf %t && split-file %s %t
// DEFINE: %{name} =
// DEFINE: %{compile} = spirvane compile %t/%{name}.mlir -o %t/out.spv --reflect - 2>&1
// DEFINE: %{valid} = %{compile} | %python -m json.tool --compact | FileCheck %t/%{name}.mlir \
// DEFINE:   && spirv-val --target-env vulkan1.3 %t/out.spv
// DEFINE: %{refused} = not %{compile} | FileCheck %t/%{name}.mlir
// REDEFINE: %{name} = hints
// RUN: %{valid}
// REDEFINE: %{name} = unused-addresses
// RUN: %{valid}
// REDEFINE: %{name} = packed-dot
// RUN: %{valid}
// REDEFINE: %{name} = rotate
// RUN: %{valid}
// REDEFINE: %{name} = narrow-subgroup
// RUN: %{valid}
// REDEFINE: %{name} = stored-only
// RUN: %{valid}
// REDEFINE: %{name} = listed-extension
// RUN: %{valid}
// REDEFINE: %{name} = later-version
// RUN: %{valid}
// REDEFINE: %{name} = whole-select
// RUN: %{valid}
// REDEFINE: %{name} = clustered
// RUN: %{valid}
// REDEFINE: %{name} = shared-atomic
// RUN: %{valid}
// REDEFINE: %{name} = float-controls
// RUN: %{valid}
// REDEFINE: %{name} = memory-model
// RUN: %{valid}
// REDEFINE: %{name} = lacking
// RUN: %{refused}
// REDEFINE: %{name} = too-early
// RUN: %{refused}
// REDEFINE: %{name} = opencl-groups
// RUN: %{refused}
// RUN: spirvane compile %t/interfaces.mlir | spirv-dis | FileCheck %t/interfaces.mlir

//--- hints.mlir
// CHECK: "spirv_version":"1.3","capabilities":["Shader"],"extensions":[]
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<i32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<i32>
    %y = arith.muli %x, %x overflow<nsw, nuw> : i32
    memref.store %y, %m[] : memref<i32>
    gpu.return
  }
}

//--- unused-addresses.mlir
// CHECK: "spirv_version":"1.3","capabilities":["Shader"],"extensions":[]
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.5, [Shader, PhysicalStorageBufferAddresses], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<f32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<f32>
    %y = arith.addf %x, %x fastmath<fast> : f32
    memref.store %y, %m[] : memref<f32>
    gpu.return
  }
}

//--- packed-dot.mlir
// CHECK: "DotProductInput4x8BitPacked"{{.*}}"device_features":["shaderIntegerDotProduct"]
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.6, [Shader, DotProduct, DotProductInput4x8BitPacked], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<i32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<i32>
    %y = spirv.SDot %x, %x, <PackedVectorFormat4x8Bit> : i32 -> i32
    memref.store %y, %m[] : memref<i32>
    gpu.return
  }
}

//--- rotate.mlir
// CHECK: "device_extensions":["VK_KHR_shader_subgroup_rotate"],"device_features":["shaderSubgroupRotate"]
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, GroupNonUniformRotateKHR], [SPV_KHR_subgroup_rotate]>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<f32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<f32>
    %one = spirv.Constant 1 : i32
    %y = spirv.GroupNonUniformRotateKHR <Subgroup> %x, %one : f32, i32 -> f32
    memref.store %y, %m[] : memref<f32>
    gpu.return
  }
}

//--- narrow-subgroup.mlir
// CHECK: "device_features":["shaderFloat16","shaderSubgroupExtendedTypes"]
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Float16, GroupNonUniformArithmetic], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<f16>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<f16>
    %y = spirv.GroupNonUniformFAdd <Subgroup> <Reduce> %x : f16 -> f16
    memref.store %y, %m[] : memref<f16>
    gpu.return
  }
}

//--- opencl-groups.mlir
// CHECK: error: cannot {{.*}} 'spirv.GroupFAdd': it needs the capability Groups, which Vulkan lacks
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, GroupNonUniformArithmetic, Groups], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<f32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<f32>
    %y = spirv.GroupFAdd <Subgroup> <Reduce> %x : f32
    memref.store %y, %m[] : memref<f32>
    gpu.return
  }
}

//--- stored-only.mlir
// A wide load makes vectors of the halves, so even to move one needs Float16, at every level.
// CHECK: "capabilities":["Shader","Float16","StorageBuffer16BitAccess"]
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Float16, StorageBuffer16BitAccess], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<f16>, %n: memref<f32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<f16>
    %y = spirv.FConvert %x : f16 to f32
    memref.store %y, %n[] : memref<f32>
    gpu.return
  }
}

//--- listed-extension.mlir
// CHECK: "spirv_version":"1.3",{{.*}}"extensions":["SPV_KHR_8bit_storage"],"vulkan_version":"1.1","device_extensions":["VK_KHR_8bit_storage",
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.6, [Shader, Int8, StorageBuffer8BitAccess], [SPV_KHR_8bit_storage]>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<i8>, %n: memref<i8>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<i8>
    memref.store %x, %n[] : memref<i8>
    gpu.return
  }
}

//--- later-version.mlir
// CHECK: "spirv_version":"1.5",{{.*}}"extensions":[],"vulkan_version":"1.2","device_extensions":[]
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.6, [Shader, Int8, StorageBuffer8BitAccess], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<i8>, %n: memref<i8>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<i8>
    memref.store %x, %n[] : memref<i8>
    gpu.return
  }
}

//--- whole-select.mlir
// CHECK: "spirv_version":"1.4"
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.6, [Shader], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<vector<2xf32>>, %b: memref<i1>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c = memref.load %b[] : memref<i1>
    %x = memref.load %m[] : memref<vector<2xf32>>
    %z = spirv.FNegate %x : vector<2xf32>
    %y = spirv.Select %c, %x, %z : i1, vector<2xf32>
    memref.store %y, %m[] : memref<vector<2xf32>>
    gpu.return
  }
}

//--- clustered.mlir
// CHECK: "capabilities":["Shader","GroupNonUniformClustered"]
// CHECK-SAME: "subgroup_operations":["VK_SUBGROUP_FEATURE_BASIC_BIT","VK_SUBGROUP_FEATURE_CLUSTERED_BIT"]
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, GroupNonUniformArithmetic, GroupNonUniformClustered], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<i32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<i32>
    %four = spirv.Constant 4 : i32
    %y = spirv.GroupNonUniformIAdd <Subgroup> <ClusteredReduce> %x cluster_size(%four) : i32, i32 -> i32
    memref.store %y, %m[] : memref<i32>
    gpu.return
  }
}

//--- shared-atomic.mlir
// CHECK: "device_features":["shaderInt64","shaderSharedInt64Atomics"]
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.5, [Shader, Int64Atomics], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<i64>) workgroup(%w: memref<i64, #gpu.address_space<workgroup>>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<i64>
    %y = memref.atomic_rmw addi %x, %w[] : (i64, memref<i64, #gpu.address_space<workgroup>>) -> i64
    memref.store %y, %m[] : memref<i64>
    gpu.return
  }
}

//--- float-controls.mlir
// CHECK: "device_extensions":[{{.*}}"VK_KHR_shader_float_controls"]
// CHECK-SAME: "device_properties":[{{.*}}"shaderRoundingModeRTEFloat16"
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Float16, StorageBuffer16BitAccess, RoundingModeRTE], [SPV_KHR_float_controls]>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<f32>, %n: memref<f16>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<f32>
    %y = arith.truncf %x : f32 to f16
    memref.store %y, %n[] : memref<f16>
    gpu.return
  }
}

//--- memory-model.mlir
// CHECK: "device_features":["vulkanMemoryModel"]
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.5, [Shader, VulkanMemoryModel], []>, #spirv.resource_limits<>>] {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    spirv.MemoryBarrier <QueueFamily>, <AcquireRelease|UniformMemory>
    gpu.return
  }
}

//--- lacking.mlir
// Each op is named, with a feature only where there is one.
// CHECK: error: cannot {{.*}} 'spirv.GroupNonUniformIAdd': it needs the capability GroupNonUniformArithmetic; add +subgroups to --target
// CHECK: error: cannot {{.*}} 'spirv.GroupNonUniformSMax': it needs the capability GroupNonUniformArithmetic
// CHECK: error: cannot {{.*}} 'spirv.SDot': it needs the capability DotProduct; add +dot-product
// CHECK: error: cannot {{.*}} 'spirv.KHR.SubgroupBallot': it needs the capability SubgroupBallotKHR; list it in the spirv.target_env
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<i32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<i32>
    %a = spirv.GroupNonUniformIAdd <Subgroup> <Reduce> %x : i32 -> i32
    %b = spirv.GroupNonUniformSMax <Subgroup> <Reduce> %a : i32 -> i32
    %c = spirv.SDot %b, %b, <PackedVectorFormat4x8Bit> : i32 -> i32
    %d = spirv.IEqual %c, %x : i32
    %e = spirv.KHR.SubgroupBallot %d : vector<4xi32>
    %y = spirv.CompositeExtract %e[0 : i32] : vector<4xi32>
    memref.store %y, %m[] : memref<i32>
    gpu.return
  }
}

//--- too-early.mlir
// CHECK: error: cannot {{.*}} 'spirv.GroupNonUniformIAdd': it needs SPIR-V 1.3; give the target that version
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.0, [Shader, GroupNonUniformArithmetic], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<i32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<i32>
    %y = spirv.GroupNonUniformIAdd <Subgroup> <Reduce> %x : i32 -> i32
    memref.store %y, %m[] : memref<i32>
    gpu.return
  }
}

//--- interfaces.mlir
// From SPIR-V 1.4 an entry point lists each variable that it reaches, and no other.
// CHECK: OpEntryPoint GLCompute %caller "caller" {{%[^ ]+ %[^ ]+$}}
// CHECK: OpEntryPoint GLCompute %idle "idle"{{$}}
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.5, [Shader, Int8, StorageBuffer8BitAccess], []>, #spirv.resource_limits<>>] {
  func.func @helper(%m: memref<32xi8>) {
    %i = gpu.thread_id x
    %x = arith.constant 1 : i8
    memref.store %x, %m[%i] : memref<32xi8>
    return
  }
  gpu.func @caller(%m: memref<32xi8>, %unused: memref<f32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    func.call @helper(%m) : (memref<32xi8>) -> ()
    gpu.return
  }
  gpu.func @idle() kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    gpu.return
  }
}
