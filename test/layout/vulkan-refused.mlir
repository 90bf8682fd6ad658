// spirvane-decorate-layout refuses a buffer that cannot follow Vulkan's rules, and says why.
// RUN: mlir-opt %s --pass-pipeline='builtin.module(spirvane-decorate-layout)' --verify-diagnostics
// RUN: not mlir-opt /dev/null --pass-pipeline='builtin.module(spirvane-decorate-layout{rules=packed})' 2>&1 | FileCheck %s
// CHECK: rules must be vulkan, std140, std430 or scalar, not 'packed'

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: member 1.0: a boolean has no size in a buffer; store it as an integer}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(f32, !spirv.struct<(vector<2xi1>)>)>, StorageBuffer>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: member 1: it follows a runtime array, which must come last}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32>, f32)>, StorageBuffer>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: member 0: it follows a runtime array}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(f32 [16], !spirv.rtarray<f32> [0])>, StorageBuffer>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: member 0: only the outermost struct can end in a runtime array}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(!spirv.struct<(!spirv.rtarray<f32>)>)>, StorageBuffer>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: member 1: a runtime array cannot be in PushConstant}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(f32, !spirv.rtarray<f32>)>, PushConstant>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: member 1: its offset is 12, and must be at least 16, or it overlaps member 0}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(vector<4xf32> [0], f32 [12])>, StorageBuffer>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: member 1: its offset is 8, and std430 needs a multiple of 16}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(f32 [0], vector<4xf32> [8])>, StorageBuffer>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: member 0: its stride is 4, and std140 needs a multiple of 16}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(!spirv.array<2 x f32, stride=4>)>, Uniform>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: member 0: its stride is 8, and must be at least 16}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(!spirv.array<2 x vector<4xf32>, stride=8>)>, StorageBuffer>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: member 0: its matrix stride is 12, and std430 needs a multiple of 16}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(!spirv.matrix<2 x vector<3xf32>> [MatrixStride=12])>, StorageBuffer>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: member 0: its size of 4294967296 bytes does not fit in 32 bits}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(!spirv.array<1073741824 x f32>)>, StorageBuffer>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: its size of 4294967296 bytes does not fit in 32 bits}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(f32 [4294967292])>, StorageBuffer>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: member 1.1: a boolean}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(i32, !spirv.ptr<!spirv.struct<(f32, i1)>, PhysicalStorageBuffer>)>, PushConstant>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: member 0.1: the struct 'A' contains itself}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(!spirv.struct<A, (f32, !spirv.struct<A>)>)>, StorageBuffer>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{cannot lay out @b: member 0: it has 8 lanes}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(vector<8xf32>)>, StorageBuffer>
}

spirv.module Logical GLSL450 {
  // expected-error @+1 {{member 0: a matrix has its stride only as a struct's member}}
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(!spirv.ptr<!spirv.matrix<2 x vector<2xf32>>, PhysicalStorageBuffer>)>, Uniform>
}

spirv.module PhysicalStorageBuffer64 GLSL450 {
  spirv.func @f(%address: i64) "None" {
    // expected-error @+1 {{cannot lay out a type of 'spirv.ConvertUToPtr': a boolean has no size}}
    %p = spirv.ConvertUToPtr %address : i64 to !spirv.ptr<i1, PhysicalStorageBuffer>
    spirv.Return
  }
}

spirv.module Logical GLSL450 {
  spirv.SpecConstant @one = 1.0 : f32
  // expected-error @+1 {{a buffer that must be wrapped in a Block cannot have or be an initializer}}
  spirv.GlobalVariable @b initializer(@one) : !spirv.ptr<f32, StorageBuffer>
}
