// Each fast-math flag allows its own cheaper form, and a long function is written once for a type.
// REQUIRES: spirv-tools, host-opt
// RUN: spirvane compile %s --target vulkan1.2 -o %t.spv && spirv-val --target-env vulkan1.2 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=OpExecutionMode --implicit-check-not='%%spirvane_sin_32 = '

// RUN: spirvane compile %s --target vulkan1.2+float-controls+denormals | spirv-dis | FileCheck %s --check-prefix=MODES
// MODES: OpExecutionMode %main SignedZeroInfNanPreserve 32
// MODES-NEXT: OpExecutionMode %main RoundingModeRTE 32
// MODES-NEXT: OpExecutionMode %main DenormPreserve 32
// MODES-NOT: OpExecutionMode

// RUN: spirvane compile %s --target vulkan1.2+float-controls+denormals --fast-math | spirv-dis \
// RUN:   | FileCheck %s --check-prefix=FAST --implicit-check-not=NoContraction --implicit-check-not=Preserve \
// RUN:       --implicit-check-not=OpFunctionCall
// FAST: RoundingModeRTE 32

// RUN: spirvane compile %s --emit mlir | spirvane translate --no-implicit-module --serialize-spirv | spirv-val -

// CHECK: OpExecutionMode %main LocalSize
// CHECK: %spirvane_sin_32 = OpFunction
// CHECK: %main = OpFunction
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @main(%buffer: memref<2xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %x = memref.load %buffer[%c0] : memref<2xf32>
      %y = memref.load %buffer[%c1] : memref<2xf32>
      // CHECK-COUNT-2: OpFunctionCall %float %spirvane_sin_32
      %a = math.sin %x : f32
      %b = math.sin %a : f32
      // CHECK-NEXT: OpExtInst %float %{{.*}} Sin
      %c = math.sin %b fastmath<afn> : f32
      // CHECK-NEXT: OpFunctionCall %float %spirvane_fma_32
      %d = math.fma %c, %x, %y fastmath<afn,nnan> : f32
      // CHECK-NEXT: OpExtInst %float %{{.*}} Fma
      %e = math.fma %d, %x, %y fastmath<contract> : f32
      // CHECK-NEXT: OpExtInst %float %{{.*}} FMax
      %f = arith.maximumf %e, %y fastmath<nnan,nsz> : f32
      // CHECK-NEXT: OpExtInst %float %{{.*}} FMin
      %g = arith.minnumf %f, %x fastmath<nnan> : f32
      // CHECK-NEXT: OpExtInst %float %{{.*}} Exp
      %h = math.exp %g : f32
      memref.store %h, %buffer[%c0] : memref<2xf32>
      gpu.return
    }
  }
}
