// The drop-in pass refuses what it cannot lay out, and says why.
// RUN: mlir-opt --split-input-file --verify-diagnostics -decorate-spirv-composite-type-layout %s

spirv.module Logical GLSL450 {
  // expected-error @below {{failed to decorate @data: member 1: it follows a runtime array}}
  // expected-error @below {{failed to legalize operation 'spirv.GlobalVariable'}}
  spirv.GlobalVariable @data : !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32>, i32)>, StorageBuffer>
}
spirv.module Logical GLSL450 {
  // expected-error @below {{member 1: its offset of 4294967300 bytes does not fit in 32 bits}}
  // expected-error @below {{failed to legalize}}
  spirv.GlobalVariable @data : !spirv.ptr<!spirv.struct<(!spirv.array<1073741825 x f32>, i32)>, Uniform>
}
spirv.module Logical GLSL450 {
  // expected-error @below {{has no size in a buffer}}
  // expected-error @below {{failed to legalize}}
  spirv.GlobalVariable @data : !spirv.ptr<!spirv.struct<(!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, R32f>)>, Uniform>
}

// -----

!array = !spirv.ptr<!spirv.array<4 x f32>, StorageBuffer>
!block = !spirv.ptr<!spirv.struct<(!spirv.array<4 x f32>)>, StorageBuffer>
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @block : !block
  spirv.GlobalVariable @bare : !array
  spirv.func @main(%c: i1) "None" {
    %zero = spirv.Constant 0 : i32
    %block = spirv.mlir.addressof @block : !block
    %a = spirv.AccessChain %block[%zero] : !block, i32 -> !array
    %b = spirv.mlir.addressof @bare : !array
    // expected-error @below {{it is shared with a pointer to another layout}}
    %either = spirv.Select %c, %a, %b : i1, !array
    spirv.Return
  }
}
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @block : !block
  spirv.func @main() "None" {
    %block = spirv.mlir.addressof @block : !block
    // expected-error @below {{'spirv.CompositeConstruct' op cannot take a pointer into a laid-out buffer}}
    %wrapped = spirv.CompositeConstruct %block : (!block) -> !spirv.struct<(!block)>
    spirv.Return
  }
}

// -----

!large = !spirv.struct<(!spirv.array<100000 x f32>)>
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @data : !spirv.ptr<!large, StorageBuffer>
  spirv.func @main(%local: !spirv.ptr<!large, Function>) "None" {
    %data = spirv.mlir.addressof @data : !spirv.ptr<!large, StorageBuffer>
    // expected-error @below {{would copy more than the limit of 65532 members}}
    spirv.CopyMemory "StorageBuffer" %data, "Function" %local : !large
    spirv.Return
  }
}
