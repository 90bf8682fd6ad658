// What a user declares beside a kernel leaves the module valid, and it reads back.
// REQUIRES: host-opt, spirv-tools
// RUN: spirvane compile %s --target vulkan1.2+float-controls -o %t.spv
// RUN: spirv-val --target-env vulkan1.2 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=OpEntryPoint --implicit-check-not=RoundingMode
// RUN: spirvane compile %s --target vulkan1.2+float-controls --emit mlir | FileCheck %s --check-prefix=DIALECT

// CHECK: OpCapability RoundingModeRTE
// CHECK: OpEntryPoint GLCompute %main "main"
// CHECK: OpEntryPoint GLCompute %never "never"
// CHECK: OpExecutionMode %main RoundingModeRTE 32
// CHECK: OpExecutionMode %never RoundingModeRTE 32
// DIALECT: spirv.Unreachable

gpu.module @kernels {
  spirv.ExecutionMode @main "RoundingModeRTE", 32
  // Only a `gpu.func` is a kernel.
  spirv.func @choose(%c: vector<2xi1>, %x: vector<2xsi32>) -> vector<2xsi32> "None"
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [2, 1, 1]>} {
    %one = spirv.Constant dense<1> : vector<2xsi32>
    %y = arith.select %c, %x, %one : vector<2xi1>, vector<2xsi32>
    spirv.ReturnValue %y : vector<2xsi32>
  }
  // `index` is a note of the user's, though a decoration has that name too.
  gpu.func @main(%m: memref<f32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>, index = 1 : i32} {
    %x = memref.load %m[] : memref<f32>
    %y = arith.addf %x, %x : f32
    memref.store %y, %m[] : memref<f32>
    %c = arith.constant dense<[true, false]> : vector<2xi1>
    %two = spirv.Constant dense<2> : vector<2xsi32>
    %z = spirv.FunctionCall @choose(%c, %two) : (vector<2xi1>, vector<2xsi32>) -> vector<2xsi32>
    gpu.return
  }
  gpu.func @never() kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    ub.unreachable
  }
}
