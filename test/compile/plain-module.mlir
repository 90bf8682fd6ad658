// Outside a kernel, a memref parameter becomes a pointer, and its dynamic shape further parameters.
// RUN: mlir-opt %s --pass-pipeline='builtin.module(spirvane-lower-memref)' | FileCheck %s --implicit-check-not=memref --implicit-check-not=unrealized

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  // CHECK: func.func @f(%arg0: !spirv.ptr<!spirv.struct<(!spirv.rtarray<vector<3xf32>, stride=16> [0])>, StorageBuffer>, %arg1: index, %arg2: i32, %arg3: i32)
  // CHECK: cf.br ^bb1(%{{.*}} : !spirv.array<4 x i32>)
  func.func @f(%m: memref<?x?xvector<3xf32>>, %i: index) -> vector<3xf32> {
    cf.br ^next(%m : memref<?x?xvector<3xf32>>)
  ^next(%same: memref<?x?xvector<3xf32>>):
    %0 = memref.load %same[%i, %i] : memref<?x?xvector<3xf32>>
    return %0 : vector<3xf32>
  }

  // A callee is handed its caller's pointer.
  // CHECK: func.func private @inner(%arg0: i32, %arg1: !spirv.ptr<
  // CHECK: spirv.AccessChain %arg1
  // CHECK: call @inner(%{{.*}}, %arg0)
  func.func private @inner(%m: memref<4xi8>) {
    %c0 = arith.constant 0 : index
    %x = arith.constant 1 : i8
    memref.alloca_scope {
      memref.store %x, %m[%c0] : memref<4xi8>
    }
    return
  }
  // Invocations may talk through a buffer that is both written and read.
  // CHECK: spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|UniformMemory|WorkgroupMemory>
  func.func @outer(%m: memref<4xi8>) {
    call @inner(%m) : (memref<4xi8>) -> ()
    gpu.barrier
    return
  }
}
