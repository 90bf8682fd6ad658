// The drop-in pass gives a buffer whatever it cannot be valid without, and moves no byte that upstream places.
// RUN: mlir-opt -decorate-spirv-composite-type-layout %s -o %t && FileCheck %s < %t
// RUN: mlir-opt -decorate-spirv-composite-type-layout %t | diff %t -
// REQUIRES: spirv-tools
// RUN: mlir-translate --serialize-spirv %t | spirv-val --target-env vulkan1.2 -

!item = !spirv.struct<(f32, vector<4xf32>)>
!far = !spirv.ptr<!item, PhysicalStorageBuffer>
!root = !spirv.ptr<!spirv.struct<(i32, !far)>, StorageBuffer>
!node = !spirv.struct<node, (i32, !spirv.ptr<!spirv.struct<node>, PhysicalStorageBuffer>)>
spirv.module PhysicalStorageBuffer64 GLSL450 requires #spirv.vce<v1.5, [Shader, Int64, PhysicalStorageBufferAddresses], []> {
  // CHECK: @matrices {{.*}}(f32 [0], !spirv.matrix<3 x vector<3xf32>> [16, ColMajor, MatrixStride=16], !spirv.array<2 x !spirv.matrix<4 x vector<2xf32>>, stride=32> [64, RowMajor, MatrixStride=16], f32 [128])
  spirv.GlobalVariable @matrices bind(0, 0) : !spirv.ptr<!spirv.struct<(f32, !spirv.matrix<3 x vector<3xf32>>, !spirv.array<2 x !spirv.matrix<4 x vector<2xf32>>> [RowMajor], f32)>, StorageBuffer>
  // CHECK: @root {{.*}}(i32 [0], !spirv.ptr<[[ITEM:!spirv.struct<\(f32 \[0\], vector<4xf32> \[16\]\)>]], PhysicalStorageBuffer> [8])
  spirv.GlobalVariable @root bind(0, 1) : !root
  // CHECK: @partial {{.*}}(!spirv.array<4 x f32, stride=4> [32], !spirv.struct<(i32 [0], i32 [4])> [64])
  spirv.GlobalVariable @partial bind(0, 2) : !spirv.ptr<!spirv.struct<(!spirv.array<4 x f32> [32], !spirv.struct<(i32, i32)> [64])>, StorageBuffer>
  // CHECK: @descriptors {{.*}}!spirv.array<2 x !spirv.struct<(i32 [0], f32 [4]), Block>>, Uniform>
  spirv.GlobalVariable @descriptors bind(0, 3) : !spirv.ptr<!spirv.array<2 x !spirv.struct<(i32, f32)>>, Uniform>
  // CHECK: @list {{.*}}struct<node_laid_out, (i32 [0], !spirv.ptr<!spirv.struct<node_laid_out>, PhysicalStorageBuffer> [8])>
  spirv.GlobalVariable @list : !spirv.ptr<!spirv.struct<(!spirv.ptr<!node, PhysicalStorageBuffer> [0])>, PushConstant>
  spirv.func @main() "None" {
    %c1 = spirv.Constant 1 : i32
    %b = spirv.mlir.addressof @root : !root
    %p = spirv.AccessChain %b[%c1] : !root, i32 -> !spirv.ptr<!far, StorageBuffer>
    // CHECK: spirv.Load "StorageBuffer" {{.*}} : !spirv.ptr<[[ITEM]], PhysicalStorageBuffer>
    %q = spirv.Load "StorageBuffer" %p : !far
    %whole = spirv.Load "PhysicalStorageBuffer" %q ["Aligned", 16] : !item
    %address = spirv.Constant 4096 : i64
    // CHECK: spirv.ConvertUToPtr {{.*}} to !spirv.ptr<[[ITEM]], PhysicalStorageBuffer>
    %r = spirv.ConvertUToPtr %address : i64 to !far
    spirv.Store "PhysicalStorageBuffer" %r, %whole ["Aligned", 16] : !item
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main, @root
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
