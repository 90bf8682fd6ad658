// Packed stores and copies work in a function's own memory too.
// REQUIRES: lavapipe, spirv-tools
// RUN: mlir-opt %s -convert-memref-to-spirv -convert-arith-to-spirv -reconcile-unrealized-casts -cse \
// RUN:   | run-shader 1 h:0x1234,-2,0x0567,0 h:0,0,0,0 \
// RUN:   | FileCheck %s --match-full-lines
// CHECK: 1: 1383 -2 4660 0

#buffer = #spirv.storage_class<StorageBuffer>
!in = memref<4xi16, #buffer>
!in_pointer = !spirv.ptr<!spirv.struct<(!spirv.array<2 x i32, stride=4> [0])>, StorageBuffer>
!out = memref<4xi16, #buffer>
!out_pointer = !spirv.ptr<!spirv.struct<(!spirv.array<2 x i32, stride=4> [0])>, StorageBuffer>

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, api=Vulkan, #spirv.resource_limits<>>} {
  spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @in bind(0, 0) : !in_pointer
  spirv.GlobalVariable @out bind(0, 1) : !out_pointer
  spirv.func @main() "None" {
    %id = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
    %xyz = spirv.Load "Input" %id : vector<3xi32>
    %x = spirv.CompositeExtract %xyz[0 : i32] : vector<3xi32>
    %i = builtin.unrealized_conversion_cast %x : i32 to index
    %in_pointer = spirv.mlir.addressof @in : !in_pointer
    %in = builtin.unrealized_conversion_cast %in_pointer : !in_pointer to !in
    %out_pointer = spirv.mlir.addressof @out : !out_pointer
    %out = builtin.unrealized_conversion_cast %out_pointer : !out_pointer to !out

    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %a = memref.alloca() : memref<3xi16, #spirv.storage_class<Function>>
    %b = memref.alloca() : memref<3xi16, #spirv.storage_class<Function>>
    %in0 = memref.load %in[%c0] : !in
    memref.store %in0, %a[%c2] : memref<3xi16, #spirv.storage_class<Function>>
    %in1 = memref.load %in[%c1] : !in
    memref.store %in1, %a[%c1] : memref<3xi16, #spirv.storage_class<Function>>
    %in2 = memref.load %in[%c2] : !in
    memref.store %in2, %a[%c0] : memref<3xi16, #spirv.storage_class<Function>>
    memref.copy %a, %b : memref<3xi16, #spirv.storage_class<Function>> to memref<3xi16, #spirv.storage_class<Function>>
    %out0 = memref.load %b[%c0] : memref<3xi16, #spirv.storage_class<Function>>
    memref.store %out0, %out[%c0] : !out
    %out1 = memref.load %b[%c1] : memref<3xi16, #spirv.storage_class<Function>>
    memref.store %out1, %out[%c1] : !out
    %out2 = memref.load %b[%c2] : memref<3xi16, #spirv.storage_class<Function>>
    memref.store %out2, %out[%c2] : !out
    spirv.Return
  }
}
