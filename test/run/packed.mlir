// Packed loads sign-extend, and packed stores leave their neighbours alone.
// The i4 memref has a stride and an offset, which upstream leaves out of its length.
// REQUIRES: lavapipe, spirv-tools
// RUN: mlir-opt %s -convert-memref-to-spirv -convert-arith-to-spirv -reconcile-unrealized-casts -cse \
// RUN:   | run-shader 6 b:1,-2,3,-128,127,-6,9,9 i:0,0,0,0,0,0 B:0xaa,0xaa,0xaa,0xaa,0xaa,0xaa,0xaa,0xaa \
// RUN:   | FileCheck %s --match-full-lines
// CHECK: 1: 1 -2 3 -128 127 -6
// CHECK: 2: 0xaa 0x1a 0xea 0x3a 0x0a 0xfa 0xaa 0xaa

#buffer = #spirv.storage_class<StorageBuffer>
!bytes = memref<8xi8, #buffer>
!bytes_pointer = !spirv.ptr<!spirv.struct<(!spirv.array<2 x i32, stride=4> [0])>, StorageBuffer>
!words = memref<6xi32, #buffer>
!words_pointer = !spirv.ptr<!spirv.struct<(!spirv.array<6 x i32, stride=4> [0])>, StorageBuffer>
!nibbles = memref<6xi4, strided<[2], offset: 3>, #buffer>
!nibbles_pointer = !spirv.ptr<!spirv.struct<(!spirv.array<2 x i32, stride=4> [0])>, StorageBuffer>

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, api=Vulkan, #spirv.resource_limits<>>} {
  spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @bytes bind(0, 0) : !bytes_pointer
  spirv.GlobalVariable @words bind(0, 1) : !words_pointer
  spirv.GlobalVariable @nibbles bind(0, 2) : !nibbles_pointer
  spirv.func @main() "None" {
    %id = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
    %xyz = spirv.Load "Input" %id : vector<3xi32>
    %x = spirv.CompositeExtract %xyz[0 : i32] : vector<3xi32>
    %i = builtin.unrealized_conversion_cast %x : i32 to index
    %bytes_pointer = spirv.mlir.addressof @bytes : !bytes_pointer
    %bytes = builtin.unrealized_conversion_cast %bytes_pointer : !bytes_pointer to !bytes
    %words_pointer = spirv.mlir.addressof @words : !words_pointer
    %words = builtin.unrealized_conversion_cast %words_pointer : !words_pointer to !words
    %nibbles_pointer = spirv.mlir.addressof @nibbles : !nibbles_pointer
    %nibbles = builtin.unrealized_conversion_cast %nibbles_pointer : !nibbles_pointer to !nibbles

    %byte = memref.load %bytes[%i] : !bytes
    %word = builtin.unrealized_conversion_cast %byte : i8 to i32
    memref.store %word, %words[%i] : !words
    %nibble = builtin.unrealized_conversion_cast %word : i32 to i4
    memref.store %nibble, %nibbles[%i] : !nibbles
    spirv.Return
  }
}
