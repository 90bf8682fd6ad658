// Each gpu.module becomes a gpu.binary with its reflection, and the host code stays as it is.
// RUN: mlir-opt %s --pass-pipeline='builtin.module(spirvane-module-to-binary)' | stock-mlir-opt | FileCheck %s --check-prefixes=CHECK,BUFFER
// RUN: mlir-opt %s --pass-pipeline='builtin.module(spirvane-module-to-binary{push-scalars target=vulkan1.2})' | FileCheck %s --check-prefixes=CHECK,PUSHED

module attributes {gpu.container_module} {
  // CHECK: func.func @main
  // CHECK: gpu.launch_func @kernels::@fill
  func.func @main(%m: memref<?xf32>, %x: f32, %n: index) {
    gpu.launch_func @kernels::@fill blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%m : memref<?xf32>, %x : f32)
    return
  }
  // CHECK: gpu.binary @kernels [#gpu.object<#spirv.target_env<#spirv.vce<
  // BUFFER-SAME: v1.3
  // PUSHED-SAME: v1.5
  // CHECK-SAME: properties = {spirvane.reflection = "{\22version\22:1,{{.*}}\22name\22:\22fill\22
  // BUFFER-SAME: \22argument\22:1,\22set\22:0,\22binding\22:1,
  // PUSHED-SAME: \22push_constants\22:{\22size\22:8,\22arguments\22:[{\22argument\22:1,\22offset\22:0,
  // CHECK-SAME: "\03\02#\07
  gpu.module @kernels {
    gpu.func @fill(%m: memref<?xf32>, %x: f32) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
      %i = gpu.global_id x
      memref.store %x, %m[%i] : memref<?xf32>
      gpu.return
    }
  }
  // CHECK: gpu.module @other
  gpu.module @other [#nvvm.target] {
    gpu.func @nothing() kernel {
      gpu.return
    }
  }
}
