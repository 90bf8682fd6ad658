// spirvane-decorate-layout lays buffers out by Vulkan's rules, and a second run changes nothing.
// RUN: mlir-opt %s --split-input-file --pass-pipeline='builtin.module(spirvane-decorate-layout)' -o %t
// RUN: sed 's/!spirv\.//g' %t | FileCheck %s
// RUN: mlir-opt %t --split-input-file --pass-pipeline='builtin.module(spirvane-decorate-layout)' | diff %t -

// CHECK-LABEL: @classes
spirv.module @classes Logical GLSL450 {
  // CHECK: @uniform {{.*}}(array<2 x f32, stride=16> [0], f32 [32]), Block>
  spirv.GlobalVariable @uniform : !spirv.ptr<!spirv.struct<(!spirv.array<2 x f32>, f32)>, Uniform>
  // CHECK: @old_storage {{.*}}(array<2 x f32, stride=4> [0], f32 [8]), BufferBlock>
  spirv.GlobalVariable @old_storage : !spirv.ptr<!spirv.struct<(!spirv.array<2 x f32>, f32), BufferBlock>, Uniform>
  // CHECK: @record {{.*}}(array<2 x f32, stride=4> [0], f32 [8, NonWritable]), Block>
  spirv.GlobalVariable @record : !spirv.ptr<!spirv.struct<(!spirv.array<2 x f32>, f32 [NonWritable])>, ShaderRecordBufferKHR>
  // CHECK: @bindless : ptr<rtarray<struct<(rtarray<f32, stride=4> [0]), Block>>, StorageBuffer>
  spirv.GlobalVariable @bindless : !spirv.ptr<!spirv.rtarray<!spirv.struct<(!spirv.rtarray<f32>)>>, StorageBuffer>
  // CHECK: @shared : ptr<struct<(array<2 x i1>)>, Workgroup>
  spirv.GlobalVariable @shared : !spirv.ptr<!spirv.struct<(!spirv.array<2 x i1, stride=4> [0])>, Workgroup>
  // CHECK: @shared_block : ptr<struct<(i8 [0], f32 [4]), Block>, Workgroup>
  spirv.GlobalVariable @shared_block : !spirv.ptr<!spirv.struct<(i8, f32), Block>, Workgroup>
  // CHECK: @feedback : ptr<struct<(f32 [12]), Block>, Output>
  spirv.GlobalVariable @feedback : !spirv.ptr<!spirv.struct<(f32 [12]), Block>, Output>
  // CHECK: @empty : ptr<struct<(struct<()> [0]), Block>, Uniform>
  spirv.GlobalVariable @empty : !spirv.ptr<!spirv.struct<()>, Uniform>
  // CHECK: @holder : ptr<ptr<array<2 x struct<(rtarray<f32, stride=4> [0]), Block>>, StorageBuffer>, Private>
  spirv.GlobalVariable @holder : !spirv.ptr<!spirv.ptr<!spirv.array<2 x !spirv.struct<(!spirv.rtarray<f32>)>>, StorageBuffer>, Private>
  // CHECK: @inner_block : ptr<struct<(struct<(f32 [0])> [0]), Block>, StorageBuffer>
  spirv.GlobalVariable @inner_block : !spirv.ptr<!spirv.struct<(!spirv.struct<(f32), Block>)>, StorageBuffer>
}

// -----

// A chain has the stride that its member's decorations led to.
// CHECK-LABEL: @matrices
!m = !spirv.array<2 x !spirv.matrix<2 x vector<3xf32>>>
!p = !spirv.ptr<!spirv.struct<(!m, !m [RowMajor], !m [MatrixStride=32])>, StorageBuffer>
spirv.module @matrices Logical GLSL450 {
  // CHECK: stride=32> [0, ColMajor, MatrixStride=16], {{.*}}stride=24> [64, RowMajor, MatrixStride=8], {{.*}}stride=64> [112, ColMajor, MatrixStride=32])
  spirv.GlobalVariable @b : !p
  spirv.func @f() "None" {
    %one = spirv.Constant 1 : i32
    %b = spirv.mlir.addressof @b : !p
    // CHECK: spirv.AccessChain {{.*}} -> ptr<array<2 x matrix<2 x vector<3xf32>>, stride=24>, StorageBuffer>
    %q = spirv.AccessChain %b[%one] : !p, i32 -> !spirv.ptr<!m, StorageBuffer>
    spirv.Return
  }
}

// -----

// Each form of a named struct has a name that nothing else has.
// CHECK-LABEL: @names
!node = !spirv.struct<N, (!spirv.array<2 x f32>, !spirv.ptr<!spirv.struct<N>, PhysicalStorageBuffer>)>
!next = !spirv.ptr<!node, PhysicalStorageBuffer>
spirv.module @names PhysicalStorageBuffer64 GLSL450 {
  // CHECK: @head : ptr<struct<N_std140_block, (array<2 x f32, stride=16> [0], ptr<struct<N_std430_2, (array<2 x f32, stride=4> [0], ptr<struct<N_std430_2>, PhysicalStorageBuffer> [8])>, PhysicalStorageBuffer> [32]), Block>, Uniform>
  spirv.GlobalVariable @head : !spirv.ptr<!node, Uniform>
  // CHECK: @other : ptr<struct<N_std430, (i1)>, Private>
  spirv.GlobalVariable @other : !spirv.ptr<!spirv.struct<N_std430, (i1)>, Private>
  // CHECK: spirv.func @step(%{{.*}}: ptr<struct<N_std430_2,
  spirv.func @step(%p: !next {spirv.decoration = #spirv.decoration<Aliased>}) -> !next "None" {
    // CHECK: spirv.Variable : ptr<struct<N_value, (array<2 x f32>, ptr<struct<N_std430_2,
    %local = spirv.Variable : !spirv.ptr<!node, Function>
    %n = spirv.Load "PhysicalStorageBuffer" %p ["Aligned", 8] : !node
    // CHECK: spirv.CompositeConstruct {{.*}} -> struct<N_value,
    spirv.Store "Function" %local, %n : !node
    %q = spirv.CompositeExtract %n[1 : i32] : !node
    spirv.ReturnValue %q : !next
  }
}

// -----

// Values that stay within one layout are retyped, and nothing is copied.
// CHECK-LABEL: @values
// CHECK-NOT: array<2 x f32>
// CHECK-NOT: spirv.CompositeExtract
// CHECK: spirv.Store
// CHECK-NOT: array<2 x f32>
!pair = !spirv.array<2 x f32>
!item = !spirv.struct<(!pair, i32)>
!p = !spirv.ptr<!spirv.struct<(!item)>, StorageBuffer>
spirv.module @values Logical GLSL450 {
  spirv.GlobalVariable @b : !p
  spirv.func @same(%x: !item) -> !item "None" {
    spirv.ReturnValue %x : !item
  }
  spirv.func @f(%c: i1) "None" {
    %zero = spirv.Constant 0 : i32
    %b = spirv.mlir.addressof @b : !p
    %q = spirv.AccessChain %b[%zero] : !p, i32 -> !spirv.ptr<!item, StorageBuffer>
    %old = spirv.Load "StorageBuffer" %q : !item
    %pair = spirv.Constant [1.0 : f32, 2.0 : f32] : !pair
    %made = spirv.CompositeConstruct %pair, %zero : (!pair, i32) -> !item
    %other = spirv.Constant [3.0 : f32, 4.0 : f32] : !pair
    %changed = spirv.CompositeInsert %other, %old[0 : i32] : !pair into !item
    %called = spirv.FunctionCall @same(%changed) : (!item) -> !item
    spirv.BranchConditional %c, ^join(%made : !item), ^other
  ^other:
    spirv.Branch ^join(%called : !item)
  ^join(%new: !item):
    spirv.Store "StorageBuffer" %q, %new : !item
    spirv.Return
  }
}

// -----

// An initializer must stay a constant.
// CHECK-LABEL: @constants
!pair = !spirv.array<2 x f32>
!p = !spirv.ptr<!spirv.struct<(!pair)>, Uniform>
spirv.module @constants Logical GLSL450 {
  spirv.GlobalVariable @b : !p
  spirv.func @f() "None" {
    // CHECK: %[[PLAIN:.*]] = spirv.Constant {{.*}} : array<2 x f32>
    %pair = spirv.Constant [1.0 : f32, 2.0 : f32] : !pair
    // CHECK: spirv.Variable init(%[[PLAIN]])
    %local = spirv.Variable init(%pair) : !spirv.ptr<!pair, Function>
    %zero = spirv.Constant 0 : i32
    %b = spirv.mlir.addressof @b : !p
    %q = spirv.AccessChain %b[%zero] : !p, i32 -> !spirv.ptr<!pair, Uniform>
    // CHECK: %[[WIDE:.*]] = spirv.CompositeConstruct {{.*}} -> array<2 x f32, stride=16>
    // CHECK: spirv.Store "Uniform" %{{.*}}, %[[WIDE]]
    spirv.Store "Uniform" %q, %pair : !pair
    spirv.Return
  }
}

// -----

// A Block cannot be a member, so a variable that must look like one goes inside a new Block.
// CHECK-LABEL: @wrapped
!item = !spirv.struct<(f32)>
!one = !spirv.ptr<!item, StorageBuffer>
!many = !spirv.ptr<!spirv.struct<(!item, !item)>, StorageBuffer>
spirv.module @wrapped Logical GLSL450 {
  // CHECK: @one : ptr<struct<(struct<(f32 [0])> [0]), Block>, StorageBuffer>
  spirv.GlobalVariable @one : !one
  spirv.GlobalVariable @many : !many
  // CHECK: @bare : ptr<struct<(rtarray<f32, stride=4> [0]), Block>, StorageBuffer>
  spirv.GlobalVariable @bare : !spirv.ptr<!spirv.rtarray<f32>, StorageBuffer>
  // CHECK: spirv.func @use(%{{.*}}: ptr<struct<(f32 [0])>, StorageBuffer>)
  spirv.func @use(%p: !one) "None" {
    spirv.Return
  }
  spirv.func @f() "None" {
    %index = spirv.Constant 1 : i32
    %one = spirv.mlir.addressof @one : !one
    %many = spirv.mlir.addressof @many : !many
    %bare = spirv.mlir.addressof @bare : !spirv.ptr<!spirv.rtarray<f32>, StorageBuffer>
    %second = spirv.AccessChain %many[%index] : !many, i32 -> !one
    spirv.FunctionCall @use(%one) : (!one) -> ()
    spirv.FunctionCall @use(%second) : (!one) -> ()
    spirv.Return
  }
}
