// Each kind of atomic does what its name says. Invocation i applies i - 2.
// REQUIRES: lavapipe, spirv-tools
// RUN: mlir-opt %s -convert-memref-to-spirv -convert-arith-to-spirv -reconcile-unrealized-casts -cse \
// RUN:   | run-shader 4 i:10,-9,1,9,7,64,7,5 f:0.5,3 i:7,7,7,7 \
// RUN:   | FileCheck %s --match-full-lines
// CHECK: 0: 8 1 -1 -2 0 -1 0 5
// CHECK: 1: 12.5 3
// CHECK: 2: -2 -1 0 1

#buffer = #spirv.storage_class<StorageBuffer>
!ints = memref<8xi32, #buffer>
!ints_pointer = !spirv.ptr<!spirv.struct<(!spirv.array<8 x i32, stride=4> [0])>, StorageBuffer>
!floats = memref<2xf32, #buffer>
!floats_pointer = !spirv.ptr<!spirv.struct<(!spirv.array<2 x f32, stride=4> [0])>, StorageBuffer>
!swapped = memref<4xi32, #buffer>
!swapped_pointer = !spirv.ptr<!spirv.struct<(!spirv.array<4 x i32, stride=4> [0])>, StorageBuffer>

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader, AtomicFloat32AddEXT], [SPV_EXT_shader_atomic_float_add]>, api=Vulkan, #spirv.resource_limits<>>} {
  spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @ints bind(0, 0) : !ints_pointer
  spirv.GlobalVariable @floats bind(0, 1) : !floats_pointer
  spirv.GlobalVariable @swapped bind(0, 2) : !swapped_pointer
  spirv.func @main() "None" {
    %id = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
    %xyz = spirv.Load "Input" %id : vector<3xi32>
    %x = spirv.CompositeExtract %xyz[0 : i32] : vector<3xi32>
    %i = builtin.unrealized_conversion_cast %x : i32 to index
    %ints_pointer = spirv.mlir.addressof @ints : !ints_pointer
    %ints = builtin.unrealized_conversion_cast %ints_pointer : !ints_pointer to !ints
    %floats_pointer = spirv.mlir.addressof @floats : !floats_pointer
    %floats = builtin.unrealized_conversion_cast %floats_pointer : !floats_pointer to !floats
    %swapped_pointer = spirv.mlir.addressof @swapped : !swapped_pointer
    %swapped = builtin.unrealized_conversion_cast %swapped_pointer : !swapped_pointer to !swapped

    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %c5 = arith.constant 5 : index
    %c6 = arith.constant 6 : index
    %c7 = arith.constant 7 : index
    %two = arith.constant 2 : i32
    %v = arith.subi %x, %two : i32
    %0 = memref.atomic_rmw addi %v, %ints[%c0] : (i32, !ints) -> i32
    %1 = memref.atomic_rmw maxs %v, %ints[%c1] : (i32, !ints) -> i32
    %2 = memref.atomic_rmw maxu %v, %ints[%c2] : (i32, !ints) -> i32
    %3 = memref.atomic_rmw mins %v, %ints[%c3] : (i32, !ints) -> i32
    %4 = memref.atomic_rmw minu %v, %ints[%c4] : (i32, !ints) -> i32
    %5 = memref.atomic_rmw ori %v, %ints[%c5] : (i32, !ints) -> i32
    %6 = memref.atomic_rmw andi %v, %ints[%c6] : (i32, !ints) -> i32
    %7 = memref.atomic_rmw xori %v, %ints[%c7] : (i32, !ints) -> i32
    %f = memref.load %floats[%c1] : !floats
    %8 = memref.atomic_rmw addf %f, %floats[%c0] : (f32, !floats) -> f32
    %9 = memref.atomic_rmw assign %v, %swapped[%i] : (i32, !swapped) -> i32
    spirv.Return
  }
}
