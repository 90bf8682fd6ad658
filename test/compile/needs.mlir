// The binary declares what its ops need, and the reflection asks the device for all of that.
// REQUIRES: spirv-tools, host-opt
// RUN: rm -rf %t && split-file %s %t
// DEFINE: %{name} =
// DEFINE: %{compile} = spirvane compile %t/%{name}.mlir -o %t/out.spv --reflect - 2>&1
// DEFINE: %{valid} = %{compile} | FileCheck %t/%{name}.mlir && spirv-val --target-env vulkan1.3 %t/out.spv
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
// REDEFINE: %{name} = opencl-groups
// RUN: %{refused}
// REDEFINE: %{name} = rounding
// RUN: %{refused}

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
    %y, %valid = gpu.rotate %x, 1, 32 : f32
    memref.store %y, %m[] : memref<f32>
    gpu.return
  }
}

//--- narrow-subgroup.mlir
// CHECK: "device_features":["shaderFloat16","shaderSubgroupExtendedTypes"]
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Float16, GroupNonUniformArithmetic], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<f16>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<f16>
    %y = gpu.subgroup_reduce add %x : (f16) -> f16
    memref.store %y, %m[] : memref<f16>
    gpu.return
  }
}

//--- opencl-groups.mlir
// CHECK: error: cannot compile 'spirv.GroupFAdd': it needs the capability Groups
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, GroupNonUniformArithmetic, Groups], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<f32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<f32>
    %y = gpu.subgroup_reduce add %x uniform : (f32) -> f32
    memref.store %y, %m[] : memref<f32>
    gpu.return
  }
}

//--- rounding.mlir
// CHECK: error: cannot lower 'arith.truncf': this target rounds only to nearest even
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<f32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = memref.load %m[] : memref<f32>
    %h = arith.truncf %x toward_zero : f32 to f16
    %y = arith.extf %h : f16 to f32
    memref.store %y, %m[] : memref<f32>
    gpu.return
  }
}
