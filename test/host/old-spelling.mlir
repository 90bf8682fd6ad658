// `spirvane opt` reads access chains with no result type, and keeps line numbers.
// REQUIRES: host-opt
// RUN: mlir-opt %s --split-input-file --verify-diagnostics | FileCheck %s
// RUN: sed 's/$/\r/' %s | mlir-opt --split-input-file --verify-diagnostics | FileCheck %s

!scalar = f16
!row = !spirv.array<4xvector<2x!scalar>>
!table = !spirv.struct<(i32 [0], !spirv.rtarray<!row> [8], !spirv.matrix<2 x vector<3xf32>> [16])>
!list = !spirv.struct<node, (i32, !spirv.ptr<!spirv.struct<node>, PhysicalStorageBuffer>)>

func.func @f(%table: !spirv.ptr<!table, Uniform>, %list: !spirv.ptr<!list, Function>,
             %tile: !spirv.ptr<!spirv.coopmatrix<8x8xf32, Subgroup, MatrixA>, Function>, %i: i64) {
  %one = spirv.Constant 1 : i32
  %two = "spirv.Constant"() <{value = 2 : i32}> : () -> i32
  // CHECK: -> !spirv.ptr<!spirv.array<4 x vector<2xf16>>, Uniform>
  %0 = spirv.AccessChain %table[%one, %i] : !spirv.ptr<!table, Uniform>, i32, i64
  // CHECK: -> !spirv.ptr<f16, Uniform>
  %1 = spirv.AccessChain %0[%i, %i] // größe
    : !spirv.ptr<!row, Uniform>,
      i64, i64 loc("here")
  // CHECK: -> !spirv.ptr<vector<3xf32>, Uniform>
  %2 = spirv.AccessChain %table[%two, %i] : !spirv.ptr<!table, Uniform>, i32, i64
  // CHECK: -> !spirv.ptr<!spirv.ptr<!spirv.struct<node, (i32, !spirv.ptr<!spirv.struct<node>, PhysicalStorageBuffer>)>, PhysicalStorageBuffer>, Function>
  %3 = spirv.AccessChain %list[%one]
    : !spirv.ptr<!spirv.struct<node, (i32, !spirv.ptr<!spirv.struct<node>, PhysicalStorageBuffer>)>, Function>, i32
  // CHECK: -> !spirv.ptr<f32, Function>
  %4 = spirv.AccessChain %tile[%i] : !spirv.ptr<!spirv.coopmatrix<8x8xf32, Subgroup, MatrixA>, Function>, i64
  // CHECK: spirv.PtrAccessChain {{.*}} -> !spirv.ptr<!spirv.array<4 x vector<2xf16>>, Uniform>
  %5 = spirv.PtrAccessChain %0[%i] : !spirv.ptr<!row, Uniform>, i64
  return
}

// -----

func.func @unknown_member(%p: !spirv.ptr<!spirv.struct<(f32)>, Function>, %one: i32) {
  // expected-error @below {{index must be an integer spirv.Constant to access element of spirv.struct}}
  %0 = spirv.AccessChain %p[%one] : !spirv.ptr<!spirv.struct<(f32)>, Function>, i32
  return
}

// -----

#one = 1 : i32
!column = vector<3xf32>
!image = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, R32f>
!mixed = !spirv.struct<(!spirv.sampled_image<!image>, !spirv.matrix<4 x !column>)>
func.func @aliases_inside(%p: !spirv.ptr<!mixed, Function>, %i: i32) {
  %one = spirv.Constant #one
  // CHECK: -> !spirv.ptr<f32, Function>
  %0 = spirv.AccessChain %p[%one, %i, %i] : !spirv.ptr<!mixed, Function>, i32, i32, i32
  return
}
