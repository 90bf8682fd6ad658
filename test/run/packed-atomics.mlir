// A bitwise atomic on a packed byte changes that byte alone, and returns its old value.
// REQUIRES: lavapipe, spirv-tools
// RUN: mlir-opt %s -convert-memref-to-spirv -convert-arith-to-spirv -reconcile-unrealized-casts -cse \
// RUN:   | run-shader 3 B:0x0f,0xf0,0x81,0x55,0x0f,0xf0,0x81,0x55,0x0f,0xf0,0x81,0x55 i:0,0,0 \
// RUN:   | FileCheck %s --match-full-lines
// CHECK: 0: 0x3f 0xfc 0xbd 0x55 0x0c 0x30 0x00 0x55 0x33 0xcc 0xbd 0x55
// CHECK: 1: 15 -16 -127

#buffer = #spirv.storage_class<StorageBuffer>
!bytes = memref<3x4xi8, #buffer>
!bytes_pointer = !spirv.ptr<!spirv.struct<(!spirv.array<3 x i32, stride=4> [0])>, StorageBuffer>
!old = memref<3xi32, #buffer>
!old_pointer = !spirv.ptr<!spirv.struct<(!spirv.array<3 x i32, stride=4> [0])>, StorageBuffer>

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, api=Vulkan, #spirv.resource_limits<>>} {
  spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @bytes bind(0, 0) : !bytes_pointer
  spirv.GlobalVariable @old bind(0, 1) : !old_pointer
  spirv.func @main() "None" {
    %id = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
    %xyz = spirv.Load "Input" %id : vector<3xi32>
    %x = spirv.CompositeExtract %xyz[0 : i32] : vector<3xi32>
    %i = builtin.unrealized_conversion_cast %x : i32 to index
    %bytes_pointer = spirv.mlir.addressof @bytes : !bytes_pointer
    %bytes = builtin.unrealized_conversion_cast %bytes_pointer : !bytes_pointer to !bytes
    %old_pointer = spirv.mlir.addressof @old : !old_pointer
    %old = builtin.unrealized_conversion_cast %old_pointer : !old_pointer to !old

    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    // The bits above the byte must not reach its neighbours.
    %dirty = spirv.Constant -196 : i32
    %operand = builtin.unrealized_conversion_cast %dirty : i32 to i8
    %0 = memref.atomic_rmw ori %operand, %bytes[%c0, %i] : (i8, !bytes) -> i8
    %1 = memref.atomic_rmw andi %operand, %bytes[%c1, %i] : (i8, !bytes) -> i8
    %2 = memref.atomic_rmw xori %operand, %bytes[%c2, %i] : (i8, !bytes) -> i8
    %word = builtin.unrealized_conversion_cast %2 : i8 to i32
    memref.store %word, %old[%i] : !old
    spirv.Return
  }
}
