// Accesses follow negative strides, nested subviews, and offsets at rank 0 or from a reinterpret_cast.
// REQUIRES: lavapipe, spirv-tools
// RUN: mlir-opt %s -convert-memref-to-spirv -convert-arith-to-spirv -reconcile-unrealized-casts -cse \
// RUN:   | run-shader 3 i:0,1,2,3,4,5,6,7,8,9,10,11 i:20,21,22 i:30,31,32 i:0,0,0,0,0,0,0,0,0,0,0,0 \
// RUN:   | FileCheck %s --match-full-lines
// CHECK: 3: 22 21 20 32 32 32 9 10 11 2 7 11

#buffer = #spirv.storage_class<StorageBuffer>
!grid = memref<3x4xi32, #buffer>
!grid_pointer = !spirv.ptr<!spirv.struct<(!spirv.array<12 x i32, stride=4> [0])>, StorageBuffer>
!reversed = memref<3xi32, strided<[-1], offset: 2>, #buffer>
!reversed_pointer = !spirv.ptr<!spirv.struct<(!spirv.array<3 x i32, stride=4> [0])>, StorageBuffer>
!scalar = memref<i32, strided<[], offset: 2>, #buffer>
!scalar_pointer = !spirv.ptr<!spirv.struct<(!spirv.array<3 x i32, stride=4> [0])>, StorageBuffer>
!out = memref<4x3xi32, #buffer>
!out_pointer = !spirv.ptr<!spirv.struct<(!spirv.array<12 x i32, stride=4> [0])>, StorageBuffer>

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, api=Vulkan, #spirv.resource_limits<>>} {
  spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @grid bind(0, 0) : !grid_pointer
  spirv.GlobalVariable @reversed bind(0, 1) : !reversed_pointer
  spirv.GlobalVariable @scalar bind(0, 2) : !scalar_pointer
  spirv.GlobalVariable @out bind(0, 3) : !out_pointer
  spirv.func @main() "None" {
    %id = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
    %xyz = spirv.Load "Input" %id : vector<3xi32>
    %x = spirv.CompositeExtract %xyz[0 : i32] : vector<3xi32>
    %i = builtin.unrealized_conversion_cast %x : i32 to index
    %grid_pointer = spirv.mlir.addressof @grid : !grid_pointer
    %grid = builtin.unrealized_conversion_cast %grid_pointer : !grid_pointer to !grid
    %reversed_pointer = spirv.mlir.addressof @reversed : !reversed_pointer
    %reversed = builtin.unrealized_conversion_cast %reversed_pointer : !reversed_pointer to !reversed
    %scalar_pointer = spirv.mlir.addressof @scalar : !scalar_pointer
    %scalar = builtin.unrealized_conversion_cast %scalar_pointer : !scalar_pointer to !scalar
    %out_pointer = spirv.mlir.addressof @out : !out_pointer
    %out = builtin.unrealized_conversion_cast %out_pointer : !out_pointer to !out

    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %0 = memref.load %reversed[%i] : !reversed
    memref.store %0, %out[%c0, %i] : !out
    %1 = memref.load %scalar[] : !scalar
    memref.store %1, %out[%c1, %i] : !out

    %tail = memref.reinterpret_cast %grid to offset: [9], sizes: [3], strides: [1]
      : !grid to memref<3xi32, strided<[1], offset: 9>, #buffer>
    %2 = memref.load %tail[%i] : memref<3xi32, strided<[1], offset: 9>, #buffer>
    memref.store %2, %out[%c2, %i] : !out

    // This is grid[i][min(i, 1) + 2].
    %start = arith.minui %i, %c1 : index
    %row = memref.subview %grid[%i, 0] [1, 4] [1, 1] : !grid to memref<4xi32, strided<[1], offset: ?>, #buffer>
    %pair = memref.subview %row[%start] [2] [%c2]
      : memref<4xi32, strided<[1], offset: ?>, #buffer> to memref<2xi32, strided<[?], offset: ?>, #buffer>
    %3 = memref.load %pair[%c1] : memref<2xi32, strided<[?], offset: ?>, #buffer>
    memref.store %3, %out[%c3, %i] : !out
    spirv.Return
  }
}
